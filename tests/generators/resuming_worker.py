"""Run, save and resume random generators on request, in one long-lived interpreter."""

import gc
import itertools
import linecache
import pickle
import sys
import warnings

from logged import log
from random_generators import Run, drive

import funcser

_numbers = itertools.count()


def _start(text, has_source):
    name = f"/no/such/folder/program_{sys.version_info[1]}_{next(_numbers)}.py"
    if has_source:
        linecache.cache[name] = len(text), None, text.splitlines(True), name
    namespace = {"__name__": "__main__"}
    exec(compile(text, name, "exec"), namespace)
    return Run(namespace)


def unbroken(text, actions):
    """What each action gave, and the log."""
    run = _start(text, False)
    return drive(run, actions), list(log)


def save(text, has_source, actions, cut):
    """The payload or the refusal, the log at the cut, and the original's whole run."""
    run = _start(text, has_source)
    seen, before = drive(run, actions[:cut]), list(log)
    try:
        payload = funcser.dumps(run)
    except funcser.SerializeError as error:
        payload = str(error)
    return payload, before, (seen + drive(run, actions[cut:]), list(log))


def resume(payload, before, actions, again):
    """Go on, and before the action numbered `again`, change to a copy."""
    log[:] = before
    run = funcser.loads(payload)
    seen = drive(run, actions[:again])
    if again is None:
        return seen, list(log)
    copy = funcser.deepcopy(run, {id(log): log}) if again % 2 else funcser.loads(funcser.dumps(run))
    return seen + drive(copy, actions[again:]), list(log)


def main():
    sys.unraisablehook = lambda arguments: None  # Those left paused may ignore their closing.
    warnings.simplefilter("ignore")
    warnings.simplefilter("error", funcser.FidelityWarning)
    funcser.register("log", log)
    gc.disable()  # An earlier generator's `finally` must not write to this one's log.
    while request := pickle.load(sys.stdin.buffer):
        gc.collect(1)
        log.clear()
        try:
            answer = globals()[request[0]](*request[1:])
        except Exception as error:
            answer = RuntimeError(f"{type(error).__name__}: {error}")
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.flush()
