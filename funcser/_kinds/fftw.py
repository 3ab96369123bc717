"""pyFFTW plans, which are planned again where they are loaded."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pyfftw

from .._errors import DeserializeError
from .._rebuild.fftw import fftw_plan, hardware
from .._rebuild.steps import set_attributes
from .arrays import array_kind
from .kind import Copier, Describer, Kind, Reduction, Session, Task, by_base
from .numpy import keep_alignment
from .shapes import Shape, pairs
from .storage import ATTRIBUTE, Edge, Role, stored_attributes

_MOST_THREADS = 64


def _wisdom() -> tuple[str, Any]:
    return hardware(), pyfftw.export_wisdom()


class _PlanKind(Kind):
    role = Role.PLAN

    def reduce(self, session: Session, obj: Any) -> Reduction:
        session.imports.add("pyfftw")
        for end in self.ends(obj):
            keep_alignment(session, end)
        return _plan_value(obj, session.memory[_wisdom])

    def copy(self, copier: Copier, obj: Any) -> Task | None:
        return copier.rebuild(obj, _plan_value(obj, None))

    def shape(self, describer: Describer, obj: Any) -> Shape:
        """Without what this process happens to know of other plans."""
        _, (cls, source, target, options, _), attributes = _plan_value(obj, None)[:3]
        parts = source, target, cls, pairs(options), pairs(attributes or {})
        return Shape("plan", parts, mutable=True, names=(".input_array", ".output_array"))

    def parts(self, obj: Any) -> Iterator[Edge]:
        return ((ATTRIBUTE, name, getattr(obj, name)) for name in ("input_array", "output_array"))

    def ends(self, plan: Any) -> tuple[Any, Any]:
        return plan.input_array, plan.output_array

    def computes_alike(self, saved: Any, live: Any) -> bool:
        """Two plans of one transform differ in the last bits if they chose other algorithms."""
        traits = ("direction", "axes", "ortho", "normalise_idft")
        if any(getattr(saved, name, None) != getattr(live, name, None) for name in traits):
            return False
        if any(map(array_kind(live.input_array).misfit, self.ends(saved), self.ends(live))):
            return False
        shape, dtype = saved.input_array.shape, saved.input_array.dtype
        noise = np.random.default_rng(0).random((2, *shape))
        probe = (noise[0] + 1j * noise[1] if dtype.kind == "c" else noise[0]).astype(dtype)
        return bool(np.array_equal(self._transform(saved, probe), self._transform(live, probe)))

    def _transform(self, plan: Any, probe: Any) -> Any:
        source, target = self.ends(plan)
        kept = source.copy(), target.copy()
        try:
            source[...] = probe
            plan.execute()
            return target.copy()
        finally:
            source[...], target[...] = kept

    def bind(self, plan: Any, ends: tuple[Any, ...]) -> None:
        plan.update_arrays(*ends)

    def check_binding(self, plan: Any, ends: tuple[Any, ...]) -> None:
        """Raise unless the plan can run on these arrays."""
        before = self.ends(plan)
        with suppress(ValueError):
            if np.shares_memory(*before) == np.shares_memory(*ends):
                plan.update_arrays(*ends)
                plan.update_arrays(*before)
                return
        raise DeserializeError(
            "a saved pyFFTW plan cannot run on the live arrays: make them with "
            "pyfftw.empty_aligned, in the same order of axes"
        )


def _plan_value(plan: Any, wisdom: tuple[str, Any] | None) -> Reduction:
    options = {
        "axes": plan.axes,
        "direction": plan.direction,
        "flags": tuple(flag for flag in plan.flags if flag != "FFTW_WISDOM_ONLY"),
        "normalise_idft": plan.normalise_idft,
        "ortho": plan.ortho,
    }
    options["threads"] = _threads(plan, options)
    arguments = type(plan), plan.input_array, plan.output_array, options, wisdom
    return fftw_plan, arguments, stored_attributes(plan) or None, None, None, set_attributes


def _threads(plan: Any, options: dict[str, Any]) -> int:
    """A plan does not say how many threads it has, but there is wisdom only for that many."""
    usual = int(pyfftw.config.NUM_THREADS)
    # Planning from wisdom alone does not write to the arrays.
    asked = {**options, "flags": (*options["flags"], "FFTW_WISDOM_ONLY")}
    for threads in (usual, *range(1, max(os.cpu_count() or 1, _MOST_THREADS) + 1)):
        try:
            pyfftw.FFTW(plan.input_array, plan.output_array, threads=threads, **asked)
        except RuntimeError:
            continue
        return threads
    return usual


kind_for = by_base({pyfftw.FFTW: _PlanKind()})
