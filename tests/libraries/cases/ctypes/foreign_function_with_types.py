"""A foreign function with its argument types."""

import ctypes

REPORT = "https://github.com/uqfoundation/pathos/issues/307"
libm = ctypes.CDLL("libm.so.6")
value = libm.pow
value.argtypes, value.restype = [ctypes.c_double, ctypes.c_double], ctypes.c_double
PROBE = "result = v(2, 5)"
