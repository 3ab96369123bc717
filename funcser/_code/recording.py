"""Keep what is handed to compile, exec and eval, so that generated code has source too."""

from __future__ import annotations

import _ast
import os
import pickle
import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from types import CodeType

from .._python.frames import caller_globals, raise_if_interruption
from .._types import Any
from .names import nested_codes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .source import Source

    # (file name, text), or (None, pickled syntax tree): a tree's file name is not reported.
    Entry = tuple[str | None, bytes]

_MOST_BYTES = 32 << 20
_OVERHEAD = 256

# Oldest first, each with the hashes of the code that seems to have come from it.
_kept: OrderedDict[Entry, list[int]] = OrderedDict()
_kept_bytes = 0
# Without these, saving N functions that were generated alike would try N * N texts.
_hints: dict[int, Entry] = {}
_just_compiled = threading.local()
# Reentrant, since a finalizer that runs in the middle of `_keep` may compile something.
_lock = threading.RLock()
_active: set[Recording] = set()
_hooked = False


class Recording:
    """Recording is on until `stop()`, or the end of the `with` block. What was kept stays."""

    def stop(self) -> None:
        _active.discard(self)

    def __enter__(self) -> Recording:
        _active.add(self)
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()


def record_source() -> Recording:
    """Start keeping the text or syntax tree handed to `compile`, `exec` and `eval`.

    Code that is generated while this is on can be loaded by other Python versions, with its
    original text. Use it as a context manager, or call it once and leave it on. It covers all
    threads, and keeps the latest 32 MiB.
    """
    global _hooked
    with _lock:
        # An audit hook can never be removed, so there is none until it is asked for.
        if not _hooked:
            sys.addaudithook(_audit)
            _hooked = True
    return Recording().__enter__()


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if not _active:
        return
    if event == "compile" and len(arguments) == 2:
        _note_compile(caller_globals().get("__name__"), *arguments)
    elif event == "exec" and len(arguments) == 1 and type(arguments[0]) is CodeType:
        _note_exec(arguments[0])


def _note_exec(code: CodeType) -> None:
    entry = vars(_just_compiled).pop("entry", None)
    with _lock:
        if entry not in _kept or _kept[entry]:
            return
        try:
            hashes = _kept[entry] = [hash(member) for member in nested_codes(code)]
        except TypeError:  # a constant that is not hashable
            return
        _hints.update(dict.fromkeys(hashes, entry))
        _grow(len(hashes) * _OVERHEAD)


def _note_compile(module: object, subject: object, filename: object) -> None:
    if module == f"{__package__}.syntax":
        return
    if type(subject) is bytes and isinstance(filename, str):
        # Imported modules have their files, and would crowd out what has none.
        if module not in ("importlib._bootstrap", "_frozen_importlib"):
            _keep(filename, subject)
    elif isinstance(subject, _ast.AST):
        try:
            # A copy, since the caller may go on to change the tree.
            _keep(None, pickle.dumps(_plain(subject)))
        except Exception as error:  # an error here would come out of the user's own call to compile
            raise_if_interruption(error)
            return


def _plain(node: Any) -> Any:
    """Copy a tree without the subclasses and extra attributes that tools put in it."""
    if isinstance(node, list):
        return [_plain(item) for item in node]
    if not isinstance(node, _ast.AST):
        return node
    kind = next(base for base in type(node).__mro__ if vars(_ast).get(base.__name__) is base)
    copy = kind.__new__(kind)
    for name in kind._fields + kind._attributes:
        if hasattr(node, name):
            setattr(copy, name, _plain(getattr(node, name)))
    return copy


def _keep(filename: str | None, data: bytes) -> None:
    if len(data) + _OVERHEAD > _MOST_BYTES:
        return
    entry = _just_compiled.entry = (filename, data)
    with _lock:
        known = entry in _kept
        _kept[entry] = _kept.pop(entry, [])
        _grow(0 if known else len(data) + _OVERHEAD)


def _grow(size: int) -> None:
    global _kept_bytes
    _kept_bytes += size
    while _kept_bytes > _MOST_BYTES and _kept:
        oldest, hashes = _kept.popitem(last=False)
        _kept_bytes -= len(oldest[1]) + (1 + len(hashes)) * _OVERHEAD
        for value in hashes:
            if _hints.get(value) == oldest:
                del _hints[value]


def _entries_for(code: CodeType) -> Iterator[Entry]:
    """Yield what may define `code`: the likeliest, and then the newest first."""
    try:
        hint = _hints.get(hash(code))
    except TypeError:
        hint = None
    if hint:
        yield hint
    words = _words(code)
    with _lock:
        entries = list(_kept)
    for entry in reversed(entries):
        # What ast.parse was given has no file name, but its tree may be compiled under one.
        named = entry[0] in (code.co_filename, "<unknown>", None)
        if named and entry != hint and all(word in entry[1] for word in words):
            yield entry


def find(code: CodeType, search: Callable[[str | bytes], Source | None]) -> Source | None:
    """Give the first source that `search` finds in a recorded text, or that a tree gives."""
    for filename, data in _entries_for(code):
        if filename is None:
            from .trees import source_from_tree

            source = source_from_tree(code, pickle.loads(data))
        else:
            # A str arrives as UTF-8, and its coding line then counts for nothing; in bytes it does.
            source = search(data)
            if source is None and b"coding" in data:
                source = search(data.decode(errors="replace"))
        if source:
            return source
    return None


def _reset_lock() -> None:
    global _lock
    _lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_lock)


def _words(code: CodeType) -> list[bytes]:
    """List names that any text or tree of `code` must hold, to pass over most without parsing."""
    names = code.co_varnames + code.co_names
    return [
        name.encode()
        for name in names
        if name.isascii() and name.isidentifier() and "__" not in name
    ]
