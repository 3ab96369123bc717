"""Save the definition itself, as bytecode or as verified source."""

from __future__ import annotations

from types import CodeType, FunctionType, ModuleType

from .._code.records import Record, describe_code
from .._errors import NOT_PYTHON
from .._python.annotations import LAZY, of_annotate
from .._python.classes import is_mutable_type
from .._types import Any
from .locating import namespace_of
from .protocol import Context, Plan, Refusal

_NATIVE = Refusal(NOT_PYTHON)


class ValuePlan(Plan):
    """The reducers take the object apart. A function or code object brings its `record`."""

    __slots__ = ("record",)

    def __init__(self, record: Record | None = None) -> None:
        self.record = record
        self.portable = record is None or record.portable


class BytecodeStrategy:
    name = "bytecode"

    def plan(self, obj: Any, context: Context) -> Plan | Refusal:
        return _plan(obj, bytecode=True, source="source" in context.order)


class SourceStrategy:
    name = "source"

    def plan(self, obj: Any, context: Context) -> Plan | Refusal:
        return _plan(obj, bytecode=False, source=True)


def _plan(obj: Any, bytecode: bool, source: bool) -> Plan | Refusal:
    if type(obj) is FunctionType or type(obj) is CodeType:
        function = obj if type(obj) is FunctionType else None
        code: Any = function.__code__ if function else obj
        info = describe_code(code, function)
        is_annotate = LAZY and function and info.name == "__annotate__"
        if is_annotate and isinstance(info.source(code, function), str):
            from .._rebuild.annotations import annotate

            return Plan(annotate, of_annotate(function))  # The compiler made it, from no text.
        record = info.record(code, function, bytecode, source)
        return Refusal(record) if isinstance(record, str) else ValuePlan(record)
    return _NATIVE if is_native(obj) else ValuePlan()


def is_native(obj: Any) -> bool:
    """Whether `obj` is a class or module of compiled code, which only an import can give."""
    if issubclass(type(obj), ModuleType):
        return is_compiled(namespace_of(obj))
    if not issubclass(type(obj), type):
        return False
    return not is_mutable_type(obj) or any(
        type(value).__name__ in ("wrapper_descriptor", "method_descriptor")
        and value.__objclass__ is obj
        for value in list(vars(obj).values())
    )


def is_compiled(space: dict[str, Any]) -> bool:
    """Whether these are the globals of a built-in or extension module."""
    origin = getattr(space.get("__spec__"), "origin", None)
    return origin == "built-in" or str(space.get("__file__")).endswith((".so", ".pyd"))
