"""SQLAlchemy's mapped classes. The tables pickle themselves, and the reader maps them again.

A mapper cannot be copied: much of it is in listeners and caches that the library keeps by address.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from functools import partial
from types import FunctionType
from typing import Any

from .._errors import SerializeError
from .._policy.by_value import ValuePlan
from .._rebuild.generated import mapped_class
from .._rebuild.steps import last
from .kind import Kind, Reduction, Session, by_base, share
from .load_hooks import binding
from .steps import Step
from .storage import is_users
from .variables import closure_of

_MAPPER_OPTIONS = (
    *("always_refresh", "batch", "concrete", "confirm_deleted_rows", "eager_defaults"),
    *("passive_deletes", "passive_updates", "polymorphic_abstract", "polymorphic_identity"),
    *("polymorphic_load", "version_id_col", "version_id_generator", "with_polymorphic"),
)
_RELATION_OPTIONS = (
    *("active_history", "back_populates", "collection_class", "doc", "enable_typechecks"),
    *("innerjoin", "join_depth", "lazy", "load_on_pending", "passive_deletes", "passive_updates"),
    *("post_update", "single_parent", "sync_backref", "uselist", "viewonly"),
)


def adapt_class(cls: Any, attributes: dict[str, Any]) -> None:
    """Leave out what mapping the class puts there."""
    manager = attributes.pop("_sa_class_manager")
    for name in (*manager.local_attrs, *manager.mapper.synonyms.keys(), "__init__", "__mapper__"):
        attributes.pop(name, None)
    attributes[".mapper"] = manager.mapper


def adapt_shape(cls: type, entries: dict[str, Any]) -> None:
    """It counts by how it is mapped."""


def _bare(expression: Any) -> Any:
    """Without the notes that tie it to this process's mappers."""
    strip = sys.modules["sqlalchemy.sql.annotation"]._deep_deannotate
    return None if expression is None else strip(expression)


def _property(prop: Any) -> Step:
    orm = sys.modules["sqlalchemy.orm"]
    if isinstance(prop, orm.ColumnProperty):
        options = {name: getattr(prop, name) for name in ("deferred", "group", "active_history")}
        return Step(partial(orm.column_property, **options), tuple(map(_bare, prop.columns)))
    if isinstance(prop, orm.SynonymProperty):
        own = (
            prop.descriptor
            if is_users(getattr(prop.descriptor, "fget", None) or orm.synonym)
            else None
        )
        return Step(partial(orm.synonym, descriptor=own), (prop.name,))
    if not isinstance(prop, orm.RelationshipProperty) or prop.entity is not prop.mapper:
        raise SerializeError(
            f"funcser cannot map {prop} again, as it is a {type(prop).__name__} or has an alias.",
            remedy="Move the model to a module that the reader imports.",
        )
    options = {name: getattr(prop, name) for name in _RELATION_OPTIONS}
    options |= {name: _bare(getattr(prop, name)) for name in ("primaryjoin", "secondaryjoin")}
    options["order_by"] = prop.order_by and list(map(_bare, prop.order_by))
    options["foreign_keys"] = sorted(map(_bare, prop._calculated_foreign_keys), key=str)
    options["overlaps"] = ",".join(sorted(prop._overlaps)) or None
    if prop.secondary is None:
        options["remote_side"] = sorted(map(_bare, prop.remote_side), key=str)
    if not prop.viewonly:
        options["cascade"] = ",".join(sorted(prop.cascade)) or "none"
    return Step(partial(orm.relationship, **options), (prop.mapper.class_, prop.secondary))


def _listeners(mapper: Any) -> Iterator[FunctionType]:
    """The user's own, on the class, its attributes or its table. Validators are mapped again."""
    targets = {
        id(each) for each in (mapper.class_, mapper.local_table, *mapper.class_manager.values())
    }
    known = sys.modules["sqlalchemy.event.registry"]._key_to_collection
    pending: list[Any] = [
        ref() for key, held in list(known.items()) if key[0] in targets for ref in held.values()
    ]
    for function in pending:
        if type(function) is not FunctionType or hasattr(function, "__sa_validators__"):
            continue
        if is_users(function):
            yield function
        else:
            pending += [
                each for each in closure_of(function).values() if id(each) not in map(id, pending)
            ]


def _is_marked(session: Session, method: Any) -> bool:
    is_marked = type(method) is FunctionType and any(key[:5] == "__sa_" for key in vars(method))
    return is_marked and type(session.choose(method).plan) is ValuePlan


def _mapper_reduce(session: Session, mapper: Any) -> Reduction:
    cls, table = mapper.class_, mapper.local_table
    if not session.is_by_value(cls):
        return getattr, (cls, "__mapper__")
    mapper.registry.configure()
    options = {name: getattr(mapper, name) for name in _MAPPER_OPTIONS if hasattr(mapper, name)}
    if mapper.version_id_col is None:
        del options["version_id_generator"]
    if mapper.inherits is None:
        options |= {
            "polymorphic_on": _bare(mapper.polymorphic_on),
            "primary_key": mapper.primary_key,
        }
    else:
        options |= {
            "inherits": mapper.inherits,
            "inherit_condition": _bare(mapper.inherit_condition),
        }
    # Subclasses that share the table have added their columns to it since.
    options["exclude_properties"] = [
        each for each in table.c if each not in mapper._columntoproperty
    ]
    own = [
        each for each in mapper.attrs if each.parent is mapper and getattr(each, "instrument", True)
    ]
    options["properties"] = {each.key: _property(each) for each in own}
    for function in _listeners(mapper):
        cause = f"its event listener {function.__qualname__} stays behind."
        session.warn(cls, cause, "Add it again after loading, or move the model to a module.")
    init = mapper.class_manager.original_init
    # Mapping finds validators by the marks on their functions, so those must be there already.
    methods = [
        each for base in cls.__mro__ for each in vars(base).values() if _is_marked(session, each)
    ]
    marks = [binding(session, each, {".attributes": vars(each)}) for each in methods]
    arguments = (
        Step(last, (*marks, cls)),
        mapper.registry,
        None if mapper.single else table,
        options,
        init,
    )
    # A query may give instances of any subclass.
    subclasses = [each.class_ for each in mapper.self_and_descendants if each is not mapper]
    return mapped_class, arguments, subclasses or None, None, None, last


def _registry_reduce(session: Session, registry: Any) -> Reduction:
    options = {name: getattr(registry, name) for name in ("metadata", "type_annotation_map")}
    make: Any = type(registry)
    return partial(make, constructor=registry.constructor, **options), ()


MAPPER = Kind(_mapper_reduce, copy=share, copies_first=True)
REGISTRY = Kind(_registry_reduce, copy=share, copies_first=True)
kind_for = by_base(
    {"sqlalchemy.orm.mapper.Mapper": MAPPER, "sqlalchemy.orm.decl_api.registry": REGISTRY}
)
