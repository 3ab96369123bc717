"""The work behind `assert_round_trips`: this process writes, and workers read."""

from __future__ import annotations

import atexit
import functools
import os
import sys
import sysconfig
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import funcser
from funcser.corpus._oracle import watch

from .environments import Python
from .pool import Pool
from .results import OK, REFUSED_AT_SAVE
from .subjects import is_site
from .trial import judge

Probe = Callable[[Any], object] | str | None

_SECONDS = 120
_READER = "from funcser import loads as load"
_PROBE = "from funcser._compat.assertion import behaviour; result = behaviour(*v)"


def failures(
    obj: object, probe: Probe, pythons: Sequence[Python], policy: funcser.Policy | None, caller: str
) -> list[str]:
    if not (probe is None or isinstance(probe, str) or callable(probe)):
        raise TypeError(f"probe must be a function or an expression, not {type(probe).__name__}")
    # Readers have the project but not pytest, so what a test module defines must travel.
    policy = policy or funcser.Policy(by_value=sorted({caller, *test_modules()} - {"__main__"}))
    imported = _imported(policy.by_value)
    try:
        payload = funcser.dumps((obj, probe, imported), policy=policy)
    except Exception as error:
        return [f"{REFUSED_AT_SAVE}: {type(error).__name__}: {error}"]
    expected = behaviour(obj, probe, imported)
    pool = _pool(tuple(project_paths()))

    def read(python: Python) -> tuple[str, str]:
        return judge(pool.ask(python, "load", _READER, payload, _PROBE, limit=_SECONDS), expected)

    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as threads:
        verdicts = list(zip(pythons, threads.map(read, pythons), strict=True))
    lines = [f"Python {at}: {verdict}: {why}" for at, (verdict, why) in verdicts if verdict != OK]
    if any("ModuleNotFoundError" in line or "MissingModuleError" in line for line in lines):
        lines.append('Name the packages that it needs, as in needs=["numpy"].')
    return lines


def behaviour(obj: object, probe: Probe, imported: frozenset[str]) -> list[str]:
    """The oracle's lines. A probe that raises must not pass by raising the same everywhere."""
    errors = []

    def call() -> object:
        try:
            return eval(probe, {"v": obj}) if isinstance(probe, str) else probe and probe(obj)
        except Exception as error:
            errors.append(error)
            raise

    lines = watch(obj, [("probe", call)], imported)
    if errors:
        raise errors[0]
    return lines


def _imported(by_value: Collection[str]) -> frozenset[str]:
    """The modules whose definitions are compared by name, on both sides alike."""
    return frozenset(
        name
        for name, module in list(sys.modules.items())
        if getattr(module, "__dict__", {}).get("__spec__") and name not in ("__main__", *by_value)
    )


def test_modules() -> list[str]:
    # pytest leaves this name in each module whose asserts it rewrote; plugins are among them.
    return [
        name
        for name, module in list(sys.modules.items())
        if "@pytest_ar" in getattr(module, "__dict__", ())
        and name.partition(".")[0] not in ("funcser", "_pytest")
        and not any(map(is_site, Path(getattr(module, "__file__", None) or "").parents))
    ]


def project_paths() -> list[str]:
    """The part of `sys.path` that is not this interpreter's own."""
    library = Path(sysconfig.get_path("stdlib"))
    own = {library, Path(sys.base_prefix, "DLLs"), Path(sys.base_prefix), Path(sys.prefix)}
    folders = dict.fromkeys(Path(entry).absolute() for entry in sys.path)
    return [
        str(folder)
        for folder in folders
        if folder.is_dir()
        and folder not in own
        and folder.name != "lib-dynload"
        and not any(map(is_site, (folder, *folder.parents)))
    ]


@functools.cache
def _pool(paths: tuple[str, ...]) -> Pool:
    pool = Pool([_READER], paths)
    atexit.register(pool.close)
    return pool
