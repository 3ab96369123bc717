"""Every place that may hold the text of a code object. None of them is trusted."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Hashable, Iterator, Sequence
from types import CodeType

from .._python.frames import raise_if_interruption
from .._python.runtime import imported
from .._types import Any
from .locate import Text
from .snapshots import remembered

_MOST_TEXTS = 64
_MOST_CHARACTERS = 8 << 20

# Least recently used first. Each step on it is atomic, and a race costs only a second parse.
_cache: dict[Hashable, Text] = {}


def texts_for(code: CodeType, namespace: dict[str, Any]) -> Iterator[Text]:
    """Yield each text that may have been compiled to `code`, cheapest and likeliest first."""
    filename = code.co_filename
    if lines := imported(f"{__package__}.lines"):
        for origin in lines.published_at(filename, code.co_firstlineno):
            yield Text(origin.text, origin)
    if filename in remembered:
        yield from_content(remembered[filename])
    if text := _from_file(filename):
        yield text
    yield from _from_linecache(code)
    if filename == "<string>":
        yield from map(from_content, _commands())
    yield from _from_module(filename, namespace)


def from_content(content: str | bytes) -> Text:
    return _cached((type(content), content), lambda: content)


def _cached(key: Hashable, read: Callable[[], str | bytes]) -> Text:
    text = _cache.pop(key, None)
    if text is None:
        content = read()
        text = Text(decode(content) if isinstance(content, bytes) else content)
        held = list(_cache.copy().items())
        size = text.size + sum(other.size for _, other in held)
        for count, (old_key, old) in enumerate(held):
            if size <= _MOST_CHARACTERS and len(held) - count < _MOST_TEXTS:
                break
            _cache.pop(old_key, None)
            size -= old.size
    _cache[key] = text
    return text


def decode(data: bytes) -> str:
    """Decode as the compiler does. What cannot be decoded is replaced, and so fails to verify."""
    head = data[:4096].splitlines()[:2]
    if not any(b"coding" in line for line in head):
        return data.decode(errors="replace").removeprefix("\ufeff")
    from tokenize import detect_encoding

    try:
        # The coding line itself may hold bytes of the encoding that it names.
        lines = iter([line.decode(errors="ignore").encode() + b"\n" for line in head])
        return data.decode(detect_encoding(lines.__next__)[0], "replace")
    except (SyntaxError, LookupError, UnicodeError):
        return data.decode(errors="replace")


def _from_file(path: object) -> Text | None:
    if type(path) is not str:
        return None

    def read() -> bytes:
        with open(path, "rb", buffering=0) as file:
            return file.read()

    try:
        status = os.stat(path)
        if status.st_mode & 0o170000 != 0o100000:
            return None
        stamp = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        return _cached((path, stamp), read)
    except (OSError, ValueError) as error:
        raise_if_interruption(error)
        return None


def forget_file(path: str) -> bool:
    """Drop a cached file, which an edit within one tick of the clock may have left stale."""
    keys = [key for key in _cache.copy() if isinstance(key, tuple) and key[0] == path]
    stale = False
    for key in keys:
        try:
            with open(path, "rb", buffering=0) as file:
                lines = Text(decode(file.read())).lines
        except OSError as error:
            raise_if_interruption(error)
            continue
        if (text := _cache.get(key)) and text.lines != lines:
            _cache.pop(key, None)
            stale = True
    return stale


def _from_linecache(code: CodeType) -> Iterator[Text]:
    linecache = sys.modules.get("linecache")
    if linecache is None:
        return
    filename = code.co_filename
    found = []
    if hasattr(linecache, "_getlines_from_code"):  # the interactive prompt and -c, from 3.13
        found.append(linecache._getlines_from_code(code))
    if len(entry := linecache.cache.get(filename, ())) == 4:
        found.append(entry[2])
    elif filename.startswith("<"):  # doctest replaces this function
        found.append(linecache.getlines(filename))
    for lines in found:
        if lines and isinstance(lines, (list, tuple)):
            yield _from_lines(lines)


def _from_lines(lines: Sequence[str]) -> Text:
    def read() -> str:
        return "".join(line if line.endswith("\n") else line + "\n" for line in lines)

    # Joining a long text again for each of its functions would take quadratic time.
    text = _cached((id(lines), len(lines)), read)
    text.owner = lines  # while it lives, no other list has its id
    return text


def _commands() -> Iterator[str]:
    """Yield what may be the argument of -c, which comes just before the program's own."""
    arguments = sys.orig_argv
    for index, argument in enumerate(arguments[1:], 1):
        options, found, attached = argument.partition("c")
        if found and options[:1] == "-" and (options == "-" or options[1:].isalpha()):
            yield from [attached] if attached else arguments[index + 1 : index + 2]


def _from_module(filename: str, namespace: dict[str, Any]) -> Iterator[Text]:
    """Try the module's own file and loader: it may be frozen, zipped, or compiled elsewhere."""
    if filename.startswith("<frozen "):
        namespace = getattr(sys.modules.get(filename[8:-1]), "__dict__", namespace)
        relative = filename[8:-1].replace(".", os.sep) + ".py"
        if text := _from_file(os.path.join(os.path.dirname(os.__file__), relative)):
            yield text
    path = namespace.get("__file__")
    if filename.startswith("<") and not filename.startswith("<frozen ") and path:
        return  # generated code that only borrows the module's globals
    if type(path) is str and path.endswith(".py") and (text := _from_file(path)):
        if path != filename:
            yield text
        return
    spec = namespace.get("__spec__")
    loader: Any = getattr(spec, "loader", None) or namespace.get("__loader__")
    try:
        content = loader.get_source(getattr(spec, "name", None) or namespace.get("__name__"))
    except Exception as error:  # anyone's loader, which may fail in any way, or none
        raise_if_interruption(error)
        return
    if isinstance(content, (str, bytes)):
        yield from_content(content)
