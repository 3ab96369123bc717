"""What libraries keep in their objects that a fingerprint leaves out: caches, counters, addresses.

No rule can tell these from state, as a library may assign what looks like a cache. An attribute is
listed only if the rest of the object decides it, or if it bears on nothing that the object does.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

from .shapes import Shape, as_item, indexed, pairs, table

# Takes an object and the state that it would be saved with, and gives the state that counts.
Rule = Callable[[Any, Any], Any]

_MADE_OF_OTHERS = ("BboxTransform", "Blended", "Composite", "ScaledTranslation", "TransformedBbox")
_ADDRESS = re.compile(r":\d{6,}")
# In a pydantic schema: the names that it makes from `id`, and the user's own values.
_REFERENCES, _VALUES = ("ref", "schema_ref"), ("default", "expected", "members")


def _without(names: str, obj: object, state: Any) -> Any:
    """The order of the rest does not count either."""
    if type(state) is tuple and [*map(type, state)] in ([dict, dict], [type(None), dict]):  # Slots.
        state = {**(state[0] or {}), **state[1]}
    if type(state) is not dict or not all(type(name) is str for name in state):
        return state
    dropped = names.split()
    kept = {name: value for name, value in state.items() if name not in dropped}
    return table(kept) if kept else None


def _dropping(names: str = "") -> Rule:
    return partial(_without, names)


def _graph_state(graph: object, state: Any) -> Any:
    cls = type(graph)
    views = [name for name in dir(cls) if type(getattr(cls, name, None)) is cached_property]
    own = [name for name in views if getattr(cls, name).func.__module__.startswith("networkx")]
    return _without(" ".join(["__networkx_cache__", *own]), graph, state)


def _sql_state(element: Any, state: Any) -> Any:
    if type(state) is not dict:
        return state
    cls = type(element)
    names = [name for name in _SQL_CACHES.split() if _is_memoized(cls, name)]
    names += "_memoized_keys", *state.get("_memoized_keys", ())
    # A counter orders a table's constraints, and the columns that are yet to join a table.
    if type(state.get("constraints")) is set:
        ordered = sorted(state["constraints"], key=lambda each: each._creation_order)
        state = {**state, "constraints": indexed("constraints", ordered)}
    if state.get("table", state.get("parent")) is not None:
        names.append("_creation_order")
    return _without(" ".join(names), element, state)


def _is_memoized(cls: type, name: str) -> bool:
    found = next((vars(base)[name] for base in cls.__mro__ if name in vars(base)), None)
    return "memoized" in type(found).__name__


def _neighbours_state(tree: object, state: Any) -> Any:
    # It counts the work of its queries.
    is_known = type(state) is tuple and [*map(type, state[4:11])] == [int] * 7
    return state[:7] + state[11:] if is_known else state


def _transform_state(node: Any, state: Any) -> Any:
    # `_parents` are those to tell of a change, by address. Only a leaf's numbers are its own.
    cached = "_mtx _points" if type(node).__name__.startswith(_MADE_OF_OTHERS) else ""
    return _without(f"_parents _invalid _inverted {cached}", node, state)


def _schema_state(obj: object, state: Any) -> Any:
    if type(state) is dict and "core_schema" in state:
        state = {**state, "core_schema": schema_shape(state["core_schema"])}
    return _without("cls_ref", obj, state)


def schema_shape(schema: Any, done: dict[int, Any] | None = None) -> Any:
    """A pydantic schema as a value, without the addresses of its classes."""
    done = {} if done is None else done
    if id(schema) not in done:
        done[id(schema)] = schema
        if type(schema) is list or type(schema) is tuple:
            done[id(schema)] = indexed("schemas", [schema_shape(each, done) for each in schema])
        elif type(schema) is dict:
            is_schema, entries = type(schema.get("type")) is str, {}
            for key, value in schema.items():
                if is_schema and key in _REFERENCES:
                    value = _ADDRESS.sub("", value)
                entries[key] = value if is_schema and key in _VALUES else schema_shape(value, done)
            done[id(schema)] = pairs(entries, as_item)
    return done[id(schema)]


_SQL_CACHES = (
    "c columns comparator description _generic_type_affinity _has_bind_expression "
    "_has_column_expression _static_cache_key _type_affinity"
)
# By a package and the name of one of its classes, or by the package for any other. The nearest
# base that is listed decides.
_RULES: dict[str, Rule] = {
    "flax.FlaxId": _dropping("id"),
    "flax.Pytree": _dropping(),
    "jinja2.Environment": _dropping("cache"),
    "matplotlib": _dropping("_stale"),
    "matplotlib.CallbackRegistry": _dropping("_cid_gen"),
    "matplotlib.Figure": _dropping("_stale _number _restore_to_pylab"),
    "matplotlib.MarkerStyle": _dropping("_path _alt_path"),
    "matplotlib.Path": _dropping("_readonly"),
    "matplotlib.TransformNode": _transform_state,
    "networkx.Graph": _graph_state,
    "pandas": _dropping("_cache"),
    "pydantic.Decorator": _schema_state,
    "pydantic.TypeAdapter": _schema_state,
    "scipy._cs_matrix": _dropping("_has_sorted_indices _has_canonical_format"),
    "sklearn._VectorizerMixin": _dropping("_stop_words_id"),
    "sklearn.BinaryTree64": _neighbours_state,
    "sqlalchemy.Column": _sql_state,
    "sqlalchemy.Constraint": _sql_state,
    "sqlalchemy.Index": _sql_state,
    "sqlalchemy.Table": _sql_state,
    "sqlalchemy.TypeEngine": _sql_state,
}


def _compiled_schema_shape(describer: Any, obj: Any) -> Shape:
    arguments = describer.session.own_reduction(obj)[1]
    return Shape("compiled schema", (type(obj), schema_shape(arguments)))


def _cached_function_shape(describer: Any, cached: Any) -> Shape:
    """Where its results are kept, and how much it prints, change none of them."""
    return Shape("memorized", (cached.func, tuple(sorted(cached.ignore))), True, names=(".func",))


# Whole shapes, for those whose reduce values will not do.
_SHAPES: dict[str, Callable[[Any, Any], Shape]] = {
    "joblib.MemorizedFunc": _cached_function_shape,
    "pydantic_core.SchemaSerializer": _compiled_schema_shape,
    "pydantic_core.SchemaValidator": _compiled_schema_shape,
}


def unsaved_parts(obj: Any, shape: Shape) -> list[Any]:
    """The reverse: what a save leaves behind, and yet a cached function may read."""
    if shape.tag == "object" and _listed(type(obj), {"pandas.NDFrame": True}):
        own = {k: v for k, v in vars(obj).items() if k[0] != "_" and not hasattr(type(obj), k)}
        return [table(own)] if own else []
    has_gradient = shape.tag == "tensor" and obj.is_leaf and obj.grad is not None
    return [obj.grad] if has_gradient else []


def _listed(cls: type, entries: dict[str, Any]) -> Any:
    packages = [str(base.__module__).partition(".")[0] for base in cls.__mro__]
    names = [f"{top}.{base.__name__}" for top, base in zip(packages, cls.__mro__, strict=True)]
    return next((entries[key] for key in (*names, packages[0]) if key in entries), None)


rule_for, shaper_for = partial(_listed, entries=_RULES), partial(_listed, entries=_SHAPES)
