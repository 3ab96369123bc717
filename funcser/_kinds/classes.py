"""Classes. One that the reader cannot import is taken apart; a deep copy shares them all."""

from __future__ import annotations

import operator
import sys
from abc import ABCMeta
from functools import partial
from types import FunctionType, GetSetDescriptorType, MemberDescriptorType, ModuleType

from .._code.records import describe_code
from .._errors import SerializeError
from .._policy.locating import MAIN_MODULES, namespace_of, resolve
from .._python.annotations import CLASS_KEYS, of_class
from .._python.classes import ABC_STATE, is_known_to_an_abc, virtual_subclasses
from .._rebuild.classes import AT_COMMIT, commit_class, fill_class, new_class
from .._rebuild.identity import identity_of
from .._rebuild.steps import last
from .._types import Any
from .functions import bare_step, submodules
from .kind import Describer, Kind, Reduction, Session, share
from .lookup import families
from .shapes import Shape, pairs, table, without_place
from .steps import Step
from .storage import ATOMS, Role

# Caches, and what describes the writer's file or compiler rather than the class.
_LEFT_BEHIND = frozenset(
    (
        ABC_STATE,
        "__slotnames__",
        "__firstlineno__",
        "__classdictcell__",
        "__msgspec_cache__",
        *CLASS_KEYS,
    )
)
# An attribute by which to know a sort of class, and the file that has its `adapt_class`, for
# saving, and its `adapt_shape`, which leaves out what differs between Pythons.
_FAMILIES = {
    "__dataclass_params__": "dataclasses",
    "_member_map_": "enums",
    "_field_defaults": "namedtuples",
    "_is_protocol": "hints",
    "__pydantic_complete__": "pydantic",
    "__required_keys__": "hints",
    "_sa_class_manager": "sqlalchemy",
}
_TELLING = frozenset((*_FAMILIES, *CLASS_KEYS, ABC_STATE))
_WORD, _USUAL_SLOTS = tuple.__itemsize__, ("__dict__", "__weakref__")
_STANDARD_ABCS = ("_collections_abc", "numbers", "io", "os", "contextlib")


def _class_reduce(session: Session, cls: type) -> Reduction:
    if prepare_if_simple(session, cls):
        return session.prepared[id(cls)]
    if type(cls) is not type and (derived := _derived_type_reduce(cls)):
        return derived
    attributes = session.contents(cls)
    identifier, stamp = session.stamp(cls)
    layout: dict[str, Any] = {}
    later = {}
    for key, value in attributes.items():
        if key[:1] == ".":
            if key not in AT_COMMIT:
                later[key] = value
        elif id(type(value)) in ATOMS:
            layout[key] = value
        else:
            layout[key], later[key] = None, value
    if "__slots__" in attributes or not cls.__dictoffset__:
        _set_slots(cls, layout, later)
    meta = None if type(cls) is type else _metaclass(cls, layout)
    ticket = session.ticket(cls)
    arguments = (ticket or identifier, cls.__name__, cls.__qualname__, layout, meta, _bases(cls))
    commit: Any = commit_class, (cls, (stamp, attributes))
    if ticket and session.shared:
        commit = session.shared.arrival, (cls, attributes)
    return session.assemble(cls, new_class, arguments, fill_class, later, commit)


def _metaclass(cls: type, layout: dict[str, Any]) -> type:
    """What the reader makes the class with. One that lays it out itself may add to `layout`."""
    meta, base = type(cls), cls.__base__ or object
    if hasattr(meta, "__struct_config__"):
        layout[".maker"] = families.msgspec.class_maker(cls)
    elif (
        cls.__itemsize__ != base.__itemsize__
        or cls.__basicsize__
        > base.__basicsize__ + _WORD * len(layout.get("__slots__", _USUAL_SLOTS))
    ):
        raise SerializeError(
            f"its metaclass {meta.__name__} gave it storage that only that metaclass knows of.",
            remedy="Move the class to a module that the reader imports.",
        )
    return base if meta is cls else meta


def _derived_type_reduce(cls: Any) -> Reduction | None:
    """ctypes makes and caches the types `item * length` and `POINTER(item)`.

    beartype makes one for each forward reference, which would look in the reader's own script.
    """
    kind = type(cls).__name__
    if vars(cls).get("__scope_name_beartype__") in MAIN_MODULES:
        found = resolve(cls.__scope_name_beartype__, cls.__hint_name_beartype__)
        return (last, (found,)) if isinstance(found, type) else None
    if kind == "PyCArrayType" and cls is cls._type_ * cls._length_:
        return operator.mul, (cls._type_, cls._length_)
    if kind == "PyCPointerType" and cls is sys.modules["ctypes"].POINTER(cls._type_):
        return sys.modules["ctypes"].POINTER, (cls._type_,)
    return None


def prepare_if_simple(session: Session, cls: type) -> bool:
    """A class of constants and bare methods refers to nothing, so it loads in one step."""
    if type(cls) is not type or cls.__base__ is not object or len(cls.__bases__) > 1:
        return False
    attributes = session.contents(cls)
    identifier, stamp = session.stamp(cls)
    records = session.bare_methods(cls)
    if records is None or "__slots__" in attributes or not cls.__dictoffset__:
        return False
    made, methods = dict(attributes), {}
    for name, value in attributes.items():
        if type(value) is FunctionType:
            made[name] = bare_step(session, value, records[id(value)])
            if made[name] is None or id(value) in methods:
                return False
            # Whatever else holds the method gets that of the reader's class.
            methods[id(value)] = getattr, (cls, name)
    session.prepared.update(methods)
    arguments: Any = identifier, cls.__name__, cls.__qualname__, {}
    session.prepared[id(cls)] = new_class, arguments, (stamp, made), None, None, commit_class
    return True


def _bases(cls: type) -> tuple[type, ...]:
    return () if cls.__base__ is object and len(cls.__bases__) == 1 else cls.__bases__


def class_contents(cls: type) -> dict[str, Any]:
    """The attributes, and the traits that stand for what the reader's own library makes."""
    own = vars(cls).copy()
    attributes: dict[str, Any] = {}
    may_differ = "_member_map_" in own or "__trunc__" in own
    for key, value in own.items():
        if type(key) is not str:
            raise SerializeError(f"class {cls.__qualname__} has an attribute named {key!r}.")
        if key in _LEFT_BEHIND and not (key in CLASS_KEYS and _is_for_instances(value)):
            continue
        kind = type(value)
        if kind is not FunctionType and kind is not str:
            if _is_layout(cls, key, value):
                continue
            if id(kind) not in ATOMS and not may_differ:
                may_differ = _may_bind_otherwise(value)
            if kind is ModuleType and "__path__" in vars(value):
                _add_submodules(own, value, attributes)
            if kind is frozenset and all(type(item) is str for item in value):
                value = Step(frozenset, (sorted(value),))  # The same bytes under any hash seed.
        attributes["." + key if key and key[0] == "." else key] = value
    if not _TELLING.isdisjoint(own):
        _add_traits(cls, attributes)
    if may_differ:
        families.meanings.adapt_class(cls, attributes)
    if type(cls) is cls:
        attributes[".own_metaclass"] = None
    if is_known_to_an_abc(cls):
        _add_virtual_bases(cls, attributes)
    return attributes


def _may_bind_otherwise(value: Any) -> bool:
    """A quick no for attributes that every Python looks up alike."""
    kind = type(value)
    if kind is classmethod:
        return type(value.__func__) is not FunctionType
    return issubclass(kind, partial) or kind.__name__ == "StandIn"


def _is_for_instances(value: object) -> bool:
    """Whether a class's `__annotations__` is a descriptor of its own, as a proxy's may be."""
    return type(value) not in (FunctionType, GetSetDescriptorType) and hasattr(
        type(value), "__get__"
    )


def _add_submodules(own: dict[str, Any], package: ModuleType, attributes: dict[str, Any]) -> None:
    """Methods may reach submodules of a package that is an attribute of their class."""
    methods = [each for each in own.values() if type(each) is FunctionType]
    words = tuple(word for each in methods for word in describe_code(each.__code__, each).words)
    if found := submodules([package], tuple(dict.fromkeys(words))):
        attributes[".submodules"] = (*attributes.get(".submodules", ()), *found)


def _add_traits(cls: type, attributes: dict[str, Any]) -> None:
    values, text = of_class(cls)
    if text is not None:
        attributes[".unresolved_annotations"] = text, values
    elif values:
        attributes[".annotations"] = values
        if "__annotations__" in vars(cls):
            attributes["__annotations__"] = values  # From 3.14, they would be kept elsewhere.
    if ABC_STATE in vars(cls) and (subclasses := virtual_subclasses(cls)):
        subclasses.sort(key=lambda each: (str(each.__module__), each.__qualname__))
        attributes[".virtual_subclasses"] = subclasses
    fields = vars(cls).get("__dataclass_fields__")
    if type(fields) is dict:
        values = {**{name: getattr(each, "type", type) for name, each in fields.items()}, **values}
    if text is None and any(type(value) is not type for value in values.values()):
        _add_scope(cls, values, attributes)
    for marker, family in _FAMILIES.items():
        if marker in vars(cls):
            getattr(families, family).adapt_class(cls, attributes)


def _add_scope(cls: type, annotations: dict[str, Any], attributes: dict[str, Any]) -> None:
    """The names of its module that the class's string annotations use."""
    own = vars(cls)
    received = getattr(own.get(CLASS_KEYS[0]) or own.get(CLASS_KEYS[1]), "scope", None)
    scope = dict(received or {})
    identity = identity_of(cls)
    if received is None and (identity is None or identity.home is not None):
        space = namespace_of(sys.modules.get(str(cls.__module__)))
        families.surroundings.add_annotated_names(space, annotations, scope)
        if found := scope.pop(".submodules", None):
            attributes[".submodules"] = (*attributes.get(".submodules", ()), *found)
    if scope:
        attributes[".scope"] = scope


def _is_layout(cls: type, key: str, value: Any) -> bool:
    """Whether making the class makes this descriptor."""
    kind = type(value)
    if kind is GetSetDescriptorType:
        return key in ("__dict__", "__weakref__")
    if kind is MemberDescriptorType:
        return value.__objclass__ is cls and value.__name__ == key
    return kind.__name__ == "CField" and kind.__module__ in ("_ctypes", "ctypes")


def _set_slots(cls: type, layout: dict[str, Any], later: dict[str, Any]) -> None:
    """`__slots__` may have been changed since; what counts is the storage that it made."""
    own = vars(cls)
    slots = [k for k, v in own.items() if type(v) is MemberDescriptorType and _is_layout(cls, k, v)]
    declared = own.get("__slots__")
    if type(declared) in (tuple, list, dict):
        slots += [name for name in declared if name in layout and name not in slots]  # type: ignore[union-attr]
    for name, offset in (("__dict__", "__dictoffset__"), ("__weakref__", "__weakrefoffset__")):
        if getattr(cls, offset) and not any(getattr(base, offset) for base in cls.__bases__):
            slots.append(name)
    for name in ("__slots__", *slots):
        if name in layout:
            later.setdefault(name, layout[name])
            if name != "__slots__":
                del layout[name]
    if slots == ["__dict__"] and cls.__itemsize__:
        del layout["__slots__"]
    else:
        layout["__slots__"] = tuple(slots)


def _add_virtual_bases(cls: type, attributes: dict[str, Any]) -> None:
    bases = [abc for abc in _standard_abcs() if any(c is cls for c in virtual_subclasses(abc))]
    if bases:
        attributes[".virtual_bases"] = bases


_abcs_by_module: dict[str, list[type]] = {}


def _standard_abcs() -> list[type]:
    for name in _STANDARD_ABCS:
        if name not in _abcs_by_module and name in sys.modules:
            found = vars(sys.modules[name]).items()
            _abcs_by_module[name] = [
                value for key, value in found if type(value) is ABCMeta and key[0] != "_"
            ]
    return list(dict.fromkeys(abc for found in _abcs_by_module.values() for abc in found))


def _class_shape(describer: Describer, cls: type) -> Shape:
    entries = without_place(describer.session.contents(cls))
    entries.pop(".submodules", None)  # What this process happens to have imported.
    for key in (".python", "__annotations__"):
        entries.pop(key, None)
    method = entries.get("__hash__")
    if type(method) is FunctionType and method.__code__.co_filename.startswith("<attrs generated"):
        entries["__hash__"] = tuple(sorted(method.__code__.co_names))  # It holds a salted hash.
    if ".unresolved_annotations" in entries:
        text, values = entries.pop(".unresolved_annotations")
        entries[".annotations"] = {**text, **values}
    if ".annotations" in entries:
        entries[".annotations"] = pairs(entries[".annotations"], "annotation {!r}".format)
    for family in dict.fromkeys(_FAMILIES[marker] for marker in _FAMILIES if marker in vars(cls)):
        getattr(families, family).adapt_shape(cls, entries)
    # Python and its decorators add special names in orders of their own.
    order = [name for name in entries if name[:1] != "." and not name[:1] == name[-1:] == "_"]
    parts = (
        cls.__name__,
        cls.__qualname__,
        type(cls),
        cls.__bases__,
        table(entries, _label),
        Shape("order", order),
    )
    return Shape("class", parts, mutable=True, names=(None, None, "metaclass", ".__bases__"))


def _label(key: str) -> str | None:
    return None if key[:1] == "." else f".{key}"


def drop_generated_doc(cls: type, entries: dict[str, Any]) -> None:
    doc = entries.get("__doc__")
    if type(doc) is not str or doc == cls.__name__ or doc.startswith(f"{cls.__name__}("):
        entries.pop("__doc__", None)


CLASS = Kind(
    _class_reduce,
    copy=share,
    copies_first=True,
    shape=_class_shape,
    role=Role.CLASS,
    parts=lambda cls: iter(()),
)
