"""What the rest of a function's file says of it. Most files are cleared without being parsed."""

from __future__ import annotations

import _ast
import os
import sys
from collections.abc import Iterator
from functools import lru_cache
from types import BuiltinFunctionType, FunctionType

from .._python.versions import VERSION_INFO
from .._types import Any
from .syntax import COMPILE_ERRORS, parse
from .texts import texts_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .._python.changes import Doubt
    from .choices import Choices
    from .locate import Text

    # A module, and a name in it; no name for the module itself.
    Place = tuple[str, str]

_VERSION_WORDS = ("version_info", "hexversion", "python_version", "compat.", ".PY", "ImportError")
_OWN_PATHS = os.path.__name__
# The modules whose constants differ between systems.
OF_THE_SYSTEM = ("os", "os.path", "errno", "signal", "socket")
_VERSION = VERSION_INFO[:2]


def chosen_by_version(function: FunctionType) -> list[Doubt]:
    """Each choice of its module that `function` rests on, and another Python would not make."""
    code, space = function.__code__, function.__globals__
    is_installed = (
        "-packages" in code.co_filename or space.get("__name__") in sys.stdlib_module_names
    )
    if is_installed and "<locals>" in function.__qualname__:
        return []  # A library's closure, whose globals are the reader's own.
    text = next(texts_for(code, space), None)
    choices = None if text is None or text.origin else choices_in(text, space)
    return choices.doubts_about(code) if choices else []


def choices_in(text: Text, space: dict[str, Any]) -> Choices | None:
    known = _known(text)
    if "tests" not in known:
        whole = "\n".join(text.lines)
        known["tests"] = any(word in whole for word in _VERSION_WORDS) or any(
            may_be_flag(value) and f"{name} =" not in whole and str(name) in whole
            for name, value in list(space.items())
        )
    if not known["tests"]:
        return None
    from .choices import Choices

    return Choices(_statements(text), known, space)


def imported_from_system(function: FunctionType, names: tuple[str, ...]) -> dict[str, Place]:
    """The globals whose meaning only their import statement tells.

    `from os import sep` is the reader's separator, and no mere string. `import posixpath` stays
    what it is, although the same module would be the reader's own as `os.path`.
    """
    space = function.__globals__
    wanted = [name for name in names if _may_be_of_the_system(space.get(name))]
    text = next(texts_for(function.__code__, space), None) if wanted else None
    known = {} if text is None else _known(text)
    if text is not None and "imports" not in known:
        whole = "\n".join(text.lines)
        is_telling = _OWN_PATHS in whole or any(
            f"from {home} import" in whole for home in OF_THE_SYSTEM
        )
        known["imports"] = dict(_imports(_statements(text))) if is_telling else {}
    places = known.get("imports", {_OWN_PATHS: (_OWN_PATHS, "")})
    return {
        name: places[name]
        for name in wanted
        if name in places and (places[name][0] == _OWN_PATHS or type(space[name]) in (str, int))
    }


def _may_be_of_the_system(value: Any) -> bool:
    kind = type(value)
    if kind is FunctionType or kind is BuiltinFunctionType:
        return value.__module__ in (_OWN_PATHS, os.name)
    return kind is int or (kind is str and len(value) < 20) or value is os.path


def _imports(statements: list[Any]) -> Iterator[tuple[str, Place]]:
    for node in statements:
        home = getattr(node, "module", None)
        if type(node) is _ast.Import:
            yield from (
                (n.asname or n.name, (n.name, "")) for n in node.names if n.name == _OWN_PATHS
            )
        elif (
            type(node) is _ast.ImportFrom
            and home in (*OF_THE_SYSTEM, _OWN_PATHS)
            and not node.level
        ):
            yield from ((n.asname or n.name, (home, n.name)) for n in node.names)


def _statements(text: Text) -> list[Any]:
    known = _known(text)
    if "statements" not in known:
        try:
            known["statements"] = parse("\n".join(text.lines)).body
        except COMPILE_ERRORS:
            known["statements"] = []
    return known["statements"]  # type: ignore[no-any-return]


@lru_cache(maxsize=16)
def _known(text: Text) -> dict[Any, Any]:
    """Where facts about one text are kept."""
    return {}


def may_be_flag(value: Any) -> bool:
    if type(value) is tuple and len(value) > 1:
        return type(value[0]) is type(value[1]) is int and value[:2] == _VERSION
    return type(value) is bool
