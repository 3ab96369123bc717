"""Expressions. Each gives an int, and is an atom or in brackets."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace

from .scope import Scope


def atom(scope: Scope) -> str:
    """An expression that calls nothing and cannot fail."""
    if scope.numbers and scope.author.chance(75):
        return scope.author.pick(list(reversed(scope.numbers)))
    return str(scope.author.below(10))


def number(scope: Scope, depth: int = 2) -> str:
    if depth <= 0 or not scope.author.chance(80):
        return atom(scope)
    return scope.author.pick(_FORMS)(scope, depth - 1)


def opaque(scope: Scope, depth: int) -> str:
    """A number that no compiler can fold: they differ in what dead code they drop."""
    text = number(scope, depth)
    return text if re.match(r"[^\W\d]\w*(\(|$)", text) else f"abs({text})"


def condition(scope: Scope, depth: int = 1) -> str:
    forms = (
        "? % 2",
        "? < ?",
        "? != ?",
        "not ? % 3",
        "0 < ? <= ?",
        "? % 5 in {0, 2, 3}",
        "? > 3 and ? % 2",
        "? == ? or ? > 6",
    )
    return _fill(scope.author.pick(forms), scope, depth, opaque)


def call(scope: Scope, depth: int = 0) -> str:
    """A use of an earlier definition, favouring the latest."""
    uses = scope.affordable()
    if not uses:
        return _arithmetic(scope, depth)
    use = scope.author.pick(uses[::-1][: 3 if scope.author.chance(50) else None])
    scope.spent.append(use.cost * scope.repeats)
    return use.fill(lambda: number(scope, depth))


def _fill(
    template: str, scope: Scope, depth: int, operand: Callable[[Scope, int], str] = number
) -> str:
    first, *rest = template.split("?")
    return first + "".join(operand(scope, depth) + piece for piece in rest)


def _arithmetic(scope: Scope, depth: int) -> str:
    forms = ("(? + ?)", "(? - ?)", "(? * 3 + ?)", "(? ^ ?)", "(-?)", "(? // 2)", "max(?, ?)")
    return _fill(scope.author.pick(forms), scope, depth)


def _choice(scope: Scope, depth: int) -> str:
    forms = ("(? or ?)", "(? and ?)", "(12 // (? % 5))", "[?, ?][? % 2]", "{0: ?}.get(? % 2, ?)")
    if scope.author.chance(50):
        return _fill(scope.author.pick(forms), scope, depth, opaque)
    return f"({number(scope, depth)} if {condition(scope, 0)} else {number(scope, depth)})"


def _constant(scope: Scope, depth: int) -> str:
    forms = (
        "len('na\\xefve \u2603' * (? % 3))",
        "(2**70 % (? % 7 + 2))",
        "int(? % 9 * 1.5)",
        "b'\\x00\\xff'[? % 2]",
        "(1, (2, 3), None)[1][? % 2]",
        "len(str(-0.0 * (? % 2)))",
        "math.gcd(?, 12)",
        "len(os.path.basename('a/bc' * (? % 3)))",
    )
    return _fill(scope.author.pick(forms), scope, depth)


def _from_list(scope: Scope, depth: int) -> str:
    if not scope.lists:
        return call(scope, depth)
    form = scope.author.pick(("len({})", "sum({})", "{}[-1]", "sum({}[1::2])", "max(0, *{})"))
    return form.format(scope.author.pick(scope.lists))


def _comprehension(scope: Scope, depth: int) -> str:
    author = scope.author
    name = author.name("i")
    clauses = f"for {name} in range({atom(scope)} % 4)"
    inner = replace(scope.block(name, repeats=3), flavour="plain", writable=[])
    if author.chance(25):
        second = author.name("j")
        clauses += f" for {second} in ({name}, 1)"
        inner = inner.block(second, repeats=2)
    if author.chance(35):
        clauses += f" if {condition(inner, 0)}"
    item = number(inner, depth)
    if author.chance(5) and author.may_use((3, 15)):
        return f"sum([*({item}, {name}) {clauses}])"
    forms = (
        f"sum([{item} {clauses}])",
        f"sum({item} {clauses})",
        f"sum({{{item} {clauses}}})",
        f"sum({{{name}: {item} {clauses}}}.values())",
        f"sum([g() for g in [lambda: {name} {clauses}]])",
    )
    return author.pick(forms)


def _lambda(scope: Scope, depth: int) -> str:
    name = scope.author.name("p")
    inner = scope.function([name])
    inner.spent, inner.repeats, inner.writable = scope.spent, scope.repeats, []
    return f"(lambda {name}: {number(inner, depth)})({atom(scope)})"


def _walrus(scope: Scope, depth: int) -> str:
    if not scope.writable:
        return call(scope, depth)
    name = scope.author.pick(scope.writable)
    if scope.author.chance(30):
        item = scope.author.name("i")
        return f"sum([({name} := ({name} + {item}) % 97) for {item} in (1, 2)])"
    return f"({name} := {number(scope, depth)} % 97)"


def _text(scope: Scope, depth: int) -> str:
    author, value, width = scope.author, atom(scope), atom(scope)
    if author.chance(20) and author.may_use((3, 14)):
        return f'sum(t"a{{{value}}}b{{{width}!r}}".values)'
    if author.chance(30) and author.may_use((3, 12)):
        return f'len(f"{{"-".join(f"{{{value}}}")}}")'
    forms = (f'f"{{{value}!r:>{{{width} % 5 + 1}}}}"', f'f"{{{value}=}}"', f'"%s|" % ({value},)')
    return f"len({author.pick(forms)})"


_FORMS: tuple[Callable[[Scope, int], str], ...] = (
    *(_arithmetic,) * 4,
    *(call,) * 6,
    *(_choice, _from_list, _comprehension) * 2,
    _constant,
    _lambda,
    _walrus,
    _text,
)
