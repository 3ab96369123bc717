"""As much of cupy as funcser and its tests use, on two pretend devices in the host's memory.

It is strict where cupy is: no array turns into numpy's unasked, `set` takes only contiguous arrays,
work runs only on the current device, and what holds compiled code refuses to be pickled.
"""

import numpy as np

from . import cuda
from ._core.kernels import ElementwiseKernel, RawKernel, RawModule, ReductionKernel, ufunc
from ._core.native import Native

__all__ = ["ElementwiseKernel", "RawKernel", "RawModule", "ReductionKernel", "fuse", "random"]
add = ufunc("cupy_add")


class ndarray(Native):
    __slots__ = ()

    def __new__(cls, shape, dtype=float, memptr=None, strides=None, order="C"):
        self = super().__new__(cls)
        size = int(np.prod(shape)) * np.dtype(dtype).itemsize
        data = memptr or cuda.alloc(size)
        host = np.ndarray(shape, dtype, data.mem.raw, data.ptr - data.mem.ptr, strides, order)
        self._keep(data=data, base=None, _host=host)
        return self

    shape, strides, dtype, itemsize, size, nbytes, flags = (
        property(lambda self, name=name: getattr(self._host, name))
        for name in ("shape", "strides", "dtype", "itemsize", "size", "nbytes", "flags")
    )
    device = property(lambda self: cuda.Device(self.data.device_id))
    T = property(lambda self: self._view(self._host.T))
    __hash__ = None

    def _view(self, host, cls=None):
        shift = host.ctypes.data - self._host.ctypes.data if host.size else 0
        arguments = host.shape, host.dtype, self.data + shift, host.strides
        made = ndarray.__new__(cls or type(self), *arguments)
        made._keep(base=self if self.base is None else self.base)
        return made

    def _here(self):
        assert self.data.device_id == cuda.runtime.getDevice(), "it is on another device"
        return self._host

    def __getitem__(self, index):
        return self._view(self._host[index if index is ... else np.index_exp[index] + (...,)])

    def view(self, dtype=None, type=None):
        return self._view(self._host.view(dtype or self.dtype), type)

    def get(self, out=None):
        if out is None:
            return self._here().copy()
        assert (out.shape, out.dtype) == (self.shape, self.dtype)
        out[...] = self._here()
        return out

    def set(self, values):
        assert type(values) is np.ndarray
        assert (values.shape, values.dtype) == (self.shape, self.dtype)
        if not self.flags.forc:
            raise RuntimeError("Cannot set to non-contiguous array")
        self._here()[...] = values

    def fill(self, value):
        self._here().fill(value)

    def copy(self, order="C"):
        return asarray(self._here().copy(order))

    def __array__(self, *arguments, **options):
        raise TypeError("Implicit conversion to a NumPy array is not allowed.")

    def __deepcopy__(self, memo):
        with self.device:
            return self.copy()

    def __reduce__(self):
        return asarray, (self._host.copy("A"),)


def empty(shape, dtype=float):
    return ndarray(shape, dtype)


def asarray(values):
    values = np.asarray(values)
    made = ndarray(values.shape, values.dtype, order="F" if values.flags.fnc else "C")
    made.set(values)
    return made


def asnumpy(array):
    return array._host.copy() if isinstance(array, ndarray) else np.asarray(array)


def copyto(target, source):
    target._here()[...] = source._host


from . import random  # noqa: E402
from ._core.fusion import fuse  # noqa: E402
