"""The child process of `funcser convert`: load a pickle, and save it sealed."""

from __future__ import annotations

import json
import os
import sys
from types import FunctionType
from typing import Any

from .._code.records import describe_code
from .._envelope import files
from .._envelope.contents import take_apart
from .._errors import DeserializeError, SerializeError
from .._pickler.loading import load
from .._pickler.walk import TrialSession, walk
from .._policy.by_value import ValuePlan
from .._policy.engine import describe
from .._policy.policy import Policy


def main() -> None:
    job = json.load(sys.stdin)
    try:
        outcome = _convert(job)
    except (SerializeError, DeserializeError) as error:
        outcome = {"error": str(error)}
    except Exception as error:
        outcome = {"error": f"{type(error).__name__}: {error}"}
    with open(job["reply"], "w", encoding="utf-8") as file:
        json.dump(outcome, file)
    os._exit(0)  # The pickle may have started threads, or hold objects that crash when freed.


def _convert(job: dict[str, Any]) -> dict[str, Any]:
    policy = Policy(by_value=job["by_value"], portable=job["portable"])
    obj = _read(job["source"])
    contents, outcome = take_apart(obj, policy), _findings(obj, policy)
    files.write(contents, job["output"], key=job["key"] and bytes.fromhex(job["key"]))
    return outcome


def _read(path: str) -> object:
    with open(path, "rb") as file:
        try:
            obj = load(file)
        except DeserializeError:
            raise
        except Exception as error:
            raise DeserializeError(
                f"it is not a pickle that loads here ({type(error).__name__}: {error})"
            ) from None
        if file.read(1):
            raise DeserializeError(
                "more follows its first pickle, and a sealed file holds one object. "
                "Load them all yourself, and pass them to funcser.save."
            )
    return obj


def _findings(obj: object, policy: Policy) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {"recovered": [], "not_portable": [], "warnings": []}
    for visit in walk(obj, TrialSession(policy, 5)):
        plan = visit.choice and visit.choice.plan
        if type(plan) is not ValuePlan or plan.record is None:
            continue
        name = describe(visit.obj)
        if plan.record.recovered:
            found["recovered"].append(name)
        elif not plan.portable:
            found["not_portable"].append(f"{name}, at {visit.path}: {plan.record.why_no_source}")
        if type(visit.obj) is FunctionType and (absent := _undefined_globals(visit.obj)):
            found["warnings"].append(f"{name} reads {absent}, which the original does not hold")
    return {kind: list(dict.fromkeys(lines)) for kind, lines in found.items()}


def _undefined_globals(function: Any) -> str:
    """Unless asked to recurse, dill leaves a script's globals behind."""
    names = describe_code(function.__code__, function).globals
    spaces = function.__globals__, function.__builtins__
    return ", ".join(repr(name) for name in names if all(name not in space for space in spaces))
