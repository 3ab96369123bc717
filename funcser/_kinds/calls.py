"""What the running script has registered under a name, as in `colormaps.register(x, name="corp")`.

Such an entry may hold nothing of the script's, so only the call shows that the import did not make
it. It goes with a function that has the same name as a string.
"""

from __future__ import annotations

from types import CodeType, FunctionType, ModuleType

from .._code.records import CodeInfo
from .._python.frames import script_calls
from .._types import Any
from .kind import Session
from .lookup import families
from .scripts import tops_of

# The package; the name; the call, if it must make an entry under that name; and where the call is.
Key = tuple[str, str, str | None, CodeType, int]

# Their tables are in compiled code, where `process.py` finds the entries.
_KNOWN_OTHERWISE = ("builtins", "codecs", "csv", "sqlite3")
# This is asked by the names of files, so a function that uses it may need any of its entries.
_BY_FILE = "mimetypes"
_searched: set[tuple[str, str]] = set()


def _may_register(name: str) -> bool:
    return "register" in name or (name.startswith("add") and name != "add")


def keys_registered(info: CodeInfo, used: set[str]) -> list[Key]:
    """`used` are the packages of the function that `info` describes. Calls yet to come count."""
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
            if "CALL" in use.taker.opname and _may_register(use.path[-1]):
                tops = tops_of([root]).intersection(used).difference(_KNOWN_OTHERWISE)
                steps = [step for step in use.operands if step.opname != "PUSH_NULL"]
                call = ".".join(use.path) if use.path[-1].startswith("register") else None
                found += [
                    (top, step.argval, None if place else call, code, use.taker.offset)
                    for top in (tops if isinstance(root, (ModuleType, FunctionType, type)) else ())
                    for place, step in enumerate(steps)
                    if step.opname == "LOAD_CONST" and type(step.argval) is str
                    if top == _BY_FILE or step.argval in info.strings
                ]
    return list(dict.fromkeys(found))


def entries_under(session: Session, function: Any, keys: list[Key], taken: list[Any]) -> list[Any]:
    """The entries for these keys, other than those that were `taken` already."""
    chosen = []
    reached = {id(frame.f_code): frame.f_lasti for frame in script_calls()}
    for package, key, call, code, offset in keys:
        if session.engine.refusal_of(package) or any(entry[2] == key for entry in taken):
            continue
        is_past = offset < reached.get(id(code), offset + 1)
        found = families.registries.with_key(package, key)
        if is_past and not found and (package, key) not in _searched:
            _searched.add((package, key))  # The call may have made the table itself.
            families.registries.forget(package)
            found = families.registries.with_key(package, key)
        chosen += found
        if call and is_past and not found and not session.wants_all_state:
            session.warn(
                function,
                f"it names {key!r}, which the script gave to {call}. The reader's {package} "
                "will not know of it.",
                "Register it in the function, or in a module that the reader imports.",
            )
    return families.registries.saveable(session, function, chosen)  # type: ignore[no-any-return]
