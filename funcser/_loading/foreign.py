"""Tell when cloudpickle or dill wrote bytecode for another Python, which would crash this one.

Their streams name no version, so this judges the instructions themselves.
"""

from __future__ import annotations

import opcode
import re
from functools import lru_cache
from typing import Any

from .._errors import DeserializeError
from .._python.versions import HAS, PYTHON
from .source import Source

_CACHES: Any = getattr(opcode, "_inline_cache_entries", {})
_WIDTHS = {
    number: 2 + 2 * (_CACHES.get(name, 0) if hasattr(_CACHES, "get") else _CACHES[number])
    for name, number in opcode.opmap.items()
    if 0 < number < 256 and not name.startswith("INSTRUMENTED")
}
_HAS_RESUME = HAS["qualified code"]
_ENDINGS = {
    number
    for name, number in opcode.opmap.items()
    if name.startswith(("RETURN_VALUE", "RETURN_CONST", "RAISE_VARARGS", "RERAISE", "JUMP_"))
}
# A mark, six counts and some bytes: how the arguments of a code object begin.
_CODE_ARGUMENTS = re.compile(rb"\((?:K.|M..|J....){6}(?:C(.)|B(....))", re.DOTALL)


@lru_cache(maxsize=256)
def is_native(instructions: bytes) -> bool:
    position, seen = 0, []
    while position < len(instructions):
        width = _WIDTHS.get(instructions[position])
        if width is None or instructions[position + 2 : position + width] != bytes(width - 2):
            return False
        seen.append(instructions[position])
        position += width
    if _HAS_RESUME and opcode.opmap["RESUME"] not in seen:
        return False
    return bool(seen) and seen[-1] in _ENDINGS


def check_arguments(library: str, arguments: tuple[Any, ...]) -> None:
    """Takes what is about to be passed to a maker of code objects."""
    for position in range(1, len(arguments)):
        instructions = arguments[position]
        if type(arguments[position - 1]) is int and type(instructions) is bytes:
            if not is_native(instructions):
                names = [each for each in arguments if type(each) is str]
                raise DeserializeError(
                    f"cannot load {names[-1] if names else 'a function'}: {library} saved its "
                    f"bytecode on another Python, and it would crash Python {PYTHON}.\n"
                    "  Load it on the Python that saved it, and save it again with funcser."
                )
            return


def checked_for_dill(create_code: Any) -> Any:
    def create(*arguments: Any) -> Any:
        check_arguments("dill", arguments)
        return create_code(*arguments)

    return create


def check_cloudpickle(origin: Any) -> None:
    """Its streams call the code type itself, which cannot be wrapped: it may be data as well."""
    source = Source(origin)
    if _looks_native(source.sample()) and source.protocol() >= 3:
        return
    from .scan import Scan

    with source.again() as file:
        calls = Scan(file).run().calls if file else []
    for call in reversed(calls):  # A function comes after the code within it.
        if getattr(call.function, "arguments", None) == ("CodeType",):
            check_arguments("cloudpickle", tuple(map(_as_bytes, call.arguments)))


def _looks_native(data: Any) -> bool:
    for match in _CODE_ARGUMENTS.finditer(data):
        size = int.from_bytes(match[1] or match[2], "little")
        if size > len(data) or not is_native(bytes(data[match.end() : match.end() + size])):
            return False
    return True


def _as_bytes(value: Any) -> Any:
    """Before protocol 3, bytes are written as a call that encodes a string."""
    if str(getattr(value, "function", "")) == "_codecs:encode":
        return value.arguments[0].encode("latin1")
    return value
