"""Make a generator from frames: the object first, so that its values may refer to it."""

from __future__ import annotations

import sys
from _weakref import ref
from contextlib import suppress
from types import AsyncGeneratorType, CellType, CodeType, CoroutineType, FunctionType, GeneratorType
from typing import Any

from ..._python.generators import code_of
from .programs import CLOSING, START, Outline, program_of
from .running import DELEGATE, Box, Relay, box_of
from .variants import PLACEHOLDER

# A frame without its values: its point, its cells, and the names of its variables and held values.
Shell = tuple[str, dict[str, CellType], tuple[str, ...], tuple[str, ...]]


class Resumption:
    """A generator on its way to its pause. This lasts only as long as the load or restore."""

    def __init__(self, code: CodeType, namespace: dict[str, Any], shells: list[Shell]) -> None:
        self.values: list[dict[str, Any]] | None = None
        self._is_primed = False
        # Whether the generator that delegates to it has reached its own pause without it.
        self.is_given_up = False
        # What an async generator that is paused at an `await` is in the middle of.
        self.step: Any = None
        self._levels: list[tuple[Any, Box, dict[str, CellType]]] = []
        self.shells = shells
        program = program_of(code)
        scope, cells = program.scope, {name: CellType() for name in program.source.free}
        for index, (point, given, variables, held) in enumerate(shells):
            is_last = index == len(shells) - 1
            # A generator that has not started runs no code to take its values, so it needs cells.
            shared = set(variables) if point == START else set()
            if not is_last:
                shared = scope.names_in(scope.comprehension(point).node).intersection(
                    scope.variables
                )
            hidden = {*scope.variables, *scope.globals}
            cells = {name: cell for name, cell in cells.items() if name not in hidden}
            cells |= {name: CellType() for name in sorted(shared)} | given
            taken = tuple(name for name in variables if name not in cells)
            variant = program.variant(scope, Outline(point, held, taken, tuple(cells)))
            box = Box(code, variant, ref(self))
            self._levels.append((_call(variant.code, box, namespace, cells), box, cells))
            scope = scope if is_last else scope.comprehension(point)
        self.generator = self._levels[0][0]
        if type(self.generator) is AsyncGeneratorType and shells[0][0] != START:
            self.step = self._first_step(CLOSING in shells[0][3])

    def _first_step(self, is_closing: bool) -> Any:
        step = self.generator.asend(None)
        if not is_closing:
            return step
        list(step)
        return self.generator.aclose()

    def prime(self) -> None:
        """Run it to its pause, once it has its values. A second call does nothing."""
        if self.values is None:
            return
        errors: list[Any] = [sys.exc_info()[1]]
        link: Resumption | None = self
        while link is not None:
            link = link._stock(errors)
        if self.shells[0][0] == START:
            return
        # Raising an exception again must not change its chain, or another's.
        chains = {}
        for error in errors:
            if error is not None and id(error) not in chains:
                chains[id(error)] = error, error.__context__, error.__traceback__
                errors.append(error.__context__)
        if self.step is None:
            self.generator.send(None)
        else:
            # It gives a value if the pause is a `yield`, which `aclose` takes amiss.
            with suppress(StopIteration, RuntimeError):
                self.step.send(None)
        for error, context, traceback in chains.values():
            vars(BaseException)["__context__"].__set__(error, context)
            vars(BaseException)["__traceback__"].__set__(error, traceback or error.__traceback__)

    def _stock(self, errors: list[Any]) -> Resumption | None:
        """Hand the values to the frames. Returns the delegate's, if the same step primes that."""
        assert self.values is not None
        inner = None
        for (generator, box, cells), shell, values in reversed(
            list(zip(self._levels, self.shells, self.values, strict=True))
        ):
            box.values = dict(values) if inner is None else {**values, DELEGATE: inner}
            box.values.pop(CLOSING, None)
            for name in cells.keys() & shell[2]:
                cells[name].cell_contents = box.values.pop(name)
            errors += [values[key] for key in shell[3] if key.endswith((" error", " raise"))]
            inner = generator
        last, self.values, self._is_primed = self.values[-1], None, True
        if DELEGATE not in last:
            return None
        following = resumption_of(last[DELEGATE])
        if following is not None and following.values is not None:
            return following
        if following is not None:
            following.is_given_up = True
        self._levels[-1][1].values[DELEGATE] = Relay(last[DELEGATE])
        return None

    def __del__(self) -> None:
        # A load that failed, or made it twice, is no reason to warn that it was never awaited.
        for generator, _, _ in () if self._is_primed else self._levels:
            if type(generator) is CoroutineType:
                generator.close()
        if self.step is not None and not self._is_primed:
            self.step.close()


def prime_all(made: list[Resumption]) -> None:
    """Delegates come last, since each is primed by the step that primes its holder."""
    delegates = {id(each.values[-1].get(DELEGATE)) for each in made if each.values}
    for each in sorted(made, key=lambda each: id(each.generator) in delegates):
        each.prime()


def resumption_of(obj: Any) -> Resumption | None:
    """For a generator whose load is in progress."""
    box = type(obj) in (GeneratorType, CoroutineType, AsyncGeneratorType) and box_of(code_of(obj))
    return box.resumption() if box else None


def _call(code: CodeType, box: Box, namespace: dict[str, Any], cells: dict[str, CellType]) -> Any:
    constants = [box if type(c) is bytes and c == PLACEHOLDER else c for c in code.co_consts]
    closure = tuple(cells.get(name) or CellType() for name in code.co_freevars)
    return FunctionType(code.replace(co_consts=(*constants, box)), namespace, None, None, closure)()
