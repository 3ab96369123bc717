"""Classes whose meaning rests on the Python that made them. The payload says which that was."""

from __future__ import annotations

from .._python.versions import MINOR, MINORS
from .._rebuild.meanings import ABSENT, StandIn, stand_ins, written_by_its_author
from .._types import Any


def adapt_class(cls: type, attributes: dict[str, Any]) -> None:
    minor = MINOR
    for name, value in vars(cls).items():
        if type(value) is StandIn:
            minor, attributes[name] = value.minor, value.original
            if value.original is ABSENT:
                del attributes[name]
    written = written_by_its_author(cls)
    if any(stand_ins(cls, minor, reader, written) for reader in (MINORS[0], MINORS[-1])):
        attributes[".python"] = minor, written
