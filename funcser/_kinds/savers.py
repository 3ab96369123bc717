"""How a checkpoint keeps an object that gives and takes its state through methods."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from .._types import Any
from .kind import Memory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .._checkpoint.paths import Path
    from .._checkpoint.states import Load

# Loading runs in this order, since an earlier one may disturb a later: a scheduler sets its
# optimizer's rates, and anything may draw random numbers.
USERS, SCHEDULERS, OPTIMIZERS, MODULES, GENERATORS = range(5)


class Saver:
    """`name` is stored, so that a state is only ever given to the sort of saver that made it."""

    def __init__(
        self,
        name: str,
        save: Callable[[Any], Any],
        restore: Callable[[Any, Any], object],
        stage: int = GENERATORS,
    ) -> None:
        self.name, self.save, self.restore, self.stage = name, save, restore, stage

    @classmethod
    def of_methods(cls, name: str, getter: str, setter: str, stage: int = GENERATORS) -> Saver:
        return cls(
            name,
            lambda obj: getattr(obj, getter)(),
            lambda obj, state: getattr(obj, setter)(state),
            stage,
        )

    @classmethod
    def of_state_dict(cls, stage: int) -> Saver:
        return cls.of_methods("state_dict", "state_dict", "load_state_dict", stage)

    def problems(self, load: Load) -> Iterable[tuple[Path, str]]:
        """Why the state does not fit the live object."""
        return () if self.stage == GENERATORS else load.array_problems()

    def may_fail(self, load: Load) -> bool:
        """False where `problems` has foreseen all that loading checks."""
        return True

    def apply(self, load: Load, state: Any) -> None:
        self.restore(load.live, state)

    def finish(self, load: Load, memory: Memory) -> None:
        """Called when all is loaded, last stage first. `memory` lasts for the whole restore."""
