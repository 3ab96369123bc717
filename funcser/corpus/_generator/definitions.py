"""Runs of definitions, and those that hold others: factories, graphs and modules."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from . import changes, classes, functions, objects, quirks
from .expressions import atom, number
from .prelude import with_prelude
from .scope import Lines, Scope, Use, indent


def definitions(scope: Scope, count: int) -> Lines:
    """Some state, then `count` definitions, each free to use all before it."""
    lines = state(scope)
    kinds = _KINDS if scope.depth < 2 else _KINDS[:_PLAIN]
    for _ in range(count):
        if scope.author.changing and scope.author.chance(60):
            lines += changes.change(scope)
        lines += scope.author.pick(kinds)(scope)
    return lines


def state(scope: Scope) -> Lines:
    lines = []
    for _ in range(scope.author.between(0, 2)):
        name = scope.author.name("x")
        lines.append(f"{name} = {atom(scope)}")
        scope.add_number(name)
    if scope.author.chance(45):
        scope.lists.append(scope.author.name("xs"))
        lines.append(f"{scope.lists[-1]} = [{atom(scope)}]")
        scope.offer(scope.lists[-1], "($.append(? % 97) or len($))")
    return lines


def _function(scope: Scope) -> Lines:
    return functions.function(scope, lambda inner: definitions(inner, 1))


def _decorated(scope: Scope) -> Lines:
    return functions.decorator(scope) + _function(scope)


def _roots(uses: list[Use]) -> list[str]:
    return list(dict.fromkeys(use.root for use in uses))


def _factory(scope: Scope) -> Lines:
    """A function that returns what it defines, called once or twice."""
    author = scope.author
    name, parameter = author.name("make"), author.name("a")
    inner = scope.function([parameter])
    body = definitions(inner, author.between(1, 3))
    made = inner.uses[len(scope.uses) :]
    roots = _roots(made)[-4:]
    lines = [f"def {name}({parameter}):", *indent([*body, f"return [{', '.join(roots)}]"])]
    latest = made[-1]
    reach = f"$(?)[{roots.index(latest.root)}]" if latest.root in roots else ""
    if reach and latest.template.count("$") == 1 and "class " not in "".join(body):
        scope.offer(name, latest.template.replace("$", reach), latest.cost + 5)
    for _ in range(author.between(1, 2)):
        names = {root: author.name(root.rstrip("0123456789")) for root in roots}
        lines.append(f"[{', '.join(names.values())}] = {name}({atom(scope)})")
        scope.uses += [replace(use, root=names[use.root]) for use in made if use.root in names]
    return lines


def _graph(scope: Scope) -> Lines:
    """Containers that hold earlier definitions, each other and themselves."""
    author, name = scope.author, scope.author.name("graph")
    lines = [] if scope.uses else functions.lambdas(scope)
    held = [author.pick(scope.uses) for _ in range(author.between(1, 3))]
    lines.append(f"{name} = {{'items': [{', '.join(use.root for use in held)}]}}")
    links = (
        f"{name}['self'] = {name}",
        f"{name}['items'].append(({name}['items'], {name}))",
        f"{name}['size'] = lambda: len({name})",
        f"{name}['space'] = types.SimpleNamespace(back={name}, add={name}['items'].append)",
        f"{name}['queue'] = collections.deque([{name}], maxlen=3)",
        f"{name}['table'] = collections.defaultdict(lambda: {name})",
        f"{name}['keys'] = {{(lambda: {name}): frozenset({{1, 'a'}})}}",
    )
    lines += author.some(links, 30)
    for index, use in enumerate(held):
        scope.uses.append(_through(use, name, f"$['items'][{index}]"))
    return lines


def _through(use: Use, root: str, reach: str) -> Use:
    return Use(root, use.template.replace("$", reach), use.cost, use.direct.replace("$", reach))


def module(scope: Scope) -> Lines:
    """A module made at run time, or a bare namespace, filled from text."""
    author, name = scope.author, scope.author.name("module")
    inner = Scope(author)
    text = indent(with_prelude(definitions(inner, author.between(1, 2))))
    is_module = author.copyable or author.chance(65)
    blank = f"types.ModuleType('{name}')" if is_module else f"{{'__name__': '{name}'}}"
    namespace = f"vars({name})" if is_module else name
    # Some text is kept in linecache, as code generators do; the rest is lost.
    run = f"generate({namespace}, {author.chance(85)}, r'''"
    lines = [f"{name} = {blank}", run, *text, "''')"]
    taken = [] if author.copyable else author.some(_roots(inner.uses), 40 if is_module else 100)
    for root in taken:
        lines.append(f"{root} = {namespace}['{root}']")
    for use in inner.uses:
        scope.uses.append(use if use.root in taken else _through(use, name, f"$.{use.root}"))
    return lines


def evaluated(scope: Scope) -> Lines:
    """A lambda made by `eval`, with the script's globals or its own."""
    name, inner = scope.author.name("evaluated"), Scope(scope.author, 1, {"x": "local"})
    body = number(inner)
    own = "math" not in body and "os." not in body and scope.author.chance(50)
    scope.offer(name, "$(?)", inner.cost)
    return [f"{name} = eval(r'''(lambda x: {body})''', {'{}' if own else 'globals()'})"]


_PLAIN = 11
_KINDS: tuple[Callable[[Scope], Lines], ...] = (
    *(functions.lambdas, _function, _function, _function, functions.shared_cell),
    *(functions.recursion, functions.lambdas_from_loop, functions.wrapped, _decorated),
    *(quirks.quirk, quirks.quirk),
    *(_factory, _factory, _factory, _graph, classes.hierarchy, classes.hierarchy),
    *(classes.record, classes.enumeration, classes.named_tuple, classes.exception),
    *(objects.hashed_ring, objects.self_saving, objects.typed),
)
