"""cupy's arrays share memory, beside a plan and a generator. They are read without a device."""

import cupy
import numpy
from cupyx.scipy.fft import get_fft_plan

NEEDS = ["cupy", "numpy"]

field = cupy.asarray(numpy.arange(256, dtype=complex).reshape(16, 16))
value = field, field[::-1, 3], get_fft_plan(field), cupy.random.XORWOW(1, size=1)
PROBE = """
v[1].fill(7)
result = v[0][2].tolist(), str(v[0].dtype), v[1].strides
"""
