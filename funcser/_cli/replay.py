"""The fresh process that loads a payload, runs its check, and compares the two answers."""

from __future__ import annotations

import cmath
import json
import os
import sys
from typing import Any

from .._envelope.checks import split
from .._envelope.opening import run
from .._envelope.places import reading
from .._envelope.reader import Reader
from .._hashing.differences import diff
from .._pickler.loading import loads

_MOST_SHOWN = 5


def main() -> None:
    reply = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # What the object prints is not our answer.
    place, sys.argv[1:] = sys.argv[1], []
    with reply:
        print("\n" + json.dumps(_problems(sys.stdin.buffer if place == "-" else place)), file=reply)
    os._exit(0)  # Threads that the object started must not keep the caller waiting.


def _problems(place: Any) -> list[str]:
    step = "loading it"
    try:
        with reading(place) as file:
            reader = Reader(file)
            stream, buffers = reader.load()
        obj = run(stream, buffers, reader.fields, None, None)
        if not reader.fields["has_check"]:
            return []
        step = "loading its check"
        check, expected = map(loads, split(buffers[-1]))
        step = "its check"
        answer = check(obj)
        step = "comparing the answers"
        found = [each for each in diff(expected, answer) if not _is_close(each.a, each.b)]
    except BaseException as error:
        return [f"{step} raised {type(error).__name__}: {error}"]
    return [f"the saved answer and the new one differ at {each}" for each in found[:_MOST_SHOWN]]


def _is_close(a: Any, b: Any) -> bool:
    """Whether they are floats, or arrays of them, that agree to half of their digits.

    The last digits change with the processor, the number of threads and the libraries' builds.
    """
    if type(a) is not type(b):
        return False
    if isinstance(a, float | complex) and type(a).__module__ == "builtins":
        return cmath.isclose(a, b, rel_tol=sys.float_info.epsilon**0.5)
    if isinstance(a, list | tuple):
        pairs = zip(a, b, strict=False)
        return len(a) == len(b) and all(_is_close(x, y) or not diff(x, y) for x, y in pairs)
    numpy = sys.modules.get("numpy")
    if numpy is None or not hasattr(a, "__array__"):
        return False
    if diff(getattr(a, "axes", None), getattr(b, "axes", None)):
        return False
    try:
        a, b = (numpy.asanyarray(x.detach().cpu() if hasattr(x, "detach") else x) for x in (a, b))
    except (TypeError, ValueError):
        return False
    if a.dtype != b.dtype or a.shape != b.shape or a.dtype.kind not in "fc" or hasattr(a, "mask"):
        return False
    tolerance = float(numpy.finfo(a.dtype).eps) ** 0.5
    # An item that should be zero is off by as much as its neighbours are.
    typical = numpy.median(abs(a[numpy.isfinite(a)])) if numpy.isfinite(a).any() else 0
    return bool(numpy.allclose(b, a, tolerance, tolerance * typical, equal_nan=True))
