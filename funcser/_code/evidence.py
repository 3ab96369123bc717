"""What a live code object tells about how it was compiled, and whether another equals it."""

from __future__ import annotations

import marshal
from collections.abc import Iterator
from types import CodeType

from .._python.versions import HAS, MINOR
from .._types import Any
from .names import nested_codes
from .syntax import FUTURE_FLAGS

NESTED, ITERABLE_COROUTINE, _METHOD = 0x10, 0x100, 0x8000000
# The flags that do not follow from the text, and have one value on every version.
CARRIED_FLAGS = FUTURE_FLAGS | NESTED | ITERABLE_COROUTINE

_COMPARED = (
    "co_code",
    "co_name",
    "co_firstlineno",
    "co_names",
    "co_varnames",
    "co_freevars",
    "co_cellvars",
    "co_argcount",
    "co_posonlyargcount",
    "co_kwonlyargcount",
    *(("co_exceptiontable", "co_qualname") if HAS["qualified code"] else ()),
)


def same_code(live: CodeType, made: CodeType) -> bool:
    """Compare all but the file name. Lines count too, or a traceback would show wrong text."""
    for name in _COMPARED:
        if getattr(live, name) != getattr(made, name):
            return False
    return (
        not (live.co_flags ^ made.co_flags) & ~_METHOD
        and len(live.co_consts) == len(made.co_consts)
        and all(map(_same_constant, live.co_consts, made.co_consts))
        and _same_positions(live, made)
    )


def _same_constant(live: Any, made: Any) -> bool:
    if type(live) is not type(made):
        return False
    if type(live) is CodeType:
        return same_code(live, made)
    return constant_key(live) == constant_key(made)


def constant_key(value: Any) -> tuple[type, object]:
    """Give a key that tells 1 from 1.0 and True, and 0.0 from -0.0. It is always a pair."""
    kind = type(value)
    if kind is float or kind is complex:
        return kind, marshal.dumps(value, 2)
    if kind is tuple or kind is frozenset:
        return kind, kind(map(constant_key, value))
    if kind is slice:
        return kind, constant_key((value.start, value.stop, value.step))
    if kind in (str, int, bool, bytes):
        return kind, value
    return kind, id(value)


def _same_positions(live: Any, made: Any) -> bool:
    if live.co_linetable == made.co_linetable:
        return True
    if not HAS["qualified code"]:
        return False
    # Under -X no_debug_ranges, one side or both have lines but no columns.
    return all(
        ours == theirs or (ours[0] == theirs[0] and None in (ours[2], theirs[2]))
        for ours, theirs in zip(live.co_positions(), made.co_positions(), strict=False)
    ) and bool(live.co_linetable)


def context_of(code: CodeType, qualname: str = "") -> dict[str, Any]:
    """Give the fields of a Source that come from the code. `qualname` is a guess for 3.10."""
    scope = _inner_scope(code)
    return {
        "filename": code.co_filename,
        "first_line": code.co_firstlineno,
        "name": code.co_name,
        "qualname": getattr(code, "co_qualname", None) or scope or qualname,
        "scope": scope,
        "minor": MINOR,
        "flags": code.co_flags & CARRIED_FLAGS,
        "free": code.co_freevars,
        "imported": imported_names(code)[0],
    }


def _inner_scope(code: CodeType) -> str:
    """Find the qualified name that `code` was compiled under, from the code nested in it."""
    for inner in code.co_consts:
        if type(inner) is not CodeType:
            continue
        ending = ("." if code.co_name == "<genexpr>" else ".<locals>.") + inner.co_name
        # On 3.10 a function's qualified name is a constant of its parent; a class's is its own.
        known = getattr(inner, "co_qualname", None)
        for name in [known] if known else (*inner.co_consts[:1], *code.co_consts):
            if type(name) is str and name.endswith(ending):
                return name[: -len(ending)]
    return ""


def class_names(code: CodeType, text: str, qualname: str) -> list[str]:
    """List the classes that may have mangled private names in `text`, likeliest first."""
    if "__" not in text:
        return [""]
    found: dict[str, None] = {}
    for member in nested_codes(code):
        for name in member.co_names + member.co_varnames + member.co_freevars + member.co_cellvars:
            if name[:1] == "_" and name[1:2] != "_" and name[-2:] != "__":
                cut = name.find("__")
                while cut > 0:
                    if name[cut:] in text:
                        found[name[1:cut]] = None
                    cut = name.find("__", cut + 1)
    parts = qualname.split(".")
    enclosing = [
        part.lstrip("_")
        for part, following in zip(parts, parts[1:], strict=False)
        if following != "<locals>" and part.isidentifier()
    ][-1:]
    likeliest = [name for name in enclosing if name in found]
    return list(dict.fromkeys([*likeliest, "", *found, *enclosing]))


def imported_names(code: CodeType) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Find names that compile as they do when the module imports them, and doubtful ones.

    From 3.11, `name.attribute()` is a method call unless the module imports `name`, and from 3.12
    `super().attribute` is one instruction unless the module binds `super`. A name is doubtful
    when it is seen both ways, as `(other or name).attribute()` can make an imported one seem.
    """
    if not HAS["imports change method calls"]:
        return (), ()
    plain: set[str] = set()
    called: set[str] = set()
    for member in nested_codes(code):
        if "super" in member.co_names:
            plain.add("super")
        if member.co_names:
            for name, is_method in _attribute_owners(member):
                (called if is_method else plain).add(name)
    plain = set(filter(str.isidentifier, plain))
    return tuple(sorted(plain - called)), tuple(sorted(plain & called))


def _attribute_owners(code: Any) -> Iterator[tuple[str, bool]]:
    from opcode import opname

    previous, previous_argument, extension = "", 0, 0
    raw = code.co_code
    for operation, argument in zip(raw[::2], raw[1::2], strict=True):
        if not operation:
            continue
        name = opname[operation]
        argument |= extension
        extension = argument << 8 if name == "EXTENDED_ARG" else 0
        if name == "LOAD_SUPER_ATTR":
            yield "super", True
        elif name in ("LOAD_ATTR", "LOAD_METHOD"):
            is_method = name == "LOAD_METHOD" or (HAS["flagged attributes"] and argument & 1 == 1)
            yield _loaded_name(code, previous, previous_argument), is_method
        if name not in ("EXTENDED_ARG", "NOP"):
            previous, previous_argument = name, argument


def _loaded_name(code: Any, operation: str, argument: int) -> Any:
    if operation == "LOAD_GLOBAL":
        return code.co_names[argument >> 1]
    if operation in ("LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS"):
        return code.co_names[argument]
    if "_LOAD_FAST" in operation:
        return code._varname_from_oparg(argument & 15)
    if operation.startswith("LOAD_") and ("FAST" in operation or "DEREF" in operation):
        return code._varname_from_oparg(argument)
    return ""
