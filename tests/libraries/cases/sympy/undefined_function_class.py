"""The class that `Function("f", real=True)` makes."""

import sympy

NEEDS = ["sympy"]
REPORT = "https://github.com/cloudpipe/cloudpickle/issues/190"
value = sympy.Function("f", real=True)
PROBE = "import sympy; result = v == sympy.Function('f', real=True), v(1).is_real, str(v)"
