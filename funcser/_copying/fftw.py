"""pyFFTW plans, which are planned again on the copies of their arrays."""

from __future__ import annotations

import pyfftw

from .._reducers.fftw import plan_value
from .engine import Handler
from .instances import by_reducer


def handler_for(cls: type) -> Handler | None:
    if not issubclass(cls, pyfftw.FFTW):
        return None
    return by_reducer(lambda session, plan: plan_value(plan, None))
