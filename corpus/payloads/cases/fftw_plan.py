"""An FFTW plan over aligned arrays."""

import pyfftw

NEEDS = ["pyfftw"]

source, target = (pyfftw.zeros_aligned(4, "complex128") for _ in range(2))
value = pyfftw.FFTW(source, target, flags=["FFTW_ESTIMATE"])
PROBE = """
v.input_array[:] = 1
result = v().real.tolist()
"""
