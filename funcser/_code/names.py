"""What a code object asks of its surroundings: globals, attributes and imports."""

from __future__ import annotations

from collections.abc import Iterator
from opcode import EXTENDED_ARG, opmap
from types import CodeType

from .._python.versions import HAS

TYPE_CHECKING = False
if TYPE_CHECKING:
    # module, level, the names imported from it
    Import = tuple[str, int, tuple[str, ...]]

_LOAD_GLOBAL, _LOAD_NAME = opmap["LOAD_GLOBAL"], opmap["LOAD_NAME"]
_STORE_NAME, _IMPORT_NAME = opmap["STORE_NAME"], opmap["IMPORT_NAME"]
_SETUP_ANNOTATIONS = opmap["SETUP_ANNOTATIONS"]
_WRITES = {opmap["STORE_GLOBAL"], opmap["DELETE_GLOBAL"]}
_OTHER_READS = {opmap["DELETE_GLOBAL"], opmap.get("LOAD_FROM_DICT_OR_GLOBALS")}
_BRANCHES = {
    number
    for name, number in opmap.items()
    if any(word in name for word in ("JUMP", "FOR_ITER", "DELETE_NAME", "EXC", "SETUP_FINALLY"))
}
_PASSING = ("EXTENDED_ARG", "COPY", "DUP_TOP")
_WITHIN_A_PATH = (EXTENDED_ARG, opmap["LOAD_ATTR"], opmap.get("CACHE"))
_GLOBAL_SHIFT = int(HAS["flagged globals"])


def nested_codes(code: CodeType) -> list[CodeType]:
    """`code` and all the code within it, outermost first."""
    found = [code]
    for each in found:
        found += [const for const in each.co_consts if type(const) is CodeType]
    return found


def globals_read(codes: list[CodeType]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for code in codes if code.co_names for name in _reads(code)))


def globals_written(codes: list[CodeType]) -> tuple[str, ...]:
    """The globals that the code assigns or deletes."""
    names = []
    for code in codes:
        if not _WRITES.isdisjoint(code.co_code[::2]):
            import dis

            names += [step.argval for step in dis.get_instructions(code) if step.opcode in _WRITES]
    return tuple(names)


def made_at_import(module: CodeType) -> frozenset[str]:
    """The globals that a module's top level sets to a call's result, and that nothing else sets."""
    import dis

    made: set[str] = set()
    others = set(globals_written(nested_codes(module)))
    steps = [step for step in dis.get_instructions(module) if step.opname not in _PASSING]
    for before, step in zip(steps, steps[1:], strict=False):
        if step.opcode == _STORE_NAME:
            (made if before.opname.startswith("CALL") else others).add(step.argval)
    return frozenset(made - others)


def _reads(code: CodeType) -> Iterator[str]:
    names, raw = code.co_names, code.co_code
    bound, branched, high = set(), False, 0
    # A class body makes its own `__annotations__` before it reads that name.
    own = "__annotations__" if _SETUP_ANNOTATIONS in raw[::2] else None
    for operation, low in zip(raw[::2], raw[1::2], strict=True):
        argument = high | low
        high = argument << 8 if operation == EXTENDED_ARG else 0
        if operation == _LOAD_GLOBAL:
            yield names[argument >> _GLOBAL_SHIFT]
        elif operation in _OTHER_READS or (operation == _LOAD_NAME and argument not in bound):
            if names[argument] != own:
                yield names[argument]
        elif operation == _STORE_NAME and not branched:
            # A class body that surely bound the name no longer reads the global.
            bound.add(argument)
        elif operation in _BRANCHES:
            branched = True
            bound.clear()


def strings_in(codes: list[CodeType]) -> tuple[str, ...]:
    """The string constants, which `getattr`, `eval` and `globals()` may use as names."""
    pending = [const for code in codes for const in code.co_consts]
    for const in pending:
        if type(const) in (tuple, frozenset):
            pending += const
    return tuple(sorted({const for const in pending if type(const) is str and len(const) < 500}))


def has_marked_strings(codes: list[CodeType]) -> bool:
    """Whether any string constant could be a query with an `@name`, or a formula."""
    pending = [const for code in codes for const in code.co_consts]
    for const in pending:
        if type(const) is tuple:
            pending += const
        elif type(const) is str and ("@" in const or "~" in const):
            return True
    return False


def imports_in(codes: list[CodeType]) -> tuple[Import, ...]:
    found = []
    for code in codes:
        if _IMPORT_NAME not in code.co_code[::2]:
            continue
        import dis

        steps = [step for step in dis.get_instructions(code) if step.opcode != EXTENDED_ARG]
        for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
            if step.opcode == _IMPORT_NAME:
                depth = level.argval if type(level.argval) is int else 0
                found.append(
                    (step.argval, depth, names.argval if type(names.argval) is tuple else ())
                )
    return tuple(found)


def sets_attributes(code: CodeType) -> bool:
    return opmap["STORE_ATTR"] in code.co_code[::2]


def attributes_set(code: CodeType) -> list[tuple[str, str]]:
    """The global and the last attribute of each `a.b.c = ...`. Quick, as a first save asks."""
    raw, found = code.co_code, []
    root, high = None, 0
    for operation, low in zip(raw[::2], raw[1::2], strict=True) if sets_attributes(code) else ():
        argument = high | low
        high = argument << 8 if operation == EXTENDED_ARG else 0
        if operation in (_LOAD_NAME, _LOAD_GLOBAL):
            root = code.co_names[argument >> (_GLOBAL_SHIFT if operation == _LOAD_GLOBAL else 0)]
        elif operation == opmap["STORE_ATTR"] and root is not None:
            found.append((root, code.co_names[argument]))
        elif operation not in _WITHIN_A_PATH:
            root = None
    return found


def identities_compared(
    codes: list[CodeType], among: list[str] | None = None
) -> tuple[tuple[str, ...], ...]:
    """The variables, or their attributes, that the code compares with `is`."""
    if not any(opmap["IS_OP"] in code.co_code[::2] for code in codes):
        return ()
    from .uses import compared

    return compared(codes, among)
