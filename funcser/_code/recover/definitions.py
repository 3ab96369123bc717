"""Write functions, lambdas and classes, and put inner ones where their parents make them."""

from __future__ import annotations

import ast
import copy
import inspect
from keyword import iskeyword
from types import CodeType
from typing import Any

from ..._python.opcodes import docstring_of
from ..syntax import FUTURE_ANNOTATIONS, parse
from . import classes, comprehensions, generics, scopes
from .bodies import Merging, expression_graph, read_body
from .compare import Comparison, is_class
from .limits import Unrecoverable
from .nodes import Function, Marker, is_marker
from .tidy import filled, tidy

_DEFAULTS, _KEYWORD_DEFAULTS, _ANNOTATIONS, _LAZY_ANNOTATIONS = 1, 2, 4, 16
_ASYNC = inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


def decompile(code: CodeType, comparison: Comparison, merging: Merging) -> Any:
    """Give a def, a lambda or a generator expression for `code`."""
    scope = _Scope(code, frozenset(), comparison, merging)
    if code.co_name == "<lambda>":
        return ast.Lambda(_arguments(code), scope.expression())
    if code.co_name == "<genexpr>":
        return scope.loops()
    return scope.function(_arguments(code))


class _Scope:
    """Decompiles one code object. Trees are rebuilt, not changed, as blocks may share them."""

    def __init__(
        self, code: CodeType, enclosing: frozenset[str], comparison: Comparison, merging: Merging
    ) -> None:
        self.code = code
        self.enclosing = enclosing
        self.comparison = comparison
        self.merging = merging

    def _inner(self, code: CodeType) -> _Scope:
        enclosing = self.enclosing | scopes.local_names(self.code)
        return _Scope(code, enclosing, self.comparison, self.merging)

    def _statements(self) -> list[Any]:
        return read_body(self.code, self.comparison, self.merging)

    def _declarations(self) -> list[ast.stmt]:
        return scopes.declarations(self.code, self.enclosing, self.comparison)

    def expression(self) -> Any:
        return self._resolve(_as_expression(self._statements()))

    def loops(self) -> Any:
        """The comprehension that this code is, with `...` for its outermost iterable."""
        graph = expression_graph(self.code, self.comparison, self.merging)
        return self._resolve(comprehensions.read_whole(graph, ast.Constant(...)))

    def function(self, arguments: ast.arguments) -> Any:
        body = self._declarations() + self._resolve(tidy(self._statements(), ast.Return))
        if (docstring := docstring_of(self.code)) is not None:
            body.insert(0, ast.Expr(ast.Constant(docstring)))
        title = self.code.co_name
        kind: Any = ast.AsyncFunctionDef if self.code.co_flags & _ASYNC else ast.FunctionDef
        usable = title.isidentifier() and not iskeyword(title)
        return kind(title if usable else "_", arguments, filled(body), [], None, lineno=0)

    def _resolve(self, tree: Any) -> Any:
        """Copy `tree`, with source in place of the functions that it makes."""
        if type(tree) is list:
            return [self._resolve(item) for item in tree]
        if not isinstance(tree, ast.AST) or not tree._fields and not _is_placeholder(tree):
            return tree
        self.comparison.budget.spend()
        if isinstance(tree, Function) and tree.code.co_name == "<lambda>":
            return ast.Lambda(self._signature(tree), self._inner(tree.code).expression())
        if _is_placeholder(tree):
            raise Unrecoverable(f"an unusual use of {getattr(tree, 'what', 'an inner function')}")
        if found := self._comprehension(tree) or self._definition(tree):
            return found
        rebuilt = copy.copy(tree)
        for field, value in ast.iter_fields(tree):
            setattr(rebuilt, field, self._resolve(value))
        return rebuilt

    def _comprehension(self, tree: Any) -> ast.AST | None:
        call = tree.value if isinstance(tree, ast.Await) else tree
        if not isinstance(call, ast.Call) or not isinstance(call.func, Function):
            return None
        code = call.func.code
        is_awaited = bool(code.co_flags & inspect.CO_COROUTINE)
        if code.co_name not in scopes.COMPREHENSIONS or is_awaited != (call is not tree):
            return None
        found = self._inner(code).loops()
        found.generators[0].iter = self._resolve(call.args[0])
        result: ast.AST = found
        return result

    def _definition(self, tree: Any) -> Any:
        if not isinstance(tree, ast.Assign):
            return None
        value: Any = tree.value
        decorators = []
        while _may_decorate(value):
            decorators.append(value.func)
            value = value.args[0]
        is_annotate = getattr(tree.targets[0], "id", "") in classes.ANNOTATE
        if is_annotate and is_class(self.code) and isinstance(value, Function):
            return classes.Annotations(self._lazy_annotations(value))
        found = self._undecorated(value)
        if found and decorators:
            found.decorator_list = self._resolve(decorators)
        return found

    def _undecorated(self, value: Any) -> Any:
        if isinstance(value, ast.Call) and is_marker(value.func, "__build_class__"):
            return self._class(value)
        if isinstance(value, ast.Call) and generics.is_wrapper(value.func):
            return self._generic(value)
        if is_marker(value, "a type statement"):
            return generics.type_statement(value, self._evaluated)
        if not isinstance(value, Function) or value.code.co_name == "<lambda>":
            return None
        found = self._inner(value.code).function(self._signature(value))
        self._annotate(found, value)
        return found

    def _generic(self, call: Any) -> Any:
        inner = self._inner(call.func.code)
        made, parameters = generics.unwrap(inner._statements(), call.args)
        found = inner._undecorated(made)
        found.type_params = generics.type_parameters(parameters, inner._evaluated)
        return found

    def _evaluated(self, function: Function) -> Any:
        """Give what a function that the compiler made for lazy evaluation returns."""
        inner = self._inner(function.code)
        last = inner._statements()[-1]
        if not isinstance(last, ast.Return):
            raise Unrecoverable(f"an unusual annotation at line {function.code.co_firstlineno}")
        return inner._resolve(last.value) or ast.Constant(None)

    def _class(self, call: Any) -> Any:
        inner = self._inner(call.args[0].code)
        body = inner._resolve(tidy(classes.without_prologue(inner._statements()), None))
        body = classes.class_body(inner.code, body, inner._declarations(), self._as_written)
        bases, keywords = self._resolve(call.args[2:]), self._resolve(call.keywords)
        kind: Any = ast.ClassDef
        return kind(inner.code.co_name, bases, keywords, filled(body), [])

    def _signature(self, function: Function) -> ast.arguments:
        arguments = _arguments(function.code)
        if _DEFAULTS in function.parts:
            arguments.defaults = self._resolve(function.parts[_DEFAULTS].elts)
        if _KEYWORD_DEFAULTS in function.parts:
            given = _by_name(self._resolve(function.parts[_KEYWORD_DEFAULTS]))
            arguments.kw_defaults = [given.get(each.arg) for each in arguments.kwonlyargs]
        return arguments

    def _annotate(self, definition: Any, function: Function) -> None:
        given: dict[str, Any] = {}
        if _LAZY_ANNOTATIONS in function.parts:
            given = self._lazy_annotations(function.parts[_LAZY_ANNOTATIONS])
        elif _ANNOTATIONS in function.parts:
            items = self._resolve(function.parts[_ANNOTATIONS].elts)
            given = _by_name(ast.Dict(items[::2], items[1::2]))
        given = {key: self._as_written(value) for key, value in given.items()}
        definition.returns = given.get("return")
        for parameter in ast.iter_child_nodes(definition.args):
            if isinstance(parameter, ast.arg):
                parameter.annotation = given.get(parameter.arg)

    def _lazy_annotations(self, function: Function) -> dict[str, Any]:
        return _by_name(self._evaluated(function))

    def _as_written(self, annotation: Any) -> Any:
        """Under `from __future__ import annotations`, the code holds each annotation's text."""
        if self.code.co_flags & FUTURE_ANNOTATIONS and isinstance(annotation, ast.Constant):
            return parse(f"({annotation.value!s},)", "eval").body.elts[0]
        return annotation


def _may_decorate(value: Any) -> bool:
    if not isinstance(value, ast.Call) or generics.is_wrapper(value.func):
        return False
    return len(value.args) == 1 and not value.keywords


def _is_placeholder(tree: ast.AST) -> bool:
    return isinstance(tree, (Function, Marker))


def _by_name(display: Any) -> dict[str, Any]:
    return {key.value: value for key, value in zip(display.keys, display.values, strict=True)}


def _arguments(code: CodeType) -> ast.arguments:
    names = (ast.arg(each, None) for each in code.co_varnames)
    positional = [next(names) for _ in range(code.co_argcount)]
    keyword_only = [next(names) for _ in range(code.co_kwonlyargcount)]
    star = next(names) if code.co_flags & inspect.CO_VARARGS else None
    stars = next(names) if code.co_flags & inspect.CO_VARKEYWORDS else None
    split = code.co_posonlyargcount
    defaults: list[Any] = [None] * len(keyword_only)
    return ast.arguments(
        positional[:split], positional[split:], star, keyword_only, defaults, stars, []
    )


def _as_expression(block: list[Any]) -> ast.expr:
    first = block[0]
    if isinstance(first, ast.Return):
        return first.value or ast.Constant(None)
    if not isinstance(first, ast.If):
        raise Unrecoverable("a lambda that holds a statement")
    rest = block[1:]
    return ast.IfExp(
        first.test, _as_expression(first.body + rest), _as_expression(first.orelse + rest)
    )
