"""Statements inside a function. None defines a name that outlives its block."""

from __future__ import annotations

from collections.abc import Callable

from .expressions import atom, call, condition, number, opaque
from .scope import Lines, Scope, indent


def statements(scope: Scope, depth: int, most: int = 2) -> Lines:
    lines: Lines = []
    for _ in range(scope.author.between(1, most)):
        if depth > 0 and scope.author.chance(45):
            lines += scope.author.pick(_COMPOUND)(scope, depth - 1)
        else:
            lines += scope.author.pick(_SIMPLE)(scope)
    return lines


def assign(scope: Scope, value: str | None = None) -> Lines:
    value = value or number(scope)
    if not scope.writable:
        return [f"abs({value})"]
    name, other = scope.author.pick(scope.writable), scope.author.pick(scope.writable)
    forms = (
        f"{name} += {value} % 7 + 1",
        f"{name} = {value} % 97",
        f"{name}, {other} = {other}, {value} % 97",
        f"{name}, *_ = {value} % 97, {other}",
    )
    return [scope.author.pick(forms)]


def suspend(scope: Scope) -> Lines:
    """A statement that yields or awaits, where the function is one that may."""
    value, author = number(scope, 1), scope.author
    if scope.flavour == "generator":
        forms = (f"((yield {value}) or 0)", f"((yield from (n for n in ({value}, 1))) or 0)")
        # A generator expression's body is another scope, but its first iterable is not.
        return assign(scope, forms[author.chance(30) and ":=" not in value])
    if scope.flavour == "async generator" and author.chance(60):
        return assign(scope, f"((yield {value}) or 0)")
    if scope.flavour == "plain":
        return assign(scope, value)
    if author.chance(25):
        return assign(scope, f"sum([n async for n in ticks({atom(scope)} % 3)])")
    return assign(scope, f"(await Pause({value}))")


def _mutate(scope: Scope) -> Lines:
    if not scope.lists:
        return assign(scope)
    forms = ("{}.append({} % 97)", "{}[0] += {} % 7", "{}[1:2] = [{} % 97]")
    return [scope.author.pick(forms).format(scope.author.pick(scope.lists), number(scope, 1))]


def _use(scope: Scope) -> Lines:
    return assign(scope, call(scope, 1))


def _leave(scope: Scope) -> Lines:
    author = scope.author
    way = author.pick(("raise", *scope.jumps, *scope.jumps))
    if way == "raise":
        error = author.pick(("ValueError", "KeyError", *scope.errors * 2))
        way = f"raise {error}({atom(scope)})" + author.pick(("", "", " from KeyError(0)"))
    elif way == "return" and scope.flavour != "async generator":
        way = f"return {number(scope, 1)}"
    return [f"if {opaque(scope, 1)} % 4 == 1:", f"    {way}"]


def _import(scope: Scope) -> Lines:
    name = scope.author.name("imported")
    if scope.author.chance(50):
        return [f"import operator as {name}", *assign(scope, f"{name}.neg({atom(scope)})")]
    return [f"from math import isqrt as {name}", *assign(scope, f"{name}({atom(scope)} % 50)")]


def _block(header: str, scope: Scope, depth: int) -> Lines:
    return [header, *indent(statements(scope, depth))]


def _branch(scope: Scope, depth: int) -> Lines:
    lines = _block(f"if {condition(scope)}:", scope, depth)
    if scope.author.chance(20):
        lines += _block(f"elif {condition(scope, 0)}:", scope, 0)
    return lines + (_block("else:", scope, 0) if scope.author.chance(40) else [])


def _loop(scope: Scope, depth: int) -> Lines:
    author, name = scope.author, scope.author.name("k")
    inner = scope.block(name, repeats=3, jumps=(*scope.jumps, "break", "continue"))
    count = f"{atom(scope)} % 4"
    if "async" in scope.flavour and author.chance(50):
        lines = _block(f"async for {name} in ticks({count}):", inner, depth)
    elif author.chance(30):
        lines = [f"{name} = {count}", *_block(f"while {name} > 0:", inner, depth)]
        lines.insert(2, f"    {name} -= 1")
    else:
        lines = _block(f"for {name} in range({count}):", inner, depth)
    return lines + (_block("else:", scope, 0) if author.chance(20) else [])


def _try(scope: Scope, depth: int) -> Lines:
    author = scope.author
    lines = _block("try:", scope, depth) + indent(_leave(scope) if author.chance(60) else [])
    # No jump may leave `except*`, and 3.14 warns of one that leaves `finally`.
    enclosed = scope.block(jumps=())
    if author.chance(15):
        return lines + _block("finally:", enclosed, 0)
    if author.chance(15) and author.may_use((3, 11)):
        group = f"    raise ExceptionGroup('both', [KeyError(1), ValueError({atom(scope)})])"
        lines += [group, *_block("except* KeyError:", enclosed, 0)]
        return lines + ["except* Exception:", *indent(assign(enclosed, atom(scope)))]
    caught = ["ValueError", "(KeyError, ZeroDivisionError)", *scope.errors]
    if author.chance(15) and author.may_use((3, 14)):
        caught = ["KeyError, ValueError"]
    lines += _block(f"except {author.pick(caught)}:", scope, 0)
    if author.chance(40):
        name = author.name("error")
        lines += [f"except Exception as {name}:", *indent(assign(scope, f"len({name}.args)"))]
    lines += _block("else:", scope, 0) if author.chance(25) else []
    return lines + (_block("finally:", enclosed, 0) if author.chance(35) else [])


def _with(scope: Scope, depth: int) -> Lines:
    name = scope.author.name("w")
    if "async" in scope.flavour and scope.author.chance(60):
        return _block(f"async with Pause({atom(scope)}) as {name}:", scope.block(name), depth)
    header = f"with contextlib.nullcontext({atom(scope)}) as {name}"
    header += scope.author.pick((":", ", contextlib.suppress(ValueError, KeyError):"))
    return _block(header, scope.block(name), depth)


def _match(scope: Scope, depth: int) -> Lines:
    author, name = scope.author, scope.author.name("m")
    first, second = opaque(scope, 1), atom(scope)
    subject, patterns = author.pick(
        (
            (f"{first} % 4", [f"(0 | 1) as {name}", f"int({name}) if {name} > 2"]),
            (f"[{first} % 2, {second}]", [f"[0, {name}]", f"[*_, {name}] if {name} % 2"]),
            (f"{{'k': {first} % 2, 'v': {second}}}", [f"{{'k': 1, 'v': {name}}}"]),
            (
                f"types.SimpleNamespace(a={first} % 2, b={second})",
                [f"types.SimpleNamespace(a=0, b={name})", f"object(a={name})"],
            ),
        )
    )
    arms = [line for each in patterns for line in _block(f"case {each}:", scope.block(name), 0)]
    arms += _block("case _:", scope, depth) if author.chance(50) else []
    return [f"match {subject}:", *indent(arms)]


_SIMPLE: tuple[Callable[[Scope], Lines], ...] = (
    *(assign, _use, _mutate, suspend) * 3,
    _leave,
    _import,
)
_COMPOUND: tuple[Callable[[Scope, int], Lines], ...] = (_branch, _loop, _try, _with, _match, _try)
