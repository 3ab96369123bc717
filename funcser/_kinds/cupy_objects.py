"""cupy's kernels and plans, which are made again from their definitions, and its generators."""

from __future__ import annotations

import gc
import re
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import cupy
import numpy as np

from .._errors import FidelityWarning, SerializeError
from .._python import referents
from .._python.frames import user_stacklevel
from .._rebuild.cufft import cufft_plan
from .._rebuild.cupy import cupy_device, upload
from .._rebuild.names import lookup
from .._rebuild.steps import last, set_attributes
from .function_copies import copy_unless_importable
from .instances import InstanceKind
from .kind import Describer, Kind, Reduction, Session, share
from .savers import Saver
from .shapes import Shape, pairs
from .singletons import owner_reduce
from .steps import NEW_OBJECT, Step
from .storage import ATTRIBUTE, Edge, Role, stored_attributes

# Kernels

_ELEMENTWISE = ("operation", "name", "reduce_dims", "preamble", "no_return", "return_tuple")
_REDUCTION = (
    *("map_expr", "reduce_expr", "post_map_expr", "identity", "name"),
    *("reduce_type", "reduce_dims", "preamble", "options"),
)
# What a script may set on a compiled kernel, and the most that each is unless it does.
_SETTINGS = {"max_dynamic_shared_size_bytes": 48 << 10, "preferred_shared_memory_carveout": -1}
# Where a traced function keeps what it has compiled, and what makes each place empty.
_CACHES: dict[str, Any] = {
    **dict.fromkeys(("_memo", "_cache", "_cached_codes", "_kernel_cache"), dict),
    "new_fusion": type(None),
}
# A variable that is declared without a value, and so gets it while the program runs.
_VARIABLE = re.compile(r"\b__(?:constant|device|managed)__\s[^;(){}=]*?(\w+)\s*(?:\[[^\]]*\]\s*)*;")
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)


def _spelled(parameters: Any, is_input: bool) -> str:
    """The text that cupy parsed them from."""
    spelled = []
    for each in parameters:
        kind = each.ctype if each.dtype is None else np.dtype(each.dtype).name
        if core := getattr(each, "core_shape", None):
            kind += f"({','.join(map(str, core))})"
        marks = ["raw"] * each.raw + ["_non_const"] * (is_input and not each.is_const)
        spelled.append(" ".join([*marks, kind, each.name]))
    return ", ".join(spelled)


def _generated_reduce(name: str, fields: tuple[str, ...], session: Session, obj: Any) -> Reduction:
    session.imports.add("cupy")
    arguments = [_spelled(obj.in_params, True), _spelled(obj.out_params, False)]
    arguments += [getattr(obj, field) for field in fields]
    cls = Step(lookup, ("cupy", name))
    # Past a subclass's constructor, whose arguments are unknown.
    made = cls if type(obj) is getattr(cupy, name) else type(obj)
    blank = Step(Step(getattr, (cls, "__new__")), (made,))
    start = partial(partial, **dict(sorted(getattr(obj, "kwargs", {}).items())))
    filled = Step(Step(start, (Step(getattr, (cls, "__init__")),)), (blank, *arguments))
    return last, (filled, blank), stored_attributes(obj) or None, None, None, set_attributes


def _raw_reduce(session: Session, obj: Any) -> Reduction:
    """Their own way of pickling gives the definition, and nothing that was set since."""
    session.imports.add("cupy")
    if names := _VARIABLE.findall(_COMMENT.sub("", obj.code or "")):
        session.warn(
            obj,
            f"its code is compiled again, without the value of its variable {names[0]!r}.",
            "Set that again after loading, or pass it as an argument.",
        )
    value = session.own_reduction(obj)
    if not (settings := _settings(obj)):
        return value
    made = Step(Step(getattr, (type(obj), "__new__")), *value[1:3])
    return last, (*(Step(setattr, (made, *each)) for each in settings), made)


def _settings(kernel: Any) -> list[tuple[str, int]]:
    # Asking would compile one that has not run, and only the collector sees whether it has.
    if not any(type(each) is list and any(each) for each in referents(kernel)):
        return []
    found = ((name, getattr(kernel, name)) for name in _SETTINGS)
    return [(name, value) for name, value in found if value > _SETTINGS[name]]


def _without_caches(obj: Any) -> dict[str, Any]:
    held = stored_attributes(obj)
    return {name: _CACHES[name]() if name in _CACHES else held[name] for name in held}


def _traced_reduce(session: Session, obj: Any) -> Reduction:
    """For what compiles a Python function."""
    if named := session.own_name(obj):
        return named
    session.imports.add("cupy")
    return NEW_OBJECT, (type(obj),), _without_caches(obj), None, None, set_attributes


def _traced_parts(obj: Any) -> Iterator[Edge]:
    return ((ATTRIBUTE, *each) for each in stored_attributes(obj).items() if each[0] not in _CACHES)


def _ufunc_reduce(session: Session, ufunc: Any) -> Reduction:
    return owner_reduce(session, ufunc) or NotImplemented  # One that has run holds its kernels.


# cuFFT's plans


def _has_callbacks() -> bool:
    """A plan does not show its callbacks, but cupy keeps for good the managers that gave them."""
    name_of = vars(type)["__name__"].__get__  # Past a metaclass that hides it.
    return any(name_of(type(each)) == "_JITCallbackManager" for each in gc.get_objects())


def _plan_facts(plan: Any) -> dict[str, Any]:
    facts: dict[str, Any] = {"fft_type": int(plan.fft_type)}
    if hasattr(plan, "nx"):
        return {**facts, "nx": plan.nx, "batch": plan.batch, "is_spread": bool(plan.gpus)}
    facts |= {name: getattr(plan, name) for name in ("shape", "order", "last_axis", "last_size")}
    return {**facts, "layout": plan._plan_key} if hasattr(plan, "_plan_key") else facts


def _plan_reduce(session: Session, plan: Any) -> Reduction:
    session.imports.add("cupy")
    if session.memory[_has_callbacks]:
        session.warn(
            plan,
            "this process has used cuFFT callbacks, and a plan is made again without any.",
            "If it has callbacks, make it where it is used.",
        )
    numbers = plan.gpus or [getattr(plan.work_area, "device_id", 0)]
    return cufft_plan, (tuple(f"cuda:{number}" for number in numbers), _plan_facts(plan))


# Random generators

_LEGACY_CAUSE = "cuRAND does not tell how far a cupy RandomState has come"
_LEGACY_REMEDY = "Draw from cupy.random.default_rng(seed), or seed the generator at each step."


def _refusing(cause: str, remedy: str) -> Kind:
    def reduce(session: Session, obj: Any) -> Reduction:
        raise SerializeError(cause, remedy=remedy)

    return Kind(reduce, role=Role.OPAQUE, parts=_no_parts)


def _bits_reduce(session: Session, bits: Any) -> Reduction:
    device = Step(cupy_device, (f"cuda:{bits._current_device_id}",))
    attributes = {**stored_attributes(bits), "_current_device_id": device}
    return NEW_OBJECT, (type(bits),), attributes, None, None, set_attributes


def _bits_shape(describer: Describer, bits: Any) -> Shape:
    return Shape("cupy bits", (pairs(_bits_state(bits)),), mutable=True)


def _bits_state(bits: Any) -> dict[str, Any]:
    """The size is a number of threads, which differs from one model of device to another."""
    return {"algorithm": type(bits).__name__, "size": bits._size, "state": bits._state}


def _set_bits_state(bits: Any, state: dict[str, Any]) -> None:
    if state["algorithm"] != type(bits).__name__:
        raise ValueError(f"{state['algorithm']} was saved, and this is {type(bits).__name__}")
    saved = state["state"]
    with bits._state.device:
        upload(made := cupy.empty(saved.shape, saved.dtype), cupy.asnumpy(saved))
    bits._state, bits._size = made, state["size"]


def _set_generator_state(generator: Any, state: dict[str, Any]) -> None:
    _set_bits_state(generator.bit_generator, state)
    generator._binomial_state = None  # A cache for each thread, which the next draw makes again.


def _global_state(module: Any) -> None:
    cause = f"{_LEGACY_CAUSE}, so a resumed run draws other numbers."
    warning = FidelityWarning(cause, path="cupy.random", remedy=_LEGACY_REMEDY)
    warnings.warn(warning, stacklevel=user_stacklevel())


def _no_parts(obj: Any) -> Iterator[Edge]:
    return iter(())


_BITS = Saver("cupy BitGenerator", _bits_state, _set_bits_state)
_GENERATOR = Saver("cupy Generator", lambda g: _bits_state(g.bit_generator), _set_generator_state)
MODULE_SAVERS = {"cupy.random": Saver("cupy.random", _global_state, lambda module, state: None)}

_FIXED: dict[str, Any] = {"role": Role.OPAQUE, "parts": _no_parts}
_KERNEL: dict[str, Any] = {**_FIXED, "role": Role.ROUTINE, "copy": share, "copies_first": True}
_TRACED = Kind(
    _traced_reduce,
    parts=_traced_parts,
    role=Role.ROUTINE,
    copy=copy_unless_importable,
    copies_first=True,
)
REFUSED = {
    "cupy.cuda.cufft.XtPlanNd": _refusing(
        "an XtPlanNd does not keep the strides that it was made with.",
        "Make it where it is used, or give it a recipe with funcser.register_recipe.",
    ),
    "cupy.random._generator.RandomState": _refusing(f"{_LEGACY_CAUSE}.", _LEGACY_REMEDY),
}
KINDS: dict[Any, Kind] = {
    cupy.ElementwiseKernel: Kind(
        partial(_generated_reduce, "ElementwiseKernel", _ELEMENTWISE), **_KERNEL
    ),
    cupy.ReductionKernel: Kind(
        partial(_generated_reduce, "ReductionKernel", _REDUCTION), **_KERNEL
    ),
    **dict.fromkeys((cupy.RawKernel, cupy.RawModule), Kind(_raw_reduce, **_KERNEL)),
    cupy.ufunc: Kind(_ufunc_reduce, **_KERNEL),
    # By name, as cupy imports some only on demand.
    "cupy._core.fusion.Fusion": _TRACED,
    "cupy._functional.vectorize.vectorize": _TRACED,
    "cupyx.jit._interface._JitRawKernel": _TRACED,
    **dict.fromkeys(
        ("cupy.cuda.cufft.Plan1d", "cupy.cuda.cufft.PlanNd"), Kind(_plan_reduce, **_FIXED)
    ),
    **REFUSED,
    "cupy.random._generator_api.Generator": InstanceKind(saver=lambda obj: _GENERATOR),
    "cupy.random._bit_generator._cuRANDGenerator": Kind(
        _bits_reduce, shape=_bits_shape, saver=lambda obj: _BITS
    ),
}
