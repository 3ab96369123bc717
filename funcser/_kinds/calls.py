"""What the running script has registered under a name, as in `colormaps.register(x, name="corp")`.

Such an entry may hold nothing of the script's, so only the call shows that the import did not make
it. It goes with a function that has the same name as a string.
"""

from __future__ import annotations

from types import FunctionType, ModuleType

from .._code.records import CodeInfo
from .._python.frames import script_calls
from .._types import Any
from .kind import Session
from .lookup import families
from .scripts import tops_of

# The package, the name, and the call if it must have made an entry under that name.
Key = tuple[str, str, str | None]

# Their tables are in compiled code, where `process.py` finds the entries.
_KNOWN_OTHERWISE = ("builtins", "codecs", "csv", "sqlite3")
# This is asked by the names of files, so a function that uses it may need any of its entries.
_BY_FILE = "mimetypes"


def _may_register(name: str) -> bool:
    return "register" in name or (name.startswith("add") and name != "add")


def keys_registered(info: CodeInfo, used: set[str]) -> list[Key]:
    """`used` are the packages of the function that `info` describes."""
    found: list[Key] = []
    for frame in script_calls():
        code = frame.f_code
        may_match = _BY_FILE in used or any(
            type(each) is str and each in info.strings for each in code.co_consts
        )
        if not (may_match and any(map(_may_register, code.co_names))):
            continue
        from .._code.uses import uses_in

        for use in uses_in(code):
            root = frame.f_globals.get(use.path[0])
            is_call = "CALL" in use.taker.opname and use.taker.offset < frame.f_lasti
            if is_call and _may_register(use.path[-1]):
                tops = tops_of([root]).intersection(used).difference(_KNOWN_OTHERWISE)
                steps = [step for step in use.operands if step.opname != "PUSH_NULL"]
                is_certain = use.path[-1].startswith("register")
                found += [
                    (top, step.argval, ".".join(use.path) if is_certain and not place else None)
                    for top in (tops if isinstance(root, (ModuleType, FunctionType, type)) else ())
                    for place, step in enumerate(steps)
                    if step.opname == "LOAD_CONST" and type(step.argval) is str
                    if top == _BY_FILE or step.argval in info.strings
                ]
    return list(dict.fromkeys(found))


def entries_under(session: Session, function: Any, keys: list[Key], taken: list[Any]) -> list[Any]:
    """The entries for these keys, other than those that were `taken` already."""
    chosen = []
    for package, key, call in keys:
        if session.engine.refusal_of(package) or any(entry[2] == key for entry in taken):
            continue
        found = families.registries.with_key(package, key)
        chosen += found
        if call and not found and not session.wants_all_state:
            session.warn(
                function,
                f"it names {key!r}, which the script gave to {call}. The reader's {package} "
                "will not know of it.",
                "Register it in the function, or in a module that the reader imports.",
            )
    return families.registries.saveable(session, function, chosen)  # type: ignore[no-any-return]
