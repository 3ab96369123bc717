"""What the compiler keeps on the stack while each kind of node waits for one of its parts."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable
from types import MethodDescriptorType, MethodType, WrapperDescriptorType
from typing import Any, NamedTuple

from ..._python import generators as facts
from ..._python.generators import EMPTY, MOST_ON_STACK
from ..._python.opcodes import DIALECT, NULL_FIRST
from ..syntax import quiet_compile
from ..templates import COMPREHENSIONS
from .scopes import EXIT, ITEMS, Point, Scope, Unsupported, is_literal, key_of, pending_targets

# HELD is a value that has a key. HANDLED has no width: it is the exception that an `except` block
# handles, which the next PREVIOUS keeps, or else the generator. The last two are keyed by variable:
# a comprehension's own, and one of the frame around it that the comprehension has set aside.
HELD, HANDLED, PREVIOUS, DELEGATE, VARIABLE, SET_ASIDE = range(6)
FORMAT_FIELD = re.compile(r"%%|%[^a-zA-Z%]*[a-zA-Z]")


class Slot(NamedTuple):
    """`read` makes one value of `width` slots. With no key, the value is not needed."""

    key: str | None
    width: int = 1
    read: Callable[..., Any] = lambda value: value
    use: int = HELD


def read_iterator(subject: Any, index: Any = EMPTY) -> Any:
    """From 3.15, a loop over a built-in sequence keeps the sequence and an index."""
    if index is EMPTY:
        return subject
    if index > len(subject):  # An iterator cannot be set there, and the list may yet grow.
        raise Unsupported("it loops over a list that has shrunk to before its place")
    iterator = iter(subject)
    iterator.__setstate__(index)
    return iterator


def _read_callable(*slots: Any) -> Any:
    function, *owner = (each for each in slots if each is not EMPTY)
    if not owner:
        return function
    if type(function) in (MethodDescriptorType, WrapperDescriptorType):
        return function.__get__(owner[0], type(owner[0]))
    return MethodType(function, owner[0])


def _read_error(*slots: Any) -> Any:
    return slots[len(slots) // 2]  # 3.10 has the traceback, the exception and its class.


def _operands(nodes: list[Any]) -> list[Slot]:
    return [Slot(None if node is None or is_literal(node) else key_of(node)) for node in nodes]


def _is_folded(node: Any) -> bool:
    """Whether the code generator sees a constant."""
    if type(node) is ast.Constant or not DIALECT.folds_first:
        return type(node) is ast.Constant
    if any(getattr(each, "id", "__debug__") != "__debug__" for each in ast.walk(node)):
        return False
    try:
        return len(quiet_compile(ast.Expression(node), "eval").co_code) <= 6 and not _is_new(node)
    except SyntaxError:
        return False


def _is_new(node: Any) -> bool:
    return isinstance(node, (ast.List, ast.Dict, ast.Lambda, ast.JoinedStr))


class Layout:
    """`operations` gives the instructions that a node compiled to, for choices that are its own.

    `causes` has, for each `finally` or `__aexit__` that is running, the statement that led there.
    """

    def __init__(
        self,
        operations: Callable[[Any], list[tuple[str, Any]]],
        causes: dict[Any, Any],
        inlines_calls: bool,
    ) -> None:
        self._operations, self._causes, self._inlines_calls = operations, causes, inlines_calls
        self._path: list[Any] = []

    def of_chain(
        self, chain: list[tuple[Scope, Point]], delegates: bool
    ) -> list[tuple[Scope, Point, list[Slot]]]:
        levels: list[tuple[Scope, Point, list[Slot]]] = []
        for scope, point in chain:
            slots = self._opening(scope, is_inlined=bool(levels))
            path = self._path = scope.path_to(point.node)
            for node, child in zip(path, path[1:], strict=False):
                slots += getattr(self, "_in_" + type(node).__name__, _nothing)(node, child)
            levels.append((scope, point, slots + self._at(point)))
        if delegates:
            levels[-1][2].append(Slot(None, DIALECT.iterator_slots, read_iterator, DELEGATE))
        return levels

    def _opening(self, scope: Scope, is_inlined: bool) -> list[Slot]:
        if not isinstance(scope.node, COMPREHENSIONS):
            return []
        done = self._operations(scope.node) if is_inlined else []
        names = list(dict.fromkeys(name for op, name in done if op == "LOAD_FAST_AND_CLEAR"))
        # The iterator changed places with the last of them.
        slots = [Slot(name, use=SET_ASIDE) for name in names[-1:] + names[:-1]]
        return [*slots, Slot(ITEMS, use=VARIABLE)]

    def _at(self, point: Point) -> list[Slot]:
        node = point.node
        if point.role != EXIT:
            return self._entered(node) if point.role else []
        is_raising = type(self._causes[node]) is ast.Raise
        under = [Slot(None, facts.EXIT_SLOTS + facts.KEEPS_RAISING_PLACE)] if is_raising else []
        return under + self._leaving(node)

    def _before(self, nodes: list[Any]) -> list[Any]:
        """Those that come before the one on the path; all, if none is."""
        return nodes[: next((i for i, each in enumerate(nodes) if each in self._path), len(nodes))]

    # Statements

    def _entered(self, node: Any) -> list[Slot]:
        if hasattr(node, "items"):
            return [Slot(key_of(node, "exit"), facts.EXIT_SLOTS, _read_callable)]
        if type(node) is ast.AsyncFor:
            return [Slot(key_of(node, "iterator"))]
        if _is_assignment(node):
            return [Slot(key_of(node, "iterator"), 0, lambda: iter(()))]
        return [Slot(key_of(node, "iterator"), DIALECT.iterator_slots, read_iterator)]

    def _in_For(self, node: Any, child: Any) -> list[Slot]:
        if child is node.iter or child in node.orelse:
            return []
        return self._entered(node) + self._storing([node.target])

    def _in_With(self, node: Any, child: Any) -> list[Slot]:
        (item,) = node.items
        if item.context_expr in self._path:
            return []
        return self._entered(node) + self._storing([item.optional_vars])

    _in_AsyncFor, _in_AsyncWith = _in_For, _in_With

    def _in_Try(self, node: Any, child: Any) -> list[Slot]:
        if child in node.handlers and type(node) is not ast.Try:
            raise Unsupported("it is paused in an `except*` block")
        return self._leaving(node) if child in node.finalbody else []

    _in_TryStar = _in_Try

    def _in_ExceptHandler(self, node: Any, child: Any) -> list[Slot]:
        slots = _handling(key_of(node, "error"))
        if child is node.type:  # 3.10 has copied the exception's class, to compare it.
            slots.append(Slot(None, DIALECT.exception_slots + (DIALECT.exception_slots > 1)))
        return slots

    def _leaving(self, node: Any) -> list[Slot]:
        cause = self._causes[node]
        if cause is None:
            return []
        key, value = key_of(node, type(cause).__name__.lower()), getattr(cause, "value", None)
        if type(cause) is ast.Raise:
            return [*_handling(key), Slot(None, DIALECT.exception_slots)]
        if value is not None:
            key = key_of(node, "return value")
        if value is not None and not _is_folded(value):
            return [Slot(key)]
        constant = value and eval(quiet_compile(ast.Expression(value), "eval"), {})
        return [Slot(key, 0, lambda: constant)]

    def _in_Match(self, node: Any, child: Any) -> list[Slot]:
        if child is node.subject or child.guard not in self._path:
            return []
        later = node.cases[node.cases.index(child) + 1 :]
        if later and type(last := later[-1].pattern) is ast.MatchAs and last.name is None:
            later.pop()
        return [Slot(key_of(node, "subject"))] if later else []

    def _in_Assign(self, node: Any, child: Any) -> list[Slot]:
        if child is node.value:
            return []
        earlier = len(self._before(node.targets))
        # The later targets have one copy of the value between them.
        later = [key_of(each, "value") for each in node.targets[earlier + 1 :]]
        return _spread(later, lambda value, index: value) + self._storing([child])

    def _in_AnnAssign(self, node: Any, child: Any) -> list[Slot]:
        if child is node.annotation or node.value is None:
            raise Unsupported("it is paused in an annotation")
        return self._storing([node.target])

    def _storing(self, targets: list[Any]) -> list[Slot]:
        if targets[0] not in self._path:
            return []
        return [Slot(key_of(each, "value")) for each in pending_targets(targets, self._path)[::-1]]

    def _in_AugAssign(self, node: Any, child: Any) -> list[Slot]:
        if child is node.target:
            return []
        slots = [] if type(node.target) is ast.Name else [Slot(key_of(node, "owner"))]
        if type(node.target) is ast.Subscript:
            index = node.target.slice
            is_split = facts.SPLITS_SLICES and type(index) is ast.Slice and index.step is None
            if is_split and not DIALECT.folds_first:
                is_split = not all(
                    type(each) is ast.Constant for each in ast.iter_child_nodes(index)
                )
            key = key_of(node, "index")
            slots.append(Slot(key, 2, slice) if is_split else Slot(key))
        return [*slots, Slot(key_of(node, "old"))]

    def _in_Raise(self, node: Any, child: Any) -> list[Slot]:
        return _operands(self._before([node.exc, node.cause]))

    def _in_Assert(self, node: Any, child: Any) -> list[Slot]:
        return [Slot(None)] if child is node.msg else []

    def _in_FunctionDef(self, node: Any, child: Any) -> list[Slot]:
        if child is getattr(node, "returns", None) or getattr(node, "type_params", None):
            raise Unsupported("it is paused in an annotation, or in a generic definition")
        return _operands(self._before(getattr(node, "decorator_list", [])))

    _in_AsyncFunctionDef = _in_FunctionDef

    def _in_arguments(self, node: Any, child: Any) -> list[Slot]:
        if type(child) is ast.arg:
            raise Unsupported("it is paused in an annotation")
        if child in node.defaults:
            return _operands(self._before(node.defaults))
        slots = _spread([each.key for each in _operands(node.defaults)], tuple.__getitem__)
        name = [] if facts.LOADS_KEYS_LAST else [Slot(None)]
        for each in _operands(self._before([each for each in node.kw_defaults if each])):
            slots += [*name, each]
        return slots + name

    def _in_ClassDef(self, node: Any, child: Any) -> list[Slot]:
        slots = self._in_FunctionDef(node, child)
        if child in node.decorator_list:
            return slots
        if any(op == "CALL_FUNCTION_EX" for op, _ in self._operations(node)):
            raise Unsupported("it is paused among the unpacked bases of a class")
        bases = self._before([*node.bases, *(each.value for each in node.keywords)])
        return [*slots, Slot(None, 3 + facts.PADS_CALLS), *_operands(bases)]

    # Expressions

    def _in_BinOp(self, node: Any, child: Any) -> list[Slot]:
        is_text = self._is_compiled_as_text(node)
        return [] if child is node.left or is_text else _operands([node.left])

    def _is_compiled_as_text(self, node: Any) -> bool:
        """From 3.11, `"%s" % (value,)` may compile as an f-string."""
        is_format = type(node) is ast.BinOp and type(getattr(node.left, "value", 0)) is str
        return is_format and not any(op[:7] == "BINARY_" for op, _ in self._operations(node))

    def _in_Tuple(self, node: Any, child: Any) -> list[Slot]:
        parent = self._path[self._path.index(node) - 1]
        if type(getattr(node, "ctx", ast.Load())) is not ast.Load:
            return []
        if not self._is_compiled_as_text(parent):
            return self._sequence(node, node.elts)
        text, earlier = parent.left.value, self._before(node.elts)
        fields = [field for field in FORMAT_FIELD.finditer(text) if field[0] != "%%"]
        ends = [0, *(field.end() for field in fields)]
        pieces: list[Slot] = []
        for field, end, value in zip(fields, ends, [*earlier, None], strict=False):
            pieces += [Slot(None)] * (field.start() > end)
            pieces += [Slot(key_of(value, "text"))] if value else []
        return pieces

    _in_List = _in_Set = _in_Tuple

    def _sequence(self, node: Any, items: list[Any]) -> list[Slot]:
        earlier = self._before(items)
        is_open = any(type(each) is ast.Starred for each in items[: len(earlier) + 1])
        if is_open or len(items) > MOST_ON_STACK:
            return [Slot(key_of(node, "items") if earlier else None)]
        return _operands(earlier)

    def _in_Compare(self, node: Any, child: Any) -> list[Slot]:
        return _operands(self._before([node.left, *node.comparators])[-1:])

    def _in_Subscript(self, node: Any, child: Any) -> list[Slot]:
        return _operands(self._before([node.value, node.slice]))

    def _in_Slice(self, node: Any, child: Any) -> list[Slot]:
        return _operands(self._before([node.lower, node.upper, node.step]))

    def _in_Call(self, node: Any, child: Any) -> list[Slot]:
        is_unpacked = any(op == "CALL_FUNCTION_EX" for op, _ in self._operations(node))
        count = len(node.args) + len(node.keywords) + bool(node.keywords)
        is_method = type(node.func) is ast.Attribute and count < MOST_ON_STACK and not is_unpacked
        if child is node.func:
            return [Slot(None)] if facts.PADS_CALLS and NULL_FIRST and not is_method else []
        name, key = getattr(node.func, "id", ""), key_of(node.func)
        is_bare = len(node.args) == 1 and not node.keywords and type(child) is ast.GeneratorExp
        if self._inlines_calls and is_bare and name in facts.INLINED_CALLS:
            return [Slot(key, facts.INLINED_CALLS[name], lambda *items: eval(name, {}))]
        is_padded = facts.PADS_CALLS or (is_method and not node.keywords)
        slots = [Slot(key, 1 + is_padded, _read_callable)]
        values = [each.value for each in node.keywords]
        if not is_unpacked:
            return slots + _operands(self._before([*node.args, *values]))
        if child in node.args:
            is_alone = len(node.args) == 1 and type(child) is ast.Starred
            return slots if is_alone else slots + self._sequence(node, node.args)
        names = [each.arg and ast.Constant(each.arg) for each in node.keywords]
        slots.append(Slot(key_of(node, "items") if node.args else None))
        return slots + self._mapping(names, values, len(values))

    def _in_Dict(self, node: Any, child: Any) -> list[Slot]:
        return self._mapping(node.keys, node.values, MOST_ON_STACK // 2 + 2)

    def _mapping(self, keys: list[Any], values: list[Any], longest: int) -> list[Slot]:
        """Runs of at most `longest` pairs are built apart, and each `**` is merged as it comes."""
        here = min(len(self._before(keys)), len(self._before(values)))
        start = 0
        for index in range(here):
            if keys[index] is None or index + 1 - start == longest:
                start = index + 1
        if keys[here] is None:
            return [Slot(key_of(values[here - 1], "pairs") if here else None)]
        slots = [Slot(key_of(values[start - 1], "pairs"))] if start else []
        run = keys[start : [*keys, None].index(None, start)][:longest]
        own_key = [keys[here]] if values[here] in self._path else []
        if 2 * len(run) > MOST_ON_STACK:
            slots.append(Slot(key_of(values[here - 1], "pairs") if here > start else None))
            return slots + _operands(own_key)
        if facts.LOADS_KEYS_LAST and len(run) > 1 and all(map(_is_folded, run)):
            return slots + _operands(values[start:here])
        pairs = [each for index in range(start, here) for each in (keys[index], values[index])]
        return slots + _operands(pairs + own_key)

    def _in_JoinedStr(self, node: Any, child: Any) -> list[Slot]:
        if len(node.values) > MOST_ON_STACK:
            return [Slot(None, 2), Slot(key_of(node, "items"), 1, lambda texts: "".join(texts))]
        return _operands(self._before(node.values))

    def _in_FormattedValue(self, node: Any, child: Any) -> list[Slot]:
        if child is node.value:
            return []
        is_converted = facts.CONVERTS_BEFORE_FORMAT_SPEC and node.conversion != -1
        return [Slot(key_of(node, "converted"))] if is_converted else _operands([node.value])

    def _in_TemplateStr(self, node: Any, child: Any) -> list[Slot]:
        earlier = [each for each in self._before(node.values) if type(each) is not ast.Constant]
        if earlier or child.value not in self._path:
            raise Unsupported("it is paused after the first value of a template string")
        return [Slot(None)]

    def _in_GeneratorExp(self, node: Any, child: Any) -> list[Slot]:
        """Its function is made before its first iterable is evaluated, unless it is inlined."""
        return (
            [Slot(None)] if any(op == "MAKE_FUNCTION" for op, _ in self._operations(node)) else []
        )

    _in_ListComp = _in_SetComp = _in_DictComp = _in_GeneratorExp


def _nothing(node: Any, child: Any) -> list[Slot]:
    return []


def _handling(key: str | None) -> list[Slot]:
    return [Slot(None, DIALECT.exception_slots, _read_error, PREVIOUS), Slot(key, 0, use=HANDLED)]


def _spread(keys: list[str | None], part: Callable[[Any, int], Any]) -> list[Slot]:
    """One slot that gives several values. Those of negative width read the slot before them."""
    return [
        slot
        for index, key in enumerate(keys)
        for slot in [Slot(None, -1)] * (index > 0) + [Slot(key, 1, lambda v, i=index: part(v, i))]
    ]


def _is_assignment(loop: Any) -> bool:
    """In a comprehension, a later `for name in [value]` compiles as an assignment."""
    items = loop.iter.elts if isinstance(loop.iter, (ast.List, ast.Tuple)) else []
    is_single = len(items) == 1 and type(items[0]) is not ast.Starred
    return hasattr(loop, "written_as") and is_single and not _is_folded_display(loop.iter)


def _is_folded_display(node: Any) -> bool:
    return DIALECT.folds_first and _is_folded(node.elts[0])
