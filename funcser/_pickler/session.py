"""One save's `reducer_override`, and what the kinds remember while it lasts."""

from __future__ import annotations

import builtins
import copyreg
import os
import sys
from collections.abc import Callable, Container, Mapping
from functools import cache
from importlib import import_module
from types import CodeType, FunctionType, MappingProxyType, ModuleType

from .._code.records import CodeInfo, Record, infos
from .._errors import SerializeError
from .._kinds.functions import function_contents, function_reduce
from .._kinds.kind import Memory, Reduce, Reduction, on_demand
from .._kinds.lookup import copyreg_entry, families, family_of, is_hashable, kind_of
from .._kinds.scripts import add_registered
from .._kinds.steps import Step
from .._kinds.storage import ATOMS, CONTAINERS, has_python_hooks
from .._policy.by_value import ValuePlan, is_native
from .._policy.engine import Choice, Engine, describe, engine_of, is_definition
from .._policy.imports import ImportPlan, is_plainly_importable, plain_module_name
from .._policy.policy import Policy
from .._policy.protocol import Plan
from .._python.classes import is_mutable_type
from .._rebuild import names
from .._rebuild.identity import identify, scopes
from .._rebuild.steps import last
from .._registry import recipe_for, recipes, registrations
from .._types import Any
from .._wire import MODULE as WIRE
from .assembly import Assembly, Drain

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .._kinds.sharing import Sharing
    from .answers import Answers

Summary = tuple[frozenset[str], frozenset[str], tuple[str, ...], tuple[str, ...]]
Digested = tuple[bytes, int, list[Any], list[int]]
_NOTHING: Mapping[Any, Any] = MappingProxyType({})
# By id, the standard library's compiled types. Reducing one changes nothing, and is too quick to
# be worth remembering.
_ONLY_READ: dict[int, type] = {}
_OF_THIS_SYSTEM = (os.name, os.path.__name__)
_OTHER_DEFINITIONS = (type, ModuleType, CodeType)


# What each pass of a save hands on to the next.
_LASTING = frozenset(
    (
        "_held",
        "asked_for",
        "choices",
        "follows_a_dump",
        "has_host_hooks",
        "has_persistent_ids",
        "intercept",
        "is_optimistic",
        "joins",
        "markers",
        "parent",
        "repeats",
        "shared",
        "signs",
        "stamps",
        "streams_devices",
        "verdicts",
    )
)


@cache
def _later(name: str) -> Any:
    """A module that only some saves need."""
    return import_module(f"{__package__}.{name}")


class Session(Assembly):
    """Subclasses supply `trial`, `digest_data` and `holds`, which need a writer."""

    dispatch_table: Mapping[type, Any] = copyreg.dispatch_table
    # Whether what it remembers surely belongs to the stream being written.
    remembers = True
    # False for a copy, to which this process's handles and its libraries' objects are as any other.
    leaves_the_process = True
    # The ids of exact containers that are registered or under a rule, which no hook would see.
    named_containers: Container[int] = ()
    # Whether every class says which run it is of, and not only one that the run has changed.
    signs = False
    # Whether a reader is to join the payload with the classes that it has.
    joins = True
    # The arrays and tensors met so far, once there is one.
    sharing: Sharing | None = None
    has_persistent_ids = follows_a_dump = False
    # Whether the buffers go to a writer that knows `DeviceMemory`.
    streams_devices = False
    # Whether a host's hooks may save what the kinds cannot.
    has_host_hooks = False
    # A host's own way with some objects.
    intercept: Callable[[Any], Reduction] | None = None
    # Says of a function's globals and a name whether that global is to stay behind.
    leaves_out: Callable[[dict[str, Any], str], bool] | None = None
    # The ids of objects whose state a host wants, even if a library owns them.
    asked_for: Container[int] = ()
    # Whether the stream is for a reader, rather than for a digest or a report.
    is_sent = False
    # Whether its root is not the one that the caller asked to save.
    is_aside = False
    # What the kinds remember, each under a class of its own.
    memory: Memory = on_demand(Memory)
    # By id: the engine's choice for each object, and the parts of each class or module.
    choices: dict[int, tuple[Choice | None, object]] = on_demand(dict)
    _contents: dict[int, dict[str, Any]] = on_demand(dict)
    # The classes that go by value.
    classes: list[type] = on_demand(list)
    # By id: objects that no hook sees and whose identity counts, each with a step to stand for it.
    markers: dict[int, tuple[object, Step | None]] = on_demand(dict)
    # The strategies that were chosen, and by its name what only this Python can load.
    used_strategies: frozenset[str] = frozenset()
    unportable: Mapping[str, object] = _NOTHING
    # By an object's id and a cause: that object, and the remedy.
    doubts: Mapping[tuple[int, str], tuple[object, str]] = _NOTHING
    # By id, the weak references and proxies to objects that the payload does not hold.
    loose_links: dict[int, object] = on_demand(dict)
    # Shared by every pass and trial of a save; and how often this pass has asked each object.
    answers: Answers = on_demand(lambda: _later("answers").Answers())
    _asked: dict[int, int] = on_demand(dict)

    def __init__(self, policy: Policy, protocol: int, root: object = None) -> None:
        self.policy: Policy = policy
        self.protocol = self.hook_protocol = protocol
        self.root = root
        self.engine: Engine = policy._engine or engine_of(policy)
        self.namespaces, self.prepared = {}, {}
        self.owners: dict[int, Any] = {}
        # By code: its functions' globals, their stand-in (None for a bare method), and its record.
        self.sent: dict[CodeInfo, tuple[dict[str, Any], Any, Record]] = {}
        self.functions: list[FunctionType] = []
        self.imports: set[str] = set()
        # What goes by name, by its module and its name there.
        self.names: dict[tuple[str, str], object] = {}
        self.hashed: list[object] = []
        self._reducers: dict[int, tuple[Reduce, type]] = {}

    def beside(self, cls: type[Any], root: object, protocol: int | None = None) -> Any:
        """A session of class `cls` that works on the side for this save, and asks no hook again."""
        side = cls(self.policy, self.protocol if protocol is None else protocol, root)
        side.dispatch_table, side.answers = self.dispatch_table, self.answers
        side.hook_protocol, side.leaves_out = self.hook_protocol, self.leaves_out
        side.is_aside = self.is_aside or root is not self.root
        return side

    def again(self) -> Session:
        """A session for another pass of the same save."""
        fresh = self.beside(type(self), self.root, self.protocol)
        for name in _LASTING & vars(self).keys():
            setattr(fresh, name, getattr(self, name))
        if self.sharing is not None and self.sharing.regions:
            fresh.sharing = self.sharing
        if self.shared is not None:
            self.shared.start_pass()
        return fresh  # type: ignore[no-any-return]

    def follow_dump(self, earlier: Session) -> None:
        """Go on with the globals and cells of an earlier dump by the same pickler."""
        self.namespaces, self.owners = earlier.namespaces, earlier.owners
        if earlier.shared is not None:
            earlier.shared.hand_on(self)

    def reduce(self, obj: Any) -> Reduction:
        kind = type(obj)
        if kind is FunctionType:
            if obj.__module__ is WIRE:
                return NotImplemented
            self.functions.append(obj)
            if self.prepared and id(obj) in self.prepared:
                return self.prepared[id(obj)]
            record = self.usual_record(obj)
            return function_reduce(self, obj, record) if record else self._definition_reduce(obj)
        if kind is Step:
            return obj.value
        if (registrations or self.engine.rules) and self.is_named(obj) and not is_definition(obj):
            choice = self.choose_or_none(obj)
            if choice is not None and type(choice.plan) is not ValuePlan:
                return self._chosen_reduce(obj, choice)
        known = self._reducers.get(id(kind))
        if known is not None:
            return known[0](self, obj)
        if issubclass(kind, _OTHER_DEFINITIONS):
            return self._definition_reduce(obj)
        return self._drain() if kind is Drain else self._first_reduce(obj)

    def usual_record(self, function: FunctionType) -> Record | None:
        """The record of a function that plainly goes by value, without asking each strategy."""
        info = infos.get(id(function.__code__))
        if (
            info is not None
            and self.engine.plain
            and (function.__module__ == "__main__" or "<" in function.__qualname__)
            and id(function) not in registrations
        ):
            record = info.usual
            if record is not None and (record.portable or not self.policy.portable):
                return record
        return None

    def is_named(self, obj: object) -> bool:
        return id(obj) in registrations or self.engine.has_rule_for(obj)

    def _first_reduce(self, obj: object) -> Reduction:
        cls = type(obj)
        if id(cls) in CONTAINERS or cls is bytearray:
            return NotImplemented  # Shown to us only because it is registered or under a rule.
        is_by_value = self.is_by_value(cls)
        reduce = self.reducer_for(cls, is_by_value)
        if is_by_value and id(cls) not in self.prepared and not _may_avoid_its_class(cls):
            return self.introduce(obj)
        return reduce(self, obj)

    def reducer_for(self, cls: Any, is_by_value: bool | None = None) -> Reduce:
        if id(cls) not in self._reducers:
            table = self.dispatch_table
            by_value = self.is_by_value(cls) if is_by_value is None else is_by_value
            kind = kind_of(cls, table)
            reduce = kind.reducer(self, cls, by_value)
            if not by_value and self.leaves_the_process:
                reduce = families.owned.by_owner(reduce, kind, cls)
            if (
                self.is_sent
                and is_mutable_type(cls)
                and (not by_value or cls.__base__ is not object)
            ):
                reduce = families.markers.noting_markers(reduce, cls)
            if not is_mutable_type(cls) and str(cls.__module__) in sys.stdlib_module_names:
                _ONLY_READ[id(cls)] = cls
            # Left to itself, pickle would run a hook in every pass, fail to hash the class, or use
            # an entry that is meant for other picklers.
            if not is_hashable(cls) or cls in table or has_python_hooks(cls):
                reduce = _never_left_to_pickle(reduce)
                if self.leaves_the_process and not is_standard(cls):
                    reduce = families.embedded.guarding(reduce)
            if by_value and self.is_sent and has_python_hooks(cls):
                reduce = _later("scopes").joining_before_hooks(reduce, cls)
            self._reducers[id(cls)] = reduce, cls
        return self._reducers[id(cls)][0]

    def own_reduction(self, obj: Any, protocol: int | None = None) -> Reduction:
        """What the object's recipe, its copyreg entry or its own hooks give."""
        cls = type(obj)
        if recipes and (recipe := recipe_for(cls)) is not None:
            return self.once(obj, _follow_recipe, recipe, obj)
        may_be_listed = type(cls) is not type or cls in self.dispatch_table
        if may_be_listed and (entry := copyreg_entry(cls, self.dispatch_table)) is not None:
            return self.once(obj, entry, obj)
        if id(cls) in _ONLY_READ:
            return obj.__reduce_ex__(protocol or self.hook_protocol)
        return self.once(obj, obj.__reduce_ex__, protocol or self.hook_protocol)

    def once(self, obj: object, ask: Callable[..., Any], *arguments: Any) -> Reduction:
        """The result of `ask(*arguments)`, which runs the object's own code, in this save."""
        count = self._asked[id(obj)] = self._asked.get(id(obj), -1) + 1
        return self.answers.once((id(obj), count) if count else id(obj), obj, ask, *arguments)

    def is_asked_for(self, obj: object) -> bool:
        """Whether its state is the very thing to save, as when the root is a random generator."""
        is_root = obj is self.root and family_of(type(obj)).saver(obj) is not None
        return is_root or id(obj) in self.asked_for

    @property
    def wants_all_state(self) -> bool:
        """Whether the save is for a restore, into a program that sets its modules up itself."""
        return bool(self.asked_for)

    def can_save(self, obj: object) -> bool:
        return id(type(obj)) in ATOMS or _later("trials").can_save(self, obj)

    def by_name(self, obj: object, home: str, qualname: str = "") -> Reduction | None:
        """Note that `obj` is the reader's module `home`, or is in it. It may give a better name."""
        self.names[home, qualname] = obj
        better = home in _OF_THIS_SYSTEM and self.is_sent and families.systems.path_reference(obj)
        self.imports.add("os.path" if better else home)
        return better or None

    def note_unportable(self, obj: object) -> None:
        if self.unportable is _NOTHING:
            self.unportable = {}
        self.unportable[describe(obj)] = obj  # type: ignore[index]

    def warn(self, obj: object, cause: str, remedy: str) -> None:
        """`obj` may differ once loaded. A save that succeeds warns of it, with its path."""
        if self.doubts is _NOTHING:
            self.doubts = {}
        self.doubts[id(obj), cause] = obj, remedy  # type: ignore[index]

    def mark(self, obj: object, step: Step | None) -> None:
        self.markers[id(obj)] = obj, step
        self.suspects_globals = True  # So that the fast writer's memo is searched for it.

    def take_back(self, obj: object, cause: str) -> None:
        """A doubt has been settled."""
        if (id(obj), cause) in self.doubts:
            del self.doubts[id(obj), cause]  # type: ignore[attr-defined]

    def introduce(self, obj: object) -> Reduction:
        """Save an instance's class first: that may save the instance, which must happen once."""
        if families.classes.prepare_if_simple(self, type(obj)):
            return self.reduce(obj)
        return last, (type(obj), obj)

    # Definitions

    def is_by_value(self, cls: type) -> bool:
        if self.is_script_class(cls):
            return True
        if self.engine.plain and is_plainly_importable(cls, self.engine.context):
            return False
        # No name may lead to a compiled class, and yet its instances know how to be saved.
        return not is_native(cls) and type(self.choose(cls).plan) is ValuePlan

    def is_script_class(self, cls: type) -> bool:
        """Whether a class plainly goes by value, without asking each strategy."""
        return (
            self.engine.plain
            and type(cls) is type
            and (cls.__module__ == "__main__" or "<" in cls.__qualname__)
            and id(cls) not in registrations
        )

    def choose(self, definition: object) -> Choice:
        choice = self.choose_or_none(definition)
        assert choice is not None
        return choice

    def choose_or_none(self, obj: object) -> Choice | None:
        choices = self.choices
        if id(obj) not in choices:
            choices[id(obj)] = self.engine.choose(obj, self.trial, obj is self.root), obj
        return choices[id(obj)][0]

    def _definition_reduce(self, obj: Any) -> Reduction:
        if id(obj) in self.prepared:
            return self.prepared[id(obj)]
        if self.is_script_class(obj):
            return families.classes.CLASS.reduce(self, obj)
        if obj is builtins:
            self.suspects_globals = True
        if self.engine.plain:
            if type(obj) is ModuleType:
                name = plain_module_name(obj, self.engine.context)
                if name is not None:
                    return self.by_name(obj, name) or (names.module, (name,))
            elif is_plainly_importable(obj, self.engine.context):
                return self.by_name(obj, obj.__module__, obj.__qualname__) or NotImplemented
        return self._chosen_reduce(obj, self.choose(obj))

    def _chosen_reduce(self, obj: Any, choice: Choice) -> Reduction:
        plan = choice.plan
        self.used_strategies |= {choice.strategy}
        if not plan.portable and not (type(plan) is ValuePlan and type(obj) is FunctionType):
            self.note_unportable(obj)
        if type(plan) is not ValuePlan:
            return self.follow(plan, obj)
        return family_of(type(obj)).reduce(self, obj)

    def record_of(self, obj: object) -> Record:
        """For a function or a code object that goes by value."""
        return self.choose(obj).plan.record  # type: ignore[attr-defined,no-any-return]

    def own_name(self, obj: object) -> Reduction | None:
        """The name by which a wrapper or a type variable goes, if it does."""
        plan = self.engine.own_name(obj)
        return plan and self.follow(plan, obj)

    def follow(self, plan: Plan, obj: object = None) -> Reduction:
        if type(plan) is ImportPlan:
            if meant := self.by_name(obj, *plan.args):
                return meant
            if plan.by_pickle:
                return NotImplemented
        return plan.rebuild, plan.args

    def contents(self, definition: Any) -> dict[str, Any]:
        """The parts of a definition that goes by value, other than code, bases and metaclass."""
        if type(definition) is FunctionType:
            return function_contents(self, definition)
        known = self._contents
        found: dict[str, Any] | None = known.get(id(definition))
        if found is None:
            if issubclass(type(definition), type):
                found = known[id(definition)] = families.classes.class_contents(definition)
                if self.leaves_the_process:
                    add_registered(self, definition, found)
                self.classes.append(definition)
            elif type(definition) is not CodeType:
                found = families.modules.module_contents(definition)
            found = known[id(definition)] = found or {}
        return found

    def stamp(self, obj: object) -> tuple[bytes, bytes]:
        """The id of a class or type variable, and the digest of its present state."""
        if self.stamps is None:
            self.stamps = _later("stamps").Stamps()
        digest = self.stamps.of(self, obj).digest
        return identify(obj, digest).id, digest

    def ticket(self, cls: type) -> Step | None:
        """For a stamped class: what a reader joins it by. None if this stream cannot be joined."""
        if self.stamps is None or not self._can_join():
            return None
        if self.shared is None:
            self.shared = _later("scopes").SharedState(self.signs)
        return self.shared.ticket(self.stamps, self.stamps.nodes[id(cls)])

    def bare_methods(self, cls: type) -> dict[int, Record] | None:
        """By id, among others, if its id says all that there is to say of a stamped class."""
        node = self.stamps and self.stamps.nodes[id(cls)]
        if not (self.stamps and node and self.remembers) or node.edges or self.signs:
            return None
        identity = identify(cls, node.digest)
        return None if identity.distance or identity.history.version else self.stamps.bare

    def needs_another_pass(self) -> bool:
        """Whether the stream so far is wrong in a way that writing it again will mend."""
        if self.shared is not None and self.shared.is_stale(self):
            return True
        return self.sharing is not None and self.sharing.needs_rewrite()

    def last_step(self) -> Step | None:
        """What must follow the root in the stream, and gives the loaded object."""
        may_join = self.shared is not None or (scopes and self.sent and self._can_join())
        return _later("scopes").last_step(self) if may_join else None

    def _can_join(self) -> bool:
        return self.joins and self.is_sent and self.remembers and not self.follows_a_dump

    def trial(self, obj: object, choice: Choice) -> str | None:
        """Why `obj` cannot be saved by that choice, or None if it can."""
        raise NotImplementedError

    def digest_data(self, data: object) -> Digested:
        """Its digest and size, the definitions that these leave out, and its sentinels' ids."""
        raise NotImplementedError

    def holds(self, obj: object) -> bool:
        """Whether the payload keeps `obj` alive, other than through weak references."""
        return True

    @property
    def has_reduced(self) -> bool:
        """Whether the stream holds more than plain data and the names of classes."""
        return bool(self.functions or self.classes or self._reducers)

    def instance_classes(self) -> list[type]:
        """Each class that an instance was reduced for."""
        return [cls for _, cls in self._reducers.values()]

    def summary(self) -> Summary:
        """The imports, the strategies used, what is not portable, and what was decompiled."""
        used = [*self.used_strategies]
        if self.imports:
            used.append("import")
        if (self.sent or self.stamps) and self.engine.plain:
            used.append("bytecode")
        unportable: dict[str, None] = {}
        recovered: dict[str, None] = {}
        for info, sent in self.sent.items():
            if not sent[2].portable:
                unportable[f"function {info.qualname}"] = None
            elif sent[2].recovered:
                recovered[f"function {info.qualname}"] = None
        if self.unportable:
            unportable.update(dict.fromkeys(self.unportable))
        return frozenset(self.imports), frozenset(used), (*unportable,), (*recovered,)


def _may_avoid_its_class(cls: type) -> bool:
    """Whether its instances are reduced by code that need not mention, or save, the class."""
    hooks = cls.__reduce__, cls.__reduce_ex__
    has_recipe = bool(recipes) and recipe_for(cls) is not None
    return has_recipe or type(hooks[0]) is FunctionType or type(hooks[1]) is FunctionType


def is_standard(cls: type) -> bool:
    return str(cls.__module__).partition(".")[0] in sys.stdlib_module_names


def _never_left_to_pickle(usual: Reduce) -> Reduce:
    def reduce(session: Session, obj: Any) -> Reduction:
        value = usual(session, obj)
        return session.own_reduction(obj) if value is NotImplemented else value

    return reduce


def _follow_recipe(recipe: Callable[[Any], Any], obj: object) -> Reduction:
    answer = recipe(obj)
    if isinstance(answer, Plan):
        return answer.rebuild, answer.args
    if not isinstance(answer, tuple):
        raise SerializeError(f"its recipe gave {answer!r}, not a Plan or a reduce tuple.")
    return answer


def is_tracked_variable(session: Session, obj: object) -> bool:
    """Whether it is a type variable that goes by value, and so needs an id."""
    if not str(type(obj).__module__).startswith("typing"):
        return False
    return families.hints.is_variable(obj) and session.engine.own_name(obj) is None
