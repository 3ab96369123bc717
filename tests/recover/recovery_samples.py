"""One function for each construct. Each is called with no arguments, and its result compared."""

SAMPLES = {
    "operators": """
def f(a=7, b=2):
    return a + b * -a, a // b % 3, a**b, ~a & b | 4 ^ a << 1, +a / b, not a, a is not b, 1 in [a]
""",
    "constants": """
def f():
    return 1, 1.0, True, -0.0, 1e999, -1e999, 1e999 - 1e999, 2j, -2j, 1.5 - 2j, b"\\0", ..., (), (
        -1, ("\\ud800'\\"", None)
    ), (-1) ** len("ab"), (1).real, (1 << 60) * (1 << 60)
""",
    "short circuits": """
def f():
    return [
        (a and b or c, (a or b) and c, a if b else c or a, not a and c,
         not (a and not b), (a if b else c or a) and 5)
        for a in (0, 1) for b in (0, 2) for c in ("", "c")
    ]
""",
    "short circuits over several lines": """
def f(a=0, b=2, c=3):
    return (
        a or
        (b and
         c) or
        b
    ), (a or b) or c, (b
        and (a and c)
        or b)
""",
    "chained comparisons": """
def f(a=1, b=2, c=None):
    if a < b <= 2 != a and c is c is None and a < b not in [3]:
        return a < b < 2, not a < b < 3, a is not b is not c
""",
    "calls": """
def f():
    show = lambda *values, **named: (values, named)
    items, extra = [1, 2], {"x": 1}
    return show(0, *items, 3, a=1, **extra), show(*items), show(**extra, b=2), show(1, 2, **extra)
""",
    "displays": """
def f(a=(1, 2), m={"k": 1}):
    return [1, 2, 3], [*a, 3], (*a, 0), sorted({1, 2, 3, *a}), {"a": 1, **m, "b": a}, 2 in {1, 2}
""",
    "slices": """
def f():
    class Echo:
        def __getitem__(self, key):
            return key
    e, n, rest = Echo(), 2, (1, 2)
    return e[:], e[1:n], e[::-1], e[1:2, ...], e[:, 0], e[n:, None], e[(*rest, 3)]
""",
    "assignments": """
def f():
    class Box:
        pass
    box, table = Box(), {}
    a = box.x = table["k"] = [1, 2, 3, 4]
    a[0] += 1
    a[1:3] += [9]
    box.x += [5]
    b, c = 1, 2
    b, c = c, b
    _, _, (d, *e) = 0, 0, a
    a[0], b = b, a[0]
    del table["k"], box.x, a[1]
    return a, b, c, d, e, table, (g := b + 1), g
""",
    "f-strings": """
def f(row={"name": "fig"}, width=6):
    return f"{row['name']!r:>{width}}|{{{width}}}\\n'\\"{f'{width:03}'}{(lambda: 1)()}{ {1: 2}[1]}"
""",
    "percent formats": """
def f(rows=("a", "b")):
    return "%-4s|%5r|100%%|%s" % (rows[0], rows[1], "\\n\\\\".join(rows)), f"%s%s" % (rows, 1)
""",
    "loops": """
def f():
    out = []
    for i in range(9):
        if i % 2:
            continue
        while i > 2:
            i -= 3
            if i == 1:
                break
        else:
            out.append(i)
        if len(out) > 2:
            break
    else:
        out.append("all")
    while True:
        for item in out:
            if item == 2:
                return out, item
""",
    "comprehensions": """
def f(rows=((1, 2), (3, 0))):
    return (
        [x * y for x, y in rows if x if y],
        {x: [y for y in range(x)] for row in rows for x in row},
        sorted({z for x, _ in rows for z in [x + 1]}),
        [last := x for x, _ in rows], last,
        [g() for g in [lambda: x for x in rows]],
        any(x > 2 for x, _ in rows), tuple(y if y else -1 for _, y in rows),
    )
""",
    "closures and declarations": """
def f():
    global total
    total, count = 0, 0
    def twice(function):
        return lambda *args: [function(*args), function(*args)]
    @twice
    def bump(step: int = 1, /, *rest, by: float = 2, **named) -> int:
        "Add."
        nonlocal count
        count += step * by
        return count
    def annotated(x: int, *, y: str = "") -> list: ...
    return bump(), bump(3), total, annotated.__annotations__, annotated.__qualname__
""",
    "imports": """
def f():
    import os.path
    import xml.dom.minidom as dom, json as j
    from math import floor, pi as half_turn
    return os.path.basename("a"), dom.__name__, j.dumps(floor(half_turn))
""",
    "exceptions": """
def f():
    out = []
    for kind in (KeyError, ValueError, None, OSError, TypeError):
        try:
            if kind:
                raise kind("x") from None
        except (KeyError, IndexError) as error:
            out.append(repr(error))
            continue
        except ValueError:
            pass
        except:
            assert kind is OSError, kind
            return out
        else:
            out.append("else")
        finally:
            out.append([1 for _ in "ab"])
""",
    "context managers": """
def f():
    from contextlib import nullcontext, suppress
    with suppress(KeyError), nullcontext((1, 2)) as (a, b):
        {}[a]
    for i in range(3):
        with nullcontext():
            if i:
                return a, b, i
""",
    "generators": """
def f():
    def inner():
        got = yield 1
        try:
            yield from [got, 2]
        finally:
            yield
        return 3
    def empty():
        return
        yield
    running = inner()
    return next(running), running.send("s"), list(running), list(empty())
""",
    "classes": """
def f(start=3):
    from dataclasses import dataclass, fields
    class Base:
        "Counts."
        def __init__(self):
            self.__hidden = start
        def get(self):
            return self.__hidden
    class Child(Base, metaclass=type):
        if start > 1:
            size = start
        else:
            size = 0
        def get(self):
            return super().get() + self.size
    @dataclass
    class Point:
        x: int
        y: float = 1.0
    return Child().get(), vars(Child()), Base.__doc__, [each.type for each in fields(Point)]
""",
    "coroutines": """
def f():
    class Gate:
        async def __aenter__(self):
            return 5
        async def __aexit__(self, *error):
            return True
    async def count(n):
        for i in range(n):
            yield i
    async def double(x):
        return 2 * x
    async def main():
        async with Gate() as n:
            async for i in count(n):
                if i == 3:
                    break
            raise KeyError
        return i, [await double(x) async for x in count(3) if x]
    try:
        main().send(None)
    except StopIteration as stop:
        return stop.value
""",
    "patterns": """
def f():
    def describe(subject):
        match subject:
            case complex(real=0, imag=y) if y > 0:
                return "up", y
            case ["say" | "shout" as verb, *words]:
                return verb, words
            case {"wait": int(seconds), **rest}:
                return seconds, rest
            case (1, z) | [z, 2]:
                return z
            case [first, *_, last]:
                return first, last
            case None | -1:
                return "nothing"
            case other:
                return other
    subjects = 2j, -2j, ["say", 1], {"wait": 1, "x": 0}, [1, 5], [6, 2], [7, 8, 9], None, "else"
    return [describe(subject) for subject in subjects]
""",
    "a name that only dead code binds": """
def f():
    len: int
    try:
        return len
    except UnboundLocalError:
        return "unbound"
""",
    "lambda": """
f = lambda a=2, *rest, key=None: (lambda b=a: b or key)() if a > 1 else [*rest]
""",
}

# By the first minor version that has the syntax.
NEWER_SAMPLES = {
    11: """
def f():
    out = []
    for errors in ([KeyError(), OSError()], [OSError()], []):
        try:
            if errors:
                raise ExceptionGroup("both", errors)
        except* KeyError as group:
            out += group.exceptions
        except* OSError:
            out.append("os")
        else:
            out.append("none")
    return out
""",
    12: """
def f():
    def first[T: int, *Rest, **P](items: list[T] = (), *, default=0) -> T:
        return items[0] if items else default
    class Box[T: (int, str)](dict):
        def get[U](self, key=1): return T, U
    type Pair[T] = tuple[T, T]
    type Number = int | float
    bounds = first.__type_params__[0].__bound__, Box.__type_params__[0].__constraints__
    return first(), bounds, Box().get(), Pair.__value__, Number.__value__
""",
    13: """
def f():
    class Box[T = int]: pass
    return Box.__type_params__[0].__default__
""",
    14: """
def f(x=1):
    return t"a{x!r:>{x}}{x + 1}{ {'k': x}['k']}"
""",
}
