"""Rebuild classes without running their hooks: a shell, then methods, then data."""

from __future__ import annotations

from abc import ABCMeta
from importlib import import_module

from .._errors import DeserializeError
from .._python.annotations import LAZY
from .._python.classes import ABC_STATE, class_dict, functions_in, new_abc_state
from .._python.versions import HAS, PYTHON
from .._types import Any
from .._wire import wire
from . import identity as identities
from .options import current_options

_FIRST = "<first>"
_CONSTANTS = (type(None), bool, int, float, str, bytes)
_FOREIGN = () if HAS["static attributes"] else ("__static_attributes__",)

# A key with a leading dot is not an attribute, but work for one of these functions.
_TRAITS = {
    ".annotations": ("classes", "_set_annotations"),
    ".unresolved_annotations": ("classes", "_set_unresolved_annotations"),
    ".scope": ("scopes", "set_scope"),
    ".submodules": ("classes", "_do_nothing"),  # Loading them imported them.
    ".shares_state": ("classes", "_do_nothing"),
    ".mapper": ("classes", "_do_nothing"),  # Loading it mapped the class.
    ".registered": ("registries", "add_for_class"),
    ".pytree": ("registries", "add_pytree"),
    ".own_metaclass": ("classes", "_make_own_metaclass"),
    ".pydantic_generic": ("hints", "finish_pydantic_generic"),
    ".virtual_subclasses": ("classes", "_register_subclasses"),
    ".virtual_bases": ("classes", "_register_with_bases"),
    ".enum": ("enums", "prepare"),
    ".members": ("enums", "set_members"),
    ".member_state": ("enums", "set_member_state"),
    ".dataclass_methods": ("dataclasses", "make_methods"),
    ".dataclass_init": ("dataclasses", "make_init"),
    ".namedtuple": ("namedtuples", "make_methods"),
    ".namedtuple_defaults": ("namedtuples", "set_defaults"),
    ".protocol": ("hints", "finish_protocol"),
    ".typed_dict": ("hints", "finish_typed_dict"),
    ".python": ("meanings", "keep_meaning"),
}
# These inspect the whole class.
AT_COMMIT = (
    ".registered",
    ".pytree",
    ".protocol",
    ".typed_dict",
    ".scope",
    ".pydantic_generic",
    ".python",
)


class _Interrupt(Exception):
    pass


class _Catcher:
    """`type.__new__` calls `__set_name__` before `__init_subclass__`: take the class and leave."""

    owner: Any = None

    def __set_name__(self, owner: type, name: str) -> None:
        self.owner = owner
        raise _Interrupt


@wire
def new_class(
    identifier: Any,
    name: str,
    qualname: str,
    layout: dict[str, Any],
    meta: type | None = None,
    bases: tuple[type, ...] = (),
) -> Any:
    """`layout` has attributes in their order, with None for those that come later.

    `identifier` is an id, or a ticket from `class_ticket`.
    """

    def make() -> type:
        return _shell(
            type if meta is None else meta, name, bases, {**layout, "__qualname__": qualname}
        )

    if type(identifier) is not bytes:
        return identifier.find_or_make(make)
    return identities.find_or_make(identifier, make, False)


def _shell(meta: Any, name: str, bases: tuple[type, ...], layout: dict[str, Any]) -> type:
    space = {key: value for key, value in layout.items() if key not in _FOREIGN}
    if ".maker" in space:
        return space.pop(".maker")(meta, name, bases, space)  # type: ignore[no-any-return]
    native = next(base for base in meta.__mro__ if _constructs_natively(base))
    if native is not type:
        # A metaclass in C, such as ctypes', lays the class out; that cannot be cut short.
        space.pop("_fields_", None)
        cls = native.__new__(meta, name, bases, space)
        native.__init__(cls, name, bases, space)
        return cls  # type: ignore[no-any-return]
    catcher = _Catcher()
    try:
        type.__new__(meta, name, bases, {_FIRST: catcher, **space})
    except Exception as error:  # Before 3.12 the interruption arrives as a RuntimeError.
        if catcher.owner is None:
            raise DeserializeError(
                f"cannot make class {name} on Python {PYTHON}: {error}"
            ) from error
    cls, catcher.owner = catcher.owner, None
    type.__delattr__(cls, _FIRST)
    if "__doc__" not in layout:
        # It comes later, and must then take the place that it had among the attributes.
        (class_dict(cls) or {}).pop("__doc__", None)
    if "__hash__" not in layout and vars(cls).get("__hash__", cls) is None:
        type.__delattr__(cls, "__hash__")
    if isinstance(cls, ABCMeta):
        # Without a registry of its own, registrations would land in a base's.
        assign(cls, ABC_STATE, new_abc_state())
    return cls  # type: ignore[no-any-return]


def _constructs_natively(meta: type) -> bool:
    own = vars(meta)
    return issubclass(meta, type) and (
        type(own.get("__new__")).__name__ == "builtin_function_or_method"
        or type(own.get("__init__")).__name__ == "wrapper_descriptor"
    )


@wire
def fill_class(cls: type, attributes: dict[str, Any]) -> None:
    """Give attributes to a class that is still being built; leave any other alone."""
    with identities.lock:
        identity = identities.identity_of(cls)
        if identity is not None and not identity.is_whole:
            _apply(cls, attributes)


@wire
def commit_class(cls: type, state: tuple[bytes, dict[str, Any]]) -> None:
    """Everything has arrived: finish a new class, or update one that its sender has changed."""
    stamp, attributes = state
    identity = identities.identity_of(cls)
    if identity is None or identity.distance == 0:
        return
    options, history = current_options(), identity.history
    with identities.lock:
        if "renew" in options and identity.is_whole:
            if history.digest != stamp or _has_other_constants(cls, attributes):
                options["unfit"].add(identity.id)
            return
        if history.digest != stamp:
            give_attributes(cls, identity, attributes)
            history.note_taken(0, stamp, 0)
        elif ".shares_state" in attributes:
            _renew_methods(cls, attributes)
        identity.heard_from(None, 0)
        if "renew" not in options and not options.get("isolate"):
            identities.keep(cls)


def give_attributes(cls: type, identity: identities.Identity, attributes: dict[str, Any]) -> None:
    """Finish a new class, or give a whole one the sender's attributes in place of the last ones."""
    for name in identity.names:
        if name not in attributes and name in vars(cls):
            type.__delattr__(cls, name)
    is_filled = not (identity.is_whole or identity.is_contested)
    _apply(cls, _unapplied(cls, attributes) if is_filled else attributes)
    identity.names, identity.is_whole = tuple(attributes), True


def _has_other_constants(cls: type, attributes: dict[str, Any]) -> bool:
    plain = [k for k, v in attributes.items() if type(v) in _CONSTANTS and k not in _FOREIGN]
    return any(repr(vars(cls).get(k, cls)) != repr(attributes[k]) for k in plain if k[:1] != ".")


def _renew_methods(cls: type, attributes: dict[str, Any]) -> None:
    """In a payload of release 0.1: take the methods that share this load's variables."""
    own = vars(cls)
    for key, value in attributes.items():
        if (code := _code_of(value)) is not None and code == _code_of(own.get(key)):
            assign(cls, key, value)


def _code_of(method: Any) -> object:
    function = functions_in(method).get("")
    return function and function.__code__


def _unapplied(cls: type, attributes: dict[str, Any]) -> dict[str, Any]:
    """Traits ran as they arrived, but for those that inspect the whole class."""
    own = vars(cls)
    return {
        key: value
        for key, value in attributes.items()
        if key in AT_COMMIT or (key[:1] != "." and own.get(key, own) is not value)
    }


def _apply(cls: type, attributes: dict[str, Any]) -> None:
    for key, value in attributes.items():
        if key[:1] != ".":
            if key not in _FOREIGN:
                assign(cls, key, value)
        elif key[:2] == "..":
            assign(cls, key[1:], value)
        elif key in _TRAITS:
            family, name = _TRAITS[key]
            getattr(import_module(f"{__package__}.{family}"), name)(cls, value)
        else:
            raise DeserializeError(f"class {cls.__name__} needs a newer funcser, for {key!r}")


def assign(cls: type, name: str, value: object) -> None:
    """Put `value` in the class's dict, past any hook or descriptor of its metaclass."""
    if (
        name != "__abstractmethods__"
        and _is_intercepted(type(cls), name)
        and (own := class_dict(cls))
    ):
        own[name] = value
        type.__setattr__(cls, _FIRST, None)  # The write above does not reset attribute caches.
        type.__delattr__(cls, _FIRST)
        return
    try:
        type.__setattr__(cls, name, value)
    except TypeError:  # A metaclass in C insists on its own __setattr__.
        setattr(cls, name, value)


def _is_intercepted(meta: type, name: str) -> bool:
    for base in meta.__mro__:
        if name in vars(base):
            return hasattr(type(vars(base)[name]), "__set__")
    return False


def _set_annotations(cls: type, annotations: dict[str, Any]) -> None:
    vars(type)["__annotations__"].__set__(cls, annotations)
    if LAZY:
        # TypedDict and NamedTuple read a base's annotations through this alone.
        from .annotations import Unresolved

        text = import_module("annotationlib").annotations_to_string(annotations)
        assign(cls, "__annotate_func__", Unresolved({}, text, annotations))


def _set_unresolved_annotations(cls: type, value: Any) -> None:
    from .annotations import set_unresolved

    set_unresolved(cls, {}, *value)


def _make_own_metaclass(cls: type, value: None) -> None:
    vars(object)["__class__"].__set__(cls, cls)


def _do_nothing(cls: type, value: object) -> None:
    return None


def _register_subclasses(cls: Any, subclasses: list[type]) -> None:
    for subclass in subclasses:
        ABCMeta.register(cls, subclass)


def _register_with_bases(cls: type, bases: list[Any]) -> None:
    for base in bases:
        ABCMeta.register(base, cls)
