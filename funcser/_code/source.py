"""The text of one code object, and what a reader needs in order to compile it alone."""

from __future__ import annotations

from .._types import Any

DEF, ASYNC_DEF, LAMBDA, EXEC, EVAL, SINGLE, GENEXPR = range(7)
# The kinds that are cut out of a line, which they may share with others.
EXPRESSIONS = (LAMBDA, GENEXPR)

# Up to 3.12, inspect.getsource starts only at a line that looks like a definition. The word
# "lambda" makes this comment one.
RECOVERED_COMMENT = "# This def or lambda was recovered by funcser; it is not the original text.\n"

# The wire format, in order. Add fields only at the end, and only such as an older reader may
# ignore; anything else needs a new `kind`, which an older reader refuses.
_REQUIRED: dict[str, type] = {
    "text": str,
    "filename": str,
    "first_line": int,
    "name": str,
    "kind": int,
    "span": tuple,
    "minor": int,
}
_OPTIONAL: dict[str, Any] = {
    "parameters": "",
    "qualname": "",
    "flags": 0,
    "free": (),
    "class_name": "",
    "recovered": False,
    "optimize": 0,
    "scope": "",
    "last_line": 0,
    "lines": (),
    "tree": b"",
}
_TYPES = {**_REQUIRED, **{name: type(value) for name, value in _OPTIONAL.items()}}
_DEFAULTS = {**_OPTIONAL, "imported": ()}
_SPAN_LENGTHS = {DEF: 2, ASYNC_DEF: 2, LAMBDA: 4, GENEXPR: 4, EXEC: 0, EVAL: 0, SINGLE: 0}


class Source:
    """An immutable definition."""

    text: str  # whole lines, each ending in "\n"
    filename: str
    first_line: int  # the number of the text's first line, which is also co_firstlineno
    name: str
    kind: int
    # Rows count from the text's first line, columns in UTF-8 bytes. For a def, where its body
    # starts; for an expression, where it starts and ends.
    span: tuple[int, ...]
    minor: int  # the text means what it means on Python 3.<minor>
    parameters: str  # of a def, bare, so that the reader need not parse the original header
    qualname: str
    flags: int
    free: tuple[str, ...]
    class_name: str  # only where it mangles a name
    recovered: bool
    optimize: int
    scope: str  # what the qualified names of inner definitions start with
    # Recovered text is not laid out as the original was. These give the last line that the code
    # uses, and the line of each of `numbering.numbered_nodes`, as a step from the one before.
    last_line: int
    lines: tuple[int, ...]
    tree: bytes  # for older readers, if they could not parse the text: see `parsed`
    imported: tuple[str, ...]  # changes the bytecode but never its meaning, so it is not packed

    def __init__(self, **fields: Any) -> None:
        state = self.__dict__
        state.update(_DEFAULTS, **fields)
        state["qualname"] = self.qualname or self.name
        state["scope"] = self.scope or self.qualname

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a Source is immutable")

    def __delattr__(self, name: str) -> None:
        raise AttributeError("a Source is immutable")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Source) and self.pack() == other.pack()

    def __hash__(self) -> int:
        return hash((self.text, self.first_line))

    def __repr__(self) -> str:
        return f"<Source of {self.qualname} at {self.filename}:{self.first_line}>"

    def replace(self, **fields: Any) -> Source:
        return Source(**{**self.__dict__, **fields})

    def pack(self) -> tuple[Any, ...]:
        """Give plain values, without the trailing ones that have their default."""
        state = {**self.__dict__, "filename": _pack_filename(self.filename)}
        if self.scope == self.qualname:
            state["scope"] = ""
        if self.qualname == self.name:
            state["qualname"] = ""
        values = [state[name] for name in _TYPES]
        while len(values) > len(_REQUIRED) and not values[-1]:
            values.pop()
        return tuple(values)

    @classmethod
    def unpack(cls, values: Any) -> Source:
        if not isinstance(values, (tuple, list)) or len(values) < len(_REQUIRED):
            raise ValueError("malformed source record: fields are missing")
        fields = dict(zip(_TYPES, values, strict=False))
        for name, value in fields.items():
            if type(value) is not _TYPES[name]:
                fields[name] = _unpack_field(name, value)
        source = cls(**fields)
        source._check()
        return source

    def _check(self) -> None:
        if self.kind not in _SPAN_LENGTHS:
            raise ValueError(f"source record of unknown kind {self.kind}: upgrade funcser")
        if len(self.span) != _SPAN_LENGTHS[self.kind]:
            raise ValueError("malformed source record: bad span")
        for number in (self.first_line, self.last_line, self.flags, *self.span):
            if type(number) is not int or not 0 <= number < 1 << 30:
                raise ValueError("malformed source record: bad position or flags")
        line = self.first_line
        for step in self.lines:
            if type(step) is not int or not 0 <= (line := line + step) <= self.last_line:
                raise ValueError("malformed source record: bad line number")
        for name in self.free:
            if type(name) is not str:
                raise ValueError("malformed source record: bad free variable")
        if not 0 <= self.optimize <= 2:
            raise ValueError("malformed source record: bad optimization level")
        if self.text[-1:] != "\n" or max(self.span[::2], default=0) >= self.text.count("\n"):
            raise ValueError("malformed source record: the text is cut short")


def _pack_filename(filename: str) -> str | bytes:
    try:
        filename.encode()
    except UnicodeEncodeError:
        return filename.encode(errors="surrogatepass")
    return filename


def _unpack_field(name: str, value: object) -> object:
    if type(value) is list and _TYPES[name] is tuple:
        return tuple(value)
    if type(value) is bytes and name == "filename":
        return value.decode(errors="surrogatepass")
    raise ValueError(f"malformed source record: {name} is of type {type(value).__name__}")


def split_lines(text: str) -> list[str]:
    """Split as the compiler does, dropping the line ends: `splitlines` also cuts at form feeds."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    lines = text.split("\n")
    if not lines[-1]:
        lines.pop()
    return lines


def plain_doc(doc: Any) -> Any:
    """A docstring without its margins: formatters move them, and from 3.13 so does Python."""
    if type(doc) is not str:
        return doc
    first, *rest = (line.rstrip() for line in doc.expandtabs().split("\n"))
    margin = min((len(line) - len(line.lstrip()) for line in rest if line), default=0)
    return "\n".join([first, *(line[margin:] for line in rest)]).strip()
