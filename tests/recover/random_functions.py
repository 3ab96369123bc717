"""Seeded random functions that are dense in control flow, and whose every step can be traced."""

import random

VARIABLES = "abc"


class Writer:
    """Writes `def f(t, a, b, c)`. `t(n)` is a probe: it logs `n`, and may raise."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.count = 0

    def function(self):
        return "\n".join(["def f(t, a, b, c):", *self.block(3, in_loop=False), ""])

    def probe(self):
        self.count += 1
        return f"t({self.count})"

    def expression(self, depth=2, binds=True):
        if depth <= 0 or self.random.random() < 0.35:
            return self.random.choice([self.probe(), self.probe(), *VARIABLES])
        forms = [
            "({} and {})",
            "({} or {})",
            "(({} or 1) * 2)",
            "({} and {} or {})",
            "(not {})",
            "({} if {} else {})",
            "({} < {} <= {})",
            "({} is None)",
            "({} + {})",
            "max({}, {})",
            "len(f'{{{}}}')",
        ]
        scoped = [
            "len([{} for i in (1, 2) if {}])",
            "any({} for i in (1, 2))",
            "(lambda: {})()",
        ]
        form = self.random.choice(forms + scoped + ["(b := {})"] * binds)
        binds = binds and form not in scoped
        if "f'" in form:
            return form.format(self.probe())
        return form.format(*(self.expression(depth - 1, binds) for _ in range(form.count("{}"))))

    def block(self, depth, in_loop):
        lines = []
        for _ in range(self.random.choice([1, 1, 2, 3])):
            is_compound = depth and self.random.random() < 0.45
            lines += self.compound(depth - 1, in_loop) if is_compound else [self.simple()]
        if self.random.random() < 0.3:
            exits = ["return", "return 1", f"return {self.expression()}", "raise KeyError"]
            lines.append(self.random.choice(exits + ["break", "continue"] * 2 * in_loop))
        return ["    " + line for line in lines]

    def simple(self):
        forms = ["{0}", "a = {0}", "a = c = {0}", "b += {0}", "a, c = {0}, a", "assert {0}", "pass"]
        return self.random.choice([self.probe(), *forms]).format(self.expression())

    def compound(self, depth, in_loop):
        test, probe = self.expression(), self.probe()
        headers = self.random.choice(
            [
                [f"if {test}:"],
                [f"if {test}:", "else:"],
                [f"if {test}:", f"elif {probe}:", "else:"],
                [f"for a in range({probe}):"],
                [f"for a in range({probe}):", "else:"],
                [f"while {probe} and {test}:"],
                [f"while {probe}:", "else:"],
                ["while True:"],
                [f"with t.context({test}):"],
                [f"with t.context({probe}) as c:"],
                ["try:", "except KeyError:"],
                ["try:", "except KeyError as error:", "except Exception:"],
                ["try:", "except LookupError:", "else:"],
                ["try:", "finally:"],
                ["try:", "except KeyError as error:", "else:", "finally:"],
                [f"match {probe}:", " case 0 | 1:", f" case int(c) if {test}:", " case _:"],
            ]
        )
        lines = []
        for header in headers:
            lines.append(header)
            if header == "while True:":
                lines.append(f"    {probe}")
            if not header.startswith("match"):
                # A jump out of `finally` would swallow the Stop that ends an endless loop.
                can_jump = in_loop and header != "finally:"
                lines += self.block(depth, can_jump or header.startswith(("for", "while")))
        return lines


def random_function(seed):
    return Writer(seed).function()


# Run here and in other interpreters. `trace(f)` lists all that `f` does under several schedules.
TRACER = """
import contextlib, random, sys

class Probe:
    def __init__(self, seed):
        self.random, self.log = random.Random(seed), []

    def __call__(self, number):
        self.log.append((number, type(sys.exc_info()[1]).__name__))
        if len(self.log) > 60:
            raise Stop
        if self.random.random() < 0.08:
            raise self.random.choice([KeyError, IndexError, OSError])
        return self.random.randrange(3)

    @contextlib.contextmanager
    def context(self, value):
        self.log.append(("enter", value))
        try:
            yield 2
        except KeyError:
            self.log.append("swallowed")
        finally:
            self.log.append("exit")

class Stop(BaseException):
    pass

def trace(function):
    runs = []
    for seed in range(6):
        probe = Probe(seed)
        try:
            outcome = function(probe, seed % 2, seed % 3, 1)
        except BaseException as error:
            outcome = type(error).__name__
        runs.append((probe.log, outcome))
    return repr(runs)
"""
