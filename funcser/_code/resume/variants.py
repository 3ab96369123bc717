"""Rewrite a scope's statements so that they go straight to one point, and on from there.

What was evaluated before the pause is taken from the generator's `Box`, by key. A loop runs the
rest of its turn once, and then the original loop, so no later turn pays for the resume:

    for _ in box.once("3 iterator"):
        ...the rest of the body...
    else:
        for item in box.rest():
            ...the whole body...

The nodes keep their keys, so a variant that is paused again reads just as the original would.
"""

from __future__ import annotations

import ast
from collections.abc import Collection
from typing import Any

from ..templates import expression, template
from .layout import FORMAT_FIELD
from .scopes import ENTER, EXIT, NEXT, Point, Scope, Unsupported, changed, key_of, pending_targets

# A constant of the compiled variant, which each generator replaces with its own `Box`.
PLACEHOLDER = b"funcser: the box of a resumed generator"
_WRAPPERS = (ast.keyword, ast.arguments)


def box_call(text: str, at: Any, **holes: Any) -> Any:
    return expression(f"{PLACEHOLDER!r}.{text}", at, **holes)


class Rewriter:
    """`held` has the keys of the values that were on the stack."""

    def __init__(self, scope: Scope, point: Point, held: Collection[str]) -> None:
        self._point, self._held = point, held
        self._path = scope.path_to(point.node)
        self._used: set[str | None] = set()
        self.body = self._block(scope.body)
        # A value that is not taken would be evaluated again. Only the keys of nodes have numbers.
        if any(key[0].isdigit() and key not in self._used for key in held):
            raise Unsupported("this Python reads its source otherwise than the writer did")

    def _block(self, statements: list[Any]) -> list[Any]:
        index = next(index for index, each in enumerate(statements) if each in self._path)
        node = statements[index]
        rewrite = getattr(self, "_in_" + type(node).__name__, lambda node: [self._parts(node)])
        return [*rewrite(node), *statements[index + 1 :]]

    def _leads_into(self, *parts: Any) -> bool:
        return any(each in self._path for each in parts)

    def _use(self, node: Any, role: str) -> str | None:
        self._used.add(key := key_of(node, role))
        return key

    def _take(self, node: Any, role: str = "") -> Any:
        key = self._use(node, role)
        return changed(box_call(f"take({key!r})", node), tag=key)

    def _has(self, node: Any, role: str = "") -> bool:
        return key_of(node, role) in self._held

    # Statements

    def _in_If(self, node: Any) -> list[Any]:
        if self._leads_into(node.test):
            return [self._parts(node)]
        return self._block(node.body if self._leads_into(*node.body) else node.orelse)

    def _in_While(self, node: Any) -> list[Any]:
        if self._leads_into(*node.orelse):
            return self._block(node.orelse)
        in_test = self._leads_into(node.test)
        body = node.body if in_test else self._block(node.body)
        turn = self._one_turn(expression("(0,)", node), body, node)
        if not in_test:
            return [turn]
        return [changed(node, ast.If, test=self._value(node.test), body=[turn])]

    def _one_turn(self, once: Any, body: list[Any], then: Any) -> Any:
        text = "for _funcser_turn in ONCE:\n del _funcser_turn\n BODY\nelse: THEN"
        return template(text, then, ONCE=once, BODY=body, THEN=[then])[0]

    def _in_For(self, node: Any) -> list[Any]:
        if self._leads_into(node.iter):
            return [self._parts(node)]
        if self._leads_into(*node.orelse):
            return self._block(node.orelse)
        key, rest = self._use(node, "iterator"), changed(node, iter=box_call("rest()", node))
        if self._point == (node, NEXT):
            return [changed(node, iter=box_call(f"awaiting_next({key!r})", node), orelse=[rest])]
        turn = self._one_turn(
            box_call(f"once({key!r})", node), self._inside(node, node.target), rest
        )
        return [changed(turn, tag=key_of(node))]

    def _inside(self, node: Any, target: Any) -> list[Any]:
        """The rest of a `for` or `with` that has got as far as its target, or its body."""
        if self._leads_into(target):
            return [*self._storing([target]), *node.body]
        return self._block(node.body)

    def _in_With(self, node: Any) -> list[Any]:
        (item,) = node.items
        if self._leads_into(item.context_expr):
            return [self._parts(node)]
        key, target = self._use(node, "exit"), None
        if self._point == (node, ENTER):
            manager, target, body = f"entering({key!r})", item.optional_vars, node.body
        elif self._point == (node, EXIT):
            manager, body = "exiting()", self._leaving(node)
        else:
            manager, body = f"entered({key!r})", self._inside(node, item.optional_vars)
        context = box_call(manager, item.context_expr)
        return [changed(node, items=[ast.withitem(context, target)], body=body)]

    _in_AsyncFor, _in_AsyncWith = _in_For, _in_With

    def _leaving(self, node: Any) -> list[Any]:
        """Do again what led into a `finally` or an `__aexit__`."""
        for word in ("raise", "return", "return value", "break", "continue"):
            if self._has(node, word):
                text = {"raise": "raise X", "return value": "return X"}.get(word, word)
                return template(text, node, X=self._take(node, word))
        return template("pass", node)

    def _in_Try(self, node: Any) -> list[Any]:
        if self._leads_into(*node.body):
            return [changed(node, body=self._block(node.body))]
        alone = changed(node, ast.Try, handlers=[], orelse=[])
        if self._leads_into(*node.finalbody):
            return [changed(alone, body=self._leaving(node), finalbody=self._block(node.finalbody))]
        if self._leads_into(*node.orelse):
            body = self._block(node.orelse)
            return [changed(alone, body=body)] if node.finalbody else body
        handler, *later = node.handlers[self._position(node.handlers) :]
        again = template("raise X", node.body[-1], X=self._take(handler, "error"))
        if self._leads_into(handler.type):
            return [changed(alone, body=again, handlers=[self._parts(handler), *later])]
        body = self._block(handler.body)
        if handler.name:
            text = f"try: BODY\nfinally: {handler.name} = None; del {handler.name}"
            body = template(text, handler, BODY=body)
        return [
            changed(alone, body=again, handlers=[changed(handler, type=None, name=None, body=body)])
        ]

    _in_TryStar = _in_Try

    def _position(self, nodes: list[Any]) -> int:
        return next((index for index, each in enumerate(nodes) if each in self._path), len(nodes))

    def _in_Match(self, node: Any) -> list[Any]:
        if self._leads_into(node.subject):
            return [self._parts(node)]
        case, *later = node.cases[self._position(node.cases) :]
        if not self._leads_into(case.guard):
            return self._block(case.body)
        (made,) = template("match None:\n case _: pass", node)
        subject = self._take(node, "subject") if self._has(node, "subject") else made.subject
        matched = changed(made.cases[0], guard=self._value(case.guard), body=case.body)
        return [changed(node, subject=subject, cases=[matched, *later])]

    def _in_Assign(self, node: Any) -> list[Any]:
        if self._leads_into(node.value):
            return [self._parts(node)]
        return self._storing(getattr(node, "targets", None) or [node.target])

    _in_AnnAssign = _in_Assign

    def _storing(self, targets: list[Any]) -> list[Any]:
        first, *later = pending = pending_targets(targets, self._path)
        (made,) = template("() = ()", first)
        made.targets[0].elts = [self._value(first), *later]
        made.value.elts = [self._take(each, "value") for each in pending]
        return [made]

    def _in_Delete(self, node: Any) -> list[Any]:
        first, *later = pending_targets(node.targets, self._path)
        return [changed(node, targets=[self._value(first), *later])]

    def _in_AugAssign(self, node: Any) -> list[Any]:
        if self._leads_into(target := node.target):
            return [self._parts(node)]
        roles = [role for role in ("owner", "index", "old") if self._has(node, role)]
        names = ", ".join(f"_funcser_{role}" for role in (*roles, "new"))
        parts = [*(self._take(node, role) for role in roles), self._value(node.value)]
        for field, role in (("value", "owner"), ("slice", "index")):
            if role in roles:
                target = changed(target, **{field: expression(f"_funcser_{role}", target)})
        made = template(
            f"{names} = X\ntry:\n _funcser_old += _funcser_new\n TARGET = _funcser_old\n"
            f"finally: del {names}",
            node,
            X=changed(expression("()", node), elts=parts),
            TARGET=target,
        )
        made[1].body[0].op = node.op
        return made

    def _in_Assert(self, node: Any) -> list[Any]:
        has_failed = self._leads_into(node.msg)
        return [self._parts(changed(node, test=expression("0", node)) if has_failed else node)]

    # Expressions

    def _value(self, node: Any) -> Any:
        """What stands for any part of a node that is on the path."""
        if type(node) is list:
            return [self._value(each) for each in node]
        if node is self._point.node:
            return self._pause(node)
        if isinstance(node, ast.AST) and node in self._path:
            return getattr(self, "_in_" + type(node).__name__, self._parts)(node)
        if isinstance(node, _WRAPPERS):
            return self._parts(node)
        if not self._has(node):
            return node
        is_text = type(node) is ast.FormattedValue
        return _formatted(self._take(node)) if is_text else self._take(node)

    def _parts(self, node: Any, **done: Any) -> Any:
        fields = (name for name in node._fields if name not in done)
        return changed(
            node, **{name: self._value(getattr(node, name, None)) for name in fields}, **done
        )

    def _pause(self, node: Any) -> Any:
        if type(node) is ast.Yield:
            return changed(node, value=None)
        if type(node) is ast.YieldFrom:
            return changed(node, value=box_call("delegate()", node))
        made = changed(expression("await X", node, X=box_call("awaited()", node)), tag=key_of(node))
        return changed(made, awaits_comprehension=True) if self._point.is_comprehension else made

    def _in_BoolOp(self, node: Any) -> Any:
        passed = expression(repr(type(node.op) is ast.And), node)
        rest = node.values[self._position(node.values) :]
        return changed(node, values=[passed, *self._value(rest)])

    def _in_IfExp(self, node: Any) -> Any:
        if self._leads_into(node.test):
            return self._parts(node)
        chosen = node.body if self._leads_into(node.body) else node.orelse
        return changed(expression("X if 1 else 0", node, X=self._value(chosen)), tag=key_of(node))

    def _in_Compare(self, node: Any) -> Any:
        operands = [node.left, *node.comparators]
        start = max(self._position(operands) - 1, 0)
        left, *rest = self._value(operands[start:])
        return changed(node, left=left, ops=node.ops[start:], comparators=rest)

    def _in_BinOp(self, node: Any) -> Any:
        if (
            type(text := getattr(node.left, "value", None)) is not str
            or type(node.right) is not ast.Tuple
        ):
            return self._parts(node)
        # Some values may be text already. The compiler must not turn the others into text early.
        items = node.right.elts
        done = iter([self._has(each, "text") for each in items])
        text = FORMAT_FIELD.sub(lambda f: "%s" if f[0] != "%%" and next(done, 0) else f[0], text)
        items = [self._take(each, "text") if self._has(each, "text") else each for each in items]
        right = changed(node.right, elts=self._items(node.right, items))
        return changed(node, left=expression(f"{text!r}.__str__()", node.left), right=right)

    def _in_Tuple(self, node: Any) -> Any:
        return changed(node, elts=self._items(node, node.elts))

    _in_List = _in_Set = _in_Tuple

    def _items(self, node: Any, items: list[Any]) -> list[Any]:
        if not self._has(node, "items"):
            return self._value(items)  # type: ignore[no-any-return]
        so_far = self._take(node, "items")
        is_text = type(node) is ast.JoinedStr
        head = _formatted(so_far) if is_text else expression("[*X]", node, X=so_far).elts[0]
        return [head, *self._value(items[self._position(items) :])]

    def _in_JoinedStr(self, node: Any) -> Any:
        values = self._items(node, node.values)
        if self._has(node, "items"):  # Have it read as one piece again, however short the rest.
            values += [expression("''", node) for _ in range(len(node.values) - len(values))]
        return changed(node, values=values)

    def _in_FormattedValue(self, node: Any) -> Any:
        if self._has(node, "converted"):
            return self._parts(node, value=self._take(node, "converted"), conversion=-1)
        return self._parts(node)

    def _in_Call(self, node: Any) -> Any:
        pairs = self._pairs([each.arg for each in node.keywords], [k.value for k in node.keywords])
        place = {name: getattr(node, name) for name in node._attributes}
        keywords = [ast.keyword(name, value, **place) for name, value in pairs]
        return self._parts(node, args=self._items(node, node.args), keywords=keywords)

    def _in_Dict(self, node: Any) -> Any:
        keys, values = zip(*self._pairs(node.keys, node.values), strict=True)
        return changed(node, keys=list(keys), values=list(values))

    def _pairs(self, keys: list[Any], values: list[Any]) -> list[tuple[Any, Any]]:
        merged: list[tuple[Any, Any]] = []
        loose: list[tuple[Any, Any]] = []
        for key, value in zip(keys, values, strict=True):
            if self._has(value, "pairs"):
                merged.append((None, self._take(value, "pairs")))
                loose.clear()
            else:
                loose.append((self._value(key), self._value(value)))
        return merged + loose


def _formatted(text: Any) -> Any:
    return changed(expression("f'{X}'", text, X=text).values[0], tag=key_of(text))
