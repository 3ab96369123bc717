"""`dumps`, `dump` and `Pickler`: plain pickle streams, with pickle's arguments."""

from __future__ import annotations

import copyreg
import pickle
from collections import ChainMap

from .._policy.policy import DEFAULT, Policy, checked
from .writing import (
    Stream,
    WritingSession,
    buffer_collector,
    write_carefully,
    write_fast,
    write_stream,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .._reducers.session import Session

    BufferCallback = Callable[[pickle.PickleBuffer], object]

DEFAULT_PROTOCOL = HIGHEST_PROTOCOL = 5


def dumps(
    obj: object,
    protocol: int | None = None,
    *,
    fix_imports: bool = True,
    buffer_callback: BufferCallback | None = None,
    policy: Policy | None = None,
) -> bytes:
    """Save `obj` as a pickle that `pickle.loads` reads wherever funcser is installed."""
    if protocol is None and policy is None and buffer_callback is None:
        try:
            stream = write_stream(obj, DEFAULT, DEFAULT_PROTOCOL)
        except Exception as error:
            _attach_path(error, obj, DEFAULT, DEFAULT_PROTOCOL)
            raise
        return stream[0] if len(stream) == 1 else b"".join(_flattened(stream))
    return b"".join(_chunks(obj, protocol, fix_imports, buffer_callback, policy))


def dump(
    obj: object,
    file: Any,
    protocol: int | None = None,
    *,
    fix_imports: bool = True,
    buffer_callback: BufferCallback | None = None,
    policy: Policy | None = None,
) -> None:
    """Like `dumps`, to a binary file. A save that fails writes nothing."""
    write = _write_method(file)
    for chunk in _chunks(obj, protocol, fix_imports, buffer_callback, policy):
        write(chunk)


def _chunks(
    obj: object,
    protocol: int | None,
    fix_imports: bool,
    buffer_callback: BufferCallback | None,
    policy: Policy | None,
) -> list[Any]:
    policy = DEFAULT if policy is None else checked(policy)
    protocol = DEFAULT_PROTOCOL if protocol is None else _checked_protocol(protocol)
    try:
        if buffer_callback is None:
            stream = write_stream(obj, policy, protocol, None, fix_imports)
        else:
            stream = _with_buffers(
                lambda decide: write_stream(obj, policy, protocol, decide, fix_imports),
                buffer_callback,
            )
    except Exception as error:
        _attach_path(error, obj, policy, protocol)
        raise
    return _flattened(stream)


def _attach_path(
    error: Exception, obj: object, policy: Policy, protocol: int, **hooks: Any
) -> None:
    from .blame import attach_path

    attach_path(error, obj, policy, protocol, **hooks)


def _flattened(stream: Stream) -> list[Any]:
    # A buffer in Fortran order is contiguous, but only as raw bytes.
    return [chunk.raw() if type(chunk) is pickle.PickleBuffer else chunk for chunk in stream]


def _with_buffers(write: Callable[[Any], Stream], callback: BufferCallback) -> Stream:
    """The caller must hear of each buffer once, so not until an attempt has succeeded."""
    stream = write(lambda buffer: True)
    answers = [not callback(buffer) for buffer in stream.buffers]
    if all(answers):
        return stream
    from itertools import cycle

    replay = cycle(answers)
    return write(lambda buffer: next(replay))


def _checked_protocol(protocol: int) -> int:
    if protocol > HIGHEST_PROTOCOL:
        raise ValueError(f"pickle protocol must be <= {HIGHEST_PROTOCOL}")
    return HIGHEST_PROTOCOL if protocol < 0 else protocol


def _write_method(file: Any) -> Callable[[Any], object]:
    if not hasattr(file, "write"):
        raise TypeError("file must have a 'write' attribute")
    return file.write  # type: ignore[no-any-return]


class Pickler(pickle.Pickler):
    """Subclass it as you would `pickle.Pickler`.

    A graph that is too deep for the C pickler is written a second time, so `persistent_id` and
    `reducer_override` may see an object twice.
    """

    __module__ = "funcser"

    dispatch_table: Any = ChainMap({}, copyreg.dispatch_table)

    def __init__(
        self,
        file: Any,
        protocol: int | None = None,
        fix_imports: bool = True,
        buffer_callback: BufferCallback | None = None,
        *,
        policy: Policy | None = None,
    ) -> None:
        self.proto = DEFAULT_PROTOCOL if protocol is None else _checked_protocol(protocol)
        self.__write, self.__policy = _write_method(file), checked(policy)
        self.__fix_imports, self.__buffer_callback = fix_imports, buffer_callback
        self.__stream = Stream()
        # The lists are shared so that the C pickler's callback does not hold us in a cycle.
        decide = self.__decide = [bool]
        ask = buffer_callback and (lambda buffer: decide[0](buffer))
        self.__collect = buffer_collector(self.__stream, ask)
        super().__init__(self.__stream, self.proto, fix_imports, self.__collect)
        self.__earlier: Session | None = None
        self.__session = self.__new_session(None)

    def reducer_override(self, obj: Any) -> Any:
        return self.__session.reduce(obj)

    def clear_memo(self) -> None:
        super().clear_memo()
        self.__earlier = None

    def dump(self, obj: Any) -> None:
        marker = self.__mark()
        prefix = [b"".join(self.__stream)[:-1] + pickle.POP] if marker is not None else []
        try:
            if self.__buffer_callback is None:
                stream = self.__attempt(obj, marker, bool)
            else:
                stream = _with_buffers(
                    lambda d: self.__attempt(obj, marker, d), self.__buffer_callback
                )
        except Exception as error:
            self.__rewind(marker, keep_marker=False)
            hooks = {"dispatch_table": self.__session.dispatch_table, "skip": self.__has_id}
            _attach_path(error, obj, self.__policy, self.proto, **hooks)
            raise
        self.__earlier = self.__session
        for chunk in prefix + _flattened(stream):
            self.__write(chunk)
        stream.clear()

    def __mark(self) -> list[Any] | None:
        """Put something in the memo to tell this dump's entries from those of earlier ones."""
        self.__stream.clear()
        self.__is_fresh = True
        if self.__earlier is None or self.fast:
            return None
        marker: list[Any] = []
        super().dump(marker)
        return marker

    def __rewind(self, marker: object, keep_marker: bool = True) -> dict[int, Any]:
        memo = self.memo.copy()
        end = memo[id(marker)][0] + keep_marker if id(marker) in memo and marker is not None else 0
        self.memo = memo = {key: entry for key, entry in memo.items() if entry[0] < end}
        self.__stream.clear()
        self.__stream.buffers.clear()
        return memo

    def __attempt(self, obj: object, marker: object, decide: Any) -> Stream:
        stream = self.__pass(obj, marker, decide, self.__new_session)
        sharing = self.__session.sharing
        if sharing is None or not sharing.needs_rewrite():
            return stream
        return self.__pass(obj, marker, decide, sharing.hand_on(self.__new_session))

    def __pass(self, obj: object, marker: object, decide: Any, new_session: Any) -> Stream:
        self.__decide[0] = decide
        if not self.__is_fresh:
            self.__rewind(marker)
        self.__is_fresh = False
        self.__stream.clear()
        self.__stream.buffers.clear()
        session = self.__session = new_session(obj)
        if write_fast(super().dump, self, session, obj):
            return self.__stream

        def new_writer() -> tuple[Session, Any, dict[str, Any]]:
            self.__session = new_session(obj)
            options = {"fix_imports": self.__fix_imports, "buffer_callback": self.__collect}
            options |= {"persistent_id": getattr(self, "persistent_id", None)}
            return self.__session, self.reducer_override, {**options, "memo": self.__rewind(marker)}

        self.memo = write_carefully(obj, self.__stream, set(session.namespaces), new_writer)
        return self.__stream

    def __new_session(self, root: object) -> Session:
        session = WritingSession(self.__policy, self.proto, root)
        session.module_backed = True
        # From 3.13 every pickler has the method, written in C.
        ask = getattr(self, "persistent_id", None)
        session.has_persistent_ids = ask is not None and type(ask) is not type(len)
        table = self.dispatch_table
        is_standard = type(table) is ChainMap and table.maps == [{}, copyreg.dispatch_table]
        session.dispatch_table = copyreg.dispatch_table if is_standard else table
        vars(pickle.Pickler)["dispatch_table"].__set__(self, session.dispatch_table)
        if self.__earlier is not None:
            session.namespaces, session.owners = self.__earlier.namespaces, self.__earlier.owners
        return session

    def __has_id(self, obj: object) -> bool:
        return hasattr(self, "persistent_id") and self.persistent_id(obj) is not None


CloudPickler = Pickler
