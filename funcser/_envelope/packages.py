"""The writer's packages, set against those that are installed here."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from .._errors import FidelityWarning, StrictLoadError
from .._python.frames import user_stacklevel
from .distributions import installed_version


class Mismatch(NamedTuple):
    name: str
    theirs: str
    ours: str

    def __str__(self) -> str:
        return f"{self.name} is {self.ours} here, and was {self.theirs} on the writer"


def versions_in(labels: Iterable[str]) -> dict[str, str]:
    """By its name, the version of each package in the values of a manifest's `distributions`."""
    pairs = (each.rpartition(" ") for label in labels for each in label.split(", "))
    return {name: version for name, _, version in pairs}


def mismatches(labels: Iterable[str]) -> tuple[Mismatch, ...]:
    """One that is not installed at all is left out: its modules are reported as missing."""
    return _mismatches(tuple(labels), tuple(each for each in sys.path if isinstance(each, str)))


@lru_cache(maxsize=64)
def _mismatches(labels: tuple[str, ...], places: tuple[str, ...]) -> tuple[Mismatch, ...]:
    found = [
        Mismatch(name, version, installed_version(name, places) or version)
        for name, version in versions_in(labels).items()
    ]
    return tuple(each for each in found if public(each.ours) != public(each.theirs))


def public(version: str) -> str:
    """Without the name of a build, such as `+cpu`."""
    return version.partition("+")[0]


def _major(version: str) -> list[str]:
    """Before 1.0, each minor version may break with the last."""
    parts = version.split(".")
    return parts[: 2 if parts[0] == "0" else 1]


def warn_of_state(distributions: Mapping[str, str], stateful: Iterable[str], strict: bool) -> None:
    """For each package that pickled its own objects, and has had a major release since."""
    for each in mismatches(distributions[top] for top in stateful if top in distributions):
        if _major(each.ours) != _major(each.theirs):
            warning = (StrictLoadError if strict else FidelityWarning)(
                f"{each}. It pickled its own objects, and another major version may misread them.",
                path=each.name,
                remedy=f"Install {each.name}=={public(each.theirs)}, or check the results.",
            )
            if strict:
                raise warning
            warnings.warn(warning, stacklevel=user_stacklevel())


def mention_mismatches(error: Exception, distributions: Mapping[str, str]) -> None:
    if (found := mismatches(distributions.values())) and error.args:
        error.args = ("\n  ".join([str(error), *(f"{each}." for each in found)]), *error.args[1:])
        if isinstance(error, ImportError):
            error.msg = error.args[0]
