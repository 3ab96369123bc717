"""An `implemented_function`."""

from sympy.utilities.lambdify import implemented_function

NEEDS = ["sympy"]
REPORT = "https://github.com/sympy/sympy/issues/11692"
value = implemented_function("twice", lambda x: 2 * x)
PROBE = "import sympy; x = sympy.Symbol('x'); result = sympy.lambdify(x, v(x) + 1)(4)"
