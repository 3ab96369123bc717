"""The enums of the user's other modules, by the names that a variable holding one would have.

A function may be handed a member that it never names, as in `def path(split): f"{split}.csv"`.
"""

from __future__ import annotations

import sys
from types import FunctionType, ModuleType

from .._types import Any

# The last globals that were asked about, by id and size, and the answer.
_last: tuple[tuple[int, int], dict[str, type]] = (0, 0), {}


def enums_by_word(space: dict[str, Any]) -> dict[str, type]:
    """`DataSplit` is under "split" and "datasplit", and under each dataclass field of its type."""
    global _last
    key, known = (id(space), len(space)), _last
    if known[0] != key:
        known = _last = key, _find(space) if "enum" in sys.modules else {}
    return known[1]


def _find(space: dict[str, Any]) -> dict[str, type]:
    found, meta = {}, sys.modules["enum"].EnumMeta
    for module in _own_modules(space):
        for cls in [each for each in list(module.values()) if issubclass(type(each), type)]:
            if type(cls) is meta and cls.__module__ == module["__name__"]:
                name = cls.__name__.removesuffix("Enum")
                start = max((n for n, letter in enumerate(name) if letter.isupper()), default=0)
                found[name.lower()] = found[name[start:].lower()] = cls
            fields = vars(cls).get("__dataclass_fields__")
            for name, field in fields.items() if type(fields) is dict else ():
                hint = getattr(field, "type", None)
                hint = module.get(hint) if type(hint) is str else hint
                found.update({name: hint} if type(hint) is meta else {})
    return found


def _own_modules(space: dict[str, Any]) -> list[dict[str, Any]]:
    """The globals of those that `space` has imported, or has imported from."""
    names = set()
    for value in list(space.values()):
        kind = type(value)
        if kind is ModuleType:
            names.add(vars(value).get("__name__"))
        elif kind is FunctionType or issubclass(kind, type):
            home = value.__module__ if kind is FunctionType else vars(value).get("__module__")
            names.add(home if type(home) is str else None)
    found = []
    for name in sorted(each for each in names if type(each) is str):
        module = sys.modules.get(name)
        if type(module) is ModuleType and name.partition(".")[0] not in sys.stdlib_module_names:
            own = vars(module)
            if own is not space and own.get("__spec__") and "-packages" not in str(own["__spec__"]):
                found.append(own)
    return found
