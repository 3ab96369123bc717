"""What random generators are made of. Each operation leaves a line in `log`."""

log = []


def show(x):
    if isinstance(x, (list, tuple)):
        return [type(x).__name__, *map(show, x)]
    if isinstance(x, dict):
        return [(show(k), show(v)) for k, v in x.items()]
    if isinstance(x, set):
        return sorted(map(str, map(show, x)))
    if isinstance(x, slice):
        return show([x.start, x.stop, x.step])
    if isinstance(x, BaseException):
        own = isinstance(x, (KeyError, AssertionError))
        name = "NameError" if isinstance(x, NameError) else type(x).__name__
        return name, show(x.args) if own else None, show(x.__context__), show(x.__cause__)
    if isinstance(x, Value):
        return f"v{x.n}"
    return x if x is None or isinstance(x, (int, str)) else type(x).__name__


def note(*parts, **named):
    log.append(show([*parts, named]))
    return Value(len(log))


class Value:
    def __init__(self, n):
        vars(self)["n"] = n

    def __add__(self, other):
        return note("+", self, other)

    def __radd__(self, other):
        return note("r+", self, other)

    def __iadd__(self, other):
        return note("+=", self, other)

    def __neg__(self):
        return note("neg", self)

    def __lt__(self, other):
        return note("<", self, other)

    def __gt__(self, other):
        return note(">", self, other)

    def __bool__(self):
        return self.n % 3 > 0

    def __hash__(self):
        return self.n

    def __getitem__(self, key):
        return note("get", self, key)

    def __setitem__(self, key, value):
        note("set", self, key, value)

    def __delitem__(self, key):
        note("del", self, key)

    def __setattr__(self, name, value):
        note("setattr", self, name, value)

    def __format__(self, spec):
        return f"{self.n}:{len(spec)}"

    def __repr__(self):
        return f"<{self.n}>"

    def __iter__(self):
        return iter([self, 1])

    def method(self, *parts, **named):
        return note("method", self, *parts, **named)

    @property
    def field(self):
        return note("field", self)

    @classmethod
    def of_class(cls, *parts):
        return note("of_class", *parts)


class Steps:
    """Starts again whenever it is asked for its iterator."""

    def __iter__(self):
        self.left = note("iter").n % 2 + 2
        return self

    def __next__(self):
        self.left -= 1
        if self.left < 0:
            raise StopIteration(note("stop"))
        return note("next")

    __aiter__ = __iter__

    async def __anext__(self):
        await Ask(note("anext"))
        for value in [next(self, None)]:
            if value is None:
                raise StopAsyncIteration
        return value


class Manager:
    def __init__(self, swallows):
        self.swallows = swallows

    def __enter__(self):
        return note("enter")

    def __exit__(self, cls, error, trace):
        return note("exit", error) is None or self.swallows

    async def __aenter__(self):
        return note("aenter", await Ask("entering"))

    async def __aexit__(self, cls, error, trace):
        return note("aexit", error, await Ask("leaving")) is None or self.swallows


class Ask:
    def __init__(self, question):
        self.question = question

    def __await__(self):
        return (yield self.question)


def inner(x):
    try:
        return note("inner", (yield x), (yield x))
    except KeyError:
        yield "caught"
    finally:
        note("inner done")


async def later(x):
    return note("later", await Ask(x))


async def stream(x):
    for each in (x, 2):
        yield await Ask(each)


def fail(x):
    raise KeyError(x)
