"""Plan a pyFFTW transform again, with the same algorithm where the hardware is the same."""

from __future__ import annotations

import functools
import platform
import threading
from contextlib import suppress
from typing import Any

import pyfftw

from .._python.runtime import free_after_fork
from .._wire import wire

_CPU_FIELDS = ("model name", "flags", "Features", "CPU part")
_wisdom_lock = threading.Lock()
free_after_fork(_wisdom_lock)


@functools.cache
def hardware() -> str:
    lines = set()
    with suppress(OSError), open("/proc/cpuinfo", encoding="utf-8") as file:
        lines = {line.strip() for line in file if line.startswith(_CPU_FIELDS)}
    return " ".join([platform.machine(), *(sorted(lines) or [platform.processor()])])


@wire
def fftw_plan(
    cls: Any, source: Any, target: Any, options: dict[str, Any], wisdom: tuple[str, Any] | None
) -> Any:
    """`wisdom` is the writer's hardware and what FFTW had learnt there."""
    kept = source.copy(), target.copy()  # Planning overwrites both.
    with _wisdom_lock:
        own = pyfftw.export_wisdom()
        try:
            if wisdom is not None and wisdom[0] == hardware():
                # Importing does not replace what is known already.
                pyfftw.forget_wisdom()
                pyfftw.import_wisdom(wisdom[1])
            return pyfftw.FFTW.__new__(cls, source, target, **options)
        finally:
            pyfftw.import_wisdom(own)
            source[...], target[...] = kept
