"""Rebuild a checkpoint: its roots by name, and notes that only a restore in place reads."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextvars import ContextVar

from .._errors import DeserializeError
from .._types import Any, NoReturn
from .._wire import wire

postponed: ContextVar[list[Any] | None] = ContextVar("postponed", default=None)


def load_roots(load: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """Load for a restore, which drops many a generator. One at its pause would then clean up."""
    paused: list[Any] = []
    token = postponed.set(paused)
    try:
        loaded = load(*arguments, **options)
    finally:
        postponed.reset(token)
    if type(loaded) is Roots:
        loaded.paused = paused
    return loaded


class StateOnly:
    """Stands for an object of which a checkpoint holds nothing but the `state`."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.state: Any = None

    def __repr__(self) -> str:
        return f"<the saved state of a {self.name}>"

    def __call__(self, *arguments: object, **keywords: object) -> NoReturn:
        raise DeserializeError(self._explanation())

    def __getattr__(self, attribute: str) -> NoReturn:
        raise AttributeError(f"no attribute {attribute!r}: {self._explanation()}")

    def _explanation(self) -> str:
        return (
            f"only the state of this {vars(self).get('name')} was saved. "
            "Make one, and attach it to the Checkpoint under its name."
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return state_only, (self.name,), vars(self)


class Roots(dict):  # type: ignore[type-arg]
    """A checkpoint's roots by name."""

    notes: dict[str, Any]
    # The `Resumption` of each generator in it that is yet to be run to its pause.
    paused: Sequence[Any] = ()

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


@wire
def state_only(name: str) -> StateOnly:
    return StateOnly(name)


@wire
def checkpoint(roots: dict[str, Any], notes: dict[str, Any]) -> Roots:
    """`notes` has "states", "methods", "digests", and entries that a reader may ignore."""
    made = Roots(roots)
    made.notes = notes
    for owner, _, state, _ in notes["states"]:
        if type(owner) is StateOnly:
            owner.state = state
    return made
