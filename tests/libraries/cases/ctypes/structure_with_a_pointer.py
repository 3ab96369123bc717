"""A structure that holds a pointer."""

import ctypes

REPORT = "https://github.com/AlexeyAB/darknet/issues/1490"


class Image(ctypes.Structure):
    _fields_ = [("width", ctypes.c_int), ("data", ctypes.POINTER(ctypes.c_float))]


value = Image(1, ctypes.pointer(ctypes.c_float(0.5)))
PROBE = "result = v.data[0]"
