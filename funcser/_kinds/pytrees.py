"""JAX keeps in compiled code how it takes a registered class apart, so a load must tell it."""

from __future__ import annotations

import dataclasses
import sys
from types import FunctionType
from typing import Any

from .._python.frames import Tolerate
from .kind import Reduce, Reduction, Session
from .variables import closure_of

TREES = "jax._src.tree_util"


def _with_keys(cls: Any, flatten: Any) -> Any:
    """The function that gives a node's children with their keys. JAX shows only the other two."""
    if type(flatten) is not FunctionType:
        return getattr(cls, "tree_flatten_with_keys", None)
    if flatten.__code__.co_filename.startswith("<generated_flatten") and "equinox" in sys.modules:
        generate = sys.modules["equinox._module._flatten"].generate_flatten_functions
        return generate(cls, dataclasses.fields(cls))[1]
    names = [f"{flatten.__name__}_with_{word}" for word in ("keys", "paths")]
    found = [closure_of(flatten).get("flatten_with_keys")]
    found += [getattr(cls, name, None) or flatten.__globals__.get(name) for name in names]
    return next(filter(None, found), None)


class _Parts(dict[int, tuple[Any, ...]]):
    """By the id of a class."""


def _parts(session: Session, cls: type) -> tuple[Any, ...]:
    known: _Parts = session.memory[_Parts]
    if id(cls) not in known:
        entry = sys.modules[TREES]._registry[cls]
        flatten, with_keys = entry.to_iter, None
        if getattr(flatten, "__qualname__", "").startswith("register_dataclass."):
            fields = closure_of(flatten)
            return fields["data_fields"], fields["meta_fields"]
        with Tolerate():
            with_keys = _with_keys(cls, flatten)
        known[id(cls)] = flatten, entry.from_iter, with_keys
    return known[id(cls)]


def add_pytree(session: Session, cls: type, attributes: dict[str, Any]) -> None:
    parts = _parts(session, cls)
    if all(map(session.can_save, parts)):
        attributes[".pytree"] = parts
    else:
        cause = "the functions that make it a JAX pytree cannot be saved, so it will be a leaf."
        session.warn(cls, cause, "Register it again after loading.")


def checking_keys(usual: Reduce, cls: type) -> Reduce:
    """Only an instance can show that a class has keys, whose function was not found."""

    def reduce(session: Session, obj: Any) -> Reduction:
        if _parts(session, cls)[2:] == (None,):
            with Tolerate():
                children = sys.modules[TREES].default_registry.flatten_one_level_with_keys(obj)[0]
                if any(type(key).__name__ != "FlattenedIndexKey" for key, _ in children):
                    session.warn(
                        cls,
                        "JAX hides the function that gives its children's keys, so paths through "
                        "it will be numbers.",
                        "Name it as the flatten function with `_with_keys` added, or use "
                        "jax.tree_util.register_pytree_with_keys_class.",
                    )
        return usual(session, obj)

    return reduce
