"""An expression that holds `Function("f")`."""

import sympy

NEEDS = ["sympy"]
REPORT = "https://github.com/cloudpipe/cloudpickle/issues/65"
x = sympy.Symbol("x")
value = sympy.Function("f")(x) ** 2
PROBE = """
import sympy
f, x = sympy.Function("f"), sympy.Symbol("x")
result = v == f(x) ** 2, v.diff(x), v.subs(f(x), 3)
"""
