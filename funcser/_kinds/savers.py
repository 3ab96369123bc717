"""How a checkpoint keeps an object that gives and takes its state through methods."""

from __future__ import annotations

from collections import namedtuple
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

# The sorts of extras. A plain one is state once the run has changed it.
PLAIN = "plain"
FLAG = "flag"  # The same, but it starts as True, so False shows a change.
STATE = "state"  # Always restored.
SETTING = "setting"  # Always restored, and the run does not change it, so a difference is an edit.
FIXED = "fixed"  # Never restored. A difference is an edit.
STRUCTURE = "structure"  # The saver has its contents. It counts only by its class or shape.
WATCHED = "watched"  # Text about what cannot be restored. Losing the run's change is warned of.

# `owner` is the class whose methods may change it. `is_for_training` marks what only a run that
# goes on training wants back, and not one that takes the weights for another use.
Place = namedtuple("Place", "value sort owner is_for_training", defaults=(PLAIN, None, False))
# The value of a place that is not there.
ABSENT = object()


class Extras:
    """What an object holds beside the state that it gives, by dotted name."""

    # Whether they are all that it holds, so that its storage need not be searched.
    shows_all = False

    def read(self, obj: Any) -> dict[str, Place]:
        raise NotImplementedError

    def write(self, obj: Any, name: str, value: Any) -> None:
        raise NotImplementedError

    def to_save(self, places: dict[str, Place], around: Callable[[], Any]) -> dict[str, Place]:
        """The places as they will be at the top of the loop, where a resumed run starts.

        around: gives what the program does around the save.
        """
        return places


def unwrapped_name(name: str) -> str:
    """A key of a state without the steps that `torch.compile` and data-parallel wrappers add."""
    return ".".join(step for step in name.split(".") if step not in ("_orig_mod", "module"))


class Saver:
    """`name` is stored, so that a state is only ever given to the sort of saver that made it."""

    extras: Extras | None = None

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

    def unwrapped(self, obj: Any) -> Any:
        """The object within any wrappers that pass its state on."""
        return obj

    def outline(self, obj: Any) -> str:
        return type(self.unwrapped(obj)).__name__

    def links(self, obj: Any, locate: Callable[[Any], Any]) -> Any:
        """What ties its state to other objects, or None. `Load.find` undoes what `locate` does."""
        return None

    def loss(self, obj: Any) -> tuple[str, str] | None:
        """What of its present state a save would miss, and a remedy."""
        return None

    def suits(self, load: Load) -> bool:
        """Whether a live object of another class can take the state."""
        return True

    def make(self, load: Load) -> Any:
        """A new object to take the state, made from the links; None if there is no such way."""
        return None

    def adapt(self, load: Load) -> None:
        """Bring the names in the state into line with those of the live object."""

    def problems(self, load: Load) -> Iterable[tuple[Path, str]]:
        """Why the state does not fit the live object."""
        return () if self.stage == GENERATORS else load.array_problems()

    def takes_all_ranks(self, obj: Any) -> bool:
        """Whether, on another number of ranks, it wants a list of all the old ranks' states."""
        return hasattr(type(obj), "_funcser_takes_all_ranks")

    def may_fail(self, load: Load) -> bool:
        """False where `problems` has foreseen all that loading checks."""
        return True

    def undoer(self, load: Load) -> Callable[[], object] | None:
        """What puts the object back as it is now, if that needs no copy of its state."""
        return None

    def apply(self, load: Load, state: Any) -> None:
        self.restore(load.live, state)

    def finish(self, load: Load, memory: Memory) -> None:
        """Called when all is loaded, last stage first. `memory` lasts for the whole restore."""
