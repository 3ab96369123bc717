"""pyFFTW plans, which are planned again where they are loaded."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import pyfftw

from .._rebuild.fftw import fftw_plan, hardware
from .._rebuild.steps import set_attributes
from .instances import stored_attributes
from .numpy import keep_alignment

if TYPE_CHECKING:
    from .session import Handler, Reduction, Session

_MOST_THREADS = 64


def handler_for(session: Session, cls: type) -> Handler | None:
    return _plan_reduce if issubclass(cls, pyfftw.FFTW) else None


def _plan_reduce(session: Session, plan: Any) -> Reduction:
    session.imports.add("pyfftw")
    for end in (plan.input_array, plan.output_array):
        keep_alignment(session, end)
    wisdom = session.table("fftw")
    if not wisdom:
        wisdom[None] = hardware(), pyfftw.export_wisdom()
    return plan_value(plan, wisdom[None])


def plan_value(plan: Any, wisdom: tuple[str, Any] | None) -> Reduction:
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
