"""Marshal code to the same bytes in every run, and back."""

from __future__ import annotations

import marshal
from collections.abc import Callable
from types import CodeType

from .._python.versions import HAS
from .._types import Any

# Later versions flag objects by their reference counts, which differ from run to run.
_VERSION = 2
_HAS_SLICE_CONSTANTS = HAS["slice constants"]
_SORTS_SETS = HAS["sorted marshal sets"]


def pack(code: CodeType) -> bytes:
    """Raises ValueError if the code holds a constant that no compiler made."""
    if _HAS_SLICE_CONSTANTS:
        code = _map_constants(code, _hide_slice)
    data = marshal.dumps(code, _VERSION)
    return data if _SORTS_SETS else _sort_sets(code, data)


def unpack(data: bytes) -> CodeType:
    code: CodeType = marshal.loads(data)
    return _map_constants(code, _show_slice) if _HAS_SLICE_CONSTANTS else code


def relocate(code: CodeType, filename: str) -> CodeType:
    constants = tuple(relocate(c, filename) if type(c) is CodeType else c for c in code.co_consts)
    return code.replace(co_filename=filename, co_consts=constants)


def _map_constants(code: CodeType, change: Callable[[Any], Any]) -> CodeType:
    old = code.co_consts
    new = tuple(_map_constants(c, change) if type(c) is CodeType else change(c) for c in old)
    same = all(a is b for a, b in zip(old, new, strict=True))
    return code if same else code.replace(co_consts=new)


# Version 2 has no slices. It does have StopIteration, which is never a real constant.
def _hide_slice(const: Any) -> Any:
    return (StopIteration, const.start, const.stop, const.step) if type(const) is slice else const


def _show_slice(const: Any) -> Any:
    hidden = type(const) is tuple and const and const[0] is StopIteration
    return slice(*const[1:]) if hidden else const


def _sort_sets(code: CodeType, data: bytes) -> bytes:
    # A set is written as a five-byte header and its items, so those can be put in order.
    for const in code.co_consts:
        if type(const) is CodeType:
            data = _sort_sets(const, data)
        elif type(const) is frozenset:
            written = marshal.dumps(const, _VERSION)
            items = sorted(marshal.dumps(item, _VERSION) for item in const)
            data = data.replace(written, written[:5] + b"".join(items))
    return data
