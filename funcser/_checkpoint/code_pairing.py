"""Pair functions and classes: the live one keeps its code, and takes the saved one's state."""

from __future__ import annotations

import functools
import operator
from types import CellType, FunctionType
from typing import TYPE_CHECKING, Any

from .._code.digests import code_digest, is_stored_digest_of
from .._hashing import fingerprint
from .._kinds import equipment
from .._kinds.savers import ABSENT
from .._kinds.storage import ATTRIBUTE, Contents, Role, assign_class, is_users
from .._kinds.variables import Variables, cell_values, cells_of, defaults_of
from .._policy.locating import resolve
from .._python.frames import Tolerate
from .._rebuild.checkpoints import StateOnly
from . import definitions, extras, graph
from .definitions import label
from .paths import Path
from .sketch import CLOSURE, DEFAULT

if TYPE_CHECKING:
    from .pairing import Pairing
    from .states import Load


class CodePairing:
    def __init__(self, pairing: Pairing) -> None:
        self.pairing, self.matching, self.roles = pairing, pairing.matching, pairing.roles
        self.changes = pairing.changes
        self.unstored_classes: set[str] = set()
        self._done: set[object] = set()
        self._constants: list[tuple[Any, Any, str]] = []
        self._assigned: set[tuple[int, str]] = set()
        # The globals that the run changed, by module and name. They are restored last.
        self._changed = {
            (holder, entry[0])
            for holder, _, entries in self.matching.variables
            for entry in entries
            if type(holder) is str and entry[1] != extras.SAME
        }
        self._spaces: dict[str, dict[str, Any]] = {}
        self._attributes: list[tuple[Any, Any, str]] = []
        self._restored: set[str] = set()

    def _is_first(self, *key: object) -> bool:
        is_first = key not in self._done
        self._done.add(key)
        return is_first

    def place(self, saved: Any, live: Any, path: Path) -> Any:
        """What a place is to hold, that held one piece of code and now holds another."""
        matching, role = self.matching, self.roles(saved)
        self._note_cache(live, False)
        if saved is live:
            self.pairing.adopt(saved, path)
            return saved
        if Role.CLASS in (role, self.roles(live)):
            if role is self.roles(live) and saved.__name__ == live.__name__:
                self._classes(saved, live, path)
            return self.pairing.adopt(saved, path)
        if getattr(saved, "__self__", None) is not None and not _is_modules(saved):
            return self.pairing.adopt(saved, path)  # A method such as `history.append`.
        old, new = map(equipment.function_in, (saved, live))
        inner = [equipment.wrapped_by(each) for each in (saved, live)]
        if old is new is None and all(each is not None for each in inner):
            # Around a bound method, a partial or a callable object, which is restored in turn.
            self.pairing.place(inner[0], inner[1], path)
            if matching.keeps_live_code:
                matching.assign(saved, live)
        elif old is None or new is None:
            if not _is_same_routine(saved, live):
                self.changes.code_changed[str(path)] = None
        elif id(saved) in matching.live or (id(live) in matching.claimed and new.__closure__):
            # Two closures where the live program has made one, or one where it has made two.
            if matching.live.get(id(saved)) is live or label(old) == label(new):
                return self.pairing.adopt(saved, path)
            self.changes.code_changed[str(path)] = None
        else:
            self.functions(old, new, path)
            if matching.keeps_live_code and old is not saved and label(old) == label(new):
                matching.assign(saved, live)
        return matching.keep(live) if matching.keeps_live_code else self.pairing.adopt(saved, path)

    def _note_cache(self, live: Any, is_method: bool) -> None:
        if self.roles(live) is Role.ROUTINE and equipment.cache_clearer(live):
            self.changes.caches[id(live)] = live, is_method

    def functions(
        self, saved: FunctionType, live: FunctionType, path: Path, only_changed: bool = False
    ) -> None:
        matching = self.matching
        if saved is live or not self._is_first(id(saved), id(live)):
            return
        is_same = definitions.same_code(saved, live)
        if not is_same:
            self.changes.code_changed[_name_for(saved, live, path)] = None
        matching.namespaces.meet(saved, live)
        matching.claimed.add(id(live))
        if not matching.keeps_live_code:
            self.pairing.adopt(saved, path)
        elif is_same or saved.__name__ == live.__name__:
            matching.assign(saved, live)
            if saved.__qualname__ == live.__qualname__:
                matching.codes.setdefault(id(saved.__code__), live.__code__)
        if not definitions.is_imported(saved) or "<locals>" in saved.__qualname__:
            self.pairing.later(self._variables, saved, live, path, only_changed)

    def _variables(
        self, saved: FunctionType, live: FunctionType, path: Path, only_changed: bool
    ) -> None:
        changed = frozenset().union(*definitions.names_changed(saved.__code__))
        cells = cells_of(live)
        for name, cell in cells_of(saved).items():
            if name in cells and name != "__class__" and (name in changed or not only_changed):
                self._cell(cell, cells[name], live, name, path.variable("closure", name))
        if is_users(live) and not definitions.is_imported(saved):
            self._globals(saved, live.__globals__, path, only_changed)
        defaults = Variables(live).defaults
        for name, value in Variables(saved).defaults.items():
            if name in defaults and (name in changed or not only_changed):
                self._default(value, live, name, path.variable("default", name))
        for name, value in vars(saved).items():
            if name == "__wrapped__" or not (only_changed or name.startswith("__")):
                step = path.attribute(name)
                if not self.pairing.stays(live, ATTRIBUTE, name, value, vars(live).get(name), step):
                    self._set(vars(live), name, value, step)

    def _cell(self, saved: CellType, live: CellType, owner: Any, name: str, path: Path) -> None:
        if id(saved) in self.matching.live or id(live) in self.matching.claimed:
            return
        self.matching.assign(saved, live)
        self.matching.claimed.add(id(live))
        now = next(iter(cell_values(live)), None)
        if any(self.pairing.stays(owner, CLOSURE, name, v, now, path) for v in cell_values(saved)):
            return
        items = [self.pairing.place(value, now, path) for value in cell_values(saved)]
        self.changes.fills.append((live, Contents([], items, {})))

    def _default(self, saved: Any, function: FunctionType, name: str, path: Path) -> None:
        live = defaults_of(function)[name]
        if self.matching.merge.is_unedited(function, DEFAULT, name):
            put = functools.partial(_set_default, function, name)
            self.changes.settings.append((put, live, self.pairing.place(saved, live, path)))
        elif self._has_state(saved) or self.roles(saved) in Role.CODE:
            self.pairing.place(saved, live, path)
        else:
            self._note_constant(saved, live, str(path))

    def _has_state(self, saved: Any) -> bool:
        return self.roles(saved) in Role.FILLABLE or id(saved) in self.matching.states

    def _set(self, space: dict[str, Any], name: str, saved: Any, path: Path) -> None:
        if name in space and self.pairing.is_kept(path, space[name]):
            return
        self.matching.named.pop(id(space.get(name)), None)
        value = self.pairing.place(saved, space.get(name), path)
        setter = functools.partial(extras.set_variable, space, name)
        self.changes.settings.append((setter, space.get(name, ABSENT), value))

    def _globals(
        self, saved: FunctionType, space: dict[str, Any], path: Path, only_changed: bool = False
    ) -> None:
        assigned, mutated = definitions.names_changed(saved.__code__)
        module = str(saved.__globals__.get("__name__"))
        self._spaces.setdefault(module, space)
        for name, value in Variables(saved).own_globals().items():
            place, role = path.variable("global", name), self.roles(value)
            if (module, name) in self._changed or self.pairing.is_kept(Path(name), None):
                continue
            is_constant = graph.is_constant(name, value, role)
            is_state = self._has_state(value) and role is not Role.MODULE and not is_constant
            if name in assigned or name in mutated or (is_state and not only_changed):
                is_held = name in space or name in assigned
                if is_held and role is not Role.MODULE and self._is_first(id(space), name):
                    self._assigned.add((id(space), name))
                    self._set(space, name, value, place)
            elif name in space and self._is_first(id(space), name, "constant"):
                self._fixed_global(value, space, name, place)

    def _fixed_global(self, saved: Any, space: dict[str, Any], name: str, path: Path) -> None:
        live, role = space[name], self.roles(saved)
        if role in Role.CODE and self.roles(live) in Role.CODE:
            self.place(saved, live, path)
        elif type(saved) is object and type(live) is object:
            self.matching.assign(saved, live)  # A sentinel.
        elif role is not Role.MODULE:
            self._constants.append((saved, space, name))

    def pair_variables(self) -> None:
        """The globals and class attributes that the run changed, if the program has their code."""
        self._restored = extras.pair_variables(self.pairing, self._spaces)

    def finish(self) -> None:
        """Only now is it known which globals some function assigns, and which are roots."""
        for saved, space, name in self._constants:
            if (id(space), name) not in self._assigned and id(saved) not in self.matching.live:
                module = space.get("__name__")
                shown = name if module == "__main__" else f"{module}.{name}"
                self._note_constant(saved, space[name], shown)
        for saved, live, name in self._attributes:
            if name not in self._restored and id(saved) not in self.matching.live:
                self._note_constant(saved, live, name)
        for module, qualname, is_by_value, digests in self.matching.digests:
            self._compare_digests(module, qualname, is_by_value, digests)

    def _note_constant(self, saved: Any, live: Any, name: str) -> None:
        if graph.constants_differ(saved, live, self.roles):
            self.changes.code_changed[name] = None

    def _compare_digests(
        self, module: str, qualname: str, is_by_value: bool, digests: dict[str, str]
    ) -> None:
        live = self.matching.namespaces.find(module, qualname)
        if isinstance(live, type):
            functions = {f".{k}": v for k, v in definitions.methods_of(live).items()}
        else:
            functions = {"": found} if (found := equipment.function_in(live)) else {}
            if not functions or "__wrapped__" in vars(functions[""]):
                return
        now = {suffix: code_digest(each) for suffix, each in functions.items()}
        for suffix in {**digests, **now}:
            if not is_stored_digest_of(digests.get(suffix), now.get(suffix)):
                name = label(live) + suffix
                self.changes.code_changed[name] = None
                if not self.matching.keeps_live_code:
                    self._require_old_code(name, module, is_by_value, label(live))

    def _require_old_code(self, name: str, module: str, is_by_value: bool, owner: str) -> None:
        if not is_by_value:
            why = f"only its name was saved: save with Policy(by_value={module!r})"
        elif owner in self.unstored_classes:
            why = "only the state of its object was saved"
        else:
            return
        self.changes.problems.append((Path(f"the old code of {name}"), why))

    def can_take_class(self, saved: Any, live: Any) -> bool:
        """False if `live` is to get its saved class back, and its slots lie otherwise."""
        old, new = type(saved), type(live)
        if self.matching.keeps_live_code or old is new or not is_users(old):
            return True
        try:
            assign_class(saved, new)
        except TypeError:
            return definitions.same_class(old, new)
        assign_class(saved, old)
        return True

    def instance(self, saved: Any, live: Any, path: Path, is_filled: bool) -> None:
        """Pair the classes of two objects that go together."""
        old, new = type(saved), type(live)
        if old is new and not self.roles.is_users(old):
            return
        if is_filled and self.matching.merge.has_changed_class(saved, live) and is_users(old):
            self.changes.classes.append((live, self.pairing.adopt(old, path)))
            return
        if (
            id(old) in self.matching.live
            and self.matching.live[id(old)] is new
            and (id(old),) in self._done
        ):
            return
        if old.__name__ == new.__name__:
            self._classes(old, new, path)
        elif is_users(old):
            self.changes.code_changed[label(old)] = None
        is_outdated = old is not new and id(old) not in self.matching.live
        if is_filled and is_outdated and is_users(old) and not self.matching.keeps_live_code:
            self.changes.classes.append((live, old))

    def _classes(self, saved: type, live: type, path: Path) -> None:
        matching = self.matching
        if not self.roles.is_users(saved) or not self._is_first(id(saved)):
            return
        if saved is live or matching.keeps_live_code or definitions.same_class(saved, live):
            matching.assign(saved, live)
        own, new = definitions.methods_of(saved), definitions.methods_of(live)
        old = matching.methods.get(id(saved), own)
        for name in {**old, **new}:
            if name in old and name in new:
                self.functions(old[name], new[name], path.attribute(name))
                if matching.live.get(id(saved)) is live and saved is not live:
                    self._follow_class(old[name], new[name])
            else:
                self.changes.code_changed[f"{label(live)}.{name}"] = None
        if not self.matching.is_loaded(saved):
            # The load found this process's own class, whose methods are not ours to graft.
            for name, method in own.items():
                is_replaced = matching.keeps_live_code and name in new
                matching.assign(method, new[name] if is_replaced else method)
        for value in vars(live).values():
            self._note_cache(value, True)
        data = definitions.data_in(saved)
        for name, value in definitions.written_in(saved).items():
            is_data = name[:1] != "_" or name in data
            if is_data and name in vars(live) and self.roles(value) not in Role.CODE:
                self._attributes.append((value, vars(live)[name], f"{label(live)}.{name}"))
        bases = {base.__name__: base for base in live.__mro__[1:]}
        for base in saved.__bases__:
            if base.__name__ in bases:
                self._classes(base, bases[base.__name__], path)

    def _follow_class(self, saved: FunctionType, live: FunctionType) -> None:
        """The live class stands for the saved one, and so its method does for the saved method."""
        self.matching.assign(saved, live)
        cells = [cells_of(each).get("__class__") for each in (saved, live)]
        if cells[0] is not None and cells[1] is not None:
            self.matching.assign(*cells)

    def within(self, saved: Any, load: Load, start: Any, route: list[tuple[str, Any]]) -> None:
        """Code within a saver's object. The saver decides what is state, but sees no cells."""
        live, path = graph.follow(start, route, self.roles), load.path
        for form, key in route:
            path = Path(key, path, form)
        if self.roles(saved) is not Role.FUNCTION:
            if type(saved) is not StateOnly and type(saved).__name__ == type(live).__name__:
                self.instance(saved, live, path, is_filled=self.roles(live) is Role.INSTANCE)
        elif self.roles(live) is Role.FUNCTION:
            self.functions(saved, live, path, only_changed=True)
            holder, (form, key) = graph.follow(start, route[:-1], self.roles), route[-1]
            if not self.matching.keeps_live_code and self.roles(holder) in Role.MUTABLE:
                put = object.__setattr__ if form == ATTRIBUTE else operator.setitem
                self.changes.settings.append((functools.partial(put, holder, key), live, saved))

    def live_key(self, key: Any) -> Any:
        """The key under which a live dict would have what the saved one has under `key`."""
        if self.roles(key) is Role.MEMBER:
            cls = self.matching.namespaces.counterpart(type(key))
            return getattr(cls, "__members__", {}).get(key._name_, key)
        own = self.matching.merge.own(key)
        return self.matching.live.get(id(key), key if own is None else own)

    def orphan(self, saved: Any, path: Path) -> None:
        """A definition that no live place holds. The program may still have one by its name."""
        matching = self.matching
        if isinstance(saved, type):
            if id(saved) in matching.methods or self.matching.is_loaded(saved):
                self._orphan_class(saved, path)
        elif definitions.is_imported(saved):
            if saved.__closure__ and resolve(saved.__module__, saved.__qualname__) is not saved:
                # The load had a library make it, as it does a dispatcher, around saved functions.
                for edge in graph.edges(saved, Role.FUNCTION):
                    if "global" not in edge[0]:
                        self.pairing.adopt(edge[2], graph.step(path, edge))
            else:
                matching.keep(saved)
        else:
            live = matching.namespaces.counterpart(saved)
            if live is not None and id(live) not in matching.claimed:
                self.functions(saved, live, path)
            if id(saved) not in matching.live:
                self._orphan_function(saved, path)

    def running(self, saved: FunctionType, path: Path) -> None:
        """The code of a paused generator. It uses the live globals, and cannot take an edit."""
        if not self._is_first(id(saved), "running"):
            return
        self.matching.kept.append(saved)
        namespaces = self.matching.namespaces
        live = namespaces.counterpart(saved)
        now = definitions.digests_of([live.__code__] if live else namespaces.siblings(saved))
        # `types.coroutine` adds to a digest, and a sibling has not been through it.
        if now and not any(is_stored_digest_of(each, code_digest(saved)) for each in now):
            self.changes.code_changed[f"{path} (it finishes the saved {label(saved)})"] = None
        if not definitions.is_imported(saved):
            self._orphan_function(saved, path, takes_edits=False)

    def _orphan_class(self, saved: type, path: Path) -> None:
        live = self.matching.namespaces.counterpart(saved)
        if live is not None or not self.matching.is_loaded(saved):
            self._classes(saved, saved if live is None else live, path)
        if id(saved) not in self.matching.live and self.matching.is_loaded(saved):
            for name, method in definitions.methods_of(saved).items():
                for edge in graph.edges(method, Role.FUNCTION):
                    self.pairing.adopt(edge[2], graph.step(path.attribute(name), edge))
            for base in saved.__bases__:
                self.pairing.adopt(base, path)

    def _orphan_function(self, saved: FunctionType, path: Path, takes_edits: bool = True) -> None:
        matching = self.matching
        space = matching.namespaces.named(saved.__globals__.get("__name__"))
        if matching.keeps_live_code and self._belongs_in(saved, space):
            matching.homes[id(saved)] = matching.keep(space)
            self._globals(saved, space, path)
            if takes_edits:
                self._find_edited_code(saved, path)
        for edge in graph.edges(saved, Role.FUNCTION):
            is_global = id(saved) in matching.homes and "global" in edge[0]
            if not is_global and self.roles(edge[2]) is not Role.MODULE:
                self.pairing.adopt(edge[2], graph.step(path, edge))

    def _find_edited_code(self, saved: FunctionType, path: Path) -> None:
        matching, old = self.matching, saved.__code__
        before = matching.siblings.get(definitions.origin(saved), [])
        new = matching.codes.get(id(old)) or matching.namespaces.edited_code(saved, before)
        if new is None or definitions.digests_of([new]) == [code_digest(saved)]:
            return
        if definitions.can_run(saved, new):
            matching.codes[id(old)] = new
            self.changes.code_changed[_name_for(saved, saved, path)] = None
        else:
            matching.codes.pop(id(old), None)
            why = "its edit needs other variables, so it keeps its saved code"
            self.changes.code_changed[f"{path} ({why})"] = None

    def _belongs_in(self, saved: FunctionType, space: dict[str, Any]) -> bool:
        """Whether the live module has every global of this function, in the same role."""
        for name, value in Variables(saved).own_globals().items():
            live = space.get(name, ABSENT)
            if live is not ABSENT and (saved.__globals__.get("__name__"), name) in self._changed:
                continue
            if live is ABSENT or self.matching.live.get(id(value), live) is not live:
                return False
            is_alike = type(value) is StateOnly or self.roles(value) is self.roles(live)
            is_assigned = name in definitions.names_changed(saved.__code__)[0]
            if not (is_alike or is_assigned) or (
                self.roles(live) is Role.MODULE and value is not live
            ):
                return False
        return bool(space)


def _set_default(function: FunctionType, name: str, value: object) -> None:
    keywords = function.__kwdefaults__ or {}
    if name in keywords:
        keywords[name] = value
    else:
        named = {**defaults_of(function), name: value}
        function.__defaults__ = tuple(each for key, each in named.items() if key not in keywords)


def _is_modules(routine: Any) -> bool:
    return type(routine.__self__).__name__ == "module"


def _name_for(saved: FunctionType, live: FunctionType, path: Path) -> str:
    """A definition's own name if that tells which it is, or else its place."""
    is_named = saved.__qualname__ == live.__qualname__ and live.__name__ != "<lambda>"
    return label(live) if is_named else str(path)


def _is_same_routine(saved: Any, live: Any) -> bool:
    """For code with no function to compare, such as a kernel for a GPU."""
    with Tolerate():
        return type(saved) is type(live) and fingerprint(saved) == fingerprint(live)
    return False
