"""Join saved objects that have no live counterpart to the live program.

Whatever they refer to that has one is swapped for it. A mutable object is patched; an immutable
one is made again, and so then is each immutable one that holds it.
"""

from __future__ import annotations

import io
import pickle
from collections.abc import Callable
from types import FunctionType
from typing import Any

from .._errors import DeserializeError
from .._kinds.arrays import array_kind
from .._kinds.kind import share
from .._kinds.lookup import families
from .._kinds.storage import (
    ATOMS,
    Contents,
    Role,
    all_atoms,
    assign_class,
    native_base,
    same_atom,
    same_objects,
)
from .._kinds.variables import FUNCTION_LABELS, Variables, cells_of
from .._pickler.saving import Pickler
from .._python.classes import functions_in
from .._rebuild.checkpoints import StateOnly
from .._rebuild.classes import assign
from .._rebuild.steps import set_attributes
from . import definitions, graph
from .matching import Matching

_REMADE = Role.IMMUTABLE | {Role.FUNCTION, Role.OPAQUE, Role.ROUTINE, Role.PLAN}
_FEW = 16


class Graft:
    """Calling it gives what stands for a saved object. `patches` must then be written."""

    def __init__(self, matching: Matching) -> None:
        self._matching, self._roles = matching, matching.roles
        self.done: dict[int, tuple[Any, Any]] = {}
        self.patches: list[tuple[Any, Contents]] = []
        self.bindings: list[tuple[Any, Any]] = []  # A plan, and the arrays that it is to use.
        self._unpatched: list[tuple[Any, Any]] = []
        self._started: set[int] = set()
        # Generators that are made again, and the steps that give them their values.
        self.resumed: list[Any] = []
        self._unfilled: list[Callable[[], None]] = []

    def __call__(self, saved: Any) -> Any:
        if id(type(saved)) in ATOMS:
            return saved
        if id(saved) in self._matching.live:
            return self._matching.live[id(saved)]
        stack = [(saved, False)]
        while stack:
            obj, is_ready = stack.pop()
            if is_ready:
                self.done[id(obj)] = obj, self._result(obj)
            elif id(obj) not in self._matching.live and id(obj) not in self._started:
                self._started.add(id(obj))
                stack += [(obj, True), *((each, False) for each in self._needs(obj))]
        return self._known(saved)

    def _known(self, obj: Any) -> Any:
        if id(obj) in self._matching.live:
            return self._matching.live[id(obj)]
        return self.done[id(obj)][1] if id(obj) in self.done else obj

    def contents(self, contents: Contents) -> Contents:
        if all_atoms((*contents.keys, *contents.items, *contents.attributes.values())):
            return contents
        attributes = {k: self(v) for k, v in contents.attributes.items()}
        return Contents(self._each(contents.keys), self._each(contents.items), attributes)

    def _each(self, group: list[Any]) -> list[Any]:
        if not group or id(group) in self._matching.plain or graph.is_plain(group):
            return group
        if len(group) > _FEW and self._take_as_data(group):
            return group
        return list(map(self, group))

    def _take_as_data(self, group: list[Any]) -> bool:
        """Data that nothing live has a part in stays as it was loaded, but for its classes."""
        matching = self._matching
        data = graph.data_in(group, matching.savers)
        tables = matching.live, matching.twins, matching.made, self.done
        if data is None or not graph.are_apart(data, *tables):
            return False
        changed = [(held, new) for cls, held in data.items() if (new := self(cls)) is not cls]
        if not all(_can_pass_for(next(iter(held.values())), new) for held, new in changed):
            return False
        for held, new in changed:
            for obj in held.values():
                assign_class(obj, new)
        for held in data.values():
            self._started.update(held)
            self.done.update(zip(held, zip(held.values(), held.values(), strict=True), strict=True))
        return True

    def finish(self) -> None:
        while self._unpatched or self._unfilled:
            self.patch(*self._unpatched.pop()) if self._unpatched else self._unfilled.pop()()

    def resume(self, made: Any, fill: Callable[[], None]) -> None:
        self.resumed.append(made)
        self._unfilled.append(fill)

    def globals_for(self, function: FunctionType) -> dict[str, Any]:
        """For the code that a generator is running."""
        if definitions.is_imported(function):
            return function.__globals__
        return self(function).__globals__  # type: ignore[no-any-return]

    def patch(self, saved: Any, target: Any) -> None:
        role = self._roles(saved)
        if role is Role.FUNCTION:
            self._patch_function(target)
        elif role is Role.CLASS:
            for name, value in definitions.written_in(saved).items():
                # A method that must use live cells is made anew, for all that hold it.
                is_code = functions_in(value) or self._roles(value) is Role.CLASS
                if is_code and (made := self(value)) is not value:
                    assign(saved, name, made)
            for base in saved.__bases__:
                self(base)
        elif role is Role.ARRAY:
            array_kind(saved).convert_items(saved, self)
        else:
            old = graph.read(saved)
            new = self.contents(old)
            # A key may hash otherwise, now that it has the live class.
            if target is not saved or not new.is_same(old) or not graph.is_plain(new.keys):
                for name in [] if target is saved else list(new.attributes):
                    if not graph.can_hold(target, name):
                        del new.attributes[name]
                self.patches.append((target, _with_new_fields(type(target), new)))

    def _needs(self, obj: Any) -> list[Any]:
        """What must be settled before `obj` can be."""
        role = self._roles(obj)
        if role in Role.IMMUTABLE:
            return self._planned(obj).others()
        if role is Role.FUNCTION or role not in _REMADE or graph.kind(obj).running_code(obj):
            return []
        return self._reach(obj)

    def _reach(self, obj: Any) -> list[Any]:
        """What an opaque object holds, through any containers and weak references of its own."""
        found, seen = [obj], {id(obj)}
        for each in found:
            if each is obj or self._is_inner(each):
                for _, _, part in graph.edges(each, self._roles(each)):
                    if id(part) not in seen:
                        seen.add(id(part))
                        found.append(part)
        return [each for each in found[1:] if not self._is_inner(each)]

    def _is_inner(self, obj: Any) -> bool:
        is_wrapping = type(obj) in (dict, list, tuple, set) or graph.kind(obj).is_link
        return is_wrapping and id(obj) not in self._matching.live

    def _planned(self, obj: Any) -> Contents:
        twin = self._matching.twins.get(id(obj))
        return graph.read(obj) if twin is None else twin[1]

    def _result(self, obj: Any) -> Any:
        role = self._roles(obj)
        if type(obj) is StateOnly or id(obj) in self._matching.made:
            return self._matching.made.get(id(obj), obj)
        if role in Role.MUTABLE:
            target = self._with_live_class(obj)
            self._unpatched.append((obj, target))
            return target
        if role in Role.IMMUTABLE:
            return self._immutable(obj, role)
        if role is Role.FUNCTION:
            return self._function(obj)
        if role is Role.MEMBER:
            return self._member(obj)
        if role is Role.ARRAY:
            return self._array(obj)
        if role is Role.PLAN:
            return self._plan(obj)
        if role is Role.CLASS and self._matching.is_loaded(obj):
            self._unpatched.append((obj, obj))
        # What a copy would share, such as a decoder's scanner, is made again by its owner.
        is_remade = role in _REMADE and not (role is Role.OPAQUE and graph.kind(obj).copy is share)
        return self._opaque(obj) if is_remade else obj

    def _with_live_class(self, obj: Any) -> Any:
        cls: type = self(type(obj))
        if cls is type(obj):
            return obj
        try:
            assign_class(obj, cls)
        except TypeError:  # Its slots have been edited.
            return native_base(cls).__new__(cls)
        if hasattr(cls, "__dataclass_fields__"):
            set_attributes(obj, _with_new_fields(cls, graph.read(obj)).attributes)
        return obj

    def _immutable(self, obj: Any, role: str) -> Any:
        cls, contents = self(type(obj)), self.contents(self._planned(obj))
        if role is Role.METHOD:
            contents.attributes["__func__"] = _method_of(
                contents.attributes["__func__"], obj, self(type(obj.__self__))
            )
        twin = self._matching.twins.get(id(obj), (obj,))[0]
        for candidate in (twin, obj):
            if type(candidate) is cls and _holds(graph.read(candidate), contents):
                return candidate
        if getattr(cls, "_fields", None) != getattr(type(obj), "_fields", None):
            raise DeserializeError(f"the fields of {definitions.label(cls)} have changed")
        return graph.kind(obj).make(cls, _with_new_fields(cls, contents))

    def _member(self, obj: Any) -> Any:
        cls = self(type(obj))
        found = obj if cls is type(obj) else graph.kind(obj).counterpart(obj, cls)
        if found is None:
            raise DeserializeError(f"{obj!r} was saved, and the live enum lacks it")
        return found

    def _array(self, obj: Any) -> Any:
        self._unpatched.append((obj, obj))
        for saved, live in self._matching.bases_of(obj):
            view = array_kind(obj).view_of(live, saved, obj)
            if view is not None:
                return view
        return obj

    def _plan(self, plan: Any) -> Any:
        self.bind(plan, plan)
        return plan

    def bind(self, saved: Any, plan: Any) -> None:
        kind = graph.kind(plan)
        ends = tuple(map(self, kind.ends(saved)))
        if not same_objects(ends, kind.ends(plan)):
            kind.check_binding(plan, ends)
            self.bindings.append((plan, ends))

    def _function(self, saved: FunctionType) -> FunctionType:
        matching, old = self._matching, cells_of(saved)
        space = matching.homes.get(id(saved), saved.__globals__)
        code = saved.__code__
        if id(saved) in matching.homes:
            live_code = matching.codes.get(id(code), code)
            code = live_code if definitions.can_run(saved, live_code) else code
        cells = [self(old[name]) for name in code.co_freevars]
        made = saved
        if space is not saved.__globals__ or not same_objects(cells, old.values()):
            made = FunctionType(code, space, None, saved.__defaults__, tuple(cells))
            made.__kwdefaults__, made.__dict__ = saved.__kwdefaults__, saved.__dict__
            for name in FUNCTION_LABELS:
                setattr(made, name, getattr(saved, name))
            _copy_annotations(saved, made)
        self._unpatched.append((saved, made))
        return made

    def _patch_function(self, function: FunctionType) -> None:
        """These are the loaded copy's own, so they may change before the restore is sure."""
        for cell in function.__closure__ or ():
            self(cell)
        function.__defaults__ = self(function.__defaults__)
        for table in (function.__kwdefaults__ or {}, vars(function)):
            table.update({name: self(value) for name, value in table.items()})
        if not (definitions.is_imported(function) or self._matching.is_home(function.__globals__)):
            found = Variables(function).own_globals()
            function.__globals__.update({name: self(value) for name, value in found.items()})

    def _opaque(self, obj: Any) -> Any:
        """Only pickling can take it apart, with a reference in place of each part."""
        if (made := graph.kind(obj).rejoin(obj, self)) is not NotImplemented:
            return made
        parts = [*self._reach(obj), type(obj)]
        if all(self(part) is part for part in parts):
            return obj
        return _repickled(obj, {id(part): self(part) for part in parts})


def _can_pass_for(obj: Any, cls: Any) -> bool:
    """Whether it, and any other of its class, needs no more than to be given the class `cls`."""
    old = type(obj)
    fields = [[*getattr(each, "__dataclass_fields__", ())] for each in (old, cls)]
    if cls.__hash__ is not old.__hash__ or fields[0] != fields[1]:
        return False
    try:
        assign_class(obj, cls)
    except TypeError:
        return False
    assign_class(obj, old)
    return True


def _repickled(obj: Any, references: dict[int, Any]) -> Any:
    class Writer(Pickler):
        def persistent_id(self, part: Any) -> int | None:
            return id(part) if id(part) in references else None

    class Reader(pickle.Unpickler):
        def persistent_load(self, key: int) -> Any:
            return references[key]

    file = io.BytesIO()
    Writer(file).dump(obj)
    file.seek(0)
    return Reader(file).load()


def _holds(left: Contents, right: Contents) -> bool:
    """Like `is_same`, but equal atoms will do."""
    if list(left.attributes) != list(right.attributes):
        return False
    for ours, theirs in zip(left.groups(), right.groups(), strict=True):
        if len(ours) != len(theirs):
            return False
        for a, b in zip(ours, theirs, strict=True):
            if a is not b and not same_atom(a, b):
                return False
    return True


def _method_of(function: Any, saved: Any, cls: type) -> Any:
    """A method of a class that `cls` has replaced is found again by its name."""
    name = getattr(function, "__name__", "")
    if function is saved.__func__ and getattr(type(saved.__self__), name, None) is function:
        return getattr(cls, name, function)
    return function


def _copy_annotations(saved: Any, made: Any) -> None:
    if getattr(saved, "__annotate__", None) is not None:
        made.__annotate__ = saved.__annotate__
    else:
        made.__annotations__ = saved.__annotations__


def _with_new_fields(cls: type, contents: Contents) -> Contents:
    if hasattr(cls, "__dataclass_fields__"):
        families.dataclasses.add_gained_fields(cls, contents.attributes)
    return contents
