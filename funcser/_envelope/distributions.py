"""Which installed distribution a module came from.

`importlib.metadata` takes tens of milliseconds to import, and reads every distribution to
answer this. Most are named after their module, so one folder listing usually settles it.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache

from .._python.frames import raise_if_interruption


def distributions_of(modules: Iterable[str]) -> dict[str, str]:
    """Such as `{"yaml": "PyYAML 6.0.2"}`, for the top-level modules that have one."""
    found: dict[str, dict[str, None]] = {}
    for name in modules:
        top = name.partition(".")[0]
        if top not in sys.stdlib_module_names and (label := _label(*_package_of(name))):
            found.setdefault(top, {})[label] = None
    return {top: ", ".join(labels) for top, labels in found.items()}


def _package_of(name: str) -> tuple[str, str]:
    """The outermost module with a file, and that file: a namespace package has many owners."""
    parts = name.split(".")
    for depth in range(1, len(parts) + 1):
        package = ".".join(parts[:depth])
        file = getattr(sys.modules.get(package), "__dict__", {}).get("__file__")
        if isinstance(file, str):
            return package, file
    return _not_yet_imported(name)


@lru_cache(maxsize=1024)
def _not_yet_imported(name: str) -> tuple[str, str]:
    """The same for a module that only a saved function imports. Nothing is run to find it."""
    from importlib.machinery import PathFinder
    from importlib.util import find_spec

    package, *rest = name.split(".")
    try:
        spec = find_spec(package)
        while spec is not None and not spec.has_location and rest:
            package += "." + rest.pop(0)
            spec = PathFinder.find_spec(package, list(spec.submodule_search_locations or ()))
    except (ImportError, ValueError, KeyError):
        spec = None
    return (package, str(spec.origin)) if spec and spec.has_location else (name.split(".")[0], "")


@lru_cache(maxsize=1024)
def _label(package: str, file: str) -> str:
    for folder in _candidates(package, file):
        fields = _headers(folder)
        if "Name" in fields and "Version" in fields:
            return f"{fields['Name']} {fields['Version']}"
    return ""


def installed_version(name: str, places: Iterable[str]) -> str | None:
    """That of the first distribution of this name in `places`."""
    folders = (_installed_in(place).get(_normal(name.replace("-", "_"))) for place in places)
    return next((_headers(folder).get("Version") for folder in folders if folder), None)


def _headers(folder: str) -> dict[str, str]:
    text = _read(folder, "METADATA", 4096) or _read(folder, "PKG-INFO", 4096)
    return dict(line.partition(": ")[::2] for line in reversed(text.splitlines()))


def _candidates(package: str, file: str) -> Iterator[str]:
    """Metadata folders that may own the package, the likeliest first."""
    home, is_package = file, os.path.basename(file).startswith("__init__.")
    for _ in range(package.count(".") + 1 + is_package):
        home = os.path.dirname(home)
    beside = _installed_in(home) if file else {}
    name = _normal(package)
    if name in beside:
        yield beside[name]
    entry = "\n" + file[len(home) + 1 :].replace(os.sep, "/") + ","
    for folder in beside.values():
        listed = _read(folder, "top_level.txt").split()
        if package in listed or (not listed or "." in package) and entry in _record(folder):
            yield folder
    # An editable install keeps its metadata apart from its code.
    for place in sys.path:
        if isinstance(place, str) and name in _installed_in(place):
            yield _installed_in(place)[name]


@lru_cache(maxsize=256)
def _installed_in(place: str) -> dict[str, str]:
    try:
        names = sorted(os.listdir(place or "."))
    except (OSError, ValueError) as error:
        raise_if_interruption(error)
        return {}
    return {
        _normal(name.rpartition(".")[0].partition("-")[0]): os.path.join(place, name)
        for name in names
        if name.endswith((".dist-info", ".egg-info"))
    }


def _normal(name: str) -> str:
    return name.lower().replace(".", "_")


def _record(folder: str) -> str:
    return "\n" + _read(folder, "RECORD")


def _read(folder: str, name: str, size: int = -1) -> str:
    try:
        with open(os.path.join(folder, name), "rb") as file:
            return file.read(size).decode(errors="replace")
    except OSError as error:
        raise_if_interruption(error)
        return ""
