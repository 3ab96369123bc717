"""Find the live definition that a saved one stands for, and tell what its code does otherwise."""

from __future__ import annotations

import dis
import functools
import itertools
import sys
from types import CodeType, FunctionType
from typing import Any

from .._code.digests import code_digest, facts_of, is_stored_digest_of
from .._code.names import nested_codes
from .._code.records import describe_code
from .._errors import SerializeError
from .._hashing import fingerprint
from .._kinds.classes import class_contents
from .._kinds.equipment import function_in
from .._kinds.storage import is_users
from .._policy.locating import MAIN_MODULES, namespace_of
from .._python import referents
from .._python.classes import ABC_STATE, functions_in


def label(definition: Any) -> str:
    name = getattr(definition, "__qualname__", None) or getattr(definition, "__name__", "?")
    module = getattr(definition, "__module__", None)
    return str(name) if module in (None, *MAIN_MODULES) else f"{module}.{name}"


def same_class(saved: type, live: type) -> bool:
    """Whether the two agree in their code and in all that it uses."""
    try:
        return fingerprint(saved) == fingerprint(live)
    except SerializeError:
        return False


def same_code(saved: FunctionType, live: FunctionType) -> bool:
    return saved.__code__ is live.__code__ or code_digest(saved) == code_digest(live)


def methods_of(cls: type) -> dict[str, FunctionType]:
    """Those that the user wrote in this class, without what a library generated."""
    return {
        f"{name}{suffix}": function
        for name, value in written_in(cls).items()
        for suffix, function in functions_in(value).items()
        if not _is_generated(function)
    }


def written_in(cls: type) -> dict[str, Any]:
    """The attributes that saving the class would store."""
    own = vars(cls)
    if not all(type(name) is str for name in own):
        return {}
    return {name: own[name] for name in class_contents(cls) if name in own}


def data_in(cls: type) -> dict[str, Any]:
    """The attributes that are neither code nor the class's own machinery."""
    own = vars(cls).items()
    if any(hasattr(cls, name) for name in ("_member_map_", "_fields")):
        return {}
    return {
        name: value
        for name, value in own
        if type(name) is str and name[:2] != "__" and name != ABC_STATE
        if not (hasattr(type(value), "__get__") or issubclass(type(value), type))
    }


def field_counters(cls: type) -> dict[str, Any]:
    """As in a dataclass's `field(default_factory=itertools.count().__next__)`."""
    found = {}
    for name, field in vars(cls).get("__dataclass_fields__", {}).items():
        held = referents(factory := field.default_factory)
        held += referents(*[each for each in held if type(each) is tuple])
        for each in held if not isinstance(factory, type) else ():
            if type(each) is itertools.count:
                found[f"{name}.default_factory"] = each
    return found


def _is_generated(function: FunctionType) -> bool:
    while type(vars(function).get("__wrapped__")) is FunctionType:
        function = vars(function)["__wrapped__"]
    is_librarys = is_imported(function) and not is_users(function)
    return is_librarys or "<attrs generated" in function.__code__.co_filename


class Namespaces:
    """Which live globals go with the name of a saved module."""

    def __init__(self) -> None:
        self._met: dict[str, dict[str, Any]] = {}

    def meet(self, saved: FunctionType, live: FunctionType) -> None:
        if saved.__qualname__ == live.__qualname__ and is_users(live):
            self._met.setdefault(str(saved.__globals__.get("__name__")), live.__globals__)

    def named(self, module: object) -> dict[str, Any]:
        name = "__main__" if module in MAIN_MODULES else str(module)
        return self._met.get(str(module)) or namespace_of(sys.modules.get(name))

    def find(self, module: object, qualname: str) -> Any:
        """What the live module holds under that name, or None."""
        first, *rest = qualname.split(".")
        found = self.named(module).get(first)
        for part in rest:
            found = vars(found).get(part) if isinstance(found, type) else None
        return found

    def counterpart(self, saved: Any) -> Any:
        """The live class or function of the same name, or None."""
        found = self.find(saved.__module__, saved.__qualname__)
        if isinstance(saved, type):
            return found if isinstance(found, type) else None
        found = function_in(found)
        # A decorator's wrapper and the function within it go by one name.
        while type(found) is FunctionType and found.__code__.co_name != saved.__code__.co_name:
            found = vars(found).get("__wrapped__")
        return found if type(found) is FunctionType else None

    def siblings(self, closure: FunctionType) -> list[CodeType]:
        """The code of each function by its name, in the live function that makes such closures."""
        module, qualname = origin(closure)
        outer, _, rest = qualname.partition(".<locals>.")
        maker = functions_in(self.find(module, outer)).get("")
        found = [maker.__code__] if maker and rest else []
        for name in rest.replace(".<locals>", "").split("."):
            inner = [each for code in found for each in code.co_consts if type(each) is CodeType]
            found = [code for code in inner if code.co_name == name]
        return found

    def edited_code(self, saved: FunctionType, before: list[str]) -> CodeType | None:
        """What the live program has in place of a closure's code; `before` were its siblings."""
        codes, own = self.siblings(saved), code_digest(saved)
        places = [n for n, stored in enumerate(before) if is_stored_digest_of(stored, own)]
        if not places or len(codes) != len(before) or own in digests_of(codes):
            return None
        return codes[places[0]]


def origin(function: FunctionType) -> tuple[str, str]:
    """Its module, and the name that its code was written under."""
    qualname = describe_code(function.__code__, function).qualname
    return str(function.__globals__.get("__name__")), qualname


def digests_of(codes: list[CodeType]) -> list[str]:
    return [facts_of(code).digest.hex() for code in codes]


_MUTATORS = frozenset(
    "add append appendleft clear difference_update discard extend extendleft fill insert "  # noqa: SIM905
    "intersection_update move_to_end pop popitem popleft put remove reverse rotate setdefault "
    "sort subtract update".split()
)
_LOADS = ("LOAD_GLOBAL", "LOAD_DEREF")
_REBINDS = ("STORE_GLOBAL", "DELETE_GLOBAL", "STORE_DEREF", "DELETE_DEREF")
# How high the stack stands, counted from the container, when one of its items is changed.
_ITEM_WRITES = {"STORE_SUBSCR": 2, "DELETE_SUBSCR": 2, "STORE_SLICE": 3}
_SHUFFLES = ("SWAP", "ROT_THREE", "ROT_FOUR")


def can_run(function: FunctionType, code: CodeType) -> bool:
    """Whether the function's cells and defaults will do for other code."""
    old = function.__code__
    return set(code.co_freevars) <= set(old.co_freevars) and _parameters(code) == _parameters(old)


def _parameters(code: CodeType) -> tuple[str, ...]:
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]


def is_imported(function: FunctionType) -> bool:
    """Whether it runs in a module of this process. One that was loaded by value does not."""
    space = function.__globals__
    return namespace_of(sys.modules.get(str(space.get("__name__")))) is space


@functools.lru_cache(maxsize=1024)
def names_changed(code: CodeType) -> tuple[frozenset[str], frozenset[str]]:
    """The outer variables that the code assigns, and those whose value it visibly changes."""
    assigned, mutated = set(), set()
    for each in nested_codes(code):
        steps = [step for step in dis.get_instructions(each) if step.opname != "EXTENDED_ARG"]
        for position, step in enumerate(steps):
            if step.opname in _REBINDS and ("GLOBAL" in step.opname or _is_free(step, code)):
                assigned.add(step.argval)
            elif step.opname in _LOADS and _is_mutated(steps[position + 1 : position + 60]):
                mutated.add(step.argval)
    return frozenset(assigned), frozenset(mutated)


@functools.lru_cache(maxsize=1024)
def attributes_changed(code: CodeType) -> frozenset[tuple[str, str]]:
    """The attributes that the code assigns or visibly changes, each after its owner's name."""
    found = set()
    for each in nested_codes(code):
        steps = [step for step in dis.get_instructions(each) if step.opname != "EXTENDED_ARG"]
        for position, step in enumerate(steps):
            if step.opname not in ("LOAD_ATTR", "STORE_ATTR", "DELETE_ATTR"):
                continue
            is_updated = steps[position - 1].opname in ("COPY", "DUP_TOP")
            owner = steps[position - 1 - is_updated]
            following = steps[position + 1 : position + 60]
            if step.opname != "LOAD_ATTR" or is_updated or _is_mutated(following):
                name = "type" if owner.opname.startswith("CALL") else owner.argval
                found.add((str(name[-1] if type(name) is tuple and name else name), step.argval))
    return frozenset(found)


@functools.lru_cache(maxsize=1024)
def names_counted(code: CodeType) -> frozenset[str]:
    """The attributes and globals that the code gives a sum, as in `cls.born += 1`."""
    steps = list(dis.get_instructions(code))
    return frozenset(
        step.argval
        for at, step in enumerate(steps)
        if step.opname in ("STORE_ATTR", "STORE_GLOBAL")
        for each in steps[at - 1 - (step.opname == "STORE_ATTR") : at]
        if each.opname.endswith(("_ADD", "_SUBTRACT")) or each.argrepr in ("+", "+=", "-", "-=")
    )


def changed_by_methods(cls: type) -> set[str]:
    """The attributes that an instance's own methods change, once it has been made."""
    methods = [each for base in cls.__mro__ if is_users(base) for each in methods_of(base).items()]
    return {
        attribute
        for name, method in methods
        if name not in ("__init__", "__post_init__", "__setstate__")
        for code in _codes_within(method)
        for owner, attribute in attributes_changed(code)
        if owner in code.co_varnames[:1]
    }


def _codes_within(function: Any) -> list[CodeType]:
    """Its own, and that of what it decorates."""
    found = []
    while type(function) is FunctionType and function.__code__ not in found:
        found.append(function.__code__)
        function = vars(function).get("__wrapped__")
    return found


def _is_mutator(name: str) -> bool:
    return name in _MUTATORS or (name[-1] == "_" and name[0] != "_")  # As torch's `mul_` is.


def _is_free(step: dis.Instruction, code: CodeType) -> bool:
    return step.argval in code.co_freevars


def _is_mutated(following: list[dis.Instruction]) -> bool:
    """Follow a value that was just loaded, and items taken from it, until the stack drops it."""
    height, shuffled = 1, False
    for step in following:
        name = step.opname
        if name in _ITEM_WRITES:
            return height == _ITEM_WRITES[name] + shuffled
        if height == 1 and name in ("LOAD_ATTR", "LOAD_METHOD") and _is_mutator(step.argval):
            # A fitted estimator's `coef_` is only read.
            return step.argval in _MUTATORS or name == "LOAD_METHOD" or "self" in step.argrepr
        if name == "STORE_ATTR":
            return height == 1 + shuffled
        shuffled = name in _SHUFFLES or name == "ROT_TWO"
        height += dis.stack_effect(step.opcode, step.arg, jump=False)
        if height < 1 or (height == 1 and name.startswith("CALL")):
            break
    return False
