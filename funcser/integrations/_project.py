"""The modules beside a client's script, and whether a worker has the same ones."""

from __future__ import annotations

import sys
from importlib.util import find_spec
from types import CodeType, FunctionType, ModuleType
from typing import Any
from weakref import WeakKeyDictionary

from xxhash import xxh3_128_hexdigest

from .._code.names import imports_in, nested_codes
from .._hashing import fingerprint
from .._policy.locating import MAIN_MODULES, is_local, namespace_of, resolve
from .._policy.policy import DEFAULT
from .._python.classes import functions_in
from .._python.frames import Tolerate
from .._rebuild.modules import absolute_name

# A module, and a qualified name in it or "".
Place = tuple[str, str]
# By name: the digest of a module, and of each of the project's modules that it imports.
# Under "module:name", that of a setting which the client has changed.
Needs = dict[str, str]


class _Text:
    """A module's file as it was when first asked for. `digest` is None if it is not what ran."""

    def __init__(self, module: ModuleType) -> None:
        space = namespace_of(module)
        self.spec, self.imports = space.get("__spec__"), [str(space.get("__package__") or "")]
        self.digest: str | None = None
        path = space.get("__file__")
        with Tolerate():
            text = _read(path)
            codes = nested_codes(compile(text, path or "", "exec", dont_inherit=True))
            for name, level, members in imports_in(codes):
                full = absolute_name(name, level, space)
                self.imports += [full, *(f"{full}.{member}" for member in members)]
            if set(codes).issuperset(_codes_from(path, space)):
                self.digest = xxh3_128_hexdigest(text)


_texts: WeakKeyDictionary[ModuleType, _Text] = WeakKeyDictionary()


def _read(path: str | None) -> bytes:
    if path is None:
        return b""  # A namespace package.
    with open(path, "rb") as file:
        return file.read().replace(b"\r\n", b"\n")


def _codes_from(path: object, space: dict[str, Any]) -> list[CodeType]:
    values = list(space.values())
    values += [each for cls in values if issubclass(type(cls), type) for each in vars(cls).values()]
    codes = [function.__code__ for each in values for function in functions_in(each).values()]
    return [code for code in codes if code.co_filename == path]


def _text_of(module: ModuleType) -> _Text:
    text = _texts.get(module)
    if text is None or text.spec is not namespace_of(module).get("__spec__"):  # It was reloaded.
        text = _texts[module] = _Text(module)
    return text


def _module(name: str) -> ModuleType | None:
    """The imported module of that name, if it is the project's."""
    module = sys.modules.get(name)
    if type(module) is not ModuleType or name in MAIN_MODULES or not is_local(name):
        return None
    is_ours = name.partition(".")[0] == "funcser"
    return None if is_ours or vars(module).get("__spec__") is None else module


def note_imported() -> None:
    """Read the files now, lest they be edited before anyone asks."""
    for module in filter(None, map(_module, list(sys.modules))):
        _text_of(module)


def place_of(obj: Any) -> Place | None:
    """For a module of the project, or a function or class that importing one would give."""
    if type(obj) is ModuleType:
        place = str(vars(obj).get("__name__")), ""
    elif type(obj) is FunctionType or issubclass(type(obj), type) or functions_in(obj):
        place = str(getattr(obj, "__module__", "")), str(getattr(obj, "__qualname__", "<"))
    else:
        return None
    module = None if "<" in place[1] else _module(place[0])
    if module is None or DEFAULT.by_value_covers(place[0]):  # The user asked for it to be shipped.
        return None
    return place if (resolve(*place) if place[1] else module) is obj else None


def needs_of(name: str) -> Needs | None:
    """None if it must be shipped, as some file has been edited since it was imported."""
    needs: Needs = {}
    pending = [name]
    for each in pending:
        if each not in needs and (module := _module(each)) is not None:
            text = _text_of(module)
            if text.digest is None:
                return None
            needs[each] = text.digest
            pending += [each.rpartition(".")[0], *text.imports]
    return needs


def has_same(needs: Needs | None) -> bool:
    """Whether this process has imported those very modules, or would."""
    # A package comes before its modules, as looking for one of those imports it.
    return needs is not None and all(":" in k or _digest(k) == needs[k] for k in sorted(needs))


def digest_of(value: object) -> str:
    with Tolerate():
        return fingerprint([value])
    return ""


def _digest(name: str) -> str | None:
    module = sys.modules.get(name)
    if type(module) is ModuleType:
        return _text_of(module).digest
    with Tolerate():
        if (spec := find_spec(name)) is not None:
            return xxh3_128_hexdigest(_read(spec.origin if spec.has_location else None))
    return None
