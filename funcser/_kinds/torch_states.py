"""torch's modules, which a checkpoint keeps by their `state_dict` and by what that leaves out."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import torch

from .arrays import array_kind
from .kind import Memory
from .savers import (
    ABSENT,
    FIXED,
    FLAG,
    MODULES,
    PLAIN,
    STATE,
    STRUCTURE,
    USERS,
    WATCHED,
    Extras,
    Place,
    Saver,
    unwrapped_name,
)
from .storage import is_users
from .windows import Window

if TYPE_CHECKING:
    from .._checkpoint.paths import Path
    from .._checkpoint.states import Load

# By the name of a base, the attribute that holds the module that it wraps.
_WRAPPERS = {
    "OptimizedModule": "_orig_mod",
    "DistributedDataParallel": "module",
    "DataParallel": "module",
    "FullyShardedDataParallel": "_fsdp_wrapped_module",
}
_HOOKS = ("forward_pre_hooks", "forward_hooks", "backward_pre_hooks", "backward_hooks")
_MACHINERY = frozenset(vars(torch.nn.Module())) | {"_compiled_call_impl"}


def _unwrapped(module: Any) -> Any:
    while True:
        bases = [base for base in type(module).__mro__ if base.__module__.startswith("torch.")]
        names = [_WRAPPERS[base.__name__] for base in bases if base.__name__ in _WRAPPERS]
        if not names:
            return module
        module = module._modules[names[0]]


def placed_like(saved: Any, parameter: Any) -> Any:
    """A weight, a gradient or a moment, sharded as its parameter is."""
    kind = array_kind(parameter)
    is_alike = hasattr(kind, "placed_like") and kind.takes(saved) and saved.shape == parameter.shape
    return kind.placed_like(saved, parameter) if is_alike else saved


class _TrainingExtras(Extras):
    def to_save(self, places: dict[str, Place], around: Callable[[], Any]) -> dict[str, Place]:
        ends: dict[str, Any] = {}
        has_gradients = any(p.sort == STATE and p.value is not None for p in places.values())
        if has_gradients and around().is_about_to_drop_gradients():
            ends["grad"] = {"value": None}
        if "training" in places and not places["training"].value and around().is_evaluating():
            ends["training"] = {"sort": FIXED}
        flags = {p.value for name, p in places.items() if name.endswith(".requires_grad")}
        if flags == {False} and around().is_about_to_unfreeze():
            ends["requires_grad"] = {"sort": FIXED}
        return {
            name: place._replace(**ends[last])
            if place.is_for_training and (last := name.rpartition(".")[2]) in ends
            else place
            for name, place in places.items()
        }


class _TensorExtras(_TrainingExtras):
    def read(self, obj: Any) -> dict[str, Place]:
        if not obj.is_leaf or not (obj.requires_grad or isinstance(obj, torch.nn.Parameter)):
            return {}
        cls = type(obj)
        return {
            "requires_grad": Place(obj.requires_grad, FLAG, cls, True),
            "grad": Place(obj.grad, STATE, cls, True),
        }

    def write(self, obj: Any, name: str, value: Any) -> None:
        if not obj.is_leaf:
            return
        if name == "requires_grad":
            obj.requires_grad = value is True
        elif value is None or value is ABSENT:
            obj.grad = None
        else:
            if torch.nn.parameter.is_lazy(obj):
                obj.materialize(value.shape)
            obj.grad = placed_like(value, obj).to(obj.device)


class _ModuleExtras(_TrainingExtras):
    shows_all = True

    def read(self, obj: Any) -> dict[str, Place]:
        places: dict[str, Place] = {}
        pending, seen, hooks = [("", obj)], set(), []
        for prefix, module in pending:
            module = _unwrapped(module)
            if id(module) not in seen:
                seen.add(id(module))
                places.update({prefix + name: place for name, place in _own_places(module)})
                hooks += [f"{prefix}{each}" for each in _hooks_of(module)]
                children = module._modules.items()
                pending += [
                    (f"{prefix}{name}.", each) for name, each in children if each is not None
                ]
        return places | {"<hooks>": Place(", ".join(hooks), WATCHED, type(obj))}

    def write(self, obj: Any, name: str, value: Any) -> None:
        *steps, last = name.split(".")
        holder = _unwrapped(obj)
        for step in steps:
            holder = getattr(holder, step, None)
            if holder is None:
                return  # The layer is gone, and its weights are listed as unused.
            holder = holder if isinstance(holder, torch.Tensor) else _unwrapped(holder)
        if isinstance(holder, torch.Tensor):
            TENSOR_EXTRAS.write(holder, last, value)
        else:
            _set_on_module(holder, last, value)


def _hooks_of(module: Any) -> Iterator[str]:
    """The user's own, and those that compute a weight, as pruning's do."""
    for name in _HOOKS:
        table = vars(module).get(f"_{name}")
        for hook in table.values() if table else ():
            hook = getattr(hook, "func", hook)
            hook = hook if hasattr(hook, "__qualname__") else type(hook)
            if is_users(hook) or str(hook.__module__).startswith("torch.nn.utils."):
                yield f"{name} ({hook.__name__})"


def _own_places(module: Any) -> Iterator[tuple[str, Place]]:
    cls = type(module)
    yield "training", Place(module.training, FLAG, cls, True)
    is_torchs = cls.__module__.startswith("torch.")
    for name, value in () if isinstance(module, torch.jit.ScriptModule) else vars(module).items():
        if name not in _MACHINERY and not name.startswith("_" if is_torchs else "__"):
            yield name, Place(value, PLAIN, cls)
    if isinstance(module, torch.fx.GraphModule):
        yield "code", Place(module.code, FIXED, cls)
    transient = getattr(module, "_non_persistent_buffers_set", ())
    for name, value in module._buffers.items():
        yield name, Place(value, PLAIN if name in transient else STRUCTURE, cls)
    for name, value in [*module._modules.items(), *module._parameters.items()]:
        yield name, Place(value, STRUCTURE, cls)
        if isinstance(value, torch.Tensor):
            yield from ((f"{name}.{k}", v) for k, v in TENSOR_EXTRAS.read(value).items())


def _set_on_module(module: Any, name: str, value: Any) -> None:
    """Past its own `__setattr__`, and in the table where that would put it."""
    if isinstance(module, torch.jit.ScriptModule):
        setattr(module, name, value)
        return
    tables = module._parameters, module._buffers, module._modules, vars(module)
    table = next((each for each in tables if name in each), None)
    old: Any = None if table is None else table[name]
    if (
        isinstance(value, torch.Tensor)
        and type(old) is type(value) is torch.Tensor
        and not old.is_meta
    ):
        value = value.to(old.device)
    wanted = vars(module) if table is None else table
    if isinstance(value, torch.nn.Parameter | torch.nn.Module):
        wanted = module._modules if isinstance(value, torch.nn.Module) else module._parameters
    if table is not None and (value is ABSENT or table is not wanted):
        del table[name]
    if value is not ABSENT:
        wanted[name] = value


def _hides_gradients(module: Any) -> bool:
    """Between micro-batches that do not sync, `fully_shard` keeps them off its parameters."""
    if not hasattr(type(module), "_get_fsdp_state"):
        return False
    state = module._get_fsdp_state()
    groups = getattr(state, "_fsdp_param_groups", None)
    held = []
    for group in filter(None, [state._fsdp_param_group] if groups is None else groups):
        held.append(getattr(group, "_partial_reduce_output", None))
        for each in group.fsdp_params:
            held.append(getattr(each, "unsharded_accumulated_grad", None))
            held.append(getattr(getattr(each, "_unsharded_param", None), "grad", None))
    return any(each is not None for each in held)


class _ModuleSaver(Saver):
    extras = _ModuleExtras()

    def unwrapped(self, obj: Any) -> Any:
        return _unwrapped(obj)

    def outline(self, obj: Any) -> str:
        return super().outline(obj).removeprefix("Lazy").removeprefix("FSDP")

    def loss(self, obj: Any) -> tuple[str, str] | None:
        if "torch.distributed.fsdp" in sys.modules and any(map(_hides_gradients, obj.modules())):
            cause = "FSDP holds gradients that it has not yet reduced, and they are not saved."
            return cause, "Save after a backward pass that syncs gradients, or after the step."
        return None

    def adapt(self, load: Load) -> None:
        """A module may have been saved with a wrapper and be restored without, or the reverse."""
        state, current = load.state, load.current
        if not (isinstance(state, dict) and isinstance(current, Mapping)):
            return
        if state.keys() <= current.keys():
            return
        tables = [
            (state, current),
            (getattr(state, "_metadata", {}), getattr(current, "_metadata", {})),
        ]
        for ours, theirs in tables:
            spare = {
                unwrapped_name(key): key for key in theirs if key not in ours and type(key) is str
            }
            items = [
                (k if k in theirs else spare.pop(unwrapped_name(str(k)), k), v)
                for k, v in ours.items()
            ]
            ours.clear()
            ours.update(items)

    def problems(self, load: Load) -> Iterator[tuple[Path, str]]:
        """This also fills the load's lists of what is matched, unused and missing."""
        state, current = load.state, load.current
        if not (isinstance(state, Mapping) and isinstance(current, Mapping)):
            yield from super().problems(load)
            return
        # What the run added, reshaped or removed is put in whole before the state is loaded.
        below = tuple(f"{unwrapped_name(name)}." for name in load.put_in)
        whole = {
            key
            for key in (*state, *current)
            if below and f"{unwrapped_name(str(key))}.".startswith(below)
        }
        load.plan = bool(whole)
        load.missing = [
            load.path.attribute(k) for k in current if k not in state and k not in whole
        ]
        tied: dict[Window, str] = {}
        for key, saved in state.items():
            path, live = load.path.attribute(key), current.get(key)
            (load.matched if key in current or key in whole else load.unused).append(path)
            if key in whole or not (array_kind(saved) and (kind := array_kind(live))):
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
        if isinstance(state, dict) and isinstance(load.current, Mapping):
            for key in [k for k in state if torch.is_tensor(load.current.get(k))]:
                state[key] = placed_like(state[key], load.current[key])
        options = {"strict": False} if load.unused or load.missing or load.plan else {}
        load.live.load_state_dict(state, **options)


class _LoaderExtras(Extras):
    def read(self, obj: Any) -> dict[str, Place]:
        return {"generator": Place(obj.generator, STATE, type(obj))}

    def write(self, obj: Any, name: str, value: Any) -> None:
        if value is not None and obj.generator is not None:
            obj.generator = value


def _loader_state(loader: Any) -> Any:
    """Asking one that has not begun would start its workers, and draw their seed."""
    has_begun = loader._iterator is not None or loader.next_iter_state is not None
    return loader.state_dict() if has_begun else {}


class _LoaderSaver(Saver):
    def takes_all_ranks(self, obj: Any) -> bool:
        return super().takes_all_ranks(obj.dataset)

    def finish(self, load: Load, memory: Memory) -> None:
        """The dataset may be a root too, but only its loader knew what had been delivered."""
        if isinstance(load.state, list):
            load.live.dataset.load_state_dict(load.state)


def _load_loader(loader: Any, state: Any) -> None:
    if isinstance(state, list):
        loader.dataset.load_state_dict(state)
        state = {}
    loader.load_state_dict(state)
    vars(loader).pop("_get_iterator", None)
    if state:
        loader._get_iterator = functools.partial(_resume_pass, loader)
    else:
        loader.next_iter_state = None


def _resume_pass(loader: Any) -> Any:
    """A pass draws a seed as it begins. The saved run has already drawn the one for this pass."""
    del loader._get_iterator
    generators = [each for each in (torch.default_generator, loader.generator) if each is not None]
    before = [each.get_state() for each in generators]
    try:
        return loader._get_iterator()
    finally:
        for generator, state in zip(generators, before, strict=True):
            generator.set_state(state)


def _generators_state(module: Any) -> Any:
    """The CPU's alone, unless the program has used a GPU."""
    state = torch.get_rng_state()
    return [state, *torch.cuda.get_rng_state_all()] if torch.cuda.is_initialized() else state


def _set_generators(module: Any, state: Any) -> None:
    host, *devices = state if isinstance(state, list) else [state]
    torch.set_rng_state(host.cpu())
    for number, each in enumerate(devices[: torch.cuda.device_count()]):
        torch.cuda.set_rng_state(each.cpu(), number)


TENSOR_EXTRAS = _TensorExtras()
MODULE_STATE = _ModuleSaver.of_state_dict(MODULES)
GLOBAL_GENERATORS = Saver("torch Generator", _generators_state, _set_generators)
LOADER_STATE = _LoaderSaver("state_dict", _loader_state, _load_loader, USERS)
LOADER_STATE.extras = _LoaderExtras()
