"""A numba dispatcher, which is compiled again."""

import numba

NEEDS = ["numba"]

value = numba.njit(lambda x: x * 2)
PROBE = "result = v.py_func(4), type(v).__name__"
