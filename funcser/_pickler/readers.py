"""Which Pythons could run what a save has written, and what the others lack."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType

from .._code.needs import Needs, class_features, needs_of, older_than
from .._code.records import CodeInfo, Record, describe_code, infos
from .._errors import SerializeError
from .._policy.by_value import ValuePlan
from .._python import library
from .._python.library import ALL, Minors
from .._python.versions import MINOR
from .._types import Any

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .session import Session

    # An object, a few words for what it needs, and the Pythons that lack that.
    Need = tuple[Any, str, Minors]

BYTECODE = "bytecode that has no source"
_OTHERS = ALL - {MINOR}
_FOR_BYTECODE = "funcser.explain(obj) says why. Define it in a file, or change the target."
_FOR_NAMES = "Do without that, put it under a test of sys.version_info, or change the target."


def needs_in(session: Session, is_quick: bool = False) -> Iterator[Need]:
    """With `is_quick`, a function is taken to need what the first with its code did."""
    for obj, info, record in _code_in(session):
        if record.source is None:
            yield obj, BYTECODE, _OTHERS
            continue
        if info.needs is None or not is_quick:
            info.needs = needs_of(record.source, info, None if type(obj) is CodeType else obj)
        for what, minors in info.needs.items():
            yield obj, what, minors
    for place, obj in session.names.items():
        if minors := _unable_to_find(*place, "typing_extensions" in sys.modules):
            yield obj, ".".join(filter(None, place)).removeprefix("builtins."), minors
    for cls in session.classes:
        yield from ((cls, what, minors) for what, minors in _class_needs(cls).items())
    for obj in session.unportable.values():
        yield obj, BYTECODE, _OTHERS


def _code_in(session: Session) -> list[tuple[Any, CodeInfo, Record]]:
    """Each code object that went by value, or the first function that has it."""
    firsts = {infos.get(id(each.__code__)): each for each in reversed(session.functions)}
    found: list[Any] = [(firsts.get(info), info, sent[2]) for info, sent in session.sent.items()]
    for choice, obj in vars(session).get("choices", {}).values():
        if type(obj) is CodeType and type(choice.plan) is ValuePlan:
            found.append((obj, describe_code(obj), choice.plan.record))
    return found


@lru_cache(maxsize=4096)
def _unable_to_find(home: str, qualname: str, has_backports: bool) -> Minors:
    minors = library.unable_to_find(home, qualname)
    return library.NONE if MINOR in minors else minors


def _class_needs(cls: Any) -> Needs:
    own = vars(cls)
    bases = {each.__name__ for each in cls.__bases__ if str(each.__module__)[:7] == "pathlib"}
    features = class_features(bases, own)
    if own.get("__slots__") and issubclass(cls, tuple):
        features.append("slots on tuples")
    if "_flag_mask_" in own and cls._boundary_ is not getattr(
        cls.__bases__[-1], "_boundary_", None
    ):
        features.append("flag boundaries")
    return {feature: older_than(feature) for feature in features}


def runs_anywhere(session: Session) -> bool:
    """A quick yes for the usual save, of code and names that an earlier one has cleared."""
    for info, sent in session.sent.items():
        if info.needs is None or info.needs or not sent[2].portable:
            return False
    for home, qualname in session.names:
        if _unable_to_find(home, qualname, "typing_extensions" in sys.modules):
            return False
    own = vars(session)
    return not (session.unportable or own.get("choices") or own.get("classes"))


def able_pythons(session: Session, is_quick: bool = False) -> Minors:
    """Those that could load and run it. The writer is always one."""
    able = ALL
    for _, _, minors in needs_in(session, is_quick):
        able -= minors
    return able | {MINOR}


def in_words(what: str, lacking: Minors) -> str:
    return f"{what}, which is for {library.span(ALL - lacking)}"


def judge(session: Session, target: int) -> list[tuple[Any, SerializeError]]:
    """What Python 3.<target> could not run. What it would warn of joins the session's doubts."""
    found = []
    for obj, what, minors in needs_in(session):
        if target in minors:
            cause = f"Python 3.{target} cannot run it: it needs {in_words(what, minors)}."
            remedy = _FOR_BYTECODE if what is BYTECODE else _FOR_NAMES
            found.append((obj, SerializeError(cause, remedy=remedy)))
    for obj, _, record in _code_in(session):
        for readers, _, cause, remedy in record.fields.all_doubts(target):
            if target in readers:
                session.warn(obj, cause, remedy)
    return found
