"""Triton's kernels, which are defined again from their functions and hold nothing compiled."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from types import FunctionType
from typing import Any

from .._code.records import describe_code
from .._errors import SerializeError
from .._policy.locating import MAIN_MODULES, resolve
from .._rebuild.triton import (
    SIGNATURE,
    fill_triton_kernel,
    target,
    text_of,
    triton_kernel,
    triton_tuner,
)
from .instances import InstanceKind
from .kind import Copier, Describer, Kind, Reduction, Session, Task, by_base, share
from .shapes import Shape, table
from .steps import Step
from .storage import ATTRIBUTE, Edge, Role

_PLAIN = ("triton.runtime.jit.JITFunction", "triton.runtime.interpreter.InterpretedFunction")
# The arguments of `triton.jit` and of `triton.autotune`, and the attributes that keep them.
_JIT_OPTIONS = {
    **{name: name for name in ("version", "debug", "noinline", "launch_metadata")},
    **{name: name for name in ("do_not_specialize", "do_not_specialize_on_alignment")},
    "repr": "_repr",
}
_TUNER_OPTIONS = {
    **{
        name: name for name in ("reset_to_zero", "restore_value", "use_cuda_graph", "cache_results")
    },
    "warmup": "num_warmups",
    "rep": "num_reps",
}
_PRUNING = {"perf_model": "perf_model", "early_config_prune": "early_config_prune"}


def _function_of(obj: Any) -> FunctionType:
    while type(obj) is not FunctionType:
        obj = obj.fn
    return obj


def _place(obj: Any) -> tuple[str, str] | None:
    """Where a module holds it, under the name of the function that it decorates."""
    function = _function_of(obj)
    place = str(function.__module__), function.__qualname__
    return place if place[0] not in MAIN_MODULES and resolve(*place) is obj else None


def _by_name(session: Session, obj: Any) -> Reduction | None:
    outer, steps = obj, 0
    function = _function_of(obj)
    if function.__module__ not in MAIN_MODULES:
        outer = resolve(str(function.__module__), function.__qualname__)
    inner = outer
    while inner is not obj and kind_for(type(inner)):
        inner, steps = inner.fn, steps + 1
    if inner is not obj or not (place := _place(outer)):
        return None
    if not (plan := session.engine.reference(outer, *place)):
        return None
    value = session.follow(plan)
    for _ in range(steps):
        value = getattr, (Step(*value), "fn")
    return value


def _given(obj: Any, names: dict[str, str]) -> dict[str, Any]:
    """Only those that were given, so that a reader with another version knows them all."""
    found = {option: vars(obj).get(name) for option, name in names.items()}
    return {option: value for option, value in found.items() if _is_given(value)}


def _is_given(value: object) -> bool:
    return value is not None and value is not False and value != []


def _kernel_value(kernel: Any) -> Reduction:
    function, cls = kernel.fn, type(kernel)
    text = getattr(kernel, "src", None) or text_of(function)
    if text is None:
        raise SerializeError(
            "Triton compiles a kernel from its source, and this one has none.",
            remedy="Define it in a file.",
        )
    if "kwargs" in vars(kernel):  # The interpreter's.
        options = {name: value for name, value in kernel.kwargs.items() if _is_given(value)}
    else:
        options = _given(kernel, _JIT_OPTIONS)
    signature = {name: value for name in SIGNATURE if (value := getattr(function, name))}
    is_plain = f"{cls.__module__}.{cls.__qualname__}" in _PLAIN
    arguments = None if is_plain else cls, function, text, signature, dict(sorted(options.items()))
    state = _given(kernel, {"pre_run_hooks": "pre_run_hooks"}), _named_globals(function, text)
    return triton_kernel, arguments, state, None, None, fill_triton_kernel


def _named_globals(function: FunctionType, text: str) -> dict[str, Any]:
    """Triton looks up the names in annotations and defaults too, when it compiles."""
    code, space = function.__code__, function.__globals__
    known = {*code.co_varnames, *code.co_cellvars, *code.co_freevars}
    known.update(describe_code(code, function).globals)
    tree: Any = ast.parse(text).body[0]
    # In `def f(BLOCK=BLOCK)`, the default is the global.
    names = (_names_in(tree) - known) | _names_in(tree.args)
    return {name: space[name] for name in sorted(names) if name in space}


def _names_in(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _tuner_options(tuner: Any) -> dict[str, Any]:
    options = {"configs": tuner.configs, "key": tuner.keys, **_given(tuner, _TUNER_OPTIONS)}
    # The rest of the hooks are Triton's own, which it makes again around the new tuner.
    for hook in ("pre_hook", "post_hook"):
        if getattr(tuner, f"user_defined_{hook}"):
            options[hook] = getattr(tuner, hook)
    if options.keys().isdisjoint(("warmup", "rep", "use_cuda_graph")):
        options |= _given(tuner, {"do_bench": "_do_bench"})
    if pruning := _given(tuner, _PRUNING):
        options["prune_configs_by"] = {**pruning, "top_k": tuner.configs_top_k}
    return options


def _tuner_value(tuner: Any) -> Reduction:
    choices = dict(tuner.cache)
    return triton_tuner, (tuner.fn, _tuner_options(tuner), choices, target() if choices else None)


def _heuristics_value(wrapper: Any) -> Reduction:
    # Complete at once, as a tuner around it asks for its names and its function.
    return type(wrapper), (wrapper.fn, wrapper.arg_names, wrapper.values)


class _KernelKind(Kind):
    role = Role.ROUTINE
    copies_first = True

    def value(self, obj: Any) -> Reduction:
        raise NotImplementedError

    def reduce(self, session: Session, obj: Any) -> Reduction:
        session.imports.add("triton")
        return _by_name(session, obj) or self.value(obj)

    def copy(self, copier: Copier, obj: Any) -> Task | None:
        if _place(obj) and not copier.options.covers(_function_of(obj).__globals__):
            return None
        return copier.rebuild(obj, self.value(obj))

    def parts(self, obj: Any) -> Iterator[Edge]:
        """Not the compiler's state."""
        yield ATTRIBUTE, "fn", obj.fn


def _kernel_shape(describer: Describer, kernel: Any) -> Shape:
    """Its text counts only if it has been patched: comments and spacing do not."""
    if _by_name(describer.session, kernel):
        return describer.reduced(kernel)
    _, (cls, function, text, _, options), (attributes, named) = _kernel_value(kernel)[:3]
    patched = None if text == text_of(function) else text
    parts = function, table(options | attributes), table(named), cls, patched
    return Shape("kernel", parts, mutable=True, names=(".fn", "", ""))


def _tuner_shape(describer: Describer, tuner: Any) -> Shape:
    """Without its choices, which running it changes."""
    if _by_name(describer.session, tuner):
        return describer.reduced(tuner)
    return Shape("tuner", (tuner.fn, table(_tuner_options(tuner))), True, names=(".fn", ""))


def _config_shape(describer: Describer, config: Any) -> Shape:
    """Loading one puts its attributes in another order."""
    return Shape("config", (table(vars(config)),), mutable=True, names=("",))


_CONSTANT = InstanceKind(copy=share, copies_first=True, is_value=True)
_KERNEL = _KernelKind(value=_kernel_value, shape=_kernel_shape)
kind_for = by_base(
    {
        **dict.fromkeys((*_PLAIN, "triton.runtime.jit.ConstexprFunction"), _KERNEL),
        "triton.runtime.autotuner.Autotuner": _KernelKind(value=_tuner_value, shape=_tuner_shape),
        "triton.runtime.autotuner.Config": InstanceKind(shape=_config_shape),
        **dict.fromkeys(
            ("triton.language.core.constexpr", "triton.language.core.dtype"), _CONSTANT
        ),
        "triton.runtime.autotuner.Heuristics": _KernelKind(value=_heuristics_value),
    }
)
