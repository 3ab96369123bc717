"""The sender's script in `test_histories`. It is run as `__main__`, never imported."""

import contextlib
import functools

UNSET, END, ON, OFF = object(), object(), object(), object()
MODE = ON
RATE = 1
TICKS = 0
BIAS = 0
LOG = []
DEFAULTS = {"size": 1}
OPTIONS = {"level": [0]}
OPTIONS["all"] = OPTIONS


class Tag:
    def __init__(self, name):
        self.name = name


RED = Tag("red")


def relu(x):
    return max(x, 0) * RATE


def clipped(law):
    return lambda x: min(law(x), 10**9)


def make_counter():
    count, step = 0, 1

    def advance():
        nonlocal count
        count += step
        return count

    def assign(new_count, new_step):
        nonlocal count, step
        count, step = new_count, new_step

    return advance, assign, lambda: (count, step)


advance, assign_counter, read_counter = make_counter()
LAWS = {"one": clipped(lambda x: Meter.limit * x), "two": clipped(lambda x: Meter.limit * x * x)}
law = LAWS["one"]


class Slot:
    made = 0

    def __init__(self, content=UNSET):
        Slot.made += 1
        self.content, self.tag, self.activation, self.sizes = content, RED, relu, DEFAULTS
        self.following = END

    def look(self):
        held = self.content is UNSET, self.following is END, self.tag is RED
        held += (self.activation is relu,)
        return *held, self.sizes is DEFAULTS, self.sizes["size"], relu(2), MODE is ON, Slot.made


class Meter:
    calls, limit = 0, 1

    def bump(self):
        global TICKS
        Meter.calls += 1
        TICKS += 1
        LOG.append(TICKS)
        return Meter.calls, TICKS, len(LOG), law(3), sorted(LAWS)

    @functools.cached_property
    def level(self):
        return OPTIONS["all"]["level"][0]

    @contextlib.contextmanager
    def opened(self):
        yield OPTIONS["level"][0], TICKS


class Clock:
    def tick(self):
        global TICKS
        TICKS += 100
        return TICKS, advance(), RATE


# Each task returns what it saw, and perhaps a result to keep.


def bump(n):
    return (Meter().bump(), BIAS), None


def tick(n):
    return Clock().tick(), None


def both(n):
    return (Clock().tick(), Meter().bump()), None


def set_level(n):
    before, OPTIONS["level"][0] = OPTIONS["level"][0], n
    with Meter().opened() as seen:
        return (before, Meter().level, seen), None


def set_ticks(n):
    global TICKS
    before, TICKS = TICKS, n
    return (before, Clock().tick()), None


def advance_too(n):
    return (advance(), Clock().tick()), None


def make(n):
    slot = Slot()
    return slot.look(), slot


def given(slot):
    return (slot.look(), slot.content is UNSET), slot


def is_unset(slot):
    return (slot.content is UNSET, BIAS), None
