"""What a worker does with one example, in a process that is thrown away afterwards.

A job is a generator. It yields the name of each stage before starting it, so that a crash can be
placed, and then its answer as a dict.
"""

from __future__ import annotations

import os
import pickle
import subprocess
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
_ECHO = """
import os, pickle, sys
(code, payload), answer = pickle.load(sys.stdin.buffer), os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)
exec(code, tools := {"__name__": "subject"})
payload = tools["save"](tools["load"](payload))
pickle.dump(payload if isinstance(payload, str) else bytes(payload), answer, 4)
answer.close()
"""


def observe(tools: Tools, source: bytes, hidden: bool) -> Steps:
    """Probe a value that no serializer has touched."""
    started = time.process_time()
    yield "run"
    script = run_script(source, hidden)
    lines = _probe(script.PROBE, script.value)
    if _changes(script):
        script.change()
        lines += _probe(script.PROBE, script.value)
    yield {"lines": lines, "probe": script.PROBE, "seconds": time.process_time() - started}


def save(tools: Tools, source: bytes, hidden: bool) -> Steps:
    yield "run"
    script = run_script(source, hidden)
    yield "save"
    answer = {"payload": _saved(tools, script.value)}
    yield "use of the original after saving"
    lines = _probe(script.PROBE, script.value)
    if _changes(script):
        script.change()
        yield "save"
        answer["changed"] = _saved(tools, script.value)
        lines += _probe(script.PROBE, script.value)
    yield answer | {"lines": lines}


def _changes(script: types.ModuleType) -> bool:
    return vars(script).get("HISTORY") == "changed"


def _saved(tools: Tools, value: object) -> Any:
    # Any type that `loads` takes will do, as long as it can cross to the reader.
    payload = tools["save"](value)
    return payload if isinstance(payload, str) else bytes(payload)


def load(tools: Tools, payload: bytes, probe: str) -> Steps:
    sys.modules["__main__"] = types.ModuleType("__main__")
    yield "load"
    value = tools["load"](payload)
    yield "use"
    yield {"lines": _probe(probe, value)}


def load_each(tools: Tools, payloads: list[tuple[bytes, bool]], probe: str) -> Steps:
    """Load each payload, and probe it if its flag says so. What was loaded stays alive."""
    sys.modules["__main__"] = types.ModuleType("__main__")
    values, lines = [], []
    for payload, is_probed in payloads:
        yield "load"
        values.append(tools["load"](payload))
        yield "use"
        lines += _probe(probe, values[-1]) if is_probed else []
    yield {"lines": lines}


def send_home(tools: Tools, source: bytes, hidden: bool, code: str, reader: str) -> Steps:
    """The writer must live to see its value again, so it starts a reader of its own."""
    yield "run"
    script = run_script(source, hidden)
    yield "save"
    request = pickle.dumps((code, _saved(tools, script.value)), 4)
    Path(SCRIPT).unlink(missing_ok=True)
    yield "load"
    done = subprocess.run([reader, "-c", _ECHO], input=request, capture_output=True)
    if done.returncode == 1:
        raise RuntimeError(done.stderr.decode(errors="replace").strip().rpartition("\n")[2])
    if done.returncode:
        os._exit(done.returncode)  # The reader's crash is the job's.
    value = tools["load"](pickle.loads(done.stdout))
    yield "use"
    yield {"lines": _probe(script.PROBE, value)}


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


JOBS: dict[str, Callable[..., Steps]] = {
    job.__name__: job for job in (observe, save, load, load_each, send_home, copy)
}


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
