"""What pandas keeps data in counts by that data, so that equal frames have equal fingerprints.

How columns are grouped into blocks, and which arrays and indexes two frames have in common, depend
on how the frames were made. None of that shows, since each behaves as a copy.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from .kind import Describer
from .numpy_values import values_of
from .shapes import Shape, pairs
from .storage import all_atoms

_VALUES = ("BaseBlockManager", "Index", "ExtensionArray", "ExtensionDtype", "BaseOffset")
_DERIVED = ("_cache", "_readonly")
_DEEPEST = 12


def shape_of(describer: Describer, obj: Any) -> Shape:
    # Outside a frame, an array can be written to.
    is_array = "ExtensionArray" in _pandas_bases(obj)
    return Shape("pandas", (_value(describer, _parts(describer, obj), _DEEPEST),), is_array)


def _pandas_bases(obj: object) -> list[str]:
    return [base.__name__ for base in type(obj).__mro__ if base.__module__.startswith("pandas")]


def _parts(describer: Describer, obj: Any) -> Any:
    bases = _pandas_bases(obj)
    if "BlockManager" in bases:
        return obj.axes, [obj.iget_values(number) for number in range(len(obj.items))]
    if "SingleBlockManager" in bases:
        return obj.axes, obj.internal_values()
    if "BaseMaskedArray" in bases:  # What lies under the mask is left over from earlier work.
        return obj.dtype, obj.isna(), obj.to_numpy(obj.dtype.numpy_dtype, na_value=0)
    if "ArrowStringArray" in bases:  # Its buffers depend on how it was sliced and joined.
        return obj.dtype, obj.to_numpy(object, na_value=None)
    if "NDArrayBackedExtensionArray" in bases:  # Its state has no dict while that is empty.
        own = {name: value for name, value in vars(obj).items() if value is not None}
        return type(obj), obj.dtype, obj._ndarray, dict(sorted(own.items()))
    return describer.session.own_reduction(obj)


def _value(describer: Describer, part: Any, depth: int) -> Any:
    """`part`, with no identity of its own or of the containers in it."""
    cls = type(part)
    if cls is np.ndarray:
        if part.dtype.kind == "f" and (missing := np.isnan(part)).any():
            part = np.where(missing, part.dtype.type("nan"), part)  # 0 / 0 gives a NaN with a sign.
        return Shape("items", (part.dtype, part.shape, values_of(part)))
    if not depth:
        return part
    if cls is dict:
        kept = {key: each for key, each in part.items() if key not in _DERIVED}
        return pairs({key: _value(describer, each, depth - 1) for key, each in kept.items()})
    if cls is tuple or cls is list:
        items = part if all_atoms(part) else [_value(describer, x, depth - 1) for x in part]
        return Shape(cls.__name__, items)
    if any(name in _VALUES for name in _pandas_bases(part)):
        return Shape("pandas", (_value(describer, _parts(describer, part), depth - 1),))
    return part
