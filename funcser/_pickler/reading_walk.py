"""Take a `Reading` of a save: walk from its root, and stop at what goes by name."""

from __future__ import annotations

import sys
from _weakref import getweakrefcount
from collections import deque
from collections.abc import Callable, Iterable
from gc import get_referents
from itertools import chain
from opcode import opmap
from types import BuiltinFunctionType, FunctionType, ModuleType

from .._code.records import CodeInfo, infos
from .._kinds.lookup import families, family_name
from .._kinds.scripts import add_registered
from .._kinds.steps import Step
from .._kinds.storage import ATOMS, native_base, own_dict, stored_attributes
from .._policy.by_value import is_native
from .._policy.imports import ImportPlan, plain_module_name
from .._policy.locating import is_findable, is_local, namespace_of
from .._python.classes import class_dict, home_name, is_mutable_type
from .._python.frames import Tolerate
from .._rebuild import identity as identities
from .._registry import by_value_modules
from .._types import Any
from .readings import TABLES, Reading
from .session import Session, is_standard

_MOST_OBJECTS = 20_000
# Compiled types whose saved state never changes; and those that show all of it to the collector.
_FIXED = frozenset(
    "code range ellipsis NotImplementedType NoDefaultType traceback _abc_data Pattern Decimal "  # noqa: SIM905
    "date timedelta method_descriptor wrapper_descriptor classmethod_descriptor".split()
)
_OPEN = frozenset(
    "object tuple list dict set frozenset cell method property staticmethod classmethod "  # noqa: SIM905
    "mappingproxy dict_keys dict_values dict_items getset_descriptor member_descriptor "
    "builtin_function_or_method SimpleNamespace deque defaultdict OrderedDict _tuplegetter "
    "partial _lru_cache_wrapper attrgetter itemgetter slice GenericAlias UnionType Union "
    "TypeVar TypeVarTuple ParamSpec TypeAliasType sentinel frozendict".split()
)
# They would run in a save without being among its hooks, or be held up by a reading.
_UNSEEN_HOOKS = ("__getattribute__", "__getattr__", "__del__")
_CALLS = frozenset(map(opmap.get, ("CALL", "CALL_KW", "CALL_FUNCTION_EX")))


class _Unreadable(Exception):
    pass


def reading_of(session: Session) -> Reading | None:
    """For a save that has just ended."""
    policy = session.policy
    is_plain = session.engine.plain and not (policy.target or policy.by_value or by_value_modules)
    if is_plain and not (session.doubts or session.markers or session.sharing):
        with Tolerate():
            return _Reader(session).read()
    return None


class _Reader:
    def __init__(self, session: Session) -> None:
        self._session, self._reading = session, Reading(session)
        self._side = type(session)(session.policy, session.protocol)
        self._seen: dict[int, object] = {}
        self._watched: set[object] = set()
        # Not bound methods: a cycle would keep all that was saved alive, even without a reading.
        self._readers: dict[int, Callable[[_Reader, Any], Iterable[Any]]] = {}
        self._stamped = session.stamps.nodes if session.stamps else {}

    def read(self) -> Reading:
        session, reading = self._session, self._reading
        for table in filter(None, TABLES):
            self._watch_whole(table)
        self._watch_entries(vars(sys), ["path"])
        for home, qualname in session.names:
            found = self._watch_name(home, qualname)
            self._seen[id(found)] = found
        self._walk([session.root, *session.functions, *session.classes])
        reading.reached = set(self._seen)
        for key, obj, _, _ in reading.questions:
            if id(obj) not in self._seen or session.answers[key][2] is not None:
                raise _Unreadable
            self._walk([session.answers[key][1]])
        reading.known = self._seen
        for node in self._stamped.values():
            if node.is_tracked:
                self._watch_identity(identities.by_address, node.obj)
        reading.take()
        return reading

    def _walk(self, pending: list[Any]) -> None:
        for obj in pending:
            kind = type(obj)
            if id(kind) not in ATOMS and id(obj) not in self._seen:
                self._seen[id(obj)] = obj
                if (kind is FunctionType or issubclass(kind, type)) and self._goes_by_name(obj):
                    continue
                if id(kind) not in self._readers:
                    self._readers[id(kind)] = self._reader_for(kind)
                pending += self._readers[id(kind)](self, obj)
                if len(pending) > _MOST_OBJECTS:
                    raise _Unreadable

    # Each reader takes note of an object, and gives what it leads to.

    def _reader_for(self, kind: Any) -> Callable[[_Reader, Any], Iterable[Any]]:
        if kind is FunctionType:
            return _Reader._function
        if kind is ModuleType:
            return _Reader._module
        for base in filter(is_mutable_type, kind.__mro__):
            if not is_standard(base) and (
                family_name(home_name(base)) or any(name in vars(base) for name in _UNSEEN_HOOKS)
            ):
                return _refuse
            self._watch_whole(class_dict(base))
        base = native_base(kind)
        if base is type:
            return _Reader._class
        if not is_standard(base):
            return _refuse
        if (base.__name__ in _FIXED and base is kind) or kind is _logger_class():
            return lambda reader, obj: ()
        is_member = id(base) in ATOMS and "_member_map_" in vars(kind)
        is_error = issubclass(kind, BaseException) and base.__module__ == "builtins"
        return _Reader._instance if base.__name__ in _OPEN or is_member or is_error else _refuse

    def _instance(self, obj: Any) -> Iterable[Any]:
        kind, parts = type(obj), get_referents(obj)
        if kind is tuple or kind is frozenset:
            return parts
        if kind is BuiltinFunctionType:
            return [] if type(obj.__self__) is ModuleType else parts
        if getweakrefcount(obj) and not is_standard(kind):
            raise _Unreadable  # The program watches for its end, which a reading would put off.
        if issubclass(kind, dict):
            if dict.__contains__(obj, "__builtins__"):
                raise _Unreadable
            self._watch_whole(obj)
            parts += chain(dict.keys(obj), dict.values(obj))
        if kind is not dict:
            self._reading.objects.append(obj)
        if issubclass(kind, BaseException | deque) or _has_slots(kind):
            self._reading.probes.append((_hidden_state, obj))
        return [*parts, own_dict(obj) if kind.__dictoffset__ else None]

    def _module(self, module: ModuleType) -> Iterable[Any]:
        name = plain_module_name(module, self._session.engine.context)
        if name is None:
            raise _Unreadable
        self._watch_name(name)
        return ()

    def _goes_by_name(self, definition: Any) -> bool:
        plan = self._session.engine.own_name(definition)
        if type(plan) is ImportPlan:
            self._watch_name(*plan.args)
        return plan is not None or is_native(definition)

    def _function(self, function: Any) -> Iterable[Any]:
        self._reading.objects.append(function)
        space, info = function.__globals__, infos.get(id(function.__code__))
        outer = space, function.__builtins__
        parts = [x for x in get_referents(function) if x is not outer[0] and x is not outer[1]]
        # Nothing reads the globals of a method that the reader generates again.
        if info is not None and (info in self._session.sent or id(function) in self._stamped):
            parts += self._globals(function, info)
        if function.__code__.co_name == "__annotate__" and not is_standard(function):
            parts += self._named_by_annotations(function)
        return parts

    def _named_by_annotations(self, annotate: FunctionType) -> Iterable[Any]:
        """From 3.14 each save evaluates the annotations, until the program itself has read them."""
        code, space = annotate.__code__, annotate.__globals__
        if not _CALLS.isdisjoint(code.co_code[::2]):
            raise _Unreadable
        self._watch_space(space, code.co_names, None)
        found: dict[int, Any] = {}
        holders = [space]
        for holder in holders:
            names = holder.keys() & code.co_names
            self._watch_entries(holder, names)
            for value in [holder[name] for name in names if id(holder[name]) not in found]:
                found[id(value)] = value
                if issubclass(type(value), type):
                    holders += filter(None, map(class_dict, value.__mro__))
                elif type(value) is ModuleType:
                    holders.append(vars(value))
        return found.values()

    def _globals(self, function: Any, info: CodeInfo) -> Iterable[Any]:
        space, contents = function.__globals__, self._side.contents(function)
        asks_more = info.reaches_globals or info.quotes or "__subclasses__" in info.words
        if asks_more or ".registered" in contents or ".builtins" in contents:
            raise _Unreadable
        if info.notes is not None and not info.notes[1].is_quiet:
            self._reading.probes.append((_what_goes_along, function))
        self._watch_space(
            space, (*info.globals, *contents), _hints_in(contents, ".__annotations__")
        )
        for holder in (space, *(function.__closure__ or ())):
            self._watch_identity(identities.scopes, holder)
        for name, level, _ in info.imports:
            if level:
                raise _Unreadable
            self._watch_name(name)
        for module in [each for each in contents.values() if type(each) is ModuleType]:
            self._watch_entries(vars(module), vars(module).keys() & info.words)
        return [value for key, value in contents.items() if key[0] != "."]

    def _class(self, cls: Any) -> Iterable[Any]:
        if id(cls) not in self._stamped:
            if is_standard(cls):  # It was not saved: typing leaves such a base in a closure.
                return ()
            raise _Unreadable
        contents = self._session.contents(cls)
        if ".registered" in contents or ".pytree" in contents:
            raise _Unreadable
        self._reading.objects.append(cls)
        self._reading.classes.append(cls)
        if "registries" in vars(families):  # Else no save has had a library's tables to search.
            self._reading.probes.append((_entries_for, cls))
        scope = contents.get(".scope", {})
        self._watch_entries(sys.modules, [home_name(cls)])
        space = namespace_of(sys.modules.get(home_name(cls)))
        self._watch_space(space, scope, _hints_in(contents, ".annotations"))
        return [class_dict(cls), type(cls), *cls.__bases__, *scope.values()]

    def _watch_whole(self, table: Any) -> None:
        if id(table) not in self._watched:
            self._watched.add(id(table))
            self._reading.dicts.append(table)

    def _watch_entries(self, space: dict[Any, Any], names: Iterable[Any]) -> None:
        for name in names:
            if (id(space), name) not in self._watched:
                self._watched.add((id(space), name))
                self._reading.spaces.append(space)
                self._reading.names.append(name)

    def _watch_space(self, space: dict[str, Any], names: Iterable[str], hints: Any) -> None:
        """A script goes on changing its other globals, such as the variable of a loop."""
        words = families.surroundings.annotated_words(hints) if hints else ()
        wanted = chain(names, words, ("__name__", "__package__", "__builtins__"))
        self._watch_entries(space, space.keys() & wanted)
        if space and ("closed", id(space)) not in self._watched:
            self._watched.add(("closed", id(space)))
            self._reading.closed.append(space)

    def _watch_name(self, home: str, qualname: str = "") -> object:
        found: Any = sys.modules.get(home)
        if (id(sys.modules), home) not in self._watched and found and is_local(home):
            self._reading.probes.append((_can_be_found, home))
        self._watch_entries(sys.modules, [home])
        for name in qualname.split(".") if qualname else ():
            space = class_dict(found) if isinstance(found, type) else namespace_of(found)
            assert space is not None
            self._watch_entries(space, [name])
            found = space.get(name)
        return found

    def _watch_identity(self, table: dict[int, Any], obj: object) -> None:
        if (id(table), id(obj)) not in self._watched and (entry := table.get(id(obj))):
            self._reading.entries.append(entry)
            if type(entry) is identities.Scope:
                self._watch_whole(entry.histories)
                self._reading.histories += entry.histories.values()
            else:
                self._reading.histories.append(entry.history)
        self._watch_entries(table, [id(obj)])


def _refuse(reader: _Reader, obj: object) -> Any:
    raise _Unreadable


def _logger_class() -> object:
    """A logger is saved as its name."""
    return namespace_of(sys.modules.get("logging")).get("Logger")


def _has_slots(cls: type) -> bool:
    return any(vars(base).get("__slots__") for base in cls.__mro__)


def _hints_in(contents: dict[str, Any], key: str) -> dict[str, Any]:
    text, values = contents.get(".unresolved_annotations") or ({}, contents.get(key, {}))
    return {**{k: v for k, v in values.items() if type(v) is not type}, **text}


# Probes


def _hidden_state(side: Session, obj: Any) -> object:
    """The collector is not shown which slots are empty, nor the numbers that are kept in C."""
    state: list[object] = [*stored_attributes(obj)]
    if issubclass(type(obj), deque):
        state.append(vars(deque)["maxlen"].__get__(obj))
    elif issubclass(type(obj), BaseException):
        fields = families.exceptions.fields_of(obj)
        state += id(obj.__cause__), obj.__suppress_context__
        state += [(k, v if type(v) is int else id(v)) for k, v in fields.items()]
    return state


def _what_goes_along(side: Session, function: FunctionType) -> object:
    """What its script has done to libraries may have changed."""
    return [
        (k, k[0] == "." or type(v) is Step or id(v)) for k, v in side.contents(function).items()
    ]


def _entries_for(side: Session, cls: Any) -> object:
    attributes = dict(vars(cls))
    add_registered(side, cls, attributes)
    return [*attributes]


def _can_be_found(side: Session, name: str) -> object:
    return is_findable(name)
