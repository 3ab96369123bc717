"""A function that calls into a `CDLL`."""

import ctypes

REPORT = "https://github.com/uqfoundation/dill/issues/342"
libc = ctypes.CDLL("libc.so.6")


def value(n):
    return libc.abs(n)


PROBE = "result = v(-3)"
