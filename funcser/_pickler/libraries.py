"""The modules that a reader needs beyond those that the stream names, and whose state it holds."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from functools import lru_cache

from .._kinds.lookup import REGISTERED, families, kind_of
from .._policy.locating import MAIN_MODULES
from .._python.versions import MINORS
from .readers import able_pythons, runs_anywhere

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .session import Session

_OLDEST = MINORS[0]
_NONE: frozenset[str] = frozenset()


def needs_of(session: Session) -> tuple[int, frozenset[str], frozenset[str]]:
    """The minor version of the oldest Python that can run it, and the two answers below."""
    oldest = _OLDEST if runs_anywhere(session) else min(able_pythons(session, is_quick=True))
    inside = stateful = _NONE
    for info in session.sent:
        if info.imports:
            inside = frozenset(imported_inside(session))
            break
    if classes := session.instance_classes():
        stateful = frozenset(_stateful_packages(classes))
    return oldest, inside, stateful


def imported_inside(session: Session) -> Iterator[str]:
    """What the saved functions import when they run. What the writer lacks is optional."""
    for info, sent in session.sent.items():
        for name, level, _ in info.imports:
            from .._rebuild.modules import absolute_name

            full = absolute_name(name, level, sent[0] or {})
            if not full or full in MAIN_MODULES or session.policy.by_value_covers(full):
                continue
            top = full.partition(".")[0]
            if top not in sys.modules:
                yield from [full] * _exists(top)
            elif session.engine.refusal_of(top) is None:
                yield full


@lru_cache(maxsize=1024)
def _exists(top: str) -> bool:
    from importlib.util import find_spec

    try:
        return find_spec(top) is not None
    except (ImportError, ValueError):
        return False


def _stateful_packages(classes: list[type]) -> Iterator[str]:
    """The packages whose instances are saved as they lay them out, unlike an array, say."""
    for cls in classes:
        tops = [str(base.__module__).partition(".")[0] for base in cls.__mro__[:-1]]
        tops = [top for top in tops if top not in sys.stdlib_module_names and top != "__main__"]
        if tops:
            kind = kind_of(cls)
            is_its_own = kind is REGISTERED or type(kind) is families.instances.InstanceKind
            if is_its_own and not (kind.is_value or kind.copies_first):
                yield from tops
