"""Find a checkpoint's files, check them, and load this rank's roots from them."""

from __future__ import annotations

import os
import time
import warnings
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from .._envelope import files
from .._envelope.layout import REFERENCE, SHARED, checked_key, damaged
from .._envelope.opening import load_options, run
from .._envelope.places import reading, stamp_of
from .._envelope.progress import Progress, meter
from .._envelope.reader import Reader
from .._envelope.staging import staged
from .._errors import CorruptError, DeserializeError, FidelityWarning, StrictLoadError
from .._kinds.arrays import array_kind
from .._kinds.storage import ATOMS, UNNAMED, Role
from .._policy.policy import Policy, checked
from .._python.frames import user_stacklevel
from .._rebuild.checkpoints import Roots, load_roots
from .._rebuild.options import WHEREVER_POSSIBLE
from . import graph
from .folder import Folder
from .group import Group, current_group, patience
from .rounds import Origin
from .stage import Stage


class _Part(NamedTuple):
    stream: bytes
    buffers: list[Any]
    fields: dict[str, Any]


class Source:
    """Making one checks every byte, and runs nothing. All ranks find the same ones damaged."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        policy: Policy | None,
        *,
        key: bytes | str | None,
        mmap: bool,
        map_location: Any,
        progress: Progress = False,
    ) -> None:
        checked(policy)
        self.path: Any = os.fspath(path) if isinstance(path, os.PathLike) else path
        self.stage = Stage()
        self._policy, self._key, self._mmap = policy, checked_key(key), mmap
        self._map_location = WHEREVER_POSSIBLE if map_location is None else map_location
        self._group = current_group()
        self._live: dict[str, Any] = {}
        self._origin = None
        # A pipe or an open file can be read only once, and has no files beside it.
        if isinstance(self.path, str) and ("://" in self.path or os.path.isfile(path)):
            with reading(path) as file:
                self._origin = Origin.of(Reader(file, self._key).manifest)
        self._paths = self._find_parts()
        rank, ranks = self._group.rank if self._group else 0, list(self._paths)
        self._rank = rank if rank in ranks else ranks[rank % len(ranks)]
        try:
            self._own = self._read_with_others(progress)
        except BaseException:
            self.stage.let_go()
            raise

    def _find_parts(self) -> dict[int, str]:
        if self._origin is None:
            return {0: self.path}
        save, lead, _, savers = self._origin
        found = Folder.of(self.path).files_of_stem()
        found.has_first = True
        if lacking := found.lacking(save):
            raise CorruptError(f"the checkpoint is incomplete: {lacking} of its ranks did not save")
        others = {rank: f"{self.path}.rank-{rank}.{save}" for rank in found.ranks.get(save, ())}
        if savers > 1 and not others and self._group and self._group.rank != lead:
            cause = (
                f"the other ranks' files are not beside it, so this rank gets rank {lead}'s state."
            )
            remedy = "Copy the files whose names begin with its name along with it."
            if checked(self._policy).strict:
                raise StrictLoadError(cause, path=self.path, remedy=remedy)
            warning = FidelityWarning(cause, path=self.path, remedy=remedy)
            warnings.warn(warning, stacklevel=user_stacklevel())
        return dict(sorted({lead: self.path, **others}.items()))

    # Checking

    def _read_with_others(self, progress: Progress) -> _Part:
        """Each rank checks the part that it reads, and takes the others' word for theirs."""
        own, started = self._paths[self._rank], time.monotonic()
        group = self._group if len(self._paths) > 1 else None
        with _Verdict(group, own):
            part = self._read(own, progress)
        for path in [each for each in self._paths.values() if each != own]:
            verdict = _Verdict(group, path)
            if not verdict.is_sound(patience(started)):
                with verdict, reading(path) as file:
                    self._reader(file, path).verify()
        return part

    def _reader(self, file: Any, path: str) -> Reader:
        reader = Reader(file, self._key)
        origin = Origin.of(reader.manifest)
        if self._origin and (origin and origin.save) != self._origin.save:
            raise damaged(f"{path} is from another save")
        return reader

    def _read(self, path: str, progress: Progress = False) -> _Part:
        with reading(path) as file:
            reader = self._reader(file, path)
            mapped = files.mapped(file, reader) if self._mmap and reader.entries else None
            with meter(progress, "restoring", reader.content_size) as reader.advance:
                if mapped is not None:
                    stream, buffers = reader.parts(mapped)
                else:
                    stream, buffers, made = staged(file, reader)
                    self.stage.maps += filter(None, [made])
        if reader.shares:
            if path == self.path:
                reader.load()  # It says that this is not the file to ask for.
            first = self._read(self.path).buffers
            for index, (_, kind) in enumerate(reader.entries):
                if kind == SHARED:
                    buffers[index] = first[REFERENCE.unpack(buffers[index])[0]]
        return _Part(stream, buffers, reader.fields)

    # Loading

    def load(self, live: dict[str, Any]) -> Roots:
        """Call it once, while the stage is in use."""
        part, self._live, self._shards_met = self._own, live, 0
        del self._own
        saved = self._run(part, self._map_location, ranks=self)
        self._add_states_of_all_ranks(saved.notes["states"])
        return saved

    def forget(self) -> None:
        """Let go of the other ranks' arrays."""
        vars(self).pop("_others", None)

    def _run(self, part: _Part, map_location: Any, **options: Any) -> Roots:
        options |= load_options(map_location, False)
        saved = load_roots(run, part.stream, part.buffers, part.fields, self._policy, options)
        if type(saved) is not Roots:
            raise DeserializeError(
                f"{self.path} is not a Checkpoint's file: open it with funcser.restore"
            )
        return saved

    # Another number of ranks

    @cached_property
    def live_arrays(self) -> list[Any]:
        return [obj for _, obj in objects_in(self._live) if array_kind(obj)]

    @cached_property
    def _others(self) -> dict[int, _Loaded]:
        """What each rank saved, this one too, with plain tensors for its shards."""
        loaded = {}
        for rank, path in self._paths.items():
            shards: list[Any] = []
            loaded[rank] = _Loaded(self._run(self._read(path), "cpu", shards=shards), shards)
        return loaded

    def next_shard(self) -> int:
        self._shards_met += 1
        return self._shards_met - 1

    def shards_like(self, number: int) -> list[Any]:
        """What all ranks saved in the place of this rank's shard of that number."""
        route = self._others[self._rank].routes.get(number, ())
        return [each.shards[route] for each in self._others.values() if route in each.shards]

    def _add_states_of_all_ranks(self, notes: list[Any]) -> None:
        """If the number of ranks has changed, end the note of each state that names a rank so."""
        old = self._origin.world_size if self._origin else 1
        if old == (self._group.size if self._group else 1):
            return
        for number, note in enumerate(notes):
            if (own := _rank_in(note[2])) is not None:
                theirs = [each.roots.notes["states"][number:] for each in self._others.values()]
                states = {_rank_in(each[0][2]): each[0][2] for each in theirs if each}
                ranks = [(rank, own[1]) for rank in range(own[1])]
                if states.keys() >= set(ranks):
                    notes[number] = *note, [states[rank] for rank in ranks]


def _rank_in(state: Any) -> tuple[int, int] | None:
    """The rank and the world size that a state names, perhaps in a state within it."""
    pending, seen = [state], set()
    for each in pending:
        if type(each) is dict and id(each) not in seen:
            seen.add(id(each))
            if type(each.get("rank")) is type(each.get("world_size")) is int:
                return each["rank"], each["world_size"]
            pending += each.values()
    return None


class _Loaded:
    def __init__(self, roots: Roots, shards: list[Any]) -> None:
        self.roots = roots
        numbers = {id(shard.local): number for number, shard in enumerate(shards)}
        # Each rank has its own order of a set.
        found = objects_in({**roots, "": roots.notes}, set, frozenset)
        self.routes = {numbers[id(each)]: route for route, each in found if id(each) in numbers}
        self.shards = {route: shards[number] for number, route in self.routes.items()}


class _Verdict:
    """Whether a file is sound, as the first rank to ask finds out in a `with` block."""

    def __init__(self, group: Group | None, path: str) -> None:
        self._group = group
        if group is not None:
            self._key = f"checked/{path}/{stamp_of(path)}"
            self._is_ours = group.agree(f"{self._key}/by", str(group.rank)) == str(group.rank)

    def is_sound(self, seconds: float) -> bool:
        if (group := self._group) is None:
            return False
        group.wait(lambda: self._is_ours or group.read(self._key), seconds)
        return group.read(self._key) == "sound"

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, *rest: object) -> None:
        if self._group is not None:
            self._group.post(self._key, "sound" if kind is None else "unsound")


def objects_in(roots: dict[str, Any], *passing_over: type) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """Each object that they reach, with a route that is the same in another process."""
    roles, seen = graph.Roles(), set()
    pending: list[tuple[tuple[Any, ...], Any]] = [((name,), each) for name, each in roots.items()]
    for route, obj in pending:
        role = roles(obj)
        if id(obj) in seen or role in (Role.MODULE, Role.CLASS) or type(obj) in passing_over:
            continue
        seen.add(id(obj))
        yield route, obj
        for position, (form, key, part) in enumerate(graph.edges(obj, role)):
            is_named = form != UNNAMED and id(type(key)) in ATOMS
            pending.append(((*route, key if is_named else position), part))
