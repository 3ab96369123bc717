"""Write random generators, coroutines and async generators, and drive them.

Every operation in a body leaves a line in a log, so one that is repeated, skipped or moved shows.
`choose(n)` gives a number below n, and 0 always leads to the simplest text.
"""

import re

from logged import log, show

SORTS = ("generator", "coroutine", "async generator")

_VALUES = [
    "note(E)",
    "a",
    "b",
    "7",
    "shared",
    "total",
    "note(E, E)",
    "note(E, k=E, m=E)",
    "(v() + E)",
    "(V + E + E)",
    "(-V)",
    "(V < E)",
    "(V < V < V < E)",
    "(E and E)",
    "(E or E or E)",
    "(E if E else E)",
    "(not E)",
    "[E, E, E]",
    "(E, -1, E)",
    "{V, V}",
    "[E, *[E, E], E]",
    "(*V, E)",
    "{*V, V}",
    "{V: E, V: E}",
    "{'p': E, -2: E}",
    "{'p': E, **{'q': E}, V: E, **{1: E}}",
    "note(*V, E)",
    "note(*[E], k=E)",
    "note(E, *V, k=E, **{'m': E}, n=E, o=E)",
    "note(E, **{'m': E})",
    "V.method(E, E)",
    "V.method(E, k=E)",
    "V.of_class(E)",
    "V.field",
    "V[E]",
    "V[E:E]",
    "V[:E:E]",
    "V[E, E:]",
    "[a, 7].count(E)",
    "(b := E)",
    "(lambda x=E, *, y=E, z=E: [x, y, z, a])()",
    "[note(x, a) for x in [E, E]]",
    "list(note(x) for x in [E])",
    "any(note(x) for x in [E, E])",
    "tuple(x for x in [E])",
    "('%s and %5r%%%s' % (V, V, V))",
    "f'{N}-{N!r:>{M}}{N:{M}}'",
    "note(sys.exc_info()[1], E)",
    "peek()",
    "(fail(E) if V else E)",
    "[" + "V, " * 2 + "0, " * 29 + "E, E]",
    "{" + "".join(f"{n}: {'E' if n in (1, 15, 17, 19) else n}, " for n in range(21)) + "}",
    "note(" + "".join(f"k{n}={'E' if n in (2, 15) else n}, " for n in range(17)) + ")",
]
_ASYNC_VALUES = [
    "[C for a in ITEMS if C]",
    "[note(x, a, C) for x in ITEMS for y in [C] for w in [1] async for z in ASYNC]",
    "{v(): C async for x in ASYNC}",
    "{note(b, C) async for b in ASYNC async for x in ASYNC}",
    "[[note(x, y, C) for y in (1, 2)] for x in [await Ask(E)] if await Ask(x)]",
    "[(b := C) for x in (1, 2)]",
    "[f() for f in [(C, lambda: x)[1] for x in (1, 2)]]",
    "[x async for x in (note(y, C) for y in range(3) if await Ask(y))]",
]
_ITEMS = [
    "[1, 2]",
    "range(2)",
    "Steps()",
    "'ab'",
    "{1: 2, 3: 4}.items()",
    "(E, E)",
    "inner(5)",
    "(note(x, y) for x in (1, 2) for y in [x] if y)",
    "enumerate(reversed([3, 4]))",
    "zip(Steps(), 'abc')",
]
_TARGETS = ["a", "b", "shared", "total", "V.name", "V[E]", "V[E:E]"]
_SIMPLE = [
    "note(E)",
    "E",
    "T = E",
    "T = T = T = E",
    "T, (T, *T), T = E, V, E",
    "a: int = E",
    "V[E]: int = E",
    "a = v(); a += E",
    "shared = v(); shared += E",
    "V[E] += E",
    "V[E:E] += E",
    "V[1:2] += E",
    "V.field += E",
    "del V[E], V[E]",
    "del b",
    "assert E, E",
    "note(a, b, shared, total)",
    "raise KeyError(E) from KeyError(E)",
    "RETURN",
    "LEAVE",
    "LEAVE",
    "def local(x=E, y=E):\n return note(x, y, a)\nlocal()",
    "note(sorted(locals()))",
    "class Local(note(E) and object or object, metaclass=(E, type)[1]):\n note(a)",
]
_COMPOUND = [
    "if E:\nB\nelse:\nB",
    "for T in ITEMS:\nL",
    "for a in ITEMS:\nL\nelse:\nB",
    "while note(E).n < 25:\nL\nelse:\nB",
    "try:\nB\nfinally:\nB",
    "try:\nB\n LEAVE\nfinally:\nB",
    "try:\nB\n RETURN\nfinally:\nB",
    "try:\nB\n fail(E)\nexcept KeyError as b:\nB",
    "try:\n fail(1)\nexcept (E, ValueError)[1]:\nB\nexcept Exception:\nB\n raise",
    "try:\nB\nexcept KeyError as error:\n note(error)\nB\nelse:\nB\nfinally:\nB",
    "with Manager(E) as T:\nB",
    "with Manager(0), Manager(E) as a, Manager(1):\nB",
    "match [E, 1]:\n case [a, 1] if E:\n  note(E)\n case [_, b] if E:\n  LEAVE\n case _:\n  E",
    "match E:\n case Value(n=b) if E:\n  note(E)\n case a if E:\n  RETURN",
]
_ASYNC_COMPOUND = [
    "async for T in ASYNC:\nL\nelse:\nB",
    "async with Manager(E) as T:\nB",
    "async with Manager(0), Manager(E):\nB\n LEAVE",
    "async with Manager(0):\nB\n RETURN",
]


def write_program(choose):
    """Text that defines `make()`, which gives the generator and a closure that shares its cell."""
    writer = _Writer(choose)
    body = [*writer.block(1 + choose(3), False), writer.fill("note(P)", 1), "note(a, shared)"]
    header = "def" if writer.sort == "generator" else "async def"
    if writer.sort == "async generator":
        body.append("yield 'last'")
    lines = ["def make():", " shared = 0", f" {header} body(a, b=1):", "  global total"]
    lines += [
        "  nonlocal shared",
        "  peek = lambda: note(shared, b)" if choose(2) else "  peek = v",
    ]
    lines += [f"  {line}" for line in body] + [" return body(v()), lambda: shared"]
    return "\n".join(["import sys", "from logged import *", "total, v = 0, note", *lines, ""])


class _Writer:
    def __init__(self, choose):
        self.choose = choose
        self.sort = self.pick(SORTS)
        self.is_async = self.sort != "generator"

    def pick(self, options):
        return options[self.choose(len(options))]

    def block(self, depth, in_loop):
        lines = []
        for _ in range(1 + (self.choose(4) == 3)):
            is_compound = depth and self.choose(3)
            forms = _COMPOUND + _ASYNC_COMPOUND * self.is_async if is_compound else _SIMPLE
            for line in self.pick(forms).split("\n"):
                if line in ("B", "L"):
                    lines += [f" {each}" for each in self.block(depth - 1, in_loop or line == "L")]
                else:
                    lines.append(self.fill(line, 2, in_loop))
        return lines

    def fill(self, text, depth, in_loop=False, is_plain=False):
        """`is_plain` text can stand in a comprehension or an f-string."""

        def replace(found):
            return self.fill(self.form(found[0], depth, in_loop, is_plain), *deeper(found[0]))

        def deeper(hole):
            return depth - (hole in "EV"), in_loop, is_plain or hole in "CNM"

        return re.sub(r"\b(?:[CEMNPTV]|ITEMS|ASYNC|RETURN|LEAVE)\b", replace, text)

    def form(self, hole, depth, in_loop, is_plain):
        if hole == "P":
            return self.pause(depth, is_plain)
        if hole == "E" and not is_plain and depth > 0 and self.choose(2):
            form = self.pick(_VALUES + _ASYNC_VALUES * 2 * self.is_async)
            # `:=` may not stand in a comprehension's iterable.
            return "a" if ":=" in form and depth < 2 else form
        if hole == "C":
            return self.pick(["v()", "(await Ask(3))", "(await later(a))", "note(a, await Ask(4))"])
        returns = ["return"] + ["return E", "return -1"] * (self.sort != "async generator")
        return self.pick(
            {
                "E": ["v()", "P", "P", "a"],
                "V": ["v()", "note(E)"],
                "N": ["v()", "note(P)"],
                "M": ["3", "note(P).n"],
                "T": _TARGETS,
                "ITEMS": _ITEMS if depth > 1 else _ITEMS[:4],
                "ASYNC": ["Steps()", "stream(1)"],
                "RETURN": returns,
                "LEAVE": ["break", "continue"] if in_loop else ["pass", "fail(2)", "RETURN"],
            }[hole]
        )

    def pause(self, depth, is_plain):
        operand = "E" if depth > 0 and not is_plain and self.choose(3) == 1 else "v()"
        forms = [f"(await Ask({operand}))", f"(await later({operand}))"] * self.is_async
        if self.sort != "coroutine":
            forms += [f"(yield {operand})"] * 2
        if self.sort == "generator":
            forms += [f"(yield from inner({operand}))", "(yield from [1, 2])"]
        return self.pick(forms)


class Run:
    """A generator under way, with all that it can change."""

    def __init__(self, namespace):
        self.subject, self.read_shared = namespace["make"]()
        self.step, self.has_started = None, False


def drive(run, actions):
    """Take the actions, and return what each gave."""
    seen = []
    for action in actions:
        action = action if run.has_started or action in ("throw", "close") else "next"
        run.has_started = True
        try:
            outcome = "paused", _act(run, action)
        except StopIteration as stop:
            outcome, run.step = ("gave", stop.value), None
        except BaseException as error:
            outcome, run.step = ("raised", error), None
        seen.append(show([*outcome, run.read_shared()]))
    return seen


def _act(run, action):
    subject, error = run.subject, KeyError(len(log))
    if hasattr(subject, "asend"):
        if run.step is None:
            start = {"next": subject.__anext__, "close": subject.aclose}.get(action)
            run.step = start() if start else getattr(subject, f"a{action}")(error)
            action = "next"
        subject = run.step
        action = "next" if action == "close" else action
    if action == "close":
        return subject.close() and None  # From 3.13 it gives what was returned.
    return (
        subject.throw(error) if action == "throw" else subject.send(None if action == "next" else 5)
    )
