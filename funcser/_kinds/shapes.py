"""What an object is made of, in terms that are the same on every Python."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from .._policy.imports import ImportPlan
from .._policy.protocol import Plan
from .._python.docstrings import dedented_doc
from .._python.moved import same_everywhere
from .._rebuild.names import hidden_type
from .._types import Any

# Where a definition lives, and what can be told from the rest of it.
_PLACE = frozenset(("__module__", "__qualname__", "__static_attributes__", "__firstlineno__"))
# What wrappers work out from their function, or keep on only some Pythons.
_DERIVED = ("_phcount", "_merger", "__annotations__", "__annotate__")


INDEXED, HELD = "indexed", "held"


class Shape:
    """What an object is made of. It can also stand among the parts of another shape.

    Only `diff` reads `names`, the steps that lead to the parts. It is a tuple of the first parts'
    names; or INDEXED; or HELD, for the attributes that hold them; or a function that names a key,
    if the parts are keys and then their values.
    A part without a name belongs to the object itself; the name "" stands for the object.
    """

    __slots__ = ("mutable", "names", "ordered", "parts", "tag")

    def __init__(
        self,
        tag: str,
        parts: Sequence[Any] = (),
        mutable: bool = False,
        ordered: bool = True,
        names: Any = (),
    ) -> None:
        self.tag, self.parts, self.mutable, self.ordered = tag, parts, mutable, ordered
        self.names = names


def as_attribute(name: object) -> str:
    return f".{name}"


def as_item(key: object) -> tuple[object]:
    return (key,)  # Spelled only if it is shown.


def table(entries: dict[str, Any], names: Callable[[Any], Any] = as_attribute) -> Shape:
    """A mapping of names in which neither order nor identity counts."""
    keys = sorted(entries)
    return Shape("table", [*keys, *map(entries.get, keys)], names=names)


def pairs(mapping: Any, names: Callable[[Any], Any] = as_attribute) -> Shape:
    """A mapping in which order counts, but not identity."""
    return Shape("pairs", [*mapping, *mapping.values()], names=names)


def indexed(tag: str, parts: Sequence[Any], mutable: bool = False) -> Shape:
    return Shape(tag, parts, mutable, names=INDEXED)


def without_place(attributes: dict[str, Any]) -> dict[str, Any]:
    """Attributes, less those that say where their owner was defined."""
    kept = {name: value for name, value in attributes.items() if name not in _PLACE}
    if doc := dedented_doc(kept.pop("__doc__", None)):
        kept["__doc__"] = doc
    if type(kept.get("__type_params__")) is tuple and not kept["__type_params__"]:
        del kept["__type_params__"]
    return kept


def wrapper_attributes(state: dict[str, Any]) -> Shape:
    """A wrapper's attributes, less what it copied from its function."""
    return table({k: value for k, value in without_place(state).items() if k not in _DERIVED})


def named(module: str, qualname: str | None) -> Shape:
    return Shape("name", same_everywhere(module, qualname))


def planned(plan: Plan) -> Shape:
    if type(plan) is ImportPlan:
        return named(plan.module, plan.args[1] if len(plan.args) == 2 else None)
    if plan.rebuild is hidden_type:
        return named("", plan.args[0])
    return Shape("plan", (plan.rebuild, plan.args), mutable=True)
