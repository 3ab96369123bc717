"""torch's modules, optimizers and schedulers, which a checkpoint keeps by their `state_dict`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import torch

from .arrays import array_kind
from .kind import Memory
from .savers import MODULES, OPTIMIZERS, SCHEDULERS, Saver
from .windows import Window

if TYPE_CHECKING:
    from .._checkpoint.paths import Path
    from .._checkpoint.states import Load

_PER_ELEMENT = frozenset(
    ("exp_avg", "exp_avg_sq", "max_exp_avg_sq", "momentum_buffer", "square_avg", "sum", "exp_inf")
)


class _ModuleSaver(Saver):
    def problems(self, load: Load) -> Iterator[tuple[Path, str]]:
        """This also fills the load's lists of what is matched, unused and missing."""
        state, current = load.state, load.current
        if not (isinstance(state, Mapping) and isinstance(current, Mapping)):
            yield from super().problems(load)
            return
        load.missing = [load.path.attribute(key) for key in current if key not in state]
        tied: dict[Window, str] = {}
        for key, saved in state.items():
            path, live = load.path.attribute(key), current.get(key)
            (load.matched if key in current else load.unused).append(path)
            if not (array_kind(saved) and (kind := array_kind(live))):
                continue
            if why := kind.misfit(saved, live):
                yield path, why
            elif window := kind.window(live):
                first = tied.setdefault(window, key)
                if first != key and not kind.equal(state[first], saved):
                    yield path, f"it is tied to {first}, but the two were saved with other values"

    def may_fail(self, load: Load) -> bool:
        is_stock = type(load.live).load_state_dict is torch.nn.Module.load_state_dict
        return not (is_stock and all(map(array_kind, load.state.values())))

    def apply(self, load: Load, state: Any) -> None:
        options = {"strict": False} if load.unused or load.missing else {}
        load.live.load_state_dict(state, **options)


class _GroupSettings(dict[int, list[dict[str, Any]]]):
    """By the id of a restored optimizer, its rates and momenta."""


class _OptimizerSaver(Saver):
    def problems(self, load: Load) -> Iterable[tuple[Path, str]]:
        if self.may_fail(load):
            return super().problems(load)
        return _optimizer_problems(load.live, load.state, load.path)

    def may_fail(self, load: Load) -> bool:
        return not (isinstance(load.state, dict) and load.state.keys() == {"state", "param_groups"})

    def finish(self, load: Load, memory: Memory) -> None:
        if not self.may_fail(load):
            memory[_GroupSettings][id(load.live)] = [
                {
                    k: kind.clone(v) if (kind := array_kind(v)) else v
                    for k, v in group.items()
                    if k != "params"
                }
                for group in load.state["param_groups"]
            ]


class _SchedulerSaver(Saver):
    def finish(self, load: Load, memory: Memory) -> None:
        """Making a scheduler resets the rates of an optimizer that was restored before it."""
        optimizer: Any = getattr(load.live, "optimizer", None)
        if settings := memory[_GroupSettings].get(id(optimizer)):
            for group, saved in zip(optimizer.param_groups, settings, strict=False):
                group.update(saved)


def _optimizer_problems(optimizer: Any, state: Any, path: Path) -> Iterator[tuple[Path, str]]:
    sides = state["param_groups"], optimizer.param_groups
    old, new = ([len(group["params"]) for group in groups] for groups in sides)
    if old != new:
        yield path, f"the saved groups have {old} parameters, and the live groups have {new}"
        return
    numbers, parameters = ([p for group in groups for p in group["params"]] for groups in sides)
    for number, parameter in zip(numbers, parameters, strict=True):
        for name, value in state["state"].get(number, {}).items():
            is_checked = name in _PER_ELEMENT and array_kind(value)
            if (
                is_checked
                and not torch.nn.parameter.is_lazy(parameter)
                and value.shape != parameter.shape
            ):
                shapes = f"{tuple(value.shape)}, and its parameter's is {tuple(parameter.shape)}"
                place = path.attribute("state").item(number).attribute(name)
                yield place, f"the saved shape is {shapes}"


MODULE_STATE = _ModuleSaver.of_state_dict(MODULES)
OPTIMIZER_STATE = _OptimizerSaver.of_state_dict(OPTIMIZERS)
SCHEDULER_STATE = _SchedulerSaver.of_state_dict(SCHEDULERS)
