"""torch's optimizers and schedulers. A saved moment goes to the parameter that it was for."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

import torch

from .._python.frames import Tolerate
from .arrays import array_kind
from .kind import Memory
from .savers import ABSENT, OPTIMIZERS, PLAIN, SCHEDULERS, SETTING, Extras, Place, Saver
from .storage import all_atoms
from .torch_states import placed_like

if TYPE_CHECKING:
    from .._checkpoint.paths import Path
    from .._checkpoint.states import Load

_PER_ELEMENT = frozenset(
    ("exp_avg", "exp_avg_sq", "max_exp_avg_sq", "momentum_buffer", "square_avg", "sum", "exp_inf")
)
_OWN = ("defaults", "state", "param_groups", "step")


class _GroupSettings(dict[int, list[dict[str, Any]]]):
    """By the id of a restored optimizer, its rates and momenta."""


class _OptimizerExtras(Extras):
    def read(self, obj: Any) -> dict[str, Place]:
        cls, own = type(obj), vars(obj)
        places = {
            f"defaults.{k}": Place(v, SETTING, cls) for k, v in own.get("defaults", {}).items()
        }
        added = [name for name in own if name not in _OWN and name[0] != "_"]
        return places | {name: Place(own[name], PLAIN, cls) for name in added}

    def write(self, obj: Any, name: str, value: Any) -> None:
        table = obj.defaults if name.startswith("defaults.") else vars(obj)
        table[key := name.removeprefix("defaults.")] = value
        if value is ABSENT:
            del table[key]


class _OptimizerSaver(Saver):
    extras = _OptimizerExtras()

    def links(self, obj: Any, locate: Callable[[Any], Any]) -> Any:
        """Its parameters, and what it takes to make another."""
        known = {**vars(obj), **getattr(obj, "defaults", {})}
        names = inspect.signature(type(obj).__init__).parameters
        arguments = {k: known[k] for k in list(names)[2:] if k in known and _is_setting(known[k])}
        groups = [list(map(locate, group["params"])) for group in getattr(obj, "param_groups", ())]
        return {"class": type(obj), "arguments": arguments, "parameters": groups}

    def suits(self, load: Load) -> bool:
        if self.may_fail(load) or _parameters(load, only_saved=True) is None:
            return True
        return bool(
            load.state["param_groups"][0].keys() >= load.live.defaults.keys() - {"differentiable"}
        )

    def make(self, load: Load) -> Any:
        groups = _parameters(load)
        with Tolerate():  # Its constructor may want more than it keeps.
            return groups and load.links["class"](
                [{"params": each} for each in groups], **load.links["arguments"]
            )
        return None

    def problems(self, load: Load) -> Iterable[tuple[Path, str]]:
        if self.may_fail(load):
            return super().problems(load)
        live = [group["params"] for group in load.live.param_groups]
        load.plan = groups = _parameters(load) or _with_orphans(load, live)
        if groups is not None and not load.starts_alike:
            # Groups that the run added lie at the end. Any other difference is an edit.
            held = [set(map(id, each)) for each in live]
            if held != [set(map(id, each)) for each in groups[: len(live)]]:
                if not set().union(*held).isdisjoint(id(p) for each in groups for p in each):
                    return [(load.path, "it was saved with other parameters in its groups")]
                load.plan = None
        return _misfits(load.plan or live, load.state, load.path)

    def may_fail(self, load: Load) -> bool:
        return not (isinstance(load.state, dict) and load.state.keys() == {"state", "param_groups"})

    def undoer(self, load: Load) -> Callable[[], object] | None:
        """Loading puts in new groups and a new state, and leaves the old ones as they were."""
        before = dict(vars(load.live))
        return (lambda: vars(load.live).update(before)) if _is_stock(load.live) else None

    def apply(self, load: Load, state: Any) -> None:
        optimizer = load.live
        if self.may_fail(load):
            self.restore(optimizer, state)
            return
        _rescale(load, state["param_groups"])
        _rescale(load, load.state["param_groups"])
        if load.plan is not None and not _has_groups(optimizer, load.plan):
            groups = zip(state["param_groups"], load.plan, strict=True)
            optimizer.param_groups = [{**group, "params": each} for group, each in groups]
        moments, load.plan = list(_moments(optimizer, state)), []
        for parameter, table, name in moments:
            saved, live = table[name], optimizer.state.get(parameter, {}).get(name)
            kind = array_kind(live) if _is_stock(optimizer) else None
            if kind and not kind.misfit(saved, live) and kind.can_take(live, saved):
                load.plan.append((live, saved))  # It is filled once nothing can fail.
                table[name] = live
            else:
                table[name] = placed_like(saved, parameter)
        wanted = [table[name] for _, table, name in moments]
        self.restore(optimizer, state)
        # torch casts each moment to its parameter's dtype, though it may have been kept in a wider.
        for (parameter, _, name), value in zip(moments, wanted, strict=True):
            now = optimizer.state.get(parameter, {}).get(name)
            if torch.is_tensor(now) and now.dtype != value.dtype:
                optimizer.state[parameter][name] = value.to(now.device)

    def finish(self, load: Load, memory: Memory) -> None:
        for live, saved in load.plan or ():
            array_kind(live).fill(live, saved)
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


def _is_stock(optimizer: Any) -> bool:
    return type(optimizer).load_state_dict is torch.optim.Optimizer.load_state_dict


def _moments(optimizer: Any, state: Any) -> Iterator[tuple[Any, dict[str, Any], str]]:
    """Each tensor in the saved state: its live parameter, the dict that holds it, and its name."""
    for saved, live in zip(state["param_groups"], optimizer.param_groups, strict=True):
        for number, parameter in zip(saved["params"], live["params"], strict=True):
            table = state["state"].get(number, {})
            yield from ((parameter, table, k) for k, v in table.items() if torch.is_tensor(v))


def _is_setting(value: Any) -> bool:
    return all_atoms(value if type(value) in (tuple, list) else [value]) or torch.is_tensor(value)


def _parameters(load: Load, only_saved: bool = False) -> Any:
    """The live parameters of each saved group; None unless the checkpoint holds them all."""
    if load.links is None:
        return None
    groups = [
        [each if only_saved else load.find(each) for each in group]
        for group in load.links["parameters"]
    ]
    return groups if all(each is not None for group in groups for each in group) else None


def _with_orphans(load: Load, live: list[list[Any]]) -> Any:
    """A layer that the run replaced stays in its group, where only the live optimizer has it."""
    if load.links is None or not load.starts_alike:
        return None
    groups = [list(map(load.find, group)) for group in load.links["parameters"]]
    for group, own in zip(groups, live, strict=False):
        if len(group) == len(own):
            group[:] = [old if new is None else new for new, old in zip(group, own, strict=True)]
    found = {id(each) for group in groups for each in group if each is not None}
    return groups if len(found) == sum(map(len, groups)) else None


def _has_groups(optimizer: Any, groups: list[list[Any]]) -> bool:
    live = [list(map(id, group["params"])) for group in optimizer.param_groups]
    return live == [list(map(id, each)) for each in groups]


def _rescale(load: Load, groups: list[dict[str, Any]]) -> None:
    """Under a schedule, a new starting rate scales the rate that the run has come to."""
    for number, group in enumerate(groups):
        start = load.overruled.get(f"param_groups.{number}.initial_lr")
        if type(start) is float and start and start != group["initial_lr"]:
            rate = load.overruled.setdefault(f"param_groups.{number}.lr", group["lr"])
            group["lr"] = rate * group["initial_lr"] / start


def _misfits(groups: list[list[Any]], state: Any, path: Path) -> Iterator[tuple[Path, str]]:
    numbers = [group["params"] for group in state["param_groups"]]
    old, new = list(map(len, numbers)), list(map(len, groups))
    if old != new:
        yield path, f"the saved groups have {old} parameters, and the live groups have {new}"
        return
    flat = ([each for group in side for each in group] for side in (numbers, groups))
    for number, parameter in zip(*flat, strict=True):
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


OPTIMIZER_STATE = _OptimizerSaver.of_state_dict(OPTIMIZERS)
SCHEDULER_STATE = _SchedulerSaver.of_state_dict(SCHEDULERS)
