"""Send a definition's syntax tree beside its text, for readers that cannot parse that text.

Most new syntax is only a new spelling: an old compiler takes the tree of `f"{row["name"]}"` or
`except A, B:` as it is. `lowering` rewrites the rest.
"""

from __future__ import annotations

import _ast
from functools import cache
from types import CodeType

import msgpack

from .._python.versions import MINOR, MINORS
from .._types import Any
from .evidence import same_code
from .lowering import Unspellable, lower
from .names import globals_read, nested_codes
from .scaffold import compile_node
from .source import Source
from .syntax import COMPILE_ERRORS, parse_definition, start_line, strip, walk

_PLACE = ("lineno", "col_offset", "end_lineno", "end_col_offset")


def with_tree(source: Source) -> Source:
    """The same with its tree, once that is proved to compile to what the text does."""
    tree = encode(parse_definition(source))
    ours, theirs = (compile_node(n, source, "") for n in (parse_definition(source), decode(tree)))
    return source.replace(tree=tree) if same_code(ours, theirs) else source


def encode(root: Any) -> bytes:
    """A flat list, so that depth is no limit: each node's class, fields and place."""
    nodes = list({id(node): node for node in walk(root)}.values())
    positions = {id(node): position for position, node in enumerate(nodes)}

    def plain(value: Any) -> Any:
        if type(value) is list:
            return [plain(item) for item in value]
        return positions[id(value)] if isinstance(value, _ast.AST) else _plain_atom(value)

    shapes: dict[tuple[str, ...], int] = {}
    rows = []
    for node in nodes:
        shape = shapes.setdefault((type(node).__name__, *node._fields), len(shapes))
        fields = [plain(getattr(node, name, None)) for name in node._fields]
        rows.append(
            [shape, *fields, *(getattr(node, n) for n in _PLACE if hasattr(node, "lineno"))]
        )
    data: bytes = msgpack.packb([list(shapes), rows], unicode_errors="surrogatepass")
    return data


def _plain_atom(value: Any) -> Any:
    """An int of msgpack's stands for a node, so a real one goes as text."""
    if type(value) is int:
        return {"int": hex(value)}
    if type(value) is complex:
        return {"complex": [value.real, value.imag]}
    return {"ellipsis": None} if value is ... else value


def decode(data: bytes) -> Any:
    """Nodes and fields that this Python lacks are kept, for `lower` to replace."""

    def live(value: Any) -> Any:
        if type(value) is list:
            return [live(item) for item in value]
        if type(value) is not dict:
            return nodes[value] if type(value) is int else value
        if "complex" in value:
            return complex(*value["complex"])
        return int(value["int"], 16) if "int" in value else ...

    try:
        shapes, rows = msgpack.unpackb(data, unicode_errors="surrogatepass")
        nodes = [_ast.AST.__new__(_class(shapes[row[0]][0])) for row in rows]
        for node, (shape, *values) in zip(nodes, rows, strict=True):
            names = shapes[shape][1:]
            own = vars(node)
            if "type_params" in node._fields:
                own["type_params"] = []
            own.update(zip(names, map(live, values), strict=False))
            own.update(zip(_PLACE, values[len(names) :], strict=False))
            if newer := [name for name in names if name not in node._fields]:
                own["_fields"] = (*node._fields, *newer)
        return nodes[0]
    except (TypeError, LookupError) as error:
        raise ValueError(f"malformed syntax tree: {error!r}") from None


@cache
def _class(name: str) -> Any:
    known = getattr(_ast, name, None)
    if isinstance(known, type):
        return known
    bases: dict[str, type] = {"TryStar": _ast.stmt, "TypeAlias": _ast.stmt}
    bases |= dict.fromkeys(("TemplateStr", "Interpolation"), _ast.expr)
    return type(name, (bases.get(name, _ast.AST),), {"_fields": ()})


def inner_tree(definition: Any) -> bytes:
    """The tree of a definition within a received one, stripped as `parse_definition` would."""
    node = decode(encode(definition))
    node.lineno = start_line(node)
    strip(node)
    return encode(node)


def unspellable(source: Source) -> dict[int, str]:
    """For each Python that could not compile the definition even from its tree, why not."""
    found = {}
    for minor in range(MINORS[0], source.minor) if source.tree else ():
        node = decode(source.tree)
        try:
            # A Python that is older than the source cannot compile what stays of the newer.
            if lower(node, source, minor) and source.minor <= MINOR:
                _check(compile_node(node, source, ""), source)
        except Unspellable as error:
            found[minor] = error.msg
        except COMPILE_ERRORS as error:
            found[minor] = f"syntax that cannot be rewritten ({error})"
    return found


def _check(lowered: CodeType, source: Source) -> None:
    """A rewrite must need no variable that the function lacks, and be the same sort of code."""
    live = compile_node(decode(source.tree), source, "")
    names = [set(globals_read(nested_codes(each))) - {"__import__"} for each in (lowered, live)]
    is_alike = (lowered.co_flags, lowered.co_freevars) == (live.co_flags, live.co_freevars)
    if not (is_alike and names[0] <= names[1]):
        raise SyntaxError("the rewritten code uses other variables")
