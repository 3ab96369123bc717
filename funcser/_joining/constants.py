"""Which objects a load joins even where it is expected to make copies.

A round trip in one process is a way to copy. So there an object that can change is the reader's own
only if code relies on its identity, as in `self.options is DEFAULTS`.
"""

from __future__ import annotations

import dis
from collections.abc import Iterable
from functools import lru_cache
from types import CodeType, FunctionType

from .._code.names import nested_codes
from .._code.records import describe_code
from .._kinds.lookup import family_of
from .._kinds.owned import has_setters
from .._kinds.storage import ATOMS, Role, stored_attributes
from .._policy.engine import is_definition
from .._python.classes import functions_in
from .._rebuild.arrival import value_in
from .._types import Any

_OPERAND_LENGTH = 6


def is_hashed_by_identity(obj: object) -> bool:
    return type(obj).__hash__ is object.__hash__


def is_constant(obj: Any, is_named: bool) -> bool:
    """Whether nothing is meant to change it. `is_named` says that a variable holds it."""
    kind = type(obj)
    if id(kind) in ATOMS or kind is object or is_definition(obj) or functions_in(obj):
        return True
    family = family_of(kind)
    role = family.role_of(kind)
    if role == Role.INSTANCE and is_hashed_by_identity(obj):
        if stored_attributes(obj) and (not is_named or has_setters(kind)):
            return False
    elif role not in Role.IMMUTABLE:
        return role == Role.MEMBER
    return all(is_constant(each, False) for each in family.read(obj).others())


def reads_data(function: FunctionType) -> bool:
    space = function.__globals__
    values = [space[n] for n in describe_code(function.__code__, function).globals if n in space]
    values += [value_in(cell, "") for cell in function.__closure__ or ()]
    return not all(issubclass(type(each), type) for each in values)


def compared_names(functions: Iterable[FunctionType]) -> tuple[set[str], set[str]]:
    """The variables and attributes that their code compares with `is`, and with `==` or `in`."""
    found = [_compared_in(function.__code__) for function in functions]
    return {n for each in found for n in each[0]}, {n for each in found for n in each[1]}


@lru_cache(maxsize=512)
def _compared_in(code: CodeType) -> tuple[set[str], set[str]]:
    by_identity: set[str] = set()
    by_value: set[str] = set()
    for each in nested_codes(code):
        recent: list[Any] = []
        for step in dis.get_instructions(each):
            if step.opname in ("IS_OP", "COMPARE_OP", "CONTAINS_OP"):
                if recent and recent[-1] is not None:
                    names = by_identity if step.opname == "IS_OP" else by_value
                    names.update(n for n in recent[-_OPERAND_LENGTH:] if type(n) is str)
                recent = []
            elif step.opname.startswith(("LOAD_", "BINARY_", "BUILD_")):
                recent += step.argval if step.opname.count("FAST") > 1 else [step.argval or 0]
                if step.opname == "LOAD_CONST":
                    recent[-1] = None if step.argval is None else 0
            elif step.opname != "EXTENDED_ARG":
                recent = []
    return by_identity, by_value
