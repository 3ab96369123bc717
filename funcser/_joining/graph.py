"""Walk what a load made, and replace objects in it."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Iterable, Iterator
from types import BuiltinFunctionType, CellType, CodeType, FrameType, FunctionType, ModuleType
from typing import Any

from .._code.received import was_received
from .._code.records import describe_code
from .._kinds.lookup import family_of
from .._kinds.storage import ATOMS, CONTAINERS, Contents, Role, all_atoms
from .._policy.locating import namespace_of
from .._python import referents
from .._rebuild import identity as identities
from .._rebuild.arrival import Arrival, Slot
from .._rebuild.options import warn_at_load

# What holds nothing that a load could have copied.
_LEAVES = frozenset((*map(id, (CodeType, FrameType, object, range)),))
_BUILTINS, _FEW = vars(builtins), 16
Objects = dict[int, Any]


class Graph:
    """A walk stops at classes, and at the variables that they reach."""

    def __init__(self, arrival: Arrival, shows_atoms: bool = False) -> None:
        self._visits, self._shows_atoms = arrival.visits, shows_atoms
        # The functions that `reach` has met.
        self.functions: list[FunctionType] = []

    def reach(
        self, roots: list[Any], follows: Callable[[Slot], bool], found: Objects | None = None
    ) -> Objects:
        """Add all that `roots` hold to `found`, through the variables that `follows` accepts."""
        found = {} if found is None else found
        pending = list(roots)
        while pending:
            obj = pending.pop()
            if id(obj) in found or id(kind := type(obj)) in ATOMS:
                continue
            found[id(obj)] = obj
            pending += self._parts(obj)
            if kind is FunctionType or kind is CellType or issubclass(kind, ModuleType):
                pending += [slot.value for slot in self.variables(obj) if follows(slot)]
                if kind is FunctionType:
                    self.functions.append(obj)
        return found

    def inside(self, value: object, seen: Objects) -> Objects:
        """What `value` holds and `seen` lacks, other than through variables. Adds it to `seen`.

        Classes, imported modules and their compiled functions are left out: they are no copies.
        """
        found = {}
        pending: list[Any] = [value]
        for obj in pending:
            kind = type(obj)
            if id(kind) in ATOMS or id(obj) in seen or issubclass(kind, type):
                continue
            if kind is tuple or kind is list:
                parts: Iterable[Any] = () if len(obj) > _FEW and all_atoms(obj) else obj
            elif self._is_imported(obj.__self__ if kind is BuiltinFunctionType else obj):
                continue
            else:
                parts = self._parts(obj)
            found[id(obj)] = seen[id(obj)] = obj
            pending += parts
        return found

    def _is_imported(self, obj: object) -> bool:
        if type(obj) is not ModuleType:
            return obj is _BUILTINS
        return vars(obj).get("__spec__") is not None and id(vars(obj)) not in self._visits

    def variables(self, user: Any) -> Iterable[Slot]:
        """Those of the classes that a function, a module or a cell uses."""
        if type(user) is not FunctionType:
            visit = self._visits.get(id(user if type(user) is CellType else namespace_of(user)))
            return visit.slots.values() if visit else ()
        visit = self._visits.get(id(user.__globals__))
        if visit is None:
            return ()
        info = describe_code(user.__code__, user)
        names = visit.slots if info.reaches_globals else (*info.globals, *info.written)
        return [visit.slots[name] for name in names if name in visit.slots]

    def called(self, root: object) -> Iterator[FunctionType]:
        """The functions that `root` is or lists, and those that the met ones name."""
        listed = [root, *(referents(root) if id(type(root)) in CONTAINERS else ())]
        for function in self.functions:
            space = function.__globals__
            listed += map(space.get, describe_code(function.__code__, function).globals)
        return (each for each in listed if type(each) is FunctionType)

    def _parts(self, obj: Any) -> Iterable[Any]:
        kind = type(obj)
        if kind is FunctionType:
            parts = [*filter(None, (obj.__defaults__, obj.__kwdefaults__, obj.__dict__))]
            parts += obj.__closure__ or ()
            space = obj.__globals__
            if was_received(obj.__code__) and self._is_private(space) and _uses_globals(obj):
                parts.append(space)
            return parts
        if id(kind) in _LEAVES or issubclass(kind, type) or id(obj) in self._visits:
            return ()
        if issubclass(kind, ModuleType):
            return [space] if self._is_private(space := namespace_of(obj)) else ()
        if obj is _BUILTINS or (kind is dict and obj.get("__spec__") is not None):
            return ()
        parts = referents(obj)
        if hasattr(kind, "__array_interface__"):  # The collector is not shown an array's items.
            parts += [part for _, _, part in family_of(kind).parts(obj)]
        return () if len(parts) > _FEW and not self._shows_atoms and all_atoms(parts) else parts

    def _is_private(self, space: dict[str, Any]) -> bool:
        """Whether these globals came with the payload, and are not those of the classes."""
        if id(space) in self._visits or space.get("__spec__") is not None:
            return False
        return space.get("__loader__") is None and id(space) not in identities.scopes

    def replace(self, objects: Objects, new: Objects) -> Objects:
        """Make `objects` hold the `new` ones. Returns those, and any tuples made again."""
        recent = new
        while recent:
            remade = {}
            for key, obj in objects.items():
                if key not in new and not recent.keys().isdisjoint(map(id, self._parts(obj))):
                    made = _with_new_parts(obj, new)
                    if made is not obj:
                        remade[key] = made
            # A tuple that was made again may hold another that has been since.
            objects.update({id(each): each for each in remade.values()})
            for key, value in new.items() if remade else ():
                new[key] = remade.get(id(value), value)
            new.update(remade)
            recent = remade
        return new


def _uses_globals(function: FunctionType) -> bool:
    info = describe_code(function.__code__, function)
    is_open = info.reaches_globals or info.quotes or info.needs_surroundings or info.written
    return bool(is_open) or not function.__globals__.keys().isdisjoint(info.globals)


def _with_new_parts(obj: Any, new: Objects) -> Any:
    kind = type(obj)
    if kind is FunctionType:
        for name in ("__defaults__", "__kwdefaults__", "__dict__"):
            if id(getattr(obj, name)) in new:
                setattr(obj, name, new[id(getattr(obj, name))])
        return obj
    family = family_of(kind)
    role = family.role_of(kind)
    if role not in Role.READABLE:
        family.convert_items(obj, lambda part: new.get(id(part), part))
        if issubclass(kind, BaseException) and id(obj.args) in new:
            obj.args = new[id(obj.args)]
        parts = [part for _, _, part in family.parts(obj)]
        parts += [each for part in parts if type(part) is tuple for each in part]
        if any(type(part) is object and id(part) in new for part in parts):
            warn_at_load(
                kind.__name__,
                "it holds a copy of a sentinel that a class of this process already has.",
                "Hold the sentinel in a list, a dict or an attribute, or make it an enum member.",
            )
        return obj
    old = family.read(obj)
    contents = Contents(
        [new.get(id(each), each) for each in old.keys],
        [new.get(id(each), each) for each in old.items],
        {name: new.get(id(each), each) for name, each in old.attributes.items()},
    )
    if contents.is_same(old):
        return obj
    if role in Role.IMMUTABLE:
        return family.make(kind, contents)
    family.write(obj, contents)
    return obj
