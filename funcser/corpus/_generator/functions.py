"""Functions of every kind: parameters, closures, generators, lambdas and decorators."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from .expressions import atom, number
from .scope import Lines, Scope, indent
from .statements import statements, suspend

_ANNOTATIONS = ("int", "list[int]", "'Later'", "int | None", "typing.Optional[int]")
_CONSUMERS = {
    "plain": "{}",
    "generator": "sum({})",
    "async": "finish({})",
    "async generator": "finish(total({}))",
}

# Writes definitions into a function's body; it is passed in because they may be of any kind.
Nested = Callable[[Scope], Lines]


@dataclass
class Signature:
    """Parameters, and two ways to call them: with all arguments, and with the fewest."""

    parameters: list[str] = field(default_factory=list)
    numbers: list[str] = field(default_factory=list)
    lists: list[str] = field(default_factory=list)
    fullest: list[str] = field(default_factory=list)
    fewest: list[str] = field(default_factory=list)
    opening: Lines = field(default_factory=list)

    def add(self, scope: Scope, default: bool, keyword: bool, annotate: bool) -> None:
        author = scope.author
        shadowed = [name for name in scope.numbers if name not in self.numbers]
        name = author.pick(shadowed) if shadowed and author.chance(10) else author.name("a")
        text = name + (f": {author.pick(_ANNOTATIONS)}" if annotate and author.chance(25) else "")
        self.parameters.append(text + (f"={atom(scope)}" if default else ""))
        self.numbers.append(name)
        self.fullest.append(f"{name}=?" if keyword else "?")
        self.fewest += [] if default else self.fullest[-1:]

    def calls(self, callee: str = "$") -> list[str]:
        ways = dict.fromkeys((", ".join(self.fewest), ", ".join(self.fullest)))
        return [f"{callee}({arguments})" for arguments in ways]


def signature(scope: Scope, annotate: bool = True) -> Signature:
    author, found = scope.author, Signature()
    if author.chance(15):
        found.add(scope, False, False, annotate)
        found.parameters.append("/")
    for default in author.pick(((False,), (), (False, True), (True,), (False, False))):
        found.add(scope, default, False, annotate)
    star = author.name("rest") if author.chance(15) else ""
    keywords = author.some((True, False), 15)
    remembers = author.chance(15)
    if star or keywords or remembers:
        found.parameters.append("*" + star)
        found.fullest += ["?", "*[?]"] if star else []
    for default in keywords:
        found.add(scope, default, True, annotate)
    if remembers:
        found.lists.append(author.name("memo"))
        found.parameters.append(f"{found.lists[0]}={author.pick(['[1]', *scope.lists])}")
    extra = author.name("extra") if author.chance(12) else ""
    if extra:
        found.parameters.append("**" + extra)
        found.fullest.append("other=?")
    if annotate and (star or extra):
        found.numbers.append(author.name("n"))
        found.opening.append(f"{found.numbers[-1]} = sum({star or '()'}) + len({extra or '()'})")
    return found


def declarations(inner: Scope) -> Lines:
    """Take over some outer variables with `nonlocal` and `global`."""
    outer = [name for name, at in inner.numbers.items() if at != "local"]
    taken = inner.author.some(outer[-3:], 50)
    inner.writable += taken * 2
    return [f"{inner.numbers[name]} {name}" for name in taken]


def define(
    scope: Scope,
    name: str,
    flavour: str = "plain",
    first: Sequence[str] = (),
    nested: Nested | None = None,
    extra: str = "",
) -> tuple[Lines, Signature, int]:
    """A `def`, its signature and its cost. `extra` is one more term of its result."""
    author, found = scope.author, signature(scope)
    inner = scope.function(found.numbers, flavour)
    inner.lists += found.lists
    body = [f'"""About {name}."""'] if author.chance(20) else []
    body += declarations(inner) + found.opening
    if nested and inner.depth < 3 and author.chance(25):
        body += nested(inner)
    body += statements(inner, 2 if inner.depth < 2 else 1)
    if "generator" in flavour:
        body.append(f"yield {number(inner, 1)}")
    if flavour != "plain":
        body += suspend(inner)
    if flavour != "async generator":
        body.append(f"return {number(inner)}" + (f" + {extra}" if extra else ""))
    keyword = "async def" if "async" in flavour else "def"
    parameters = ", ".join([*first, *found.parameters])
    header = f"{keyword} {name}{_type_parameters(scope)}({parameters})"
    return [header + author.pick((":", ":", " -> int:")), *indent(body)], found, inner.cost


def _type_parameters(scope: Scope) -> str:
    author = scope.author
    if author.chance(3) and author.may_use((3, 13)):
        return "[T = int]"
    if author.chance(8) and author.may_use((3, 12)):
        return author.pick(("[T]", "[T: int, *Ts]", "[T: (int, str), **P]"))
    return ""


def function(scope: Scope, nested: Nested) -> Lines:
    author = scope.author
    flavour = author.pick(("plain",) * 5 + ("generator", "generator", "async", "async generator"))
    name = author.name(author.pick(("f", "f", "f", "\u03bb")))
    lines, found, cost = define(scope, name, flavour, nested=nested)
    if flavour == "plain":
        decorators = author.some(scope.decorators[-2:], 60)
        lines = [f"@{decorator}" for decorator in decorators] + lines
        cost += 2 * len(decorators)
    for call in found.calls():
        scope.offer(name, _CONSUMERS[flavour].format(call), cost, direct=call)
    if author.chance(15):
        lines.append(f"{name}.tag = {author.pick([atom(scope), *scope.lists])}")
    if author.chance(5):
        lines.append(f"{name}.{author.pick(('__name__', '__qualname__', '__doc__'))} = 'changed'")
    return lines


def lambdas(scope: Scope) -> Lines:
    """Lambdas that share a line, and so a name and a line number."""
    names, texts = [], []
    for _ in range(scope.author.between(1, 3)):
        found = signature(scope, annotate=False)
        inner = scope.function(found.numbers)
        inner.lists += found.lists
        texts.append(f"(lambda {', '.join(found.parameters)}: {number(inner)})")
        names.append((scope.author.name("l"), found, inner.cost))
    for name, found, cost in names:
        scope.offer(name, scope.author.pick(found.calls()), cost)
    return [f"{', '.join(name for name, _, _ in names)} = {', '.join(texts)}"]


def lambdas_from_loop(scope: Scope) -> Lines:
    name, item = scope.author.name("fs"), scope.author.name("i")
    bound = scope.author.pick(("", f", {item}={item}"))
    inner = scope.function(["x", item])
    inner.writable = []
    line = f"{name} = [lambda x{bound}: {item} + {number(inner, 1)} for {item} in range(3)]"
    scope.offer(name, "$[? % 3](?)", inner.cost)
    return [line]


def shared_cell(scope: Scope) -> Lines:
    """Functions around one variable, which may start unbound and be deleted."""
    author = scope.author
    cell, write, read, clear = map(author.name, ("cell", "write", "read", "clear"))
    declare = f"    {'nonlocal' if scope.depth else 'global'} {cell}"
    lines = [f"{cell} = {atom(scope)}", f"def {write}(x):", declare, f"    {cell} = x % 97"]
    lines += ["    return x", f"def {read}():", "    try:", f"        return {cell}"]
    lines += ["    except NameError:", "        return -1"]
    scope.offer(read, "$()")
    scope.offer(write, "$(?)")
    if author.chance(40):
        lines += [f"def {clear}():", declare, f"    {cell} = 0", f"    del {cell}", "    return 0"]
        scope.offer(clear, "$()")
    scope.offer(read, "$()")
    return lines + ([f"del {cell}"] if author.chance(30) else [])


def recursion(scope: Scope) -> Lines:
    """One to three functions that call each other in a ring."""
    names = [scope.author.name("rec") for _ in range(scope.author.between(1, 3))]
    lines, cost = [], 0
    for name, following in zip(names, names[1:] + names[:1], strict=True):
        inner = scope.function(["n"])
        inner.repeats, inner.writable = 4, []
        lines += [f"def {name}(n):", *indent(declarations(inner)), f"    {name}.calls += 1"]
        lines += [
            f"    return {number(inner, 1)} + ({following}(n - 1) if n > 0 else {name}.calls)"
        ]
        lines.append(f"{name}.calls = 0")
        cost = max(cost, inner.cost + 4)
    for name in names:
        scope.offer(name, "$(? % 4)", cost)
    return lines


def decorator(scope: Scope) -> Lines:
    author, name = scope.author, scope.author.name("decorate")
    wraps = ["@functools.wraps(function)"] if author.chance(70) else []
    wrapper = [
        "calls = 0",
        *wraps,
        "def wrapper(*args, **kwargs):",
        "    nonlocal calls",
        "    calls += 1",
        f"    return function(*args, **kwargs) + calls * {atom(scope)}",
        "return wrapper",
    ]
    if author.chance(30):
        scope.decorators.append(f"{name}({atom(scope)})")
        apply = [
            "def apply(function):",
            *indent(["function.step = step", *wrapper]),
            "return apply",
        ]
        return [f"def {name}(step):", *indent(apply)]
    scope.decorators.append(name)
    return [f"def {name}(function):", *indent(wrapper)]


def wrapped(scope: Scope) -> Lines:
    """A function inside one of the standard library's wrappers."""
    author, name = scope.author, scope.author.name("wrapped")
    inner = scope.function(["x", "y"])
    kind = author.below(4)
    if kind == 0:
        line = f"{name} = functools.partial(lambda x, y: {number(inner)}, y={atom(scope)})"
        scope.offer(name, "$(?)", inner.cost)
        return [line]
    if kind == 1:
        # It is pure, since a serializer is free to drop the cache.
        scope.offer(name, "$(? % 6)", 6, direct="($(? % 6), $.cache_parameters()['maxsize'])")
        cache = author.pick(("cache", "lru_cache(maxsize=8)"))
        return [f"@functools.{cache}", f"def {name}(n):", f"    return n and n + {name}(n - 1)"]
    if kind == 2:
        lines = ["@functools.singledispatch", f"def {name}(x, y):", f"    return {number(inner)}"]
        scope.offer(name, "$(?, ?)", inner.cost)
        lines += [f"@{name}.register(str)", "def _(x, y):", f"    return len(x) + {atom(scope)}"]
        scope.offer(name, "$('text', ?)")
        return lines
    body = [*declarations(inner), *statements(inner.block(jumps=()), 0), f"yield {atom(inner)}"]
    scope.offer(name, "$(?, ?).__enter__()", inner.cost)
    return ["@contextlib.contextmanager", f"def {name}(x, y):", *indent(body)]
