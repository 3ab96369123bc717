"""Which Pythons lack a name of the standard library."""

from __future__ import annotations

import sys
from functools import lru_cache

from .._types import Any
from .library_table import LAST_WORDS, NAMES
from .moved import MODULES, other_places
from .versions import MINORS

Minors = frozenset[int]
NONE: Minors = frozenset()
ALL: Minors = frozenset(MINORS)

# Searching the text is quicker than making a dict of it, for the few names that a save asks about.
_ROWS = {ALL.difference(having): names.replace("\n", " ") for having, names in NAMES.items()}
# The last word of each name, such as `batched`.
WORDS = frozenset(LAST_WORDS.split())


@lru_cache(maxsize=4096)
def _row(name: str) -> Minors | None:
    word = f" {name} "
    if name.partition("(")[0].rpartition(".")[2] not in WORDS:
        return None
    return next((minors for minors, names in _ROWS.items() if word in names), None)


def lacking(name: str) -> Minors:
    """For one row: a module, a name in it, or a way to call that."""
    return _row(name) or NONE


def has_ending(ending: str) -> bool:
    """Whether any row ends so, as in `add_note` or `to_bytes(1)`."""
    return any(f".{ending} " in names for names in _ROWS.values())


def lacking_path(name: str) -> Minors:
    """The same for a dotted name and all that leads to it."""
    parts = name.split(".")
    return NONE.union(*(lacking(".".join(parts[: end + 1])) for end in range(len(parts))))


def attribute_name(classes: tuple[type, ...], attribute: str) -> str:
    """The row that speaks for an attribute, which is looked up in `classes`."""
    for cls in classes:
        name = f"{class_name(cls)}.{attribute}"
        if _row(name) is not None or attribute in vars(cls):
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
