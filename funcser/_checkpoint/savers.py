"""Objects that give and take their state through methods, rather than through attributes."""

from __future__ import annotations

import io
import random
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from .shapes import is_subclass

# Loading runs in this order, since an earlier one may disturb a later: a scheduler sets its
# optimizer's rates, and anything may draw random numbers.
USERS, SCHEDULERS, OPTIMIZERS, MODULES, GENERATORS = range(5)


class Saver:
    """`name` is stored, so that a state is only ever given to the kind of saver that made it."""

    def __init__(
        self,
        name: str,
        save: Callable[[Any], Any],
        restore: Callable[[Any, Any], object],
        turn: int = GENERATORS,
    ) -> None:
        self.name, self.save, self.restore, self.turn = name, save, restore, turn


_registered: dict[int, tuple[type, Saver]] = {}


def register_saver(
    cls: type, save: Callable[[Any], Any], restore: Callable[[Any, Any], object]
) -> None:
    """Have checkpoints keep `save(obj)` of each instance of `cls`, and `restore(obj, state)` it.

    This covers subclasses, outranks `state_dict`, and replaces an earlier saver of `cls`.
    """
    if not isinstance(cls, type):
        raise TypeError(f"a saver is registered for a class, not for {cls!r}")
    if not callable(save) or not callable(restore):
        raise TypeError("a saver needs two functions: save(obj) and restore(obj, state)")
    _registered[id(cls)] = cls, Saver("registered saver", save, restore, USERS)


def _methods(name: str, getter: str, setter: str, turn: int = GENERATORS) -> Saver:
    return Saver(
        name,
        lambda obj: getattr(obj, getter)(),
        lambda obj, state: getattr(obj, setter)(state),
        turn,
    )


def _bits_state(bits: Any) -> dict[str, Any]:
    return {"bits": bits.state, "seeds": getattr(bits, "seed_seq", None)}


def _set_bits_state(bits: Any, state: dict[str, Any]) -> None:
    bits.state = state["bits"]
    if state["seeds"] is not None:
        # `spawn` draws on the seed sequence, which only unpickling can set.
        bits.__setstate__((state["bits"], state["seeds"]))


def _set_text(stream: Any, state: tuple[Any, int]) -> None:
    stream.seek(0)
    stream.truncate()
    stream.write(state[0])
    stream.seek(state[1])


_RANDOM = _methods("random", "getstate", "setstate")
_LEGACY = Saver(
    "numpy RandomState",
    lambda obj: obj.get_state(legacy=False),
    lambda obj, state: obj.set_state(state),
)
_BITS = Saver("numpy BitGenerator", _bits_state, _set_bits_state)
_GENERATOR = Saver(
    "numpy Generator",
    lambda obj: _bits_state(obj.bit_generator),
    lambda obj, state: _set_bits_state(obj.bit_generator, state),
)
_TORCH = _methods("torch Generator", "get_state", "set_state")
_TORCH_GLOBAL = _methods("torch Generator", "get_rng_state", "set_rng_state")
_STREAM = Saver("stream", lambda obj: (obj.getvalue(), obj.tell()), _set_text)
_MODULES = {
    "random": _RANDOM,
    "numpy.random": _LEGACY,
    "torch": _TORCH_GLOBAL,
    "torch.random": _TORCH_GLOBAL,
    "torch.cuda": _methods("torch.cuda", "get_rng_state_all", "set_rng_state_all"),
}
_LIBRARIES = (
    ("numpy.random", "Generator", _GENERATOR),
    ("numpy.random", "BitGenerator", _BITS),
    ("numpy.random", "RandomState", _LEGACY),
    ("torch", "Generator", _TORCH),
)
_TORCH_TURNS = (
    ("torch.nn", "Module", MODULES),
    ("torch.optim", "Optimizer", OPTIMIZERS),
    ("torch.optim.lr_scheduler", "LRScheduler", SCHEDULERS),
)


class Savers:
    """Finds an object's saver, remembering each class while one save or restore lasts."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[Saver | None, type]] = {}

    def __call__(self, obj: Any) -> Saver | None:
        cls = type(obj)
        if issubclass(cls, ModuleType):
            found = (saver for name, saver in _MODULES.items() if sys.modules.get(name) is obj)
            return next(found, None)
        if id(cls) not in self._known:
            self._known[id(cls)] = _saver_of(cls), cls
        return self._known[id(cls)][0]


def _saver_of(cls: type) -> Saver | None:
    for base in cls.__mro__:
        if id(base) in _registered:
            return _registered[id(base)][1]
    if all(callable(getattr(cls, name, None)) for name in ("state_dict", "load_state_dict")):
        turns = (turn for module, name, turn in _TORCH_TURNS if is_subclass(cls, module, name))
        return _methods("state_dict", "state_dict", "load_state_dict", next(turns, USERS))
    if issubclass(cls, random.Random) and not issubclass(cls, random.SystemRandom):
        return _RANDOM
    if cls is io.BytesIO or cls is io.StringIO:
        return _STREAM
    return next((saver for *home, saver in _LIBRARIES if is_subclass(cls, *home)), None)
