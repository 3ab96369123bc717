"""A number that stands for something in this process is never saved as if it were data."""

import ctypes
import subprocess
import sys

import pytest

import funcser

pytestmark = [
    pytest.mark.filterwarnings("error::funcser.FidelityWarning"),
    pytest.mark.skipif(sys.platform != "linux", reason="uses the C library by name"),
]

COMPILED = """
from libc.stdint cimport intptr_t
from libc.stdlib cimport malloc

cdef class Kernel:
    cdef intptr_t code
    def run(self):
        self.code = <intptr_t>malloc(1 << 20)

cdef class Plan:
    cdef int handle, size
    def __init__(self):
        self.handle, self.size = 1, 64

cdef class Ring:
    cdef public int ptr
    cdef public long long stamp
"""


def test_a_library_and_its_functions_are_found_again(script, ship):
    made = script("""
        import ctypes
        libm = ctypes.CDLL("libm.so.6")
        libm.pow.argtypes, libm.pow.restype = [ctypes.c_double] * 2, ctypes.c_double
        value = lambda: libm.pow(2, 5), libm.pow
    """)
    assert ship("result = v[0](), v[1](3, 2)", made["value"]) == (32.0, 9.0)


def test_a_pointer_is_refused_wherever_ctypes_hides_it():
    base = type("Base", (ctypes.Structure,), {"_fields_": [("data", ctypes.c_void_p)]})
    derived = type("Derived", (base,), {"_fields_": [("size", ctypes.c_int)]})
    handle = type("Handle", (ctypes.c_void_p,), {})
    for value in (derived(id(base), 1), handle(id(base)), ctypes.CFUNCTYPE(None)(print)):
        with pytest.raises(funcser.SerializeError, match="address in this process"):
            funcser.serialize(value)
    assert funcser.loads(funcser.dumps(handle())).value is None


def test_a_python_class_that_keeps_an_address_is_refused(script):
    made = script("""
        class Buffer:
            def __init__(self, address): self._ptr = address
        class Device:
            def __init__(self): self.handle = 3
            def __del__(self): pass
    """)
    memory = ctypes.create_string_buffer(64)
    holder = made["Buffer"](ctypes.addressof(memory))
    with pytest.raises(funcser.SerializeError, match="'_ptr' is an address"):
        funcser.serialize([holder])
    assert funcser.deepcopy(holder)._ptr == holder._ptr
    assert funcser.loads(funcser.dumps(made["Buffer"](12)))._ptr == 12
    with pytest.warns(funcser.FidelityWarning, match="'handle' seems to be a handle"):
        funcser.serialize(made["Device"]())


@pytest.mark.once
def test_the_pickling_that_cython_writes_is_checked(package, tmp_path, monkeypatch):
    pytest.importorskip("Cython")
    (tmp_path / "local" / "devices.pyx").write_text(COMPILED)
    monkeypatch.setenv("CFLAGS", "-O0")
    build = [sys.executable, "-m", "Cython.Build.Cythonize", "-3", "-i", "devices.pyx"]
    subprocess.run(build, cwd=tmp_path / "local", check=True, capture_output=True)
    devices = package("devices", {})
    kernel, ring = devices.Kernel(), devices.Ring()
    ring.ptr, ring.stamp = 5, 1_800_000_000_000_000
    assert funcser.loads(funcser.dumps([kernel, ring]))[1].stamp == ring.stamp
    kernel.run()
    with pytest.raises(funcser.SerializeError, match="'code' is an address"):
        funcser.serialize(kernel)
    with pytest.raises(funcser.SerializeError, match="'handle' is a handle"):
        funcser.serialize(devices.Plan())
