"""Show the text of received code to inspect and traceback, through linecache."""

from __future__ import annotations

import _thread
import linecache
import os
from collections.abc import Iterator

from .._python.frames import raise_if_interruption
from .._types import Any
from .source import EXPRESSIONS, RECOVERED_COMMENT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .source import Source

# Names that the reader's own code has, or may be given later, with other text.
_GENERIC = (
    "<string>",
    "<stdin>",
    "<console>",
    "<input>",
    "<unknown>",
    "<ast>",
    "<template>",
    "<frozen ",
    "<timed ",
    "<doctest ",
    "<python-input-",
    "<lambdifygenerated-",
    "<eval_with_key>",
)


class Lease:
    """Keeps one text visible under `filename` until it is released."""

    __slots__ = ("_held", "filename")

    def __init__(self, piece: _Piece) -> None:
        self.filename = piece.view.name
        self._held = [piece]

    def release(self) -> None:
        """Safe to call twice, from any thread, and from a collection in the middle of `publish`."""
        try:
            _released.append(self._held.pop())
        except IndexError:
            return
        _drain()


class _Piece:
    """One published text, however many leases share it."""

    __slots__ = ("key", "leases", "lines", "source", "view")
    view: _View

    def __init__(self, source: Source, key: tuple[Any, ...]) -> None:
        self.source = source
        self.key = key
        self.lines = source.text[:-1].split("\n")
        self.leases = 0


class _View:
    """The pieces published under one name, as the sequence of lines that linecache holds."""

    def __init__(self, name: str, original: str, shown: bool) -> None:
        self.name = name
        self.original = original
        self.shown = shown  # if not, the reader's own text is the same, and is shown instead
        self.rows: dict[int, list[_Piece]] = {}
        self.length = 0

    def accepts(self, piece: _Piece) -> bool:
        source = piece.source
        for number, line in enumerate(piece.lines, source.first_line):
            if number in self.rows and self._line(number) != line:
                return False
        # A longer version of the same def would show in place of this one.
        return source.kind in EXPRESSIONS or all(
            other.source.text == source.text
            for other in self.rows.get(source.first_line, ())
            if other.source.first_line == source.first_line and other.source.kind not in EXPRESSIONS
        )

    def add(self, piece: _Piece) -> None:
        piece.view = self
        first = piece.source.first_line
        end = first + len(piece.lines)
        for number in range(first, end):
            self.rows.setdefault(number, []).append(piece)
        self.length = max(self.length, end - 1)

    def remove(self, piece: _Piece) -> None:
        first = piece.source.first_line
        for number in range(first, first + len(piece.lines)):
            self.rows[number].remove(piece)
            if not self.rows[number]:
                del self.rows[number]

    def covering(self, number: int) -> list[_Piece]:
        return list(self.rows.get(number, ()))

    def _line(self, number: int) -> str:
        for piece in self.rows.get(number, ()):
            return piece.lines[number - piece.source.first_line]
        return ""

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[str]:
        return (self._line(number) + "\n" for number in range(1, self.length + 1))

    def __getitem__(self, index: int | slice) -> Any:
        numbers = range(1, self.length + 1)[index]
        if isinstance(numbers, int):
            return self._line(numbers) + "\n"
        if isinstance(index, slice) and index.start is not None and index.stop is None:
            # inspect reads on from a definition until the indentation ends, and would run across
            # the lines that were never sent into the next piece.
            pieces = self.covering(numbers.start)
            exact = [piece for piece in pieces if piece.source.first_line == numbers.start]
            if ends := [piece.source.first_line + len(piece.lines) for piece in exact or pieces]:
                numbers = range(numbers.start, max(ends), numbers.step)
        return [self._line(number) + "\n" for number in numbers]


class _UnalignedView(_View):
    """One recovered text, after the lines that its code uses. Those are blank to a traceback."""

    def add(self, piece: _Piece) -> None:
        piece.view = self
        self.rows[0] = [piece]
        # A definition that was cut out of recovered text has left the comment behind.
        heading = [] if piece.source.text.startswith("#") else [RECOVERED_COMMENT[:-1]]
        self.text, self.blank = heading + piece.lines, piece.source.last_line
        self.length = self.blank + len(self.text)

    def remove(self, piece: _Piece) -> None:
        self.rows.clear()

    def covering(self, number: int) -> list[_Piece]:
        return super().covering(0)

    def _line(self, number: int) -> str:
        return self.text[number - self.blank - 1] if number > self.blank else ""

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice) and index.start is not None and index.stop is None:
            # inspect reads on from the code's first line, and should find the text there.
            index = slice(max(index.indices(self.length)[0], self.blank), self.length, index.step)
        return super().__getitem__(index)


class _Aliases:
    """The other spellings of one file name."""

    def __init__(self) -> None:
        self.issued = 0
        self.alive = 0
        self.newest: _View | None = None


_pieces: dict[tuple[Any, ...], _Piece] = {}
_views: dict[str, _View] = {}
_aliases: dict[str, _Aliases] = {}
_released: list[_Piece] = []
_lock = _thread.RLock()
_busy = False


def publish(source: Source) -> Lease:
    """Make the text visible. The loaded code must carry the lease's `filename`."""
    global _busy
    key: tuple[Any, ...]
    key = (source.filename, source.first_line, source.text, source.minor, source.optimize)
    key += (source.last_line, source.lines)
    with _lock:
        was_busy, _busy = _busy, True
        try:
            piece = _pieces.get(key)
            if piece is None or not _still_shows(piece):
                piece = _Piece(source, key)
                _choose_view(piece).add(piece)
                _pieces[key] = piece
            piece.leases += 1
            view = piece.view
            if view.shown and view.name not in linecache.cache:
                entry: Any = (0, None, view, view.name)
                linecache.cache[view.name] = entry
        finally:
            _busy = was_busy
    if _released:
        _drain()
    return Lease(piece)


def published_at(filename: str, line: int) -> list[Source]:
    """List the received sources that cover a line, to capture the code nested in them."""
    view = _views.get(filename)
    return [piece.source for piece in view.covering(line)] if view else []


def _still_shows(piece: _Piece) -> bool:
    view = piece.view
    return _is_ours(view) if view.shown else _matches(piece, _own_lines(view.name))


def _is_ours(view: _View) -> bool:
    entry: Any = linecache.cache.get(view.name)
    return entry is None or (len(entry) == 4 and entry[2] is view)


def _matches(piece: _Piece, own: Any) -> bool:
    start = piece.source.first_line - 1
    lines = own[start : start + len(piece.lines)] if own else ()
    return [line.rstrip("\r\n") for line in lines] == piece.lines


def _choose_view(piece: _Piece) -> _View:
    name = piece.source.filename
    view = _views.get(name)
    if piece.source.recovered or name.startswith(_GENERIC) or not name:
        return _choose_alias(piece)
    if view is not None and view.shown:
        usable = view.original == name and _is_ours(view) and not os.access(name, os.F_OK)
        return view if usable and view.accepts(piece) else _choose_alias(piece)
    own = _own_lines(name)
    if view is None and (own is None or _matches(piece, own)):
        view = _views[name] = _View(name, name, shown=own is None)
        return view
    return view if view is not None and _matches(piece, own) else _choose_alias(piece)


def _own_lines(name: str) -> Any:
    """Give the lines that the reader has under this name, or None if the name is free."""
    entry: Any = linecache.cache.get(name)
    if entry is not None and len(entry) == 4 and entry[1] is None:
        return entry[2]
    try:
        status = os.stat(name)
    except NotADirectoryError:  # inside one of the reader's zip files
        return []
    except (OSError, ValueError) as error:
        raise_if_interruption(error)
        return None if entry is None else []
    if status.st_mode & 0o170000 != 0o100000:
        return []
    if entry is not None and entry[:2] == (status.st_size, status.st_mtime):
        return entry[2]
    # A stale entry is the text that the reader's own code was compiled from.
    return linecache.getlines(name) if entry is None or len(entry) == 1 else []


def _choose_alias(piece: _Piece) -> _View:
    original = piece.source.filename
    aliases = _aliases.get(original) or _aliases.setdefault(original, _Aliases())
    view = aliases.newest
    unaligned = piece.source.last_line > 0
    if view is not None and not unaligned and _is_ours(view) and view.accepts(piece):
        return view
    name = original
    while name == original or name in _views or name in linecache.cache:
        aliases.issued += 1
        name = _spell(original, aliases.issued)
    aliases.alive += 1
    view = _views[name] = (_UnalignedView if unaligned else _View)(name, original, shown=True)
    if not unaligned:
        aliases.newest = view
    return view


def _spell(name: str, number: int) -> str:
    """Give the n-th other spelling of a name; for a path, one that leads to the same file."""
    if name.startswith("<") or not name:
        return f"{name}#{number}"
    cut = max(name.rfind("/"), name.rfind("\\")) + 1
    separator = name[cut - 1] if cut else "/"
    # The number in binary, so that many versions of one file do not make long names.
    steps = f"{number:b}".replace("1", "." + separator).replace("0", separator)
    return name[:cut] + steps + name[cut:]


def _drain() -> None:
    """Withdraw released pieces, unless someone is at work, who will do so afterwards."""
    global _busy
    while _released and _lock.acquire(blocking=False):
        if _busy:
            _lock.release()
            return
        try:
            _busy = True
            while _released:
                _withdraw(_released.pop())
        finally:
            _busy = False
            _lock.release()


def _withdraw(piece: _Piece) -> None:
    piece.leases -= 1
    if piece.leases:
        return
    if _pieces.get(piece.key) is piece:
        del _pieces[piece.key]
    view = piece.view
    view.remove(piece)
    if view.rows:
        return
    del _views[view.name]
    if view.shown and _is_ours(view):
        linecache.cache.pop(view.name, None)
    if view.name != view.original:
        aliases = _aliases[view.original]
        aliases.alive -= 1
        if aliases.newest is view:
            aliases.newest = None
        if not aliases.alive:
            del _aliases[view.original]


def _reset_lock() -> None:
    global _lock, _busy
    _lock, _busy = _thread.RLock(), False


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_lock)
