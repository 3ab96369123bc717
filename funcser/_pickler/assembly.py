"""The order in which a definition's parts are written: its globals, shell, links, then data."""

from __future__ import annotations

import builtins
from collections.abc import Mapping, Sequence
from types import FunctionType, MappingProxyType, ModuleType

from .._kinds.kind import Reduction, on_demand
from .._kinds.steps import DATA, EARLY_TRAITS, LINK, Step, load_order, weigh
from .._kinds.storage import ATOMS
from .._rebuild.steps import last
from .._types import Any

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .repeats import Repeats
    from .scopes import SharedState
    from .stamps import Stamps

_BUILTINS = vars(builtins)


class Drain:
    """Stands where a group of definitions has all its links, and their data may follow."""


class Assembly:
    """The part of a `Session` that puts definitions together."""

    # Whether every globals dict is made as a module's, in case that module turns up later.
    module_backed = False
    # Whether the stream so far is wrong in a way that only the iterative writer can mend.
    needs_iterative_writer = False
    # Instances with their own `__hash__` that the C pickler may hash before they are whole.
    doubtful_keys: Sequence[object] = ()
    # Whether a globals dict may also have been saved as data.
    suspects_globals = False
    # By id: each globals dict, with what stands for it and for its module.
    namespaces: dict[int, tuple[dict[str, Any], Any, Any]]
    # By id: reduce values that are already worked out, and the data that definitions hold.
    prepared: dict[int, Reduction]
    data: dict[int, object] = on_demand(dict)
    # The variables that classes reach, once there is a class that is more than its code.
    shared: SharedState | None = None
    stamps: Stamps | None = None
    # By id: the program's own numbers and strings that its code compares with `is`.
    compared: Mapping[int, object] = MappingProxyType({})
    # What a host remembers from its earlier saves.
    repeats: Repeats | None = None
    # The ids of the globals dicts that were saved as data, and of those whose module was saved.
    spaces_as_data: set[int] = on_demand(set)
    module_spaces: set[int] = on_demand(set)
    _has_module = False
    _pending: list[Any] | None = None

    @property
    def is_assembling(self) -> bool:
        return self._pending is not None

    def namespace(self, space: dict[str, Any]) -> Any:
        """What stands in the stream for the globals dict `space`."""
        known = self.namespaces.get(id(space))
        if known is None:
            # Once one module has gone by value, another is likely to follow its functions.
            may_follow = self._has_module and space.get("__spec__") is not None
            known = self._new_namespace(space, self.module_backed or may_follow)
        return known[1]

    def module_shell(self, space: dict[str, Any]) -> Any:
        """What stands for the module whose dict is `space`."""
        self.module_spaces.add(id(space))
        self._has_module = True
        shell = self.own_shell(space)
        return (self.shared and self.shared.module(space, shell)) or shell

    def own_shell(self, space: dict[str, Any]) -> Any:
        """The module as a reader that has none of its classes makes it."""
        known = self.namespaces.get(id(space))
        if known is None or known[2] is None:
            self.needs_iterative_writer = self.needs_iterative_writer or known is not None
            known = self._new_namespace(space, True)
        return known[2]

    def _new_namespace(self, space: dict[str, Any], backed: bool) -> tuple[Any, Any, Any]:
        seed = {"__name__": space["__name__"]} if "__name__" in space else {}
        if space.get("__package__"):
            seed["__package__"] = space["__package__"]
        own = space.get("__builtins__")
        if own is not builtins and own is not _BUILTINS:
            self.suspects_globals = True
        entry: tuple[Any, Any, Any] = (space, seed, None)
        if backed:
            from .._rebuild.modules import namespace, new_module

            shell = Step(new_module, (seed,))
            entry = space, Step(namespace, (shell,)), shell
        self.namespaces[id(space)] = entry
        return entry

    def assemble(
        self,
        obj: object,
        make: Any,
        arguments: tuple[Any, ...],
        setter: Any,
        slots: dict[str, Any],
        final: tuple[Any, Any] | None = None,
    ) -> Reduction:
        """A shell and its links now; its data, then `final`, once its whole group is linked."""
        if self.repeats is not None:
            given, slots = slots, self.repeats.with_large_apart(obj, slots)
            if slots is not given and final is not None and issubclass(type(obj), type):
                final = final[0], (obj, _with_steps(final[1][1], slots))
        if self.shared is not None and self.shared.fills(obj):
            setter = self.shared.arrival
            final = final and (setter, final[1])
        data, joins_group = [], final is not None
        for key, value in slots.items():
            kind = type(value)
            if kind is FunctionType or kind is ModuleType:
                joins_group = True
            elif id(kind) not in ATOMS:
                weight = LINK if key in EARLY_TRAITS else weigh(value)
                joins_group = joins_group or weight > 0
                if weight == DATA:
                    data.append((setter, obj, key, value))
        if data:
            later = {each[2] for each in data}
            slots = {key: value for key, value in slots.items() if key not in later}
        value = (make, arguments, slots, None, None, setter) if slots else (make, arguments)
        if not joins_group:
            return value
        is_outermost = self._pending is None
        if self._pending is None:
            self._pending = []
        self._pending += data
        if final is not None:
            self._pending.append(final)
        if is_outermost or final is not None:
            self.prepared[id(obj)] = value
        return (last, (obj, Drain(), obj)) if is_outermost else value

    def _drain(self) -> Reduction:
        pending, self._pending = self._pending, None
        if not pending:
            return last, (None,)
        data = [each for each in pending if len(each) == 4]
        if len(data) > 1:
            classes = self.prepared
            data.sort(key=lambda each: load_order(each[1], each[2], each[3], classes))
        if data:
            self.data.update({id(each[3]): each[3] for each in data})
        # A task's data waits until the classes are whole, and joined with a reader's own.
        reached = self.stamps.nodes if self.shared and self.stamps else None
        early: list[Step] = []
        late: list[Step] = []
        for setter, obj, key, value in data:
            waits = reached is not None and type(obj) is FunctionType and id(obj) not in reached
            (late if waits else early).append(Step(setter, (obj, {key: value})))
        return last, (None, *early, *[Step(*each) for each in pending if len(each) == 2], *late)


def _with_steps(state: Any, slots: dict[str, Any]) -> Any:
    """What a class is committed with: its attributes, perhaps after its stamp."""
    if type(state) is tuple:
        return state[0], _with_steps(state[1], slots)
    return {key: slots[key] if type(slots.get(key)) is Step else state[key] for key in state}
