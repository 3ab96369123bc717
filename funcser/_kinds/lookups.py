"""Globals that a function looks up by a text that it computes, with `eval` or `globals()`."""

from __future__ import annotations

import sys
from types import FunctionType, ModuleType
from typing import Any

from .._code import uses
from .._code.quotes import all_names
from .._code.records import CodeInfo, describe_code
from .._policy.locating import MAIN_MODULES, is_local
from .._python.classes import functions_in
from .._rebuild.steps import last
from .borrowed import home_of
from .functions import submodules
from .kind import Reduce, Reduction, Session
from .load_hooks import binding
from .quoted import held_by, strings_among
from .steps import Step
from .storage import stored_attributes

_CAUSE = "it looks up globals by a name that it computes, and only those that it spells go along."
_REMEDY = "Keep what it may ask for in a dict that it names, or pass that dict to eval."
_SHORTEST_PART = 3


class _Followed(set[int]):
    """The ids of methods whose texts were found in instances."""


def _named(session: Session, space: dict[str, Any], texts: list[str]) -> dict[str, Any]:
    """The globals that the texts name, whole or by a part that ends or starts with `_`."""
    words = {word for text in texts for word in all_names(text)}
    parts = [word for word in words if len(word) >= _SHORTEST_PART and word.strip("_")]
    starts, ends = (tuple(word for word in parts if word[side] == "_") for side in (-1, 0))
    names = [name for name in list(space) if type(name) is str and name[:2] != "__"]
    return {
        name: space[name]
        for name in names
        if (name in words or name.startswith(starts) or name.endswith(ends))
        and not (session.leaves_out and session.leaves_out(space, name))
        and session.can_save(space[name])
    }


def add_looked_up(session: Session, function: Any, info: CodeInfo, slots: dict[str, Any]) -> None:
    space, places = function.__globals__, list(uses.lookups(function.__code__))
    home = home_of(space)
    if not places or (home and not is_local(home) and not session.engine.refusal_of(home)):
        return  # A library's closure uses the reader's globals of it.
    found = _named(session, space, [*info.strings, *strings_among(held_by(function, info))])
    slots.update(found)
    steps = [step for _, operands in places for step in operands]
    if found or not any("LOAD_FAST" in step.opname for step in steps):
        return
    if home and session.engine.refusal_of(home):
        whole = {k: v for k, v in space.copy().items() if k[:2] != "__"}
        if session.can_save(sys.modules[home]):
            slots.update(whole)  # A module that is being shipped has no secrets from its code.
            return
    is_any_left = any(name not in slots and str(name)[:2] != "__" for name in list(space))
    if is_any_left and id(function) not in session.memory[_Followed]:
        session.warn(function, _CAUSE, _REMEDY)


def with_unseen_globals(session: Session) -> list[Any]:
    """The functions met so far that may read globals which were left out."""
    return [function for (_, cause), (function, _) in session.doubts.items() if cause == _CAUSE]


def warn_of_main(session: Session, function: Any, info: CodeInfo) -> None:
    """For a script's function that may reach for its own module."""
    asks_for_it = "modules" in info.words and not {"__name__", "__main__"}.isdisjoint(info.words)
    if any(name in MAIN_MODULES for name, _, _ in info.imports) or (
        asks_for_it
        and any(
            use.path[-1] == "modules" and use.is_indexed for use in uses.uses_in(function.__code__)
        )
    ):
        session.warn(
            function,
            "it looks into the module __main__, which will be the reader's own script.",
            "Name the globals that it needs, or keep them in a dict that it names.",
        )


def with_names_in_texts(usual: Reduce, cls: type) -> Reduce:
    """For a class with a method that evaluates text: an instance brings what its strings name."""
    methods = [
        function
        for base in cls.__mro__[:-1]
        for attribute in list(vars(base).values())
        for function in functions_in(attribute).values()
        if _evaluates_attribute(function)
    ]

    def reduce(session: Session, obj: Any) -> Reduction:
        value = usual(session, obj)
        if not session.leaves_the_process or type(value) is not tuple or len(value) < 3:
            return value
        texts, steps = strings_among(stored_attributes(obj).values()), []
        for method in methods:
            session.memory[_Followed].add(id(method))
            session.take_back(method, _CAUSE)
            if found := _named(session, method.__globals__, texts):
                packages = [each for each in found.values() if type(each) is ModuleType]
                words = tuple(word for text in texts for word in all_names(text.replace(".", " ")))
                steps.append(
                    binding(session, method, {**found, ".submodules": submodules(packages, words)})
                )
        return (*value[:2], Step(last, (*steps, value[2])), *value[3:]) if steps else value

    return reduce if methods else usual


def _evaluates_attribute(function: FunctionType) -> bool:
    code = function.__code__
    if not describe_code(code, function).reaches_globals or not code.co_argcount:
        return False
    others = code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]
    places = [operands for _, operands in uses.lookups(code)]
    # The text is the first thing that the call loads.
    texts = [next((s.argval for s in steps if "LOAD_FAST" in s.opname), None) for steps in places]
    return bool(texts) and not any(text in others for text in texts)
