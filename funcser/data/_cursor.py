"""Keeping the position: in the process that owns a dataset, and in a DataLoader worker."""

from __future__ import annotations

import os
import threading
import weakref

from . import _passes, _torch
from ._board import Board, SharedBoard
from ._options import Options
from ._passes import Command, PassId, Progress, Ticket
from ._position import Position, split


class Cursor:
    """A position, replaced whole at each step, so that any thread can read it at any time."""

    share = (0, 0)

    def __init__(self, position: Position, *, resuming: bool = False) -> None:
        self._position = position
        # Loaded, or stopped by an error: set_epoch of the same epoch keeps the position.
        self._resuming = resuming
        # Where a running loop was when set_epoch rewound its epoch. That loop may go on.
        self._rewound_from: Position | None = None
        self._lock = threading.RLock()

    def look(self) -> tuple[Position, bool]:
        """The position, and whether it is exact."""
        return self._position, True

    def begin(self) -> None:
        """A loop is starting."""

    def next_for(self, own: Position | None) -> Position:
        """Where a loop that has come to `own` goes on: there, unless someone moved the cursor."""
        with self._lock:
            return own if own is not None and own is self._rewound_from else self._position

    def advance(self, old: Position, new: Position) -> bool:
        """Count a batch as delivered, unless the cursor was moved while it was being made."""
        with self._lock:
            if self.next_for(old) is not old:
                return False
            self._move(new)
            return True

    def finish(self, end: Position) -> bool:
        return self.advance(end, Position(end.epoch + 1))

    def interrupted(self) -> None:
        self._resuming = True

    def set_epoch(self, epoch: int) -> None:
        with self._lock:
            old = self._rewound_from or self._position
            if epoch != old.epoch:
                self._move(Position(epoch))
            elif not self._resuming:
                self._move(Position(epoch))
                self._rewound_from = old

    def load(self, position: Position) -> None:
        with self._lock:
            self._move(position)
            self._resuming = True

    def _move(self, position: Position) -> None:
        self._position, self._resuming, self._rewound_from = position, False, None


class OwnerCursor(Cursor):
    """The cursor outside workers. Once it has had children, it keeps in step with them."""

    def __init__(self, position: Position, *, resuming: bool = False) -> None:
        super().__init__(position, resuming=resuming)
        # What this process was given as it started, in case it turns out to be a worker.
        self.ticket: Ticket | None = None
        self._board: Board | None = None
        self._serial = 0
        self._launches: dict[int, tuple[Ticket, Position]] = {}
        self._spawned: weakref.WeakKeyDictionary[object, Ticket] = weakref.WeakKeyDictionary()
        _owners.add(weakref.ref(self, _owners.discard))

    def look(self) -> tuple[Position, bool]:
        with self._lock:
            if (progress := self._progress()) is None:
                return self._position, True
        return Position(progress.next_epoch if progress.finished else progress.epoch), False

    def begin(self) -> None:
        with self._lock:
            if progress := self._progress():
                self._move(Position(progress.next_epoch))

    def set_epoch(self, epoch: int) -> None:
        with self._lock:
            if self._progress():
                self._move(Position(epoch))
            else:
                super().set_epoch(epoch)

    def launch(self) -> Ticket:
        """The ticket for a child that this thread is about to start."""
        with self._lock:
            self._board = self._board or SharedBoard()
            thread = threading.get_ident()
            number = self._launches[thread][0].number + 1 if thread in self._launches else 0
            ticket = Ticket(self._board, Command(self._serial, self._position), thread, number)
            self._launches[thread] = ticket, self.look()[0]
            return ticket

    def spawn(self, launcher: object) -> Ticket:
        """Like `launch`, for a pickle. A pickler may ask several times for the same child."""
        with self._lock:
            if launcher not in self._spawned:
                ticket = self.launch()
                self._spawned[launcher] = ticket._replace(board=ticket.board.for_spawned_child())
            return self._spawned[launcher]

    def become_child(self) -> None:
        self._lock = threading.RLock()
        if launch := self._launches.get(threading.get_ident()):
            self.ticket, position = launch
            self.ticket.board.after_fork()
            if position != self._position:
                super()._move(position)
        self._board, self._launches = None, {}

    def _progress(self) -> Progress | None:
        return None if self._board is None else _passes.progress(self._board, self._serial)

    def _move(self, position: Position) -> None:
        super()._move(position)
        if self._board is not None:
            self._serial += 1
            _passes.post_command(self._board, Command(self._serial, position))


class WorkerCursor(Cursor):
    """One worker's share. It stays at the end of an epoch until the next pass begins."""

    def __init__(self, owner: OwnerCursor, options: Options, share: tuple[int, int]) -> None:
        position, _ = owner.look()
        super().__init__(position)
        self.share = share
        self._options = options
        self._ticket = ticket = owner.ticket or Ticket(Board(), Command(0, position), 0, 0)
        self._pass = PassId(f"{ticket.thread}:{ticket.number - share[0]}", -1)
        # The position was set here, and the next pass starts from it.
        self._chosen = False
        # The next pass was entered on the board early, because its position was asked for.
        self._entered = False
        self._finished = False

    def look(self) -> tuple[Position, bool]:
        with self._lock:
            if self._pass.number < 0 and not self._chosen:
                self._enter_pass()
            return split(self._options, self._position, *self.share), True

    def begin(self) -> None:
        with self._lock:
            if self._chosen or not self._entered:
                self._enter_pass()
            self._entered = self._finished = False

    def finish(self, end: Position) -> bool:
        # A StatefulDataLoader that resumes mid-epoch asks finished workers for a batch again.
        # If their state were in the next epoch already, they would give one.
        with self._lock:
            if self.next_for(end) is not end:
                return False
            if not self._finished:
                self._finished = True
                _passes.end_pass(self._ticket.board, self._pass)
            return True

    def next_for(self, own: Position | None) -> Position:
        with self._lock:
            self._position = split(self._options, self._position, *self.share)
            return self._position

    def advance(self, old: Position, new: Position) -> bool:
        with self._lock:
            if advanced := super().advance(old, new):
                self._chosen = False
            return advanced

    def set_epoch(self, epoch: int) -> None:
        with self._lock:
            waiting = self._chosen or self._entered or self._pass.number < 0
            keep = waiting and epoch == self._position.epoch
            self.load(self._position if keep else Position(epoch))

    def load(self, position: Position) -> None:
        with self._lock:
            self._position, self._chosen = position, True

    def _enter_pass(self) -> None:
        if not self._entered:
            self._pass = self._pass._replace(number=self._pass.number + 1)
        chosen = self._position if self._chosen else None
        start = _passes.begin_pass(self._ticket, self._pass, self.share[1], chosen)
        self._position = start or Position(self._position.epoch + 1)
        self._chosen, self._entered = False, True


_owners: set[weakref.ref[OwnerCursor]] = set()


def _live_owners() -> list[OwnerCursor]:
    return [cursor for reference in list(_owners) if (cursor := reference())]


def _before_fork() -> None:
    if _torch.is_imported() and _torch.worker_share() is None:
        for cursor in _live_owners():
            cursor.launch()


def _after_fork() -> None:
    for cursor in _live_owners():
        cursor.become_child()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_after_fork)
