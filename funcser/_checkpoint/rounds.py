"""One save by several ranks: who takes part, under which number, and who stores what.

The n-th save that a rank makes to a folder goes with the n-th that any other makes there. The
rank that comes first leads: it picks the number, and writes an ordinary checkpoint. If no other
comes, that is all there is.
"""

from __future__ import annotations

import os
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgpack
from xxhash import xxh3_128

from .._envelope.contents import Contents, pieces_of
from .._envelope.layout import MEMORY, REFERENCE, SHARED, damaged
from .._envelope.places import locate, writing
from .._errors import SerializeError
from .._python.frames import user_stacklevel
from .folder import Files, Folder, Lock
from .group import GRACE, PATIENCE, Group, patience

_SHARDED = "torch.distributed.tensor"
_MARK = ".funcser-ranks-"


class Origin(NamedTuple):
    """Who wrote a file. It is the manifest's field "ranks"."""

    save: str
    rank: int
    world_size: int
    savers: int  # How many ranks it knew to be saving too, itself included.

    @classmethod
    def of(cls, manifest: bytes) -> Origin | None:
        field = msgpack.unpackb(manifest).get("ranks")
        if field is None:
            return None
        if type(field) is not list or [*map(type, field)] != [str, int, int, int]:
            raise damaged("its manifest's 'ranks' is of the wrong type")
        return cls(*field)


class Turn:
    """A save by a process that is no rank. It has the folder to itself until it is ended."""

    is_lead = gives_metric = True

    def __init__(self, folder: Folder, least: int) -> None:
        self._folder, self.end = folder, Lock(folder).release
        try:
            self.number = folder.next_number(least)
        except BaseException:
            self.end()
            raise

    def gather(self, contents: Contents) -> None:
        pass

    def write(self, contents: Contents, write: Callable[[Contents, str], object]) -> None:
        write(contents, self._folder.file(self.number))


class Round:
    """Making one joins it. It must then be ended, whether or not it was written."""

    def __init__(self, group: Group, folder: Folder, number: int) -> None:
        self._group, self._folder = group, folder
        self._place = f"{_identity(group, folder)}/{folder.stem}"
        self._turn = self._join(number)
        self._key = f"{self._place}/{self._turn}"
        self.is_lead = self._lead == group.rank
        if self._is_first_here:
            group.enter(f"{self._place}/members")
        group.enter(f"{self._key}/begun")
        self._nth = group.count("saves")
        group.enter(f"saved/{self._nth}")  # Last: whoever sees this, sees where.
        self._has_ended = False

    def _join(self, number: int) -> int:
        group, collectives = self._group, self._group.collectives()
        proposal = f"{number} {group.rank} {os.urandom(6).hex()} {collectives}"
        turn = group.count(self._place)
        self._is_first_here = turn == 1
        # Another rank has saved here several times by itself, earlier in the script.
        is_late = turn == 1 and group.read(f"{self._place}/2") is not None
        while True:
            fields = group.agree(f"{self._place}/{turn}", proposal).split()
            if not is_late or int(fields[3]) == collectives:
                self.number, self._lead, self._save = int(fields[0]), int(fields[1]), fields[2]
                return turn
            turn = group.count(self._place)

    @property
    def gives_metric(self) -> bool:
        """Ranks may measure differently, and rank 0 is believed. Ask once they have gathered."""
        return self._group.rank == min(self._members)

    def gather(self, contents: Contents) -> None:
        """Give the other ranks time to come, and mark how many the checkpoint needs."""
        group = self._group
        absent = self._wait_for_others(contents)
        self._members = group.entered(f"{self._place}/members") | absent | {group.rank, self._lead}
        if not group.is_reachable and self._has_joint_saves():
            raise SerializeError(
                f"the other ranks that save to {self._folder.path} can no longer be reached.",
                remedy="Restart the job: it resumes from the last checkpoint that all finished.",
            )
        marker = f"{self._folder.file(self.number)}.ranks-{len(self._members)}.{self._save}"
        if len(self._members) > 1 and group.read(f"{self._key}/marker") != marker:
            with writing(marker):
                pass
            group.post(f"{self._key}/marker", marker)

    def _wait_for_others(self, contents: Contents) -> set[int]:
        """Returns the ranks that have never saved here, and that are needed all the same."""
        group, begun = self._group, f"{self._key}/begun"
        if not self._is_first_here:
            members = group.entered(f"{self._place}/members")
            group.wait(lambda: group.entered(begun) >= members, PATIENCE)
            return set()
        # A rank that has made as many saves as this one, but elsewhere, has a folder of its own.
        savers = group.entered(f"saved/{self._nth - 1}") or set(range(group.size))

        def absent() -> set[int]:
            return savers - group.entered(f"saved/{self._nth}")

        group.wait(lambda: not absent(), GRACE)
        if absent() and (len(group.entered(begun)) > 1 or self._expects_others(contents)):
            group.wait(lambda: not absent(), PATIENCE)
            return absent()
        return set()

    def _has_joint_saves(self) -> bool:
        return any(files.needed for files in self._folder.listing().values())

    def _expects_others(self, contents: Contents) -> bool:
        """Whether ranks that have not come are late or dead, rather than leaving it to this one."""
        has_shards = _SHARDED in msgpack.unpackb(contents.manifest).get("imports", ())
        managers = self._group.entered(f"managers/{self._folder.path}")
        return (has_shards and len(managers) > 1) or self._has_joint_saves()

    def write(self, contents: Contents, write: Callable[[Contents, str], object]) -> None:
        """Write this rank's file, and wait for the others that are under way."""
        group, path = self._group, self._folder.file(self.number)
        origin = Origin(self._save, group.rank, group.size, len(self._members))
        contents.manifest = msgpack.packb({**msgpack.unpackb(contents.manifest), "ranks": origin})
        started = time.monotonic()
        if self.is_lead:
            digests = _digests(contents) if len(self._members) > 1 else []
            group.post(f"{self._key}/digests", " ".join(["of", *digests]))
        else:
            self._leave_out_shared(contents)
            path += f".rank-{group.rank}.{self._save}"
        write(contents, path)
        group.enter(f"{self._key}/stored")
        self.end()
        begun = group.entered(f"{self._key}/begun")
        group.wait(lambda: group.entered(f"{self._key}/ended") >= begun, patience(started))
        if self.is_lead:
            group.post(f"{self._key}/digests", "of")  # They are large, and no longer needed.
        if group.is_reachable:
            self._review()

    def _leave_out_shared(self, contents: Contents) -> None:
        """What the lead stores too is stored once. Equal bytes are the only sign that is sure."""
        group, key, started = self._group, f"{self._key}/digests", time.monotonic()
        own = _digests(contents)
        group.wait(lambda: group.read(key), patience(started))
        stored = {digest: n for n, digest in enumerate((group.read(key) or "").split()[1:])}
        for index, digest in enumerate(own):
            if digest in stored and contents.buffers[index][0] == MEMORY:
                contents.buffers[index] = SHARED, memoryview(REFERENCE.pack(stored[digest]))

    def _review(self) -> None:
        files = self._folder.listing().get(self.number, Files())
        if self.is_lead:  # `Checkpoint.save` may have written over an earlier run's checkpoint.
            stale = [each for each in files.endings if not each.endswith(self._save)]
            self._folder.remove(self.number, stale)
        if missing := sorted(self._members - self._group.entered(f"{self._key}/stored")):
            warnings.warn(
                f"{self._folder.file(self.number)} does not count as a checkpoint until the ranks "
                f"{missing} have saved it too. Ranks that share a folder must save equally often.",
                stacklevel=user_stacklevel(),
            )

    def end(self) -> None:
        if not self._has_ended:
            self._has_ended = True
            self._group.enter(f"{self._key}/ended")
            if self.is_lead:
                self._group.agree(f"{self._key}/digests", "of")


def _digests(contents: Contents) -> list[str]:
    """One for each array. The second of two equal ones has another, so that the two stay two."""
    found: list[str] = []
    repeats: dict[str, int] = {}
    for kind, memory in contents.buffers:
        hasher = xxh3_128()
        for piece in pieces_of(memory) if kind == MEMORY else ():
            hasher.update(piece)
        digest = hasher.hexdigest()
        repeats[digest] = repeats.get(digest, 0) + 1
        found.append(f"{digest}.{repeats[digest]}")
    return found


def _identity(group: Group, folder: Folder) -> str:
    """Equal for ranks that see one folder. One path on two machines may be two folders."""
    folder.make()
    place = locate(folder.path)
    if not isinstance(place, str):
        return folder.path
    mark = Path(place, _MARK + group.agree("job", os.urandom(6).hex()))
    with suppress(FileExistsError), mark.open("x") as file:
        file.write(os.urandom(6).hex())
        for other in set(Path(place).glob(_MARK + "*")) - {mark}:
            other.unlink(missing_ok=True)
    group.wait(mark.read_text, PATIENCE)
    return mark.read_text()
