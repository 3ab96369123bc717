"""What a strategy is given, and what it answers."""

from __future__ import annotations

from collections.abc import Callable

from .._types import Any

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .._policy.policy import Policy


class Refusal:
    """A strategy's answer when it cannot save an object, with the reason."""

    __module__ = "funcser"
    __slots__ = ("reason",)

    def __init__(self, reason: str) -> None:
        self.reason = reason

    def __repr__(self) -> str:
        return f"Refusal({self.reason!r})"


class Plan:
    """A strategy's answer when it accepts: the reader calls `rebuild(*args)`.

    `rebuild` must be importable. `args` are saved under the same policy. `portable` says
    whether every supported Python can load the result.
    """

    __module__ = "funcser"
    __slots__ = ("args", "portable", "rebuild")

    def __init__(
        self, rebuild: Callable[..., Any], args: tuple[Any, ...] = (), *, portable: bool = True
    ) -> None:
        if not callable(rebuild) or not isinstance(args, tuple):
            raise TypeError("a Plan takes a function and a tuple of its arguments")
        self.rebuild, self.args, self.portable = rebuild, args, portable


class Context:
    """What a strategy may know of the save in progress."""

    __slots__ = ("order", "policy")

    def __init__(self, policy: Policy, order: tuple[str, ...]) -> None:
        self.policy = policy
        self.order = order

    def by_value_covers(self, module: str) -> bool:
        """Whether `module` is to be shipped rather than imported."""
        return self.policy.by_value_covers(module)


class Strategy:
    """A way to save functions, classes and modules. Subclassing is optional."""

    __module__ = "funcser"

    name: str

    def plan(self, obj: Any, context: Context) -> Plan | Refusal:
        """Say how the reader rebuilds `obj`, or why this strategy cannot save it."""
        raise NotImplementedError(f"{type(self).__name__} must define plan(obj, context)")
