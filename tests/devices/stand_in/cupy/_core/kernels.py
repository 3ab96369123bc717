from types import SimpleNamespace

import numpy as np

from .native import Native


def _parameters(text, is_const):
    found = []
    for *marks, kind, name in map(str.split, text.split(",")):
        dtype = np.dtype(kind) if kind[1:] else None
        traits = {"raw": "raw" in marks, "is_const": is_const and "_non_const" not in marks}
        ctype = kind if dtype is None else f"c_{kind}"
        found.append(SimpleNamespace(name=name, dtype=dtype, ctype=ctype, **traits))
    return tuple(found)


class ElementwiseKernel(Native):
    __slots__ = ()

    def __init__(
        self,
        in_params,
        out_params,
        operation,
        name="kernel",
        reduce_dims=True,
        preamble="",
        no_return=False,
        return_tuple=False,
        **kwargs,
    ):
        in_params, out_params = _parameters(in_params, True), _parameters(out_params, False)
        self._keep(**{k: v for k, v in locals().items() if k != "self"})


class ReductionKernel(Native):
    __slots__ = ()

    def __init__(
        self,
        in_params,
        out_params,
        map_expr,
        reduce_expr,
        post_map_expr,
        identity,
        name="reduce_kernel",
        reduce_type=None,
        reduce_dims=True,
        preamble="",
        options=(),
    ):
        in_params, out_params = _parameters(in_params, True), _parameters(out_params, False)
        identity = "" if identity is None else str(identity)
        reduce_type = reduce_type or out_params[0].ctype
        self._keep(**{k: v for k, v in locals().items() if k != "self"})


class ufunc(Native):
    __slots__ = ()

    def __init__(self, name):
        self._keep(name=name)


class RawKernel:
    __slots__ = (
        "_kernel_cache",
        "code",
        "max_dynamic_shared_size_bytes",
        "name",
        "preferred_shared_memory_carveout",
    )

    def __init__(self, code, name):
        self.__setstate__({"code": code, "name": name})

    def compile(self):
        self._kernel_cache = [Native(), None]

    def __getstate__(self):
        return {"code": self.code, "name": self.name}

    def __setstate__(self, state):
        self.code, self.name, self._kernel_cache = state["code"], state["name"], []
        self.max_dynamic_shared_size_bytes, self.preferred_shared_memory_carveout = 48 << 10, -1


class RawModule:
    def __init__(self, *, code):
        self.code = code
