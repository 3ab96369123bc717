"""What a function needs that its bytecode does not read as a global."""

from __future__ import annotations

import builtins
import sys
from contextlib import suppress
from importlib import import_module
from types import FunctionType, ModuleType

from .._code.records import CodeInfo
from .._policy.by_value import ValuePlan
from .._policy.locating import MAIN_MODULES
from .._rebuild.modules import absolute_name, importer_of
from .._types import Any
from .functions import submodules
from .kind import Session
from .variables import identifiers

_HINT_MODULES = ("typing", "typing_extensions", "types", "collections.abc", "annotationlib")


def add_surroundings(
    session: Session, function: Any, info: CodeInfo, slots: dict[str, Any]
) -> None:
    space, own = function.__globals__, function.__builtins__
    if "__subclasses__" in info.words:
        _add_subclasses(function, slots)
    if own is not vars(builtins) and not importer_of(own):
        wanted = (*info.globals, "__import__", "__build_class__")
        slots[".builtins"] = {name: own[name] for name in wanted if name in own}
    elif modules := _imported_by_value(session, space, info):
        slots[".imports"] = modules


def _add_subclasses(function: Any, slots: dict[str, Any]) -> None:
    """A class holds its subclasses weakly, so code that asks for them must bring and keep them."""
    owner = function.__globals__.get(function.__qualname__.partition(".")[0])
    found = [each for each in (owner, *slots.values()) if issubclass(type(each), type)]
    found = list({id(c): c for c in found if c.__module__ == function.__module__}.values())
    first, seen = len(found), set(map(id, found))
    for cls in found:
        fresh = [each for each in type.__subclasses__(cls) if id(each) not in seen]
        seen.update(map(id, fresh))
        found += [each for each in fresh if each.__module__ == function.__module__]
    if found[first:]:
        slots[f"<subclasses for {function.__qualname__}>"] = tuple(found[first:])


def add_annotated_names(
    space: dict[str, Any], annotations: dict[str, Any], slots: dict[str, Any]
) -> None:
    """`get_type_hints` evaluates string annotations in the function's globals."""
    pending, seen = list(annotations.values()), set()
    for hint in pending:
        if type(hint).__module__ in _HINT_MODULES and "Literal" not in type(hint).__name__:
            arguments = getattr(hint, "__args__", None)
            pending += arguments if type(arguments) is tuple else ()
            hint = getattr(hint, "__forward_arg__", None)
        for name in identifiers(_without_literals(hint)) if type(hint) is str else ():
            if name not in seen and name in space and _is_hint(space[name]):
                seen.add(name)
                slots[name] = space[name]
                pending.append(space[name])
    packages = [space[name] for name in sorted(seen) if type(space[name]) is ModuleType]
    if packages:
        dotted = " ".join(map(repr, pending[: len(annotations)])).replace(".", " ")
        found = submodules(packages, tuple(dict.fromkeys(identifiers(dotted))))
        if found:
            slots[".submodules"] = (*slots.get(".submodules", ()), *found)


def annotated_words(annotations: dict[str, Any]) -> set[str]:
    """Every name that the annotations could mean as text, and some more."""
    return {word for hint in annotations.values() for word in identifiers(repr(hint))}


def _without_literals(text: str) -> str:
    """`Literal["train"]` says nothing of a function named train."""
    if "Literal[" not in text:
        return text
    import re

    return re.sub(r"Literal\[[^]]*]", lambda found: re.sub(r"(['\"]).*?\1", "", found[0]), text)


def _is_hint(value: object) -> bool:
    kind = type(value)
    if kind is int or kind is float:
        return True  # As in Annotated[int, Below(LIMIT)].
    return issubclass(kind, type | ModuleType | FunctionType) or kind.__module__ in _HINT_MODULES


def _imported_by_value(session: Session, space: dict[str, Any], info: CodeInfo) -> dict[str, Any]:
    """The modules that the function's own import statements name, and the reader will lack."""
    importer = importer_of(space.get("__builtins__"))
    received = importer.modules if importer else {}
    found = {}
    for name, level, members in info.imports:
        full = absolute_name(name, level, space)
        if not full or full in MAIN_MODULES:
            continue
        parts = full.split(".")
        parents = [] if members else [".".join(parts[:end]) for end in range(1, len(parts))]
        for each in (*parents, full, *(f"{full}.{member}" for member in members)):
            module = received.get(each) or (None if full in received else _find(session, each))
            if module is not None and not isinstance(module, ModuleType):
                found[each] = module  # A shipped package's stand-in for a standard module.
            elif module is not None and type(session.choose(module).plan) is ValuePlan:
                found[each] = module
    return found


def _find(session: Session, name: str) -> ModuleType | None:
    if name not in sys.modules and session.engine.context.by_value_covers(name):
        top = name.partition(".")[0]
        # What the function would import when first called has to be imported to be sent.
        if top in sys.modules or _is_to_be_shipped(session, top):
            with suppress(ImportError):
                import_module(name)
    module = sys.modules.get(name)
    return module if isinstance(module, ModuleType) else None


def _is_to_be_shipped(session: Session, top: str) -> bool:
    from importlib.util import find_spec

    if top in session.policy.by_value:
        return True
    spec = None if top in sys.stdlib_module_names else find_spec(top)
    places = [spec.origin or "", *(spec.submodule_search_locations or ())] if spec else []
    return bool(places) and not any("-packages" in place for place in places)
