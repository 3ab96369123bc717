"""Whole programs: definitions, the value to save, and the calls to try it with."""

from __future__ import annotations

import random
from typing import TYPE_CHECKING

from .._cases import Case
from . import definitions
from .prelude import with_prelude
from .scope import Author, Lines, Scope, Use, indent

if TYPE_CHECKING:
    from hypothesis.strategies import DrawFn, SearchStrategy


def from_seed(seed: int | str, python: tuple[int, int], copyable: bool, changing: bool) -> Case:
    # Of all that `random` offers, only this method promises one sequence on every Python.
    fraction = random.Random(str(seed)).random
    author = Author(lambda count: int(fraction() * count), python, copyable, changing)
    return _write(author, f"generated/{seed}")


def strategy(python: tuple[int, int], copyable: bool) -> SearchStrategy[Case]:
    from hypothesis import strategies

    @strategies.composite
    def programs(draw: DrawFn) -> Case:
        author = Author(lambda count: draw(strategies.integers(0, count - 1)), python, copyable)
        return _write(author, "generated")

    return programs()


def _write(author: Author, name: str) -> Case:
    scope, lines = Scope(author), []
    if author.copyable:
        lines = ["level = 1"]
        scope.add_number("level")
        scope = scope.function([])
    body = _body(scope)
    roots = list(dict.fromkeys(use.root for use in reversed(scope.uses)))
    # What is left out is still saved if the rest reaches it.
    saved = roots[:1] + author.some(roots[1:8], 70)
    entries = [*indent(f'"{root}": {root},' for root in reversed(saved)), "}"]
    if author.copyable:
        lines += ["def build():", *indent([*body, "return {", *entries]), "value = build()"]
    else:
        lines += [*body, "value = {", *entries]
    calls = _calls(author, [use for use in scope.uses if use.root in saved])
    lines = with_prelude(lines)
    if author.chance(15):
        lines.insert(0, "from __future__ import annotations")
    if author.min_python > (3, 10):
        lines.append(f"MIN_PYTHON = {author.min_python}")
    lines += ['PROBE = """', "from funcser.corpus import observe", "result = observe(v, ["]
    lines += [*indent(f'"{call}",' for call in calls), "])", '"""', ""]
    return Case(name, "\n".join(lines).encode())


def _body(scope: Scope) -> Lines:
    author, lines = scope.author, []
    if author.chance(15):
        lines += definitions.module(scope)
    if author.chance(3):
        lines += definitions.evaluated(scope)
    lines += definitions.definitions(scope, author.between(1, 4))
    # Some calls come before the save, so that it is not only initial state that travels.
    for _ in range(author.between(0, 2)):
        call = author.pick(scope.uses).fill(lambda: str(author.below(10)))
        lines += ["with contextlib.suppress(Exception):", f"    {call}"]
    return lines


def _calls(author: Author, uses: list[Use]) -> list[str]:
    """Each use once, as far as there is room, then some again to see what the first left."""
    chosen = uses[-8:] + [author.pick(uses) for _ in range(author.between(1, 5))]
    return [use.fill(lambda: str(author.below(10)), direct=True) for use in chosen]
