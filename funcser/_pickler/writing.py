"""Write one stream: with the C pickler if that gives the right result, else iteratively."""

from __future__ import annotations

import pickle
import sys

from .._policy.engine import is_definition
from .._python.versions import HAS
from .._rebuild.steps import last
from .._reducers.lazy import families
from .._reducers.session import Session
from .._registry import is_unseen_by_hooks, registered_containers
from .._wire import MODULE as WIRE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .._policy.engine import Choice
    from .._policy.policy import Policy

_MAY_OVERFLOW = not HAS["guarded C stack"]
_SAFE_RECURSION_LIMIT = 15_000


class Stream(list):  # type: ignore[type-arg]
    """The chunks of a pickle. A large bytes object is a chunk of its own, not a copy.

    `buffers` is set only if they were asked for out of band.
    """

    __slots__ = ("buffer_places", "buffers", "session")

    buffers: list[pickle.PickleBuffer]
    # For each buffer, how many chunks had been written when it was met.
    buffer_places: dict[int, int]
    session: Session
    write = list.append


class _FastWriter(pickle.Pickler):
    __slots__ = ("reducer_override",)


class WritingSession(Session):
    """A session that can try a save, or digest data, by writing a stream on the side."""

    # Why objects cannot be saved by value, by id; shared with the trials that this save starts.
    verdicts: dict[int, tuple[str | None, object]] | None = None
    is_optimistic = False

    def trial(self, obj: object, choice: Choice) -> str | None:
        if self.verdicts is None:
            self.verdicts = {}
        if id(obj) not in self.verdicts and not self.is_optimistic:
            # While it is being tried, what refers back to it may take it that it can be saved.
            self.verdicts[id(obj)] = None, obj
            failure = self._attempt(obj, choice, True) and self._attempt(obj, choice, False)
            self.verdicts[id(obj)] = failure, obj
        return self.verdicts.get(id(obj), (None,))[0]

    def _attempt(self, obj: object, choice: Choice, is_optimistic: bool) -> str | None:
        """An optimistic attempt tries nothing within, so that one pass clears a whole graph."""

        def new_session(policy: Policy, protocol: int, root: object) -> Session:
            session = WritingSession(policy, protocol, root)
            session.verdicts, session.is_optimistic = self.verdicts, is_optimistic
            session.dispatch_table = self.dispatch_table
            session.table("choices")[id(obj)] = choice, obj
            return session

        try:
            stream = write_stream(obj, self.policy, self.protocol, new_session=new_session)
        except Exception as error:
            return f"what it holds cannot be saved ({getattr(error, 'cause', None) or error})"
        for key, (_, cleared) in stream.session.table("choices").items() if is_optimistic else ():
            self.verdicts.setdefault(key, (None, cleared))  # type: ignore[union-attr]
        return None

    def digest_data(self, data: object, hasher: Any) -> list[Any]:
        sessions: list[_DigestSession] = []

        def new_session(policy: Policy, protocol: int, root: object) -> Session:
            sessions.append(_DigestSession(self))
            return sessions[-1]

        try:
            stream = write_stream(data, self.policy, 5, new_session=new_session)
        except RecursionError:
            raise
        except Exception:
            return []  # The save itself will report it, or has a hook that can save it.
        for chunk in stream:
            hasher.update(chunk if type(chunk) is bytes else pickle.PickleBuffer(chunk).raw())
        return sessions[-1].definitions


class _DigestSession(Session):
    """Writes each definition as its position in a list, for the caller to digest apart."""

    def __init__(self, parent: Session) -> None:
        super().__init__(parent.policy, 5)
        self.definitions: list[Any] = []
        self.dispatch_table = parent.dispatch_table
        self._parent = parent

    def reduce(self, obj: Any) -> Any:
        if not is_definition(obj) and not families.stamps.is_tracked_variable(self, obj):
            return super().reduce(obj)
        if getattr(obj, "__module__", None) == WIRE:
            return NotImplemented
        self.definitions.append(obj)
        return last, (len(self.definitions),)

    def choose_or_none(self, obj: object) -> Choice | None:
        return self._parent.choose_or_none(obj)

    def introduce(self, obj: object) -> Any:
        return self.reduce(obj)


def write_stream(
    obj: object,
    policy: Policy,
    protocol: int,
    out_of_band: Callable[[pickle.PickleBuffer], bool] | None = None,
    fix_imports: bool = True,
    new_session: Callable[[Policy, int, object], Session] = WritingSession,
) -> Stream:
    """Buffers for which `out_of_band` says yes are left out, and listed in the result."""
    stream = Stream()
    stream.session = session = new_session(policy, protocol, obj)
    if out_of_band is None and fix_imports:
        collect, writer = None, _FastWriter(stream, protocol)
    else:
        collect = buffer_collector(stream, out_of_band)
        writer = _FastWriter(stream, protocol, fix_imports, collect)
    writer.reducer_override = session.reduce  # type: ignore[method-assign]
    if not write_fast(writer.dump, writer, session, obj):
        del writer
        _write_again(stream, new_session, {"fix_imports": fix_imports, "buffer_callback": collect})
    sharing = stream.session.sharing
    if sharing is None or not sharing.needs_rewrite():
        return stream
    stream.clear()
    return write_stream(
        obj, policy, protocol, out_of_band, fix_imports, sharing.hand_on(new_session)
    )


def _write_again(stream: Stream, new_session: Any, options: dict[str, Any]) -> None:
    first = stream.session

    def new_writer() -> tuple[Session, Any, dict[str, Any]]:
        stream.session = fresh = new_session(first.policy, first.protocol, first.root)
        return fresh, fresh.reduce, options

    write_carefully(first.root, stream, set(first.namespaces), new_writer)


def write_carefully(
    obj: object,
    stream: Stream,
    namespaces: set[int],
    new_writer: Callable[[], tuple[Session, Any, dict[str, Any]]],
) -> dict[int, Any]:
    """Write iteratively, and return the memo. `new_writer` gives a session, a hook and options."""
    from .iterative import IterativeWriter

    while True:
        stream.clear()
        getattr(stream, "buffers", []).clear()
        session, hook, options = new_writer()
        session.module_backed, session.named_containers = True, named_containers(session)
        writer = IterativeWriter(stream, session, hook, namespaces, **options)
        writer.dump(obj)
        # A dict that was written as data may have turned out to be a function's globals.
        late = writer.plain_dicts.intersection(session.namespaces) - namespaces
        if not late:
            return writer.memo
        namespaces |= late


def buffer_collector(stream: Stream, out_of_band: Callable[[Any], bool] | None) -> Any:
    buffers = stream.buffers = []
    if out_of_band is None:
        return None
    places = stream.buffer_places = {}

    def collect(buffer: pickle.PickleBuffer) -> bool:
        if not out_of_band(buffer):
            return True
        places[len(buffers)] = len(stream)
        buffers.append(buffer)
        return False

    return collect


def write_fast(dump: Callable[[Any], None], writer: Any, session: Session, obj: object) -> bool:
    """Let the C pickler try. False means that what it wrote must be thrown away."""
    if _MAY_OVERFLOW and sys.getrecursionlimit() > _SAFE_RECURSION_LIMIT:
        return False
    try:
        dump(obj)
    except RecursionError:
        return False
    except Exception:
        # A tuple that failed is not in the memo, so any named container might be the cause.
        if session.needs_care or named_containers(session):
            return False
        raise
    if session.needs_care:
        return False
    if (session.suspects_globals or registered_containers or session.engine.rules) and (
        _wrote_special_container(writer, session)
    ):
        return False
    if session.hashed:
        from .hash_cycles import may_have_cycle

        return not may_have_cycle(session.hashed, session.table("data").values())
    return True


def _wrote_special_container(writer: Any, session: Session) -> bool:
    special = named_containers(session)
    if session.suspects_globals:
        special.update(session.namespaces)
    return bool(special) and not special.isdisjoint(writer.memo.copy())


def named_containers(session: Session) -> set[int]:
    ruled = {id(target) for target, _ in session.engine.rules if is_unseen_by_hooks(target)}
    return ruled | registered_containers
