"""Bytecode that an object's own hooks put inside bytes. Another Python would crash on it."""

from __future__ import annotations

from io import BytesIO

from .._code.received import MAGIC
from .._errors import SerializeError
from .._policy.engine import describe
from .._python.versions import PYTHON
from .._rebuild.delegates import delegated
from .._rebuild.steps import last
from .._types import Any
from .kind import Reduce, Reduction, Session
from .steps import Step
from .storage import stored_attributes

KERAS_LAMBDA = b'"class_name": "__lambda__"'
# What wrote the bytecode, a sign of that, and how it spells None.
_SIGNS = (
    ("cloudpickle", b"cloudpickle", b"CodeType", b"N."),
    ("dill", b"dill._dill", b"_create_code", b"N."),
    ("marshal", KERAS_LAMBDA, b'"code"', b"N"),  # Keras, in its archive.
)
_SMALLEST, _MOST_PARTS = 60, 64


def guarding(usual: Reduce) -> Reduce:
    def reduce(session: Session, obj: Any) -> Reduction:
        value = usual(session, obj)
        if type(value) is tuple:
            for part in _made_bytes(value):
                if (found := _writer_of(part)) and not _is_stored(obj, part):
                    return _guarded(session, obj, value, *found)
        return value

    return reduce


def _made_bytes(value: tuple[Any, ...]) -> list[Any]:
    """Those among the arguments and the state. A hook puts what it makes near the top."""
    found = []
    for top in value[1:3]:
        cls = type(top)
        parts = top.values() if cls is dict else top if cls is tuple or cls is list else (top,)
        for part in parts if len(parts) <= _MOST_PARTS else ():
            cls = type(part)
            if cls is BytesIO or ((cls is bytes or cls is bytearray) and len(part) > _SMALLEST):
                found.append(part)
    return found


def _writer_of(part: Any) -> tuple[str, bytes] | None:
    data = part.getvalue() if type(part) is BytesIO else part
    # Marshalled code starts with its type, and three small counts of four bytes each.
    if data[:1] in (b"c", b"\xe3") and data[2:5] == data[6:9] == data[10:13] == bytes(3):
        is_code = data.count(b"\0", 13, 29) > 7 and any(data[13:29])
        if is_code:
            return "marshal", b"N"
    for library, first, second, nothing in _SIGNS:
        if first in data and second in data:
            return library, nothing
    return None


def _is_stored(obj: object, part: object) -> bool:
    """Bytes that it merely holds are data: loading it does not run them."""
    return any(part is each for each in stored_attributes(obj).values())


def _guarded(session: Session, obj: Any, value: Any, library: str, nothing: bytes) -> Reduction:
    if session.policy.portable:
        raise SerializeError(
            f"portable=True, and it pickles itself with {library}, whose bytecode only Python "
            f"{PYTHON} could load.",
            remedy="Keep the function in an attribute that is saved as it is.",
        )
    session.note_unportable(obj)
    if not session.is_sent:
        return value
    # This fails on another Python, before the object's own way of loading is called.
    check = Step(delegated, (library, describe(obj), PYTHON, MAGIC, nothing))
    return Step(last, (check, value[0])), *value[1:]
