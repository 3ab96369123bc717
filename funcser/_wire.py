"""The only names of ours that a stream calls. They are the wire format.

A name and the meaning of its arguments never change once released. What a name is bound
to may move: only this table knows where it lives.
"""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeVar

    F = TypeVar("F", bound=Callable[..., Any])

MODULE = __name__

_FAMILIES = {
    "steps": ("last", "insert", "check_keys", "set_attributes", "drop_attributes"),
    "names": ("lookup", "module", "registered", "hidden_type"),
    "functions": ("function", "fill", "code", "cell", "fill_cell", "cell_of"),
    "modules": ("new_module", "namespace", "fill_module", "fill_namespace", "own_builtins"),
    "classes": ("new_class", "fill_class", "commit_class"),
    "arrival": ("arrival", "class_ticket", "shared_holder", "shared_module"),
    "joining": ("joined", "settle"),
    "renames": ("renamed_module",),
    "checkpoints": ("checkpoint", "state_only"),
    "delegates": ("delegated",),
    "carried": ("portable", "carried", "answer_in_kind"),
    "jax": ("jax_array",),
    "annotations": ("annotate",),
    "enums": ("member",),
    "arrays": (
        "aligned_memory",
        "array",
        "array_scalar",
        "array_view",
        "dtype",
        "fill_array",
        "object_array",
        "object_view",
        "scattered",
    ),
    "cupy": ("cupy_array", "cupy_device", "cupy_memory"),
    "cufft": ("cufft_plan",),
    "triton": ("fill_triton_kernel", "triton_kernel", "triton_tuner"),
    "fftw": ("fftw_plan",),
    "generators": (
        "finished_generator",
        "generator",
        "next_or_default",
        "resume",
        "resumption",
        "spent_step",
        "step_under_way",
    ),
    "iterators": ("iterable_of", "iterator_at"),
    "generated": (
        "fx_module",
        "fx_state",
        "keras_object",
        "mapped_class",
        "numba_object",
        "struct_class",
    ),
    "logs": ("log_file", "log_handler"),
    "owned": ("library_globals", "readers_own"),
    "packages": ("add_modules", "package", "package_path", "set_up_loggers", "stand_in"),
    "process": ("add_named", "compare_places", "compare_settings"),
    "registries": ("add_entries",),
    "scripts": ("script_namespace",),
    "shards": ("sharded_tensor",),
    "tensors": ("fill_data_parallel", "storage", "tensor"),
    "dataclasses": ("field", "layout"),
    "hints": ("type_variable", "type_alias", "recursive_alias", "forward_reference"),
    "instances": (
        "exception",
        "empty_container",
        "fill_items",
        "native_instance",
        "made_or_empty",
        "fill_if_empty",
        "set_state_among",
    ),
    "stdlib": (
        "cached",
        "context_variable",
        "dispatcher",
        "fill_dispatcher",
        "fill_weak",
        "lock",
        "new_as_base",
        "weak_reference",
        "windows_path",
    ),
}
HOMES = {name: family for family, names in _FAMILIES.items() for name in names}
# Each family is a module of `_rebuild`, but for these.
_ELSEWHERE = {"joining": "_joining", "carried": "integrations._carried"}


def wire(function: F) -> F:
    """Make picklers write `function` under its frozen name."""
    assert function.__name__ in HOMES, f"{function.__name__} is missing from the wire table"
    function.__module__ = MODULE
    return function


def __getattr__(name: str) -> Any:
    if name not in HOMES:
        raise AttributeError(
            f"this funcser cannot rebuild {name!r}: a newer one wrote the payload, so upgrade"
        )
    home = _ELSEWHERE.get(HOMES[name], f"_rebuild.{HOMES[name]}")
    value = globals()[name] = getattr(import_module(f"funcser.{home}"), name)
    return value
