"""`dumps`, `dump` and `Pickler`: plain pickle streams, with pickle's arguments."""

from __future__ import annotations

import copyreg
import pickle
from collections import ChainMap
from collections.abc import Callable
from functools import partial

from .._errors import FidelityWarning, SerializeError
from .._policy.policy import DEFAULT, Policy, checked
from .._python.frames import raise_if_interruption
from .._types import Any
from .writing import (
    Replay,
    WritingSession,
    Written,
    buffer_collector,
    write_fast,
    write_iteratively,
    write_stream,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .session import Session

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
    return written_for(obj, protocol, fix_imports, buffer_callback, policy).joined()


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
    for chunk in written_for(obj, protocol, fix_imports, buffer_callback, policy).pieces():
        write(chunk)


def written_for(
    obj: object,
    protocol: int | None,
    fix_imports: bool,
    buffer_callback: BufferCallback | None,
    policy: Policy | None,
) -> Written:
    protocol = DEFAULT_PROTOCOL if protocol is None else _checked_protocol(protocol)
    session = WritingSession(DEFAULT if policy is None else checked(policy), protocol, obj)
    try:
        if buffer_callback is None:
            written = write_stream(session, None, fix_imports)
        else:
            written = _with_buffers(
                lambda earlier, decide: write_stream(earlier.again(), decide, fix_imports),
                session,
                buffer_callback,
            )
    except Exception as error:
        _attach_path(error, session)
        raise
    if written.session.doubts or session.policy.target:
        written.give_warnings()
    return written


def _attach_path(error: Exception, session: Session, skip: Any = None) -> None:
    from .blame import attach_path

    raise_if_interruption(error)
    attach_path(error, session, skip)


def _with_buffers(
    write: Callable[[Session, Any], Written], session: Session, callback: BufferCallback
) -> Written:
    """The caller must hear of each buffer once, so not until an attempt has succeeded."""
    stream = write(session, lambda buffer: True)
    wanted: dict[int, bool] = {}
    for buffer in stream.buffers:
        if wanted.get(id(buffer), True):  # Pickle asks no more about one that it has kept.
            wanted[id(buffer)] = not callback(buffer)
    return stream if all(wanted.values()) else write(stream.session, Replay(wanted.values()))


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
        self.__stream = Written()
        # The list is shared so that the C pickler's callback does not hold us in a cycle.
        decide: list[Any] = [bool]
        self.__decide = decide
        self.__collect = buffer_collector(
            self.__stream, None if buffer_callback is None else decide
        )
        super().__init__(self.__stream, self.proto, fix_imports, self.__collect)
        self.__earlier: Session | None = None
        self.__session: Session = WritingSession(self.__policy, self.proto)

    def reducer_override(self, obj: Any) -> Any:
        return self.__session.reduce(obj)

    def clear_memo(self) -> None:
        super().clear_memo()
        self.__earlier = None

    def dump(self, obj: Any) -> None:
        marker = self.__mark()
        prefix = [b"".join(self.__stream)[:-1] + pickle.POP] if marker is not None else []
        session, attempt = self.__new_session(obj), partial(self.__attempt, marker)
        session.follows_a_dump = marker is not None or bool(self.fast)
        try:
            if self.__buffer_callback is None:
                stream = attempt(session, bool)
            else:
                stream = _with_buffers(attempt, session, self.__buffer_callback)
            stream.give_warnings()
        except Exception as error:
            self.__rewind(marker, keep_marker=False)
            if not (
                isinstance(error, FidelityWarning) or (type(error) is SerializeError and error.path)
            ):
                _attach_path(error, session, self.__has_id)
            raise
        self.__earlier = self.__session
        for chunk in prefix + stream.pieces():
            self.__write(chunk)
        stream.clear()

    def __mark(self) -> list[Any] | None:
        """Put something in the memo to tell this dump's entries from those of earlier ones."""
        self.__stream.clear()
        self.__is_fresh = True
        if self.fast or (self.__earlier is None and not self.memo.copy()):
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

    def __attempt(self, marker: object, earlier: Session, decide: Any) -> Written:
        self.__decide[0], stream = decide, self.__stream
        stream.session = earlier if self.__is_fresh else earlier.again()
        stream.clear()
        self.__begin_pass(marker, stream.session)
        if not write_fast(super().dump, self, stream):
            options = {"fix_imports": self.__fix_imports, "buffer_callback": self.__collect}
            options |= {"persistent_id": getattr(self, "persistent_id", None)}
            self.memo = write_iteratively(stream, options, partial(self.__begin_pass, marker))
        if not stream.is_stale:
            return stream
        return self.__attempt(marker, stream.session, decide)

    def __begin_pass(self, marker: object, session: Session) -> dict[str, Any]:
        """Forget the last pass, and return what an iterative writer needs."""
        memo = None if self.__is_fresh else self.__rewind(marker)
        self.__is_fresh, self.__session, session.module_backed = False, session, True
        self.__stream.buffers.clear()
        if self.__earlier is not None:
            session.follow_dump(self.__earlier)
        return {"hook": self.reducer_override, "memo": memo}

    def __new_session(self, root: object) -> Session:
        session = WritingSession(self.__policy, self.proto, root)
        # From 3.13 every pickler has the method, written in C.
        ask = getattr(self, "persistent_id", None)
        session.has_persistent_ids = ask is not None and type(ask) is not type(len)
        session.has_host_hooks = session.has_persistent_ids or type(self) is not Pickler
        table = self.dispatch_table
        is_standard = type(table) is ChainMap and table.maps == [{}, copyreg.dispatch_table]
        session.dispatch_table = copyreg.dispatch_table if is_standard else table
        vars(pickle.Pickler)["dispatch_table"].__set__(self, session.dispatch_table)
        return session

    def __has_id(self, obj: object) -> bool:
        return hasattr(self, "persistent_id") and self.persistent_id(obj) is not None


CloudPickler = Pickler
