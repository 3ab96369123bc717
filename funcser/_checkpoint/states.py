"""The state that a saver gives: copy it, check it against a live object, and load it."""

from __future__ import annotations

import copy
import functools
import sys
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from . import arrays, savers
from .paths import Path
from .savers import Saver
from .shapes import all_atoms

_NO_STATE = object()
_MAPPINGS = (dict, OrderedDict, defaultdict)
_SEQUENCES = (list, deque)
_PER_ELEMENT = frozenset(
    ("exp_avg", "exp_avg_sq", "max_exp_avg_sq", "momentum_buffer", "square_avg", "sum", "exp_inf")
)


def copied(state: Any, convert: Callable[[Any], Any], memo: dict[int, Any]) -> Any:
    """New containers, around what `convert` makes of everything else."""
    pending: list[Any] = []

    def visit(value: Any) -> Any:
        kind = type(value)
        if kind is tuple:
            return value if all_atoms(value) else tuple(map(visit, value))
        if kind not in (*_MAPPINGS, *_SEQUENCES, set):
            return convert(value)
        if id(value) not in memo:
            memo[id(value)] = copy.copy(value)
            pending.append(memo[id(value)])
        return memo[id(value)]

    result = visit(state)
    for container in pending:
        if isinstance(container, dict):
            items = [(visit(key), visit(value)) for key, value in container.items()]
            container.clear()
            for key, value in items:
                container[key] = value
        elif not all_atoms(container):
            items = list(map(visit, container))
            container.clear()
            (container.update if type(container) is set else container.extend)(items)
    return result


def leaves(state: Any) -> list[Any]:
    found: list[Any] = []
    copied(state, lambda value: found.append(value) or value, {})  # type: ignore[func-returns-value]
    return found


class Load:
    """One saved state, and the live object that is to take it."""

    def __init__(self, live: Any, saver: Saver, state: Any, path: Path) -> None:
        self.live, self.saver, self.state, self.path = live, saver, state, path
        self.matched: list[Path] = []
        self.unused: list[Path] = []
        self.missing: list[Path] = []

    def problems(self) -> Iterator[tuple[Path, str]]:
        """Why the state does not fit. For a torch module, this also fills the three lists."""
        turn = self.saver.turn
        if turn == savers.OPTIMIZERS and _has_torch_layout(self.state):
            yield from _optimizer_problems(self.live, self.state, self.path)
        elif turn != savers.GENERATORS:
            current = self._current
            if turn == savers.MODULES and all(
                isinstance(s, Mapping) for s in (self.state, current)
            ):
                yield from self._module_problems(current)
            else:
                yield from _array_problems(self.state, current, self.path)

    @functools.cached_property
    def _current(self) -> Any:
        try:
            return self.saver.save(self.live)
        except Exception:
            return _NO_STATE  # An object that has not been used yet may have none to give.

    def _module_problems(self, current: Mapping[str, Any]) -> Iterator[tuple[Path, str]]:
        self.missing = [self.path.attribute(key) for key in current if key not in self.state]
        tied: dict[object, str] = {}
        for key, saved in self.state.items():
            path, live = self.path.attribute(key), current.get(key)
            (self.matched if key in current else self.unused).append(path)
            if not (arrays.is_array(saved) and arrays.is_array(live)):
                continue
            if why := arrays.misfit(saved, live):
                yield path, why
            elif span := arrays.Span.of(live):
                first = tied.setdefault((span.device, span.first, span.strides, saved.shape), key)
                if first != key and not arrays.equal(self.state[first], saved):
                    yield path, f"it is tied to {first}, but the two were saved with other values"

    @property
    def may_fail(self) -> bool:
        """False where `problems` has foreseen all that loading checks."""
        if self.saver.turn == savers.MODULES:
            stock = sys.modules["torch"].nn.Module.load_state_dict
            is_stock = type(self.live).load_state_dict is stock
            return not (is_stock and all(map(arrays.is_array, self.state.values())))
        return self.saver.turn != savers.OPTIMIZERS or not _has_torch_layout(self.state)

    def undoer(self) -> Callable[[], None]:
        """What puts the live object back as it is now."""
        if self._current is _NO_STATE:
            return lambda: None
        return functools.partial(
            self.saver.restore, self.live, copied(self._current, _detached, {})
        )  # type: ignore[return-value]

    def apply(self, state: Any) -> None:
        if self.unused or self.missing:
            self.live.load_state_dict(state, strict=False)
        else:
            self.saver.restore(self.live, state)


def _detached(value: Any) -> Any:
    if arrays.is_array(value):
        return arrays.clone(value)
    return bytearray(value) if type(value) is bytearray else value


def _array_problems(state: Any, current: Any, path: Path) -> Iterator[tuple[Path, str]]:
    pending, seen = [(state, current, path)], set()
    for saved, live, place in pending:
        if id(saved) in seen:
            continue
        seen.add(id(saved))
        if arrays.is_array(saved) and arrays.is_array(live):
            if not arrays.is_placeholder(live) and (why := arrays.misfit(saved, live)):
                yield place, why
        elif isinstance(saved, dict) and isinstance(live, dict):
            pending += [(v, live[k], _keyed(place, k)) for k, v in saved.items() if k in live]
        elif all(isinstance(each, list | tuple) and not all_atoms(each) for each in (saved, live)):
            pairs = enumerate(zip(saved, live, strict=False)) if len(saved) == len(live) else ()
            pending += [(old, new, place.item(index)) for index, (old, new) in pairs]


def _keyed(path: Path, key: object) -> Path:
    return path.attribute(key) if isinstance(key, str) and key.isidentifier() else path.item(key)


def _has_torch_layout(state: Any) -> bool:
    return isinstance(state, dict) and state.keys() == {"state", "param_groups"}


def _optimizer_problems(optimizer: Any, state: Any, path: Path) -> Iterator[tuple[Path, str]]:
    sides = state["param_groups"], optimizer.param_groups
    old, new = ([len(group["params"]) for group in groups] for groups in sides)
    if old != new:
        yield path, f"the saved groups have {old} parameters, and the live groups have {new}"
        return
    numbers, parameters = ([p for group in groups for p in group["params"]] for groups in sides)
    for number, parameter in zip(numbers, parameters, strict=True):
        for name, value in state["state"].get(number, {}).items():
            is_checked = name in _PER_ELEMENT and arrays.is_array(value)
            if is_checked and not arrays.is_lazy(parameter) and value.shape != parameter.shape:
                shapes = f"{tuple(value.shape)}, and its parameter's is {tuple(parameter.shape)}"
                place = path.attribute("state").item(number).attribute(name)
                yield place, f"the saved shape is {shapes}"


def in_order(loads: list[Load]) -> list[Load]:
    """An object goes before those that it holds, in case loading it resets them."""
    by_id = {id(load.live): load for load in loads}
    holders: dict[int, list[Load]] = {}
    for load in loads:
        for value in getattr(load.live, "__dict__", {}).values():
            if id(value) in by_id:
                holders.setdefault(id(value), []).append(load)
    ordered, started = [], set()
    stack = [(load, False) for load in reversed(loads)]
    while stack:
        load, is_ready = stack.pop()
        if is_ready:
            ordered.append(load)
        elif id(load) not in started:
            started.add(id(load))
            stack += [(load, True), *((each, False) for each in holders.get(id(load.live), ()))]
    return sorted(ordered, key=lambda load: load.saver.turn)


def group_settings(load: Load) -> list[dict[str, Any]] | None:
    """An optimizer's rates and momenta, which a scheduler overwrites when it is made."""
    if load.saver.turn != savers.OPTIMIZERS or not _has_torch_layout(load.state):
        return None
    groups = load.state["param_groups"]
    return [{k: _detached(v) for k, v in group.items() if k != "params"} for group in groups]
