"""The shapes of functions, classes and modules that go by value, the same on every Python."""

from __future__ import annotations

from types import CodeType, FunctionType, ModuleType
from typing import Any

from .._code.records import describe_code
from .._reducers.session import Session
from .code import facts_of, plain_doc
from .graph import Shape

# Where a definition lives, and what can be told from the rest of it.
_PLACE = frozenset(("__module__", "__qualname__", "__static_attributes__", "__firstlineno__"))
_MODULE_PLACE = frozenset(
    ("__name__", "__file__", "__path__", "__package__", "__spec__", "__loader__")
)
_FUNCTION_PLACE = frozenset((".__name__", ".__qualname__", ".__doc__", ".__module__"))
# These depend on what the process happens to have imported.
_SUBMODULES = (".submodules", ".possible_submodules")
_COMPILER_CELLS = ("__classdict__", "__conditional_annotations__")
# Options that only some Pythons record; the attributes that they make count instead.
_DATACLASS_OPTIONS = ("init", "repr", "eq", "order", "unsafe_hash", "frozen")


def table(entries: dict[str, Any]) -> Shape:
    """A mapping of names in which neither order nor identity counts."""
    return Shape("table", [part for name in sorted(entries) for part in (name, entries[name])])


def pairs(mapping: Any) -> Shape:
    """A mapping in which order counts, but not identity."""
    return Shape("pairs", [*mapping, *mapping.values()])


def without_place(attributes: dict[str, Any]) -> dict[str, Any]:
    """Attributes, less those that say where their owner was defined."""
    kept = {name: value for name, value in attributes.items() if name not in _PLACE}
    if doc := plain_doc(kept.pop("__doc__", None)):
        kept["__doc__"] = doc
    if type(kept.get("__type_params__")) is tuple and not kept["__type_params__"]:
        del kept["__type_params__"]
    return kept


class Definitions:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._functions: list[FunctionType] = []

    def shape(self, obj: Any) -> Shape:
        if type(obj) is FunctionType:
            self._functions.append(obj)
            return self.function(obj)
        if type(obj) is CodeType:
            return Shape("code", (obj.co_name, facts_of(obj).digest, *sorted(obj.co_freevars)))
        contents = self._session.contents(obj)
        if issubclass(type(obj), ModuleType):
            kept = {k: v for k, v in without_place(contents).items() if k not in _MODULE_PLACE}
            return Shape("module", (table(kept),), mutable=True)
        return _class_shape(obj, contents)

    def function(self, function: FunctionType, with_globals: bool = True) -> Shape:
        code, contents = function.__code__, self._session.contents(function)
        head = function.__name__, plain_doc(function.__doc__)
        if ".cases" in contents:
            cases = Shape("cases", [part for case in contents[".cases"] for part in case])
            state = table(without_place(contents[".attributes"]))
            return Shape("dispatcher", (*head, cases, state), mutable=True)
        facts = facts_of(code, function)
        entries = {}
        for key, value in contents.items():
            if key[0] == ".":
                if key not in _FUNCTION_PLACE and key not in _SUBMODULES:
                    entries.update(_function_attribute(key, value))
            # A class body reads __name__ unasked, and pytest's asserts read names with "@".
            elif with_globals and key[0] not in "^@" and (key != "__name__" or facts.names_module):
                entries[key] = value
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            if name not in _COMPILER_CELLS:
                entries["^" + name] = cell
        return Shape("function", (*head, facts.digest, table(entries)), mutable=True)

    def shared_namespaces(self) -> list[list[object]]:
        """Groups of functions that share globals, where one of them assigns what they use."""
        written: dict[int, set[str]] = {}
        for function in self._functions:
            if names := facts_of(function.__code__).writes:
                written.setdefault(id(function.__globals__), set()).update(names)
        groups: dict[int, list[object]] = {}
        for function in self._functions:
            key, info = id(function.__globals__), describe_code(function.__code__)
            if (
                info.reaches_globals
                or facts_of(function.__code__).writes
                or not written.get(key, set()).isdisjoint(info.globals)
            ):
                groups.setdefault(key, []).append(function)
        return list(groups.values())


def _function_attribute(key: str, value: Any) -> dict[str, Any]:
    if key == ".attributes":
        # Before 3.12, a loaded function keeps __type_params__ among its attributes.
        rest = without_place(value)
        moved = (
            {".__type_params__": rest.pop("__type_params__")} if "__type_params__" in rest else {}
        )
        return {key: pairs(rest), **moved} if rest else moved
    if key == ".unresolved_annotations":
        return {".__annotations__": table({**value[0], **value[1]})}
    return {key: table(value) if type(value) is dict else value}


def _class_shape(cls: type, contents: dict[str, Any]) -> Shape:
    entries = without_place(contents)
    if ".unresolved_annotations" in entries:
        text, values = entries.pop(".unresolved_annotations")
        entries[".annotations"] = {**text, **values}
    if ".annotations" in entries:
        entries[".annotations"] = pairs(entries[".annotations"])
    for marker, adapt in _ADAPTERS.items():
        if marker in entries:
            adapt(cls, entries)
    # Python and its decorators add special names in orders of their own.
    order = [name for name in entries if name[:1] != "." and not name[:1] == name[-1:] == "_"]
    parts = cls.__name__, cls.__qualname__, type(cls), cls.__bases__, table(entries), tuple(order)
    return Shape("class", parts, mutable=True)


def _drop_generated_doc(cls: type, entries: dict[str, Any]) -> None:
    doc = entries.get("__doc__")
    if type(doc) is not str or doc == cls.__name__ or doc.startswith(f"{cls.__name__}("):
        entries.pop("__doc__", None)


def _adapt_dataclass(cls: type, entries: dict[str, Any]) -> None:
    _drop_generated_doc(cls, entries)
    options, names, specs = entries[".dataclass_methods"]
    chosen = tuple(value for name, value in options if name in _DATACLASS_OPTIONS)
    entries[".dataclass_methods"] = chosen, names, specs


def _adapt_enum(cls: type, entries: dict[str, Any]) -> None:
    if entries.get("__doc__") == "An enumeration.":
        del entries["__doc__"]
    member_type, boundary = entries[".enum"]
    # Before 3.11 there are no boundaries, so only one that is not the base's counts.
    inherited = getattr(getattr(cls.__bases__[-1], "_boundary_", None), "name", None)
    entries[".enum"] = member_type, None if boundary == inherited else boundary


def _adapt_namedtuple(cls: type, entries: dict[str, Any]) -> None:
    _drop_generated_doc(cls, entries)
    _, fields, _, docs = entries[".namedtuple"]
    entries[".namedtuple"] = fields, docs
    if ".namedtuple_defaults" in entries:
        entries[".namedtuple_defaults"] = entries[".namedtuple_defaults"][0] or None
    entries.pop("__orig_bases__", None)


def _adapt_typed_dict(cls: type, entries: dict[str, Any]) -> None:
    for name in ("__orig_bases__", "__mutable_keys__"):
        entries.pop(name, None)
    if not vars(cls).get("__readonly_keys__"):
        entries.pop("__readonly_keys__", None)
    if not entries.get("__closed__"):
        entries.pop("__closed__", None)


def _adapt_protocol(cls: type, entries: dict[str, Any]) -> None:
    entries[".protocol"] = entries[".protocol"][2]
    entries.pop("_is_runtime_protocol", None)


_ADAPTERS = {
    ".dataclass_methods": _adapt_dataclass,
    ".enum": _adapt_enum,
    ".namedtuple": _adapt_namedtuple,
    ".typed_dict": _adapt_typed_dict,
    ".protocol": _adapt_protocol,
}
