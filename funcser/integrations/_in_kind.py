"""How a worker that serves several kinds of client answers each in its own way.

What came by funcser must go back by funcser, and what came by cloudpickle by cloudpickle, or
the client would not know its own classes.
"""

from __future__ import annotations

import pickle
from functools import cache
from io import BytesIO
from types import FunctionType
from typing import Any

from .._code.received import was_received
from .._pickler.saving import dumps
from .._pickler.written import Written
from ._carried import carried
from ._returning import StandIn, came_by_cloudpickle, has_entry, is_received

_PROTO_SIZE = 2


def dumps_in_kind(obj: object, cloudpickle: Any, protocol: int, buffers: list[Any] | None) -> bytes:
    """Like `dumps` of the host's `cloudpickle` module. Any `buffers` are left out of band."""
    file, collect = BytesIO(), None if buffers is None else buffers.append
    pickler = _pickler_class(cloudpickle.CloudPickler)(file, protocol, buffer_callback=collect)
    pickler.dump(obj)
    if not pickler.met_ours or pickler.met_theirs:
        return file.getvalue()
    # One stream for all of it keeps the globals and cells that functions share.
    if buffers is not None:
        buffers.clear()
    return dumps(obj, protocol, buffer_callback=collect)


def with_greeting(written: Written, module: str, name: str) -> bytes:
    """If the stream holds code, have it first call that function, to ready its reader to answer."""
    data = written.joined()
    if not written.has_definitions:
        return data
    start = _PROTO_SIZE if data[:1] == pickle.PROTO else 0
    return b"%bc%b\n%b\n(tR0%b" % (data[:start], module.encode(), name.encode(), data[start:])


@cache
def _pickler_class(base: Any) -> Any:
    class Pickler(base):  # type: ignore[misc]
        met_ours = met_theirs = False

        def reducer_override(self, obj: Any) -> Any:
            if type(obj) is StandIn:
                self.met_ours = True
            theirs = issubclass(type(obj), type) and came_by_cloudpickle(obj)
            if not theirs and _is_ours(obj):
                self.met_ours = True
                return carried, (dumps(obj),)
            self.met_theirs = self.met_theirs or theirs
            return super().reducer_override(obj)

    return Pickler


def _is_ours(obj: Any) -> bool:
    if type(obj) is FunctionType:
        return was_received(obj.__code__)
    if not issubclass(type(obj), type):
        return False
    methods = [each for each in vars(obj).values() if type(each) is FunctionType]
    return is_received(obj) or has_entry(obj) or any(map(_is_ours, methods))
