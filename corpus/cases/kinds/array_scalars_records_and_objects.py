"""Scalars, record types, arrays of objects and far-apart views keep their values and sharing."""

import numpy as np

NEEDS = ["numpy"]

objects = np.array([None, "b", 3], dtype=object)
wide = np.arange(4000, dtype="int16")
value = np.float32(1.5), np.dtype([("a", "<i2")]), objects, objects[1:], wide[::500], wide[::1000]
PROBE = """
scalar, record, objects, tail, some, fewer = v
objects[1], some[2] = "changed", -1
result = type(scalar).__name__, float(scalar), record.names, tail.tolist(), fewer.tolist()
"""
