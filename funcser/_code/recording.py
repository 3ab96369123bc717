"""Keep what is handed to compile, exec and eval, so that generated code has source too."""

from __future__ import annotations

import _ast
import pickle
import sys
import threading

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType
    from typing import Any

    from .source import Source

_MOST_BYTES = 32 << 20
_ENTRY_OVERHEAD = 256

# (file name, text), or (None, pickled syntax tree): a tree's file name is not reported. Oldest
# first. Reentrant, since a finalizer that runs in the middle of `_keep` may compile something.
_kept: dict[tuple[str | None, bytes], None] = {}
_kept_bytes = 0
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
    if event != "compile" or not _active or len(arguments) != 2:
        return
    caller = sys._getframe().f_back
    module = caller.f_globals.get("__name__") if caller else None
    if module == f"{__package__}.syntax":
        return
    subject, filename = arguments
    if type(subject) is bytes and isinstance(filename, str):
        # Imported modules have their files, and would crowd out what has none.
        if module not in ("importlib._bootstrap", "_frozen_importlib"):
            _keep(filename, subject)
    elif isinstance(subject, _ast.AST):
        try:
            # A copy, since the caller may go on to change the tree.
            _keep(None, pickle.dumps(_plain(subject)))
        except Exception:  # an error here would come out of the user's own call to compile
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
    global _kept_bytes
    if len(data) + _ENTRY_OVERHEAD > _MOST_BYTES:
        return
    with _lock:
        if (filename, data) in _kept:
            del _kept[filename, data]
        else:
            _kept_bytes += len(data) + _ENTRY_OVERHEAD
        _kept[filename, data] = None
        while _kept_bytes > _MOST_BYTES:
            oldest = next(iter(_kept))
            del _kept[oldest]
            _kept_bytes -= len(oldest[1]) + _ENTRY_OVERHEAD


def texts_for(code: CodeType) -> Iterator[str | bytes]:
    """Yield the recorded texts that may define `code`, newest first."""
    words = _words(code)
    for filename, data in reversed(list(_kept)):
        # What ast.parse was given has no file name, but its tree may be compiled under one.
        if filename in (code.co_filename, "<unknown>") and all(word in data for word in words):
            # A str arrives as UTF-8, and its coding line then counts for nothing; in bytes it does.
            yield data.decode(errors="replace").removeprefix("\ufeff")
            if b"coding" in data:
                yield data


def source_from_trees(code: CodeType) -> Source | None:
    words = _words(code)
    for filename, data in reversed(list(_kept)):
        if filename is None and all(word in data for word in words):
            from .trees import source_from_tree

            if source := source_from_tree(code, pickle.loads(data)):
                return source
    return None


def _words(code: CodeType) -> list[bytes]:
    """List names that any text or tree of `code` must hold, to pass over most without parsing."""
    names = code.co_varnames + code.co_names
    return [
        name.encode()
        for name in names
        if name.isascii() and name.isidentifier() and "__" not in name
    ]
