"""Which Pythons lack a name of the standard library."""

from __future__ import annotations

import sys

from .._types import Any
from .library_table import NAMES
from .moved import MODULES, other_places
from .versions import MINORS

Minors = frozenset[int]
NONE: Minors = frozenset()
ALL: Minors = frozenset(MINORS)

_LACKING: dict[str, Minors] = {}
for _having, _names in NAMES.items():
    _LACKING.update(dict.fromkeys(_names.split(), ALL.difference(_having)))
# The last part of each name, such as `batched` and `batched(strict)`.
ENDINGS = {name.rpartition(".")[2] for name in _LACKING}
WORDS = {ending.partition("(")[0] for ending in ENDINGS}


def lacking(name: str) -> Minors:
    """For one row: a module, a name in it, or a way to call that."""
    return _LACKING.get(name, NONE)


def lacking_path(name: str) -> Minors:
    """The same for a dotted name and all that leads to it."""
    parts = name.split(".")
    return NONE.union(*(lacking(".".join(parts[: end + 1])) for end in range(len(parts))))


def attribute_name(classes: tuple[type, ...], attribute: str) -> str:
    """The row that speaks for an attribute, which is looked up in `classes`."""
    for cls in classes:
        name = f"{class_name(cls)}.{attribute}"
        if name in _LACKING or attribute in vars(cls):
            return name
    return ""


def class_name(cls: Any) -> str:
    return f"{str(cls.__module__).partition('._')[0]}.{cls.__qualname__}"


def unable_to_find(home: str, qualname: str) -> Minors:
    """The Pythons on which a load would not find the name, even where it has moved to."""
    missing = lacking_path(f"{home}.{qualname}" if qualname else home)
    places = other_places(home, qualname) if qualname else [(m, "") for m in MODULES.get(home, ())]
    for place, name in places if missing else ():
        others = lacking_path(f"{place}.{name}" if name else place)
        # A name without a row is on every Python or on none.
        first = name.partition(".")[0]
        if (
            lacking(f"{place}.{first}")
            or first[:1] in "_"
            or hasattr(sys.modules.get(place), first)
        ):
            missing &= others
    return missing


def span(minors: Minors) -> str:
    """Such as "Python 3.12 and later"."""
    first, last = min(minors), max(minors)
    if len(minors) != last - first + 1:
        return "Python " + ", ".join(f"3.{minor}" for minor in sorted(minors))
    ending = " and later" if last == MINORS[-1] else f" to 3.{last}" if last > first else ""
    return f"Python 3.{first}{ending}"
