"""Describe a dtype as plain data. numpy's own pickles name modules that numpy 1 lacks."""

from __future__ import annotations

from typing import Any

import numpy as np

_BUILT_IN = frozenset(np.dtype(code).type for code in np.typecodes["All"])


def spec_of(kind: Any) -> Any:
    """What `_rebuild.arrays.dtype` takes: at worst the dtype itself, for numpy to pickle."""
    if kind.subdtype is not None:
        spec: Any = spec_of(kind.subdtype[0]), kind.subdtype[1]
    elif kind.names is not None and kind.type in (np.void, np.record):
        spec = _structure(kind)
    elif kind.names is None and kind.type in _BUILT_IN:
        # The usual string would turn a longlong into a long of the same size.
        spec = kind.str[0] + kind.char if kind.char in "qQ" else kind.str
    else:
        return kind
    return spec if kind.metadata is None else {"dtype": spec, "metadata": dict(kind.metadata)}


def simple_name(kind: Any) -> str | None:
    """The type string, if it says all there is to say and the items are plain bytes."""
    if kind.kind in "OV" or not kind.itemsize:
        return None
    spec = spec_of(kind)
    return spec if type(spec) is str else None


def _structure(kind: Any) -> dict[str, Any]:
    fields = []
    for name in kind.names:
        part, offset, title = (*kind.fields[name], None)[:3]
        fields.append((name, spec_of(part), offset, title))
    return {
        "fields": tuple(fields),
        "itemsize": kind.itemsize,
        "aligned": kind.isalignedstruct,
        "record": kind.type is np.record,
    }


# The commonest dtypes are singletons, which live as long as numpy does.
NUMERIC = {id(np.dtype(code)): spec_of(np.dtype(code)) for code in "?bBhHiIlLqQefdFD"}
