"""A function that `lambdify` wrote for numpy."""

import sympy

NEEDS = ["sympy", "numpy"]
REPORT = "https://github.com/uqfoundation/dill/issues/247"
x, y = sympy.symbols("x y")
value = sympy.lambdify((x, y), sympy.sqrt(2 * x) + y, modules="numpy")
PROBE = "result = float(v(2, 2))"
