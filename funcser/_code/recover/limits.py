"""How recovery gives up: on a construct that it does not know, or after too much work."""

from __future__ import annotations

STEPS = 1_000_000


class Unrecoverable(Exception):
    """The message names the construct that stood in the way."""


class Exhausted(Exception):
    """The budget is spent. Unlike `Unrecoverable`, no other reading is tried after this."""


class Budget:
    """Counts steps instead of seconds, so that every run gives the same answer."""

    def __init__(self, steps: int) -> None:
        self.left = steps

    def spend(self, steps: int = 1) -> None:
        self.left -= steps
        if self.left < 0:
            raise Exhausted
