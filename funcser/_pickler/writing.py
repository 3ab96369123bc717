"""Write one stream: with the C pickler if that gives the right result, else iteratively."""

from __future__ import annotations

import pickle
import sys
from collections.abc import Callable, Collection, Iterable
from types import FunctionType

from xxhash import xxh3_128

from .._kinds.kind import on_demand
from .._kinds.lookup import family_of
from .._policy.engine import is_definition
from .._policy.imports import ImportPlan
from .._policy.policy import Policy
from .._python.frames import Tolerate, is_race, raise_if_interruption
from .._python.versions import HAS
from .._rebuild.identity import scopes
from .._rebuild.steps import last
from .._registry import is_unseen_by_hooks, registered_containers, registrations
from .._types import Any
from .._wire import MODULE as WIRE
from .session import Session, is_tracked_variable
from .written import Written, buffer_collector

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .._policy.engine import Choice
    from .answers import Answers
    from .repeats import Repeats
    from .session import Digested
    from .written import Roots

    # Gives a reduce value to write in place of an object, or None to save it as usual.
    Intercept = Callable[[Any], Any]
    OutOfBand = Callable[[pickle.PickleBuffer], bool]
    LeavesOut = Callable[[dict[str, Any], str], bool]

_MAY_OVERFLOW = not HAS["guarded C stack"]
_SAFE_RECURSION_LIMIT = 15_000


def write(
    obj: object,
    policy: Policy,
    *,
    intercept: Intercept | None = None,
    protocol: int = 5,
    out_of_band: OutOfBand | None = None,
    roots: Roots = (),
    answers: Answers | None = None,
    warns: bool = True,
    leaves_out: LeavesOut | None = None,
    asked_for: Iterable[object] = (),
    repeats: Repeats | None = None,
    signs: bool = False,
) -> Written:
    """All that a host needs. It raises `SerializeError`, and gives any `FidelityWarning`.

    out_of_band: which buffers to leave out of the stream, and list in the result.
    roots: named parts of `obj`, from which paths start.
    answers: shared by writes that are attempts at one save, so that each hook runs once.
    warns: False for an attempt whose result is thrown away.
    repeats: shared by the calls that one pool or cluster is sent. It needs an `intercept`.
    signs: every class says which run it is of, so equal runs no longer give equal bytes.
    leaves_out: says of a function's globals and a name whether that global is to stay behind.
    asked_for: objects that go by value even if a library owns them.

    The last two are for a host that itself matches what it loads with the live program. Its stream
    holds whole copies, which are not joined with the reader's classes.
    """
    session = _new_session(obj, policy, protocol, intercept, answers)
    if repeats is not None or signs:
        session.repeats, session.signs = repeats, signs
    if leaves_out or asked_for:
        session.leaves_out, session.asked_for = leaves_out, set(map(id, asked_for))
        session.joins = False
    try:
        written = write_stream(session, out_of_band)
    except Exception as error:
        raise_if_interruption(error)
        failure = error
    else:
        if (written.session.doubts or policy.target) and (warns or policy.strict):
            written.give_warnings(roots)
        return written
    from .blame import refusal_for

    refusal = refusal_for(failure, session, roots)
    raise refusal from refusal.__cause__


def try_write(
    obj: object,
    policy: Policy,
    intercept: Intercept,
    out_of_band: OutOfBand,
    answers: Answers,
    asked_for: Iterable[object] = (),
) -> Written | None:
    """For a caller that has another way: it neither looks for a culprit nor warns."""
    session = _new_session(obj, policy, 5, intercept, answers)
    session.asked_for, session.joins = set(map(id, asked_for)), False
    with Tolerate():
        return write_stream(session, out_of_band)
    return None


def _new_session(
    obj: object, policy: Policy, protocol: int, intercept: Intercept | None, answers: Answers | None
) -> Session:
    if intercept is None:
        session = WritingSession(policy, protocol, obj)
    else:
        session = _InterceptedSession(policy, protocol, obj)
        session.intercept, session.has_host_hooks = intercept, True
    if answers is not None:
        session.answers = answers
    return session


class _FastWriter(pickle.Pickler):
    __slots__ = ("reducer_override",)


class WritingSession(Session):
    """A session that can try a save, or digest data, by writing a stream on the side."""

    is_sent = True
    # Why objects cannot be saved by value, by id; shared with the trials that this save starts.
    verdicts: dict[int, tuple[str | None, object]] = on_demand(dict)
    is_optimistic = False
    # What the payload holds, by id: as hooks see it, and as the iterative writer does.
    _held: dict[bool, Collection[int]] = on_demand(dict)

    def trial(self, obj: object, choice: Choice) -> str | None:
        if id(obj) not in self.verdicts and not self.is_optimistic:
            # While it is being tried, what refers back to it may take it that it can be saved.
            self.verdicts[id(obj)] = None, obj
            failure = self._attempt(obj, choice, True) and self._attempt(obj, choice, False)
            self.verdicts[id(obj)] = failure, obj
        return self.verdicts.get(id(obj), (None,))[0]

    def _attempt(self, obj: object, choice: Choice, is_optimistic: bool) -> str | None:
        """An optimistic attempt tries nothing within, so that one pass clears a whole graph."""
        session = self.beside(WritingSession, obj)
        session.verdicts, session.is_optimistic = self.verdicts, is_optimistic
        session._held = {False: (), True: ()}  # A trial gives no warnings.
        session.choices[id(obj)] = choice, obj
        try:
            write_stream(session)
        except Exception as error:
            raise_if_interruption(error)
            return f"what it holds cannot be saved ({getattr(error, 'cause', None) or error})"
        for key, (_, cleared) in session.choices.items() if is_optimistic else ():
            self.verdicts.setdefault(key, (None, cleared))
        return None

    def digest_data(self, data: object) -> Digested:
        return self.repeats.digested(data, self._digest) if self.repeats else self._digest(data)

    def _digest(self, data: object) -> Digested:
        session = self.beside(_DigestSession, data, 5)
        session.parent = self
        try:
            written = write_stream(session)
        except RecursionError:
            raise
        except Exception as error:
            raise_if_interruption(error)
            if not (self.has_host_hooks or isinstance(error, (pickle.PicklingError, TypeError))):
                raise
            return b"", 0, [], []  # The save itself will report it, or has a hook that can save it.
        hasher, size = xxh3_128(), 0
        for piece in written.pieces():
            hasher.update(piece)
            size += memoryview(piece).nbytes
        return hasher.digest(), size, written.session.definitions, written.session.sentinels  # type: ignore[attr-defined]

    def holds(self, obj: object) -> bool:
        # A method is held by its class, and may be written with it, unseen by `_find_held`.
        is_alone = type(obj) is FunctionType and "." not in obj.__qualname__.rpartition(">.")[2]
        is_alone = is_alone and type(self.choose(obj).plan) is not ImportPlan
        if (is_definition(obj) and not is_alone) or id(obj) in registrations:
            return True
        if self.has_persistent_ids or self.follows_a_dump:
            return True  # The reader has more than this stream.
        is_unseen = is_unseen_by_hooks(obj)
        if is_unseen not in self._held:
            self._held[is_unseen] = ()
            with Tolerate():  # The save itself will report it, or has a hook that can save it.
                self._held[is_unseen] = self._find_held(is_unseen)
        return not self._held[is_unseen] or id(obj) in self._held[is_unseen]

    def _find_held(self, with_containers: bool) -> Collection[int]:
        stream = Written()
        session = stream.session = self.beside(_HoldingSession, self.root, 5)
        session.intercept, session.verdicts = self.intercept, self.verdicts
        if with_containers:
            return write_iteratively(stream, {"buffer_callback": lambda buffer: False})
        return write_stream(session, bool).session.held  # type: ignore[attr-defined,no-any-return]


class _HoldingSession(WritingSession):
    """Notes each object that a save meets, without following weak references."""

    held: dict[int, object] = on_demand(dict)
    is_sent, streams_devices = False, True

    def reduce(self, obj: Any) -> Any:
        self.held[id(obj)] = obj
        if family_of(type(obj)).is_link:
            return last, (None,)
        return (self.intercept and self.intercept(obj)) or super().reduce(obj)

    def stamp(self, obj: object) -> tuple[bytes, bytes]:
        return b"", b""


class _InterceptedSession(WritingSession):
    def reduce(self, obj: Any) -> Any:
        assert self.intercept is not None
        value = self.intercept(obj) or super().reduce(obj)
        return self.repeats.with_name(self, obj, value) if self.repeats else value


class _DigestSession(Session):
    """Writes each definition as its position in a list, for the caller to digest apart."""

    parent: Session
    definitions: list[Any] = on_demand(list)
    sentinels: list[int] = on_demand(list)

    def reduce(self, obj: Any) -> Any:
        if type(obj) is object:
            self.sentinels.append(id(obj))
        if not is_definition(obj) and not is_tracked_variable(self, obj):
            return super().reduce(obj)
        if getattr(obj, "__module__", None) == WIRE:
            return NotImplemented
        self.definitions.append(obj)
        return last, (len(self.definitions),)

    def choose_or_none(self, obj: object) -> Choice | None:
        return self.parent.choose_or_none(obj)

    def is_asked_for(self, obj: object) -> bool:
        return False

    def introduce(self, obj: object) -> Any:
        return self.reduce(obj)


def write_stream(
    session: Session, out_of_band: OutOfBand | None = None, fix_imports: bool = True
) -> Written:
    """Write the session's root, in as many passes as it takes. Errors keep their own types."""
    stream = Written()
    stream.session = session
    if out_of_band is None and fix_imports:
        collect, writer = None, _FastWriter(stream, session.protocol)
    else:
        if hasattr(out_of_band, "streams_devices"):
            session.streams_devices = True
        collect = buffer_collector(stream, None if out_of_band is None else [out_of_band])
        writer = _FastWriter(stream, session.protocol, fix_imports, collect)
    writer.reducer_override = session.reduce  # type: ignore[method-assign]
    if not write_fast(writer.dump, writer, stream):
        del writer
        options = {"fix_imports": fix_imports, "buffer_callback": collect}
        if not (session.doubtful_keys and _write_keys_first(stream, options)):
            write_iteratively(stream, options)
    if not stream.is_stale:
        return stream
    stream.clear()
    return write_stream(stream.session.again(), out_of_band, fix_imports)


def _write_keys_first(stream: Written, options: dict[str, Any]) -> bool:
    """Write only the doubtful keys and what they hold iteratively, and leave the rest to C."""
    from .hash_cycles import order_matters
    from .iterative import IterativeWriter

    earlier = stream.session
    if earlier.has_host_hooks or not earlier.joins:
        return False  # Pools, checkpoints and namespaces rely on the root coming first.
    stream.clear()
    getattr(stream, "buffers", []).clear()
    session = stream.session = earlier.again()
    session.doubtful_keys = earlier.doubtful_keys
    first = IterativeWriter(stream, session, (), session.reduce, **options)
    first.dump(session.doubtful_keys)
    if order_matters(session.instance_classes()):
        return False
    stream[-1] = stream[-1][:-1] + pickle.POP
    writer = _FastWriter(stream, session.protocol, **options)
    writer.memo, writer.reducer_override = first.memo, session.reduce  # type: ignore[method-assign]
    return write_fast(writer.dump, writer, stream)


def write_iteratively(
    stream: Written,
    options: dict[str, Any],
    prepare: Callable[[Session], dict[str, Any]] = lambda session: {"hook": session.reduce},
) -> dict[int, Any]:
    """Write the stream again, and return the memo. `prepare` gives the options of each pass."""
    from .iterative import IterativeWriter

    namespaces = set(stream.session.namespaces)
    while True:
        stream.clear()
        getattr(stream, "buffers", []).clear()
        session = stream.session = stream.session.again()
        session.module_backed, session.named_containers = True, named_containers(session)
        hooks = prepare(session)
        marked = len(session.markers)
        writer = IterativeWriter(stream, session, namespaces, **options, **hooks)
        writer.dump(session.root)
        # A dict that was written as data may have turned out to be a function's globals.
        late = writer.plain_dicts.intersection(session.namespaces) - namespaces
        if not late and len(session.markers) == marked:
            session.spaces_as_data = writer.memo.keys() & session.namespaces.keys()
            memo = _end_iteratively(stream, writer, {**options, **hooks})
            if not stream.is_stale:
                return memo
        namespaces |= late


def _end_iteratively(stream: Written, writer: Any, options: dict[str, Any]) -> dict[int, Any]:
    def dump(step: object) -> None:
        nonlocal writer
        writer = type(writer)(stream, stream.session, (), **{**options, "memo": writer.memo})
        writer.dump(step)

    _end(stream, dump, writer.memo.keys)
    return writer.memo  # type: ignore[no-any-return]


def _end(stream: Written, dump: Callable[[Any], None], memo: Callable[[], Any]) -> None:
    """The root is written. Find whether the stream is good, and if so add any last step."""
    repeats = stream.session.repeats
    stream.is_stale = (
        bool(repeats and repeats.is_stale(memo)) or stream.session.needs_another_pass()
    )
    step = None if stream.is_stale else stream.session.last_step()
    if step is not None:
        # One opcode for another, so that the frame keeps its length.
        end, count = stream.pop()[:-1] + pickle.POP, len(stream)
        dump(step)
        stream[count:] = [b"".join([end, *stream[count:]])]


def write_fast(dump: Callable[[Any], None], writer: Any, stream: Written) -> bool:
    """Let the C pickler try. False means that the iterative writer must do the work."""
    session = stream.session
    is_right = _write_root(dump, writer, session)
    if session.shared is None and session.sharing is None and not (scopes or session.repeats):
        stream.is_stale = False
    elif is_right:
        _end(stream, dump, lambda: writer.memo.copy())
    return is_right


def _write_root(dump: Callable[[Any], None], writer: Any, session: Session) -> bool:
    try:
        if _MAY_OVERFLOW and sys.getrecursionlimit() > _SAFE_RECURSION_LIMIT:
            from .depth import watching_depth

            with watching_depth(writer):
                dump(session.root)
        else:
            dump(session.root)
    except RecursionError:
        return False
    except Exception as error:
        raise_if_interruption(error)
        # A tuple that failed is not in the memo, so any named container might be the cause.
        if session.needs_iterative_writer or named_containers(session) or is_race(error):
            return False
        raise
    if session.needs_iterative_writer:
        return False
    if (session.suspects_globals or registered_containers or session.engine.rules) and (
        _wrote_special_container(writer, session)
    ):
        return False
    if session.hashed and not session.doubtful_keys:
        from .hash_cycles import keys_among

        session.doubtful_keys = keys_among(session.hashed, session.data.values())
        return not session.doubtful_keys
    return True


def searches_memo(session: Session) -> bool:
    """Whether a pass by the C pickler ends with a copy of its whole memo."""
    return bool(session.suspects_globals or named_containers(session))


def _wrote_special_container(writer: Any, session: Session) -> bool:
    special = named_containers(session)
    if session.suspects_globals:
        special.update(session.markers)
        special.update(session.namespaces)
    return bool(special) and not special.isdisjoint(writer.memo.copy())


def named_containers(session: Session) -> set[int]:
    ruled = {id(target) for target, _ in session.engine.rules if is_unseen_by_hooks(target)}
    return ruled | registered_containers
