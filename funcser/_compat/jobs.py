"""What a worker does with one example, in a process that is thrown away afterwards.

A job is a generator. It yields the name of each stage before starting it, so that a crash can be
placed, and then its answer as a dict.
"""

from __future__ import annotations

import os
import sys
import time
import types
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from funcser.corpus._oracle import Watcher

Tools = dict[str, Any]
Steps = Iterator[str | dict[str, Any]]

SCRIPT = "user_script.py"


def observe(tools: Tools, source: bytes, hidden: bool) -> Steps:
    """Probe a value that no serializer has touched."""
    started = time.process_time()
    yield "run"
    script = run_script(source, hidden)
    lines = _probe(script.PROBE, script.value)
    yield {"lines": lines, "probe": script.PROBE, "seconds": time.process_time() - started}


def save(tools: Tools, source: bytes, hidden: bool) -> Steps:
    yield "run"
    script = run_script(source, hidden)
    yield "save"
    payload = tools["save"](script.value)
    # Any type that `loads` takes will do, as long as it can cross to the reader.
    payload = payload if isinstance(payload, str) else bytes(payload)
    yield "use of the original after saving"
    yield {"payload": payload, "lines": _probe(script.PROBE, script.value)}


def load(tools: Tools, payload: bytes, probe: str) -> Steps:
    sys.modules["__main__"] = types.ModuleType("__main__")
    yield "load"
    value = tools["load"](payload)
    yield "use"
    yield {"lines": _probe(probe, value)}


def copy(tools: Tools, source: bytes, hidden: bool) -> Steps:
    yield "run"
    script = run_script(source, hidden)
    yield "copy"
    duplicate = tools["copy"](script.value)
    yield "use"
    original = Watcher(own_state=True)
    original.describe(script.value, "v")
    lines = _probe(script.PROBE, duplicate)
    yield {"lines": lines, "leaks": original.changes()}


JOBS: dict[str, Callable[..., Steps]] = {job.__name__: job for job in (observe, save, load, copy)}


def run_script(source: bytes, hidden: bool) -> types.ModuleType:
    """Run `source` as Python runs a script; if `hidden`, as it runs one piped to it."""
    script = sys.modules["__main__"] = types.ModuleType("__main__")
    script.__file__ = "<stdin>" if hidden else os.path.abspath(SCRIPT)
    sys.argv = ["-" if hidden else script.__file__]
    if not hidden:
        Path(SCRIPT).write_bytes(source)
    exec(compile(source, script.__file__, "exec", dont_inherit=True), vars(script))
    return script


def _probe(probe: str, value: object) -> list[str]:
    scope: dict[str, Any] = {"v": value}
    exec(compile(probe, "<probe>", "exec", dont_inherit=True), scope)
    result = scope["result"]
    is_lines = type(result) is list and all(type(line) is str for line in result)
    return [line.replace(os.getcwd(), ".") for line in (result if is_lines else [repr(result)])]
