"""How a dataset and its copies in DataLoader workers agree on the epoch.

A DataLoader iterates only the copies, and tells neither side what the other does. So they share
a board. The parent posts a numbered command whenever its position is set. The workers post each
pass that they begin: the first to arrive decides where it starts, and the others follow.

A pass uses up its epoch by beginning, not by ending. Workers run ahead of the training loop, so
whether they reached the end before a `break` depends on timing, which the order must not.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from ._board import Board
from ._position import Position

# How many groups of workers are remembered: more than are ever starting a pass at one time.
_HISTORY = 16


class Command(NamedTuple):
    serial: int
    start: Position


class Ticket(NamedTuple):
    """What a child process is given as it starts."""

    board: Board
    command: Command
    # A DataLoader starts its workers in a row from one thread, so `number` less the worker's id
    # is the same for all of them, and for no other group.
    thread: int
    number: int


class PassId(NamedTuple):
    group: str
    number: int


class Progress(NamedTuple):
    """The latest pass."""

    epoch: int
    next_epoch: int
    finished: bool


def post_command(board: Board, command: Command) -> None:
    with board.open() as notes:
        notes["command"] = command


def progress(board: Board, serial: int) -> Progress | None:
    """What workers have done since command `serial`, if anything."""
    with board.open() as notes:
        latest = _latest(notes, serial)
    if latest is None:
        return None
    return Progress(latest["start"][0], latest["next_epoch"], not latest["running"])


def begin_pass(
    ticket: Ticket, id: PassId, num_workers: int, chosen: Position | None
) -> Position | None:
    """Where this pass starts, or None if the other workers are already past it.

    `chosen` is a position that this worker was given directly, as by a StatefulDataLoader.
    """
    with ticket.board.open() as notes:
        passes = notes.setdefault("passes", {})
        entry = passes.get(id.group)
        if entry is None or entry["number"] < id.number:
            # A new worker obeys what was set when it was started, however long it took to start.
            command = ticket.command
            if id.number and "command" in notes:
                serial, fields = notes["command"]
                command = Command(serial, Position(*fields))
            entry = {"number": id.number, "running": num_workers, **_plan(notes, command, chosen)}
            passes.pop(id.group, None)
            passes[id.group] = entry
            notes["passes"] = dict(list(passes.items())[-_HISTORY:])
    if chosen is not None:
        return chosen
    return Position(*entry["start"]) if entry["number"] == id.number else None


def end_pass(board: Board, id: PassId) -> None:
    with board.open() as notes:
        entry = notes.get("passes", {}).get(id.group)
        if entry is not None and entry["number"] == id.number:
            entry["running"] -= 1


def _plan(notes: dict[str, Any], command: Command, chosen: Position | None) -> dict[str, Any]:
    latest = _latest(notes, command.serial)
    start = chosen or (command.start if latest is None else Position(latest["next_epoch"]))
    next_epoch = start.epoch + 1
    if latest is None:
        # set_epoch(7), then a loader's state from the end of epoch 2: epoch 7 is still to come.
        next_epoch = max(next_epoch, command.start.epoch)
    return {"serial": command.serial, "start": start, "next_epoch": next_epoch}


def _latest(notes: dict[str, Any], serial: int) -> dict[str, Any] | None:
    entries = reversed(notes.get("passes", {}).values())
    return next((entry for entry in entries if entry["serial"] >= serial), None)
