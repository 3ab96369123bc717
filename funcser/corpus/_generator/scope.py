"""What a generator knows at one point of a program, and its source of choices.

Every expression that the generators write gives an int, and every definition says how it can
be used in one. So any definition can serve any later one, and programs run, end, and mean
the same on every Python, unless they are asked to be `changing`.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

T = TypeVar("T")
Lines = list[str]

# Roughly how many calls one call may lead to.
BUDGET = 40


class Author:
    """Makes the choices for one program. `below(n)` picks from range(n); 0 is the simplest."""

    def __init__(
        self,
        below: Callable[[int], int],
        python: tuple[int, int],
        copyable: bool,
        changing: bool = False,
    ):
        self.changing = changing
        self.below = below
        self.python = python
        self.copyable = copyable
        self.min_python = (3, 10)
        self._serials = itertools.count(1)

    def chance(self, percent: int) -> bool:
        return self.below(100) >= 100 - percent

    def between(self, low: int, high: int) -> int:
        return low + self.below(high - low + 1)

    def pick(self, options: Sequence[T]) -> T:
        return options[self.below(len(options))]

    def some(self, options: Iterable[T], percent: int) -> list[T]:
        return [option for option in options if self.chance(percent)]

    def name(self, stem: str) -> str:
        return f"{stem}{next(self._serials)}"

    def may_use(self, version: tuple[int, int]) -> bool:
        """Whether syntax from `version` is allowed. Asking commits the program to it."""
        if self.python >= version:
            self.min_python = max(self.min_python, version)
        return self.python >= version


@dataclass(frozen=True)
class Use:
    """A way to get an int out of the definition `root`.

    In the templates `$` is the definition and each `?` an int. `direct` is for the oracle, which
    can take more than ints; with no `template`, only the oracle uses it.
    """

    root: str
    template: str
    cost: int = 1
    direct: str = ""

    def fill(self, number: Callable[[], str], direct: bool = False) -> str:
        template = self.direct if direct and self.direct else self.template
        first, *rest = template.replace("$", self.root).split("?")
        return first + "".join(number() + piece for piece in rest)


@dataclass
class Scope:
    """`numbers` maps each int variable in sight to "local", "nonlocal" or "global"."""

    author: Author
    depth: int = 0
    numbers: dict[str, str] = field(default_factory=dict)
    writable: list[str] = field(default_factory=list)
    lists: list[str] = field(default_factory=list)
    uses: list[Use] = field(default_factory=list)
    decorators: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    flavour: str = "plain"
    jumps: tuple[str, ...] = ()
    repeats: int = 1
    spent: list[int] = field(default_factory=list)

    @property
    def cost(self) -> int:
        return 1 + sum(self.spent)

    def affordable(self) -> list[Use]:
        left = (BUDGET - self.cost) // self.repeats
        return [use for use in self.uses if use.template and use.cost <= left]

    def add_number(self, name: str) -> None:
        self.numbers[name] = "local"
        self.writable.append(name)

    def offer(self, root: str, template: str, cost: int = 1, direct: str = "") -> None:
        self.uses.append(Use(root, template, cost, direct))

    def function(self, parameters: Iterable[str], flavour: str = "plain") -> Scope:
        """The scope of the body of a function that is defined here."""
        outer = "nonlocal" if self.depth else "global"
        numbers = {name: outer if at == "local" else at for name, at in self.numbers.items()}
        inner = Scope(self.author, self.depth + 1, numbers, flavour=flavour, jumps=("return",))
        inner.lists, inner.uses = [*self.lists], [*self.uses]
        inner.decorators, inner.errors = [*self.decorators], [*self.errors]
        for name in parameters:
            inner.add_number(name)
        return inner

    def block(self, *names: str, repeats: int = 1, jumps: tuple[str, ...] | None = None) -> Scope:
        """The scope of a block or comprehension that binds `names` and runs `repeats` times."""
        return replace(
            self,
            numbers=self.numbers | dict.fromkeys(names, "local"),
            repeats=self.repeats * repeats,
            jumps=self.jumps if jumps is None else jumps,
        )

    def class_body(self) -> Scope:
        """What methods may see. A deep copy shares classes, so theirs must not hold its state."""
        return Scope(self.author, self.depth) if self.author.copyable else self


def indent(lines: Iterable[str]) -> Lines:
    return ["    " + line for line in lines]
