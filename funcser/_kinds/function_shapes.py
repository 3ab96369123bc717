"""The shapes of functions, cells and code, the same on every Python."""

from __future__ import annotations

from types import CellType, CodeType, FunctionType
from typing import Any

from .._code.names import nested_codes
from .._code.records import describe_code
from .._python.docstrings import dedented_doc
from .functions import function_contents
from .kind import Describer
from .shapes import Shape, as_attribute, as_item, pairs, table, without_place
from .variables import cell_values, cells_of, defaults_of

# Where a function was defined, and what the process happens to have imported.
_PLACE = frozenset(
    (
        ".__name__",
        ".__qualname__",
        ".__doc__",
        ".__module__",
        ".submodules",
        ".possible_submodules",
        ".possible_imports",
        ".package",
    )
)
# Tables whose entries a path names directly.
_NAMED_TABLES: dict[str, Any] = {
    **dict.fromkeys((".__defaults__", ".__kwdefaults__"), "default {!r}".format),
    ".__annotations__": "annotation {!r}".format,
    ".attributes": as_attribute,
}
_COMPILER_CELLS = ("__classdict__", "__conditional_annotations__")


def function_shape(describer: Describer, function: Any, with_globals: bool = True) -> Shape:
    contents = function_contents(describer.session, function)
    head = function.__name__, dedented_doc(function.__doc__), *_given_qualname(function)
    if ".cases" in contents:
        cases = Shape("cases", [part for case in contents[".cases"] for part in case])
        state = table(without_place(contents[".attributes"]))
        return Shape("dispatcher", (*head, cases, state), mutable=True)
    facts = describer.code_facts(function.__code__, function)
    entries = {}
    for key, value in contents.items():
        if key[0] == ".":
            if key not in _PLACE:
                entries.update(_attribute_shapes(key, value))
        # A class body reads __name__ unasked, and pytest's asserts read names with "@".
        elif with_globals and key[0] not in "^@" and (key != "__name__" or facts.names_module):
            entries[key] = value
    if function.__defaults__ and len(function.__defaults__) <= function.__code__.co_argcount:
        entries[".__defaults__"] = table(defaults_of(function), "default {!r}".format)
        entries.pop(".__kwdefaults__", None)
    for name, cell in cells_of(function).items() if function.__closure__ else ():
        if name not in _COMPILER_CELLS:
            entries["^" + name] = cell
    variables = table(describer.variables(function, entries), _label)
    return Shape("function", (*head, facts.digest, variables), mutable=True)


def _given_qualname(function: FunctionType) -> tuple[str, ...]:
    """Unless it only says where the function was defined."""
    is_place = function.__qualname__.rpartition(".")[2] == function.__name__
    return () if is_place else (_qualname(function),)


def _qualname(function: FunctionType) -> str:
    """From 3.12, these comprehensions are no scopes of their own."""
    steps = function.__qualname__.split(".")
    return ".".join(each for each in steps if each not in ("<listcomp>", "<setcomp>", "<dictcomp>"))


def _reads_qualname(function: FunctionType) -> bool:
    info = describe_code(function.__code__, function)
    if "__qualname__" not in info.words:
        return False
    import dis

    # Every class body stores the name.
    steps = (
        step for code in nested_codes(function.__code__) for step in dis.get_instructions(code)
    )
    return any(step.argval == "__qualname__" and step.opname != "STORE_NAME" for step in steps)


def read_qualnames(functions: list[FunctionType]) -> list[list[tuple[object, object]]]:
    """Where each was defined counts too, if any of them can tell."""
    if any(map(_reads_qualname, functions)):
        return [[(each, _qualname(each))] for each in functions]
    return []


def _label(key: str) -> str | None:
    if key[0] == ".":
        return None if key in _NAMED_TABLES else key
    return f"closure {key[1:]!r}" if key[0] == "^" else f"global {key!r}"


def _attribute_shapes(key: str, value: Any) -> dict[str, Any]:
    if key == ".attributes":
        # Before 3.12, a loaded function keeps __type_params__ among its attributes.
        rest = without_place(value)
        moved = (
            {".__type_params__": rest.pop("__type_params__")} if "__type_params__" in rest else {}
        )
        return {key: pairs(rest), **moved} if rest else moved
    if key == ".unresolved_annotations":
        return {".__annotations__": table({**value[0], **value[1]}, "annotation {!r}".format)}
    return {key: table(value, _NAMED_TABLES.get(key, as_item)) if type(value) is dict else value}


def sharing_globals(functions: list[FunctionType]) -> list[list[object]]:
    """Groups of functions that share globals, where one of them assigns what they use."""
    infos = [(each, describe_code(each.__code__, each)) for each in functions]
    if not any(info.written or info.reaches_globals for _, info in infos):
        return []
    written = {(id(each.__globals__), name) for each, info in infos for name in info.written}
    groups: dict[int, list[object]] = {}
    for function, info in infos:
        key = id(function.__globals__)
        if info.reaches_globals or info.written or any((key, n) in written for n in info.globals):
            groups.setdefault(key, []).append(function)
    return list(groups.values())


def code_shape(describer: Describer, code: CodeType) -> Shape:
    digest = describer.code_facts(code, None).digest
    return Shape("code", (code.co_name, digest, *sorted(code.co_freevars)))


def cell_shape(describer: Describer, cell: CellType) -> Shape:
    return Shape("cell", cell_values(cell), mutable=True, names=("",))
