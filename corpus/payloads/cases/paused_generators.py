"""Generators go on from each kind of point, with each kind of value that a frame holds."""

import types


@types.coroutine
def ask(question):
    return (yield question)


class Stage(list):
    def __enter__(self):
        self.append("enter")

    def __exit__(self, cls, error, trace):
        self.append("exit")

    async def __aenter__(self):
        await ask("entering")

    async def __aexit__(self, cls, error, trace):
        await ask("leaving")


class Count:
    def __iter__(self):
        self.n = 0
        return self

    def __next__(self):
        self.n += 1
        return self.n


def statements(table, stage):
    with Stage(), stage:
        for name, number in zip(table, Count(), strict=False):
            try:
                raise KeyError(name)
            except KeyError as error:
                table[name] += yield error.args
            try:
                match number:
                    case 1 if (yield "guard"):
                        continue
                    case 2:
                        return [name]
            finally:
                yield "finally"


def expressions(seen):
    seen[(yield 1)], first = max(*[1, (yield 2)], **seen), f"{len(seen)}{yield 3}"
    return {"a": first, **seen, len(seen): (yield from (n for n in (5, 6)))}


async def stream():
    try:
        yield await ask("item")
    finally:
        await ask("closing")


async def gather():
    async with Stage():
        source = stream()
        first = await anext(source, None)
        await source.aclose()
        return [(first, await ask(item)) async for item in stream()]


def at_every_point(make):
    found = []
    while not found or found[-1][1] is not None:
        paused, outcome = make(), "fresh"
        try:
            for step in range(len(found)):
                outcome = paused.send(step or None)
        except StopIteration:
            outcome = None
        found.append((paused, outcome if outcome is None else len(found)))
    return found


spent = stream().asend(None)
spent.close()
value = [
    *at_every_point(lambda: statements({"a": 1, "b": 2}, Stage())),
    *at_every_point(lambda: expressions({})),
    *at_every_point(gather)[1:],
    (spent, None),
]
PROBE = """
result = []
for paused, step in v:
    result.append(seen := [type(paused).__name__])
    try:
        while step is not None:
            seen.append(paused.send(step or None))
            step += 1
    except StopIteration as stop:
        seen.append(stop.value)
"""
