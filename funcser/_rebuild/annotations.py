"""Annotations that the writer could not evaluate, as Python 3.14 allows."""

from __future__ import annotations

from .._python.annotations import LAZY
from .._types import Any
from .._wire import wire

_VALUE, _FORWARDREF, _STRING = 1, 3, 4


class Unresolved:
    """An `__annotate__` function made of the annotations' text, and those values that exist."""

    def __init__(self, namespace: dict[str, Any], text: dict[str, str], values: dict[str, Any]):
        self.namespace, self.text, self.values = namespace, text, values

    def __call__(self, format: int, /) -> dict[str, Any]:
        if format == _STRING:
            return dict(self.text)
        if format not in (_VALUE, _FORWARDREF):
            raise NotImplementedError(format)
        return {name: self._value(name, format) for name in self.text}

    def _value(self, name: str, format: int) -> Any:
        if name in self.values:
            return self.values[name]
        try:
            return eval(self.text[name], self.namespace)
        except NameError:
            if format == _VALUE:
                raise
        from typing import ForwardRef

        return ForwardRef(self.text[name])


@wire
def annotate(text: dict[str, str], values: dict[str, Any]) -> Unresolved:
    """Stands for a function that the compiler made, which `update_wrapper` copies to others."""
    return Unresolved({}, text, values)


def set_unresolved(
    target: Any, namespace: dict[str, Any], text: dict[str, str], values: dict[str, Any]
) -> None:
    assign = type.__setattr__ if isinstance(target, type) else setattr
    if LAZY:
        assign(target, "__annotate__", Unresolved(namespace, text, values))
    else:
        assign(target, "__annotations__", {**text, **values})
