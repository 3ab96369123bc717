"""Rewrite a newer Python's syntax tree in the terms of an older one."""

from __future__ import annotations

import _ast
from collections.abc import Iterator

from .._python.changes import SYNTAX
from .._types import Any
from . import grammar
from .source import Source
from .syntax import FUTURE_ANNOTATIONS, children, walk
from .templates import (
    BLOCKS,
    FUNCTIONS,
    SCOPES,
    SUPPORT,
    expression,
    last_name,
    run_at_definition,
    template,
    text_of,
)

# The nodes that no older spelling replaces.
_UNSPELLABLE = {
    "TryStar": "except*",
    "TypeAlias": "the type statement",
    "TemplateStr": "template strings",
    "TypeVarTuple": "variadic generics",
}
_LOOPS = (_ast.For, _ast.AsyncFor, _ast.While)


class Unspellable(SyntaxError):
    """The older Python has no way to say it."""


def lower(root: Any, source: Source, minor: int) -> bool:
    """Change `root` so that Python 3.<minor> compiles it. Returns whether that took a rewrite."""
    lowering = _Lowering(source, minor)
    for node in walk(root):
        if feature := _UNSPELLABLE.get(type(node).__name__):
            lowering.require(feature, node)
    lowering.statements(root, None, False)
    for node in reversed(walk(root)):
        lowering.node(node)
    return lowering.rewrites > 0


class _Lowering:
    def __init__(self, source: Source, minor: int) -> None:
        self._minor, self._source = minor, source
        self.rewrites = 0

    def require(self, feature: str, node: Any) -> None:
        if self._minor < SYNTAX[feature].since:
            raise _refusal(feature, node)

    def _replaces(self, feature: str) -> bool:
        is_newer = self._minor < SYNTAX[feature].since
        self.rewrites += is_newer
        return is_newer

    def node(self, node: Any) -> None:
        kind = type(node)
        if kind in grammar.COMPREHENSIONS:
            self._comprehension(node)
        elif kind is _ast.arg and type(node.annotation) is _ast.Starred:
            if self._replaces("starred subscripts"):
                node.annotation = _unstarred(node.annotation)
        elif kind is _ast.MatchValue and self._has_plus(node):
            node.value = _without_plus(node.value)
        elif kind is _ast.MatchMapping and self._has_plus(node):
            node.keys = [*map(_without_plus, node.keys)]
        elif kind in FUNCTIONS:
            self._declare_globals(node)
        elif getattr(node, "is_lazy", False) and self._replaces("lazy imports"):
            node.is_lazy = 0

    def _has_plus(self, pattern: Any) -> bool:
        found = any(type(each) is _ast.UAdd for each in walk(pattern))
        return found and self._replaces("plus signs in patterns")

    def _declare_globals(self, function: Any) -> None:
        """Older compilers read `else` before `except`, and so miss a declaration in the latter."""
        for handler in _in_scope(function, _ast.ExceptHandler):
            for statement in _in_scope(handler, _ast.Global):
                if self._replaces("global in a handler"):
                    start = isinstance(getattr(function.body[0], "value", None), _ast.Constant)
                    names = ", ".join(statement.names)
                    function.body[start:start] = template(f"global {names}", statement)
                    statement.names = ["<nothing>"]

    def _comprehension(self, node: Any) -> None:
        if grammar.rebinds_its_target(node):
            self.require("rebinding in comprehensions", node)
        if grammar.unpacks(node) and self._replaces("unpacking in comprehensions"):
            key, value = f"_key_{self.rewrites}", f"_item_{self.rewrites}"
            if type(node) is _ast.DictComp:
                text = f"{{{key}: {value} for {key}, {value} in {{**ITEMS}}.items()}}"
                model = expression(text, node.key, ITEMS=node.key)
                node.key, node.value = model.key, model.value
            else:
                model = expression(
                    f"[{value} for {value} in ITEMS]", node.elt, ITEMS=node.elt.value
                )
                node.elt = model.elt
            node.generators += model.generators
        if grammar.is_async_by_nesting(node) and self._replaces("nested async comprehensions"):
            # An `await` makes it asynchronous, even one that is never reached.
            node.generators[-1].ifs.append(expression("1 or await 0", node))

    # Type parameters

    def statements(self, node: Any, before_class: list[Any] | None, in_loop: bool) -> None:
        """Make the type parameters under `node` ordinary variables.

        Methods do not see a class body's variables, so those go in `before_class`.
        """
        for field in BLOCKS:
            if type(body := getattr(node, field, None)) is not list:
                continue
            rewritten: list[Any] = []
            for statement in body:
                place = rewritten if before_class is None else before_class
                if self._is_too_generic(statement):
                    place += self._parameters(statement, in_loop)
                if isinstance(statement, FUNCTIONS):
                    self.statements(statement, None, False)
                elif isinstance(statement, _ast.ClassDef):
                    self.statements(statement, place, in_loop)
                else:
                    loops = in_loop or isinstance(statement, _LOOPS)
                    self.statements(statement, before_class, loops)
                rewritten.append(statement)
            setattr(node, field, rewritten)

    def _is_too_generic(self, statement: Any) -> bool:
        parameters = getattr(statement, "type_params", None)
        if not parameters:
            return False
        has_default = any(getattr(each, "default_value", None) for each in parameters)
        feature = "type parameter defaults" if has_default else "type parameters"
        if not hasattr(statement, "body"):
            self.require(feature, statement)
            return False
        return self._replaces(feature)

    def _parameters(self, definition: Any, in_loop: bool) -> list[Any]:
        """The statements that make them. Each gets a name that no other definition has."""
        given = [each.name for each in definition.type_params]
        names = {name: f"_type_{name}_{self.rewrites}" for name in given}
        made, arguments = [], []
        for node in self._scope_of(definition):
            self._rename(node, names)
        # A loop would rebind them under the functions of its earlier rounds.
        inner = [each for statement in definition.body for each in walk(statement)]
        if in_loop and any(getattr(each, "id", None) in names.values() for each in inner):
            raise _refusal("type parameters that are made in a loop", definition)
        for each in definition.type_params:
            kind, name = type(each).__name__, names[each.name]
            bound = getattr(each, "bound", None)
            parts = {"constraints" if type(bound) is _ast.Tuple else "bound": bound}
            parts["default"] = getattr(each, "default_value", None)
            parts = {key: part for key, part in parts.items() if part is not None}
            holes = {key: _unstarred(part) for key, part in parts.items()}
            lazy = "".join(f", {key}=(lambda: {key}, {text_of(parts[key])!r})" for key in parts)
            call = f"{SUPPORT}.type_parameter({kind!r}, {each.name!r}{lazy})"
            made += template(f"{name} = {call}", definition, **holes)
            arguments.append("*" * (kind == "TypeVarTuple") + name)
        self._make_generic(definition, ", ".join(names.values()), ", ".join(arguments))
        definition.type_params = []
        return made

    def _make_generic(self, definition: Any, parameters: str, arguments: str) -> None:
        bases = {last_name(base) for base in getattr(definition, "bases", ())}
        if bases & {"NamedTuple", "TypedDict"}:
            self.require("generic named tuples and typed dicts", definition)
        if isinstance(definition, _ast.ClassDef):
            definition.bases.append(expression(f"{SUPPORT}.Generic[({arguments},)]", definition))
        if "Protocol" not in bases:  # An older one would take it for a member.
            run_at_definition(definition, f"{SUPPORT}.set_parameters(f, {parameters})")

    def _scope_of(self, definition: Any) -> Iterator[Any]:
        """The nodes that see a definition's type parameters, and are evaluated."""
        outside = [*definition.decorator_list]
        if isinstance(definition, FUNCTIONS):
            outside += definition.args.defaults + definition.args.kw_defaults
        skipped, pending = set(map(id, outside)), [definition]
        for node in pending:
            if self._source.flags & FUTURE_ANNOTATIONS:
                skipped |= {id(getattr(node, name, None)) for name in ("annotation", "returns")}
            pending += [child for child in children(node) if id(child) not in skipped]
            if node is not definition and not any(node is each for each in definition.type_params):
                yield node

    def _rename(self, node: Any, names: dict[str, str]) -> None:
        if type(node) is _ast.Name and type(node.ctx) is _ast.Load:
            node.id = names.get(node.id, node.id)
        elif not isinstance(node, (_ast.Attribute, _ast.keyword, _ast.Constant)):
            fields = [getattr(node, field, None) for field in node._fields]
            words = [word for each in fields for word in (each if type(each) is list else [each])]
            if any(type(word) is str and word in names for word in words):
                raise _refusal("a type parameter whose name is bound again", node)


def _refusal(what: str, node: Any) -> Unspellable:
    return Unspellable(f"{what} (line {node.lineno})")


def _in_scope(root: Any, kind: type) -> list[Any]:
    """The statements of one kind under `root`, but not under a definition within it."""
    found = [root]
    for node in found:
        found += [each for each in children(node) if not isinstance(each, (*SCOPES, _ast.expr))]
    return [node for node in found if type(node) is kind]


def _without_plus(value: Any) -> Any:
    if type(value) is _ast.BinOp:
        value.left = _without_plus(value.left)
    return value.operand if type(getattr(value, "op", None)) is _ast.UAdd else value


def _unstarred(node: Any) -> Any:
    return expression("[ITEMS][0]", node, ITEMS=node) if type(node) is _ast.Starred else node
