"""The work behind `assert_resumes`: one process for each run, and a comparison of their logs."""

from __future__ import annotations

import importlib
import inspect
import operator
import os
import pickle
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterable
from itertools import zip_longest
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import funcser

from .._checkpoint.listing import Line, Listing
from .._checkpoint.paths import Named, Patterns
from .._policy.locating import is_findable
from .._python.frames import user_stacklevel
from .._rebuild.identity import forget_received
from .assertion import project_paths, test_modules

_RUN = "from funcser._compat.resuming import main; main()"
_GENERATORS = ("random", "numpy.random", "torch")
_RESULT = "the step's result"
_MOST_ERROR_LINES = 30


class _RunFailed(Exception):
    pass


class Trial:
    """Each run gives a log. Its `states` are by the number of steps taken."""

    def __init__(
        self,
        build: Callable[[], Any],
        step: Callable[..., object],
        steps: int,
        cuts: Iterable[int] | None,
        policy: funcser.Policy | None,
        exclude: Named,
        ignore: Named,
    ) -> None:
        if not (callable(build) and callable(step)):
            raise TypeError("assert_resumes needs two functions: build() and step(state)")
        if operator.index(steps) < 1:
            raise ValueError(f"steps must be at least 1, not {steps}")
        self._cuts = sorted(set(map(operator.index, range(steps) if cuts is None else cuts)))
        if not self._cuts or self._cuts[0] < 0 or self._cuts[-1] > steps:
            raise ValueError(f"cuts must be some of the numbers 0 to {steps}, not {self._cuts}")
        named = Patterns("exclude", exclude).given, Patterns("ignore", ignore).given
        self._program = build, step, steps, policy, *named

    def failure(self, python: str | None) -> str | None:
        # Another Python may lack pytest, so what a test module defines must travel.
        policy = funcser.Policy(by_value=test_modules()) if python else None
        with tempfile.TemporaryDirectory(prefix="funcser-") as self._folder:
            Path(self._folder, "program").write_bytes(funcser.dumps(self._program, policy=policy))
            try:
                return self._compare(python or sys.executable)
            except _RunFailed as error:
                return str(error)

    def _compare(self, python: str) -> str | None:
        saving = self._run("the run that saves", sys.executable, self._cuts)
        notes = [
            f"The run draws on the global generator of {name}, which is not a root. "
            f"Add it, as in Checkpoint({name.replace('.', '_')}={name})."
            for name in saving.generators
        ]
        for cut in self._cuts:
            run = f"the run that resumed after {cut} steps"
            resumed = self._run(run, python, cut)
            states = resumed.states
            # A cache may differ at first and never show, so that alone fails only the last cut.
            if found := _first(saving.states, states, sorted(states)[1:] or states):
                cause = _first(saving.states, states, [cut]) or found
                lines = [f"{run} differs from the unbroken one", *dict.fromkeys([cause, found])]
                return "\n  ".join([*lines, *notes, *resumed.warnings])
        plain = self._run("the unbroken run", sys.executable, [])
        # Where the start is random, two runs say nothing of what saving does.
        if plain.states[0] == saving.states[0] and (
            found := _first(plain.states, saving.states, plain.states)
        ):
            heading = "saving changes the run, or two unbroken runs are not alike"
            return "\n  ".join([heading, found, *notes])
        for note in notes:
            warnings.warn(note, stacklevel=user_stacklevel())
        return None

    def _run(self, title: str, python: str, cuts: int | list[int]) -> Any:
        """`cuts` is one to resume from, or a list to save at."""
        paths = [*project_paths(), *filter(None, [os.environ.get("PYTHONPATH")])]
        # A real resume has another hash seed, unless its user has fixed that.
        variables = {"PYTHONHASHSEED": "2" if type(cuts) is int else "1", **os.environ}
        done = subprocess.run(
            [python, "-c", _RUN],
            input=pickle.dumps((self._folder, cuts), 4),
            capture_output=True,
            env={**variables, "PYTHONPATH": os.pathsep.join(paths)},
        )
        log = Path(self._folder, "log")
        if done.returncode or not log.exists():
            said = done.stderr.decode(errors="replace").splitlines()[-_MOST_ERROR_LINES:]
            raise _RunFailed("\n  ".join([f"{title} ended with status {done.returncode}", *said]))
        try:
            return pickle.loads(log.read_bytes())
        finally:
            log.unlink()


def _first(
    expected: dict[int, list[Line]], got: dict[int, list[Line]], counts: Iterable[int]
) -> str | None:
    for count in counts:
        # Only the unbroken run knows what the step before the cut returned.
        has_result = any(path.startswith(_RESULT) for path, _ in got[count])
        wanted = [line for line in expected[count] if has_result or not line[0].startswith(_RESULT)]
        for ours, theirs in zip_longest(wanted, got[count], fillvalue=("", "")):
            if ours == theirs:
                continue
            if ours[0] == theirs[0]:
                why = f"{ours[0]} is {theirs[1]}, and should be {ours[1]}"
            elif ours[0] and ours[0] not in dict(got[count]):
                why = f"{ours[0]} is absent, and should be {ours[1]}"
            else:
                why = f"{theirs[0] or ours[0]} is out of place, or should not be there"
            return f"after {count} steps, {why}"
    return None


def main() -> None:
    """One run, in its own process."""
    folder, cuts = pickle.load(sys.stdin.buffer)
    build, step, steps, policy, exclude, ignore = funcser.loads(
        Path(folder, "program").read_bytes()
    )
    _settle_in(build, step)
    log = SimpleNamespace(states={}, warnings=[], generators=[])
    if "numpy" in sys.modules:
        importlib.import_module("numpy.random")  # numpy would wait for the first draw.
    built = build()
    is_checkpoint = isinstance(built, funcser.Checkpoint)
    checkpoint = built if is_checkpoint else funcser.Checkpoint(state=built)
    start, saves = (cuts, []) if type(cuts) is int else (0, cuts)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        path = os.path.join(folder, f"cut-{cuts}") if type(cuts) is int else None
        status = checkpoint.restore(path, policy)
        # A root that the run added is there for the reading.
        for name in filter(str.isidentifier, status.unused):
            getattr(checkpoint, name, None)
        del status
    log.warnings = [f"The restore warned: {each.message}" for each in caught]
    ignored, is_indexed = Patterns("ignore", [*exclude, *ignore]), _takes_index(step)
    before, result = _generator_states(), None
    for count in range(start, steps + 1):
        if count in saves:
            saved = checkpoint.save(
                os.path.join(folder, "ckpt"), policy, **({"exclude": exclude} if exclude else {})
            )
            os.replace(saved, os.path.join(folder, f"cut-{count}"))
        roots = {name: root for name, root in vars(checkpoint).items() if name != "save_counter"}
        listing = Listing(roots, ignored)
        log.states[count] = listing.lines
        if result is not None:
            log.states[count] += Listing({_RESULT: result}, ignored).lines
        kept = listing.generators
        del roots, listing
        if count < steps:
            state = built if is_checkpoint else checkpoint.state
            result = step(state, count) if is_indexed else step(state)
    now = _generator_states()
    log.generators = [
        name for name in before if before[name] != now[name] and now[name] not in kept
    ]
    Path(folder, "log").write_bytes(pickle.dumps(log, 4))


def _settle_in(*functions: Any) -> None:
    """Make what came by value this process's own code, as it is for a script that starts again."""
    forget_received()
    for space in (getattr(each, "__globals__", {}) for each in functions):
        name = space.get("__name__")
        if name == "__main__" or (name and name not in sys.modules and not is_findable(name)):
            sys.modules[name] = module = type("Script", (), {"__spec__": None})()
            module.__dict__ = space


def _takes_index(step: Callable[..., object]) -> bool:
    try:
        inspect.signature(step).bind(None)
    except TypeError:
        return True
    except ValueError:
        return False
    return False


def _generator_states() -> dict[str, str]:
    modules = {name: sys.modules[name] for name in _GENERATORS if name in sys.modules}
    nothing = Patterns("ignore", ())
    return {name: Listing({name: each}, nothing).generators[0] for name, each in modules.items()}
