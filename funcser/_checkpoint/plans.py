"""Choose between a live pyFFTW plan and the saved one."""

from __future__ import annotations

import sys
from typing import Any

from . import arrays


def ends(plan: Any) -> tuple[Any, Any]:
    return plan.input_array, plan.output_array


def computes_alike(saved: Any, live: Any) -> bool:
    """Two plans of one transform differ in the last bits if they chose other algorithms."""
    traits = ("direction", "axes", "ortho", "normalise_idft")
    if any(getattr(saved, name, None) != getattr(live, name, None) for name in traits):
        return False
    if any(map(arrays.misfit, ends(saved), ends(live))):
        return False
    numpy = sys.modules["numpy"]
    shape, dtype = saved.input_array.shape, saved.input_array.dtype
    noise = numpy.random.default_rng(0).random((2, *shape))
    probe = (noise[0] + 1j * noise[1] if dtype.kind == "c" else noise[0]).astype(dtype)
    return bool(numpy.array_equal(_transform(saved, probe), _transform(live, probe)))


def _transform(plan: Any, probe: Any) -> Any:
    source, target = ends(plan)
    kept = source.copy(), target.copy()
    try:
        source[...] = probe
        plan.execute()
        return target.copy()
    finally:
        source[...], target[...] = kept


def can_bind(plan: Any, source: Any, target: Any) -> bool:
    """Whether the plan can run on these arrays."""
    before = ends(plan)
    if arrays.share_memory(*before) != arrays.share_memory(source, target):
        return False
    try:
        plan.update_arrays(source, target)
    except ValueError:
        return False
    plan.update_arrays(*before)
    return True
