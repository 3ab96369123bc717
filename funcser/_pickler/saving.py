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
from .._python.runtime import PurePickler
from .._types import Any
from .memos import NO_IDS, OpenMemo, Outgrown
from .unchanged import unless_unchanged
from .writing import (
    WritingSession,
    searches_memo,
    write_fast,
    write_iteratively,
    write_stream,
)
from .written import Replay, Written, buffer_collector

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .session import Session

    BufferCallback = Callable[[pickle.PickleBuffer], object]

DEFAULT_PROTOCOL = HIGHEST_PROTOCOL = 5
_C_MEMO = vars(pickle.Pickler)["memo"]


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
    policy = DEFAULT if policy is None else checked(policy)
    if buffer_callback is None and fix_imports:
        return unless_unchanged(_write_anew, obj, policy, protocol)
    return _write_anew(obj, policy, protocol, None, fix_imports, buffer_callback)


def _write_anew(
    obj: object,
    policy: Policy,
    protocol: int,
    answers: Any,
    fix_imports: bool = True,
    buffer_callback: BufferCallback | None = None,
) -> Written:
    session = WritingSession(policy, protocol, obj)
    if answers is not None:
        session.answers = answers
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
    # While it is set, the C pickler's own memo is empty.
    __memo: OpenMemo | None = None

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
        self.__memo = None
        self.__session: Session = WritingSession(self.__policy, self.proto)

    def reducer_override(self, obj: Any) -> Any:
        return self.__session.reduce(obj)

    @property
    def memo(self) -> Any:
        return _C_MEMO.__get__(self) if self.__memo is None else self.__memo.entries

    @memo.setter
    def memo(self, entries: Any) -> None:
        _C_MEMO.__set__(self, entries)
        self.__memo = None

    def clear_memo(self) -> None:
        super().clear_memo()
        self.__earlier = self.__memo = None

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
        if self.fast:
            self.__give_memo_back()
        if self.fast or (self.__earlier is None and not self.memo.copy()):
            return None
        marker: list[Any] = []
        if self.__memo is None:
            super().dump(marker)
        else:
            writer = PurePickler(self.__stream, self.proto)
            writer.memo = self.__memo.entries
            writer.dump(marker)
        return marker

    def __take_memo(self) -> OpenMemo:
        if self.__memo is None:
            self.__memo = OpenMemo(self.memo.copy())
            super().clear_memo()
        return self.__memo

    def __give_memo_back(self) -> None:
        if self.__memo is not None:
            self.memo = self.__memo.entries

    def __rewind(self, marker: object, keep_marker: bool = True) -> None:
        if marker is None:
            self.memo = {}
        else:
            self.__take_memo().rewind(marker, keep_marker)
        self.__stream.clear()
        self.__stream.buffers.clear()

    def __attempt(self, marker: object, earlier: Session, decide: Any) -> Written:
        self.__decide[0], stream = decide, self.__stream
        stream.session = earlier if self.__is_fresh else earlier.again()
        stream.clear()
        self.__begin_pass(marker, stream.session)
        if self.__memo is not None and self.__memo.is_worth_keeping():
            try:
                self.__write_iteratively(marker, self.__memo.counting)
            except Outgrown:
                stream.is_stale = True
        else:
            self.__give_memo_back()
            if not write_fast(super().dump, self, stream):
                self.__write_iteratively(marker, lambda ask: ask)
            elif marker is not None and searches_memo(stream.session):
                self.__take_memo()
        if not stream.is_stale:
            return stream
        return self.__attempt(marker, stream.session, decide)

    def __write_iteratively(self, marker: object, wrap: Callable[[Any], Any]) -> None:
        def prepare(session: Session) -> dict[str, Any]:
            self.__begin_pass(marker, session)
            return {"hook": self.reducer_override, "memo": self.__take_memo().entries}

        options = {"fix_imports": self.__fix_imports, "buffer_callback": self.__collect}
        options |= {"persistent_id": wrap(getattr(self, "persistent_id", None))}
        write_iteratively(self.__stream, options, prepare)

    def __begin_pass(self, marker: object, session: Session) -> None:
        """Forget the last pass."""
        if not self.__is_fresh:
            self.__rewind(marker)
        self.__is_fresh, self.__session, session.module_backed = False, session, True
        self.__stream.buffers.clear()
        if self.__earlier is not None:
            session.follow_dump(self.__earlier)

    def __new_session(self, root: object) -> Session:
        session = WritingSession(self.__policy, self.proto, root)
        # From 3.13 every pickler has the method, written in C.
        ask = getattr(self, "persistent_id", None)
        session.has_persistent_ids = ask not in (None, NO_IDS) and type(ask) is not type(len)
        session.has_host_hooks = session.has_persistent_ids or type(self) is not Pickler
        table = self.dispatch_table
        is_standard = type(table) is ChainMap and table.maps == [{}, copyreg.dispatch_table]
        session.dispatch_table = copyreg.dispatch_table if is_standard else table
        vars(pickle.Pickler)["dispatch_table"].__set__(self, session.dispatch_table)
        return session

    def __has_id(self, obj: object) -> bool:
        return hasattr(self, "persistent_id") and self.persistent_id(obj) is not None


CloudPickler = Pickler
