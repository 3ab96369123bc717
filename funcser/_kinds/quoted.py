"""The globals that a function names only in strings, as in `frame.query("a > @limit")`."""

from __future__ import annotations

from collections.abc import Iterable
from types import CodeType, FunctionType, ModuleType
from typing import Any

from .._code.names import nested_codes
from .._code.quotes import all_names, marked_names, names_in
from .._code.records import CodeInfo, docstring_of
from .._policy.locating import namespace_of
from .kind import Session
from .lookup import families
from .storage import CONTAINERS

# These take a bare expression. Their names are common, so the package must be at hand too.
_BARE = {
    "eval": "pandas",
    "evaluate": "numexpr",
    "dmatrix": "patsy",
    "dmatrices": "patsy",
    "model_matrix": "formulaic",
}
_LONGEST_TEXT, _MOST_ITEMS, _DEEPEST = 10_000, 1_000, 3


def quoted_globals(
    function: FunctionType, info: CodeInfo, given: Iterable[object] = ()
) -> dict[str, Any]:
    """Each by name. `given` are the arguments of a call, whose strings count as its own."""
    space, found = function.__globals__, {}
    held = held_by(function, info) if info.evaluates else []
    packages = {*map(_package_of, held), *(name.partition(".")[0] for name, _, _ in info.imports)}
    is_evaluated = any(_BARE[word] in packages for word in _BARE if word in info.words)
    for code in nested_codes(function.__code__):
        texts = _constants(code)
        if info.evaluates and code is function.__code__:
            texts += strings_among([*held, *given])
        local = {*code.co_varnames, *code.co_cellvars, *code.co_freevars, *info.globals}
        for text in texts:
            is_magic = "get_ipython" in info.globals
            for name in all_names(text) if is_magic else names_in(text, is_evaluated):
                if name in space and name not in local and name[:2] != "__":
                    found[name] = space[name]
    return dict(sorted(found.items()))


def add_quoted(session: Session, function: Any, info: CodeInfo, slots: dict[str, Any]) -> None:
    """A word may only happen to be a global's name, so one that cannot be saved stays behind."""
    for name, value in quoted_globals(function, info).items():
        if name in slots or (session.leaves_out and session.leaves_out(function.__globals__, name)):
            continue
        if session.can_save(value):
            slots[name] = value
        elif info.evaluates and any(name in marked_names(text) for text in info.strings):
            session.warn(
                function,
                f"a string in it names the global {name!r}, which cannot be saved.",
                f'Save that by name, with funcser.register("{name}", {name}), or have the query '
                "name only the value that it needs.",
            )


def words_in(info: CodeInfo) -> tuple[str, ...]:
    """Those of its strings, of which some may be submodules, as in "y ~ scipy.stats.zscore(x)"."""
    texts = (text.replace(".", " ") for text in info.strings)
    return tuple(sorted({word for text in texts for word in all_names(text)} - {*info.words}))


def held_by(function: FunctionType, info: CodeInfo) -> list[Any]:
    space, variables = function.__globals__, families.variables
    values = [space[name] for name in info.globals if name in space]
    return [
        *values,
        *variables.closure_of(function).values(),
        *variables.defaults_of(function).values(),
    ]


def _package_of(value: object) -> str:
    if type(value) is ModuleType:
        return str(namespace_of(value).get("__name__")).partition(".")[0]
    return str(value.__module__).partition(".")[0] if type(value) is FunctionType else ""


def _constants(code: CodeType) -> list[str]:
    doc = docstring_of(code)
    return strings_among([each for each in code.co_consts if each is not doc])


def strings_among(values: Iterable[Any], depth: int = _DEEPEST) -> list[str]:
    found = []
    for value in values:
        if type(value) is str and len(value) <= _LONGEST_TEXT:
            found.append(value)
        elif depth and id(type(value)) in CONTAINERS and len(value) <= _MOST_ITEMS:
            found += strings_among(value.values() if type(value) is dict else value, depth - 1)
    return found
