"""Run as a script, this prints the fingerprint of many kinds of object, and of loaded copies."""

import abc
import collections
import contextlib
import dataclasses
import datetime
import decimal
import enum
import fractions
import functools
import json
import operator
import os
import pathlib
import re
import threading
import types
import typing
import weakref

import funcser

SCALE = 3
T = typing.TypeVar("T", bound=int)


def helper(x):
    return x * SCALE


def busy(a: int, b: typing.Optional[str] = None, *, c: "list[int]" = (1, 2)) -> int | None:  # noqa: UP045
    """A summary.

    More,
        indented.
    """

    class Inner:
        """One
        two."""

        z: int = 1

    text = f"{a!r:>{b}} {c=}{a:3}{a:}"
    return text, helper(a), [i for i in c], a in {"x", "y", 2}, os.path, Inner  # noqa: C416


@dataclasses.dataclass(order=True)
class Record:
    x: int
    y: list[int] | None = dataclasses.field(default_factory=list)
    z: typing.ClassVar[int] = 2

    def total(self):
        return self.x


@dataclasses.dataclass(frozen=True, slots=True)
class Frozen:
    name: str


class Colour(enum.Enum):
    RED = 1
    CRIMSON = RED
    BLUE = 2


class Mode(enum.IntFlag):
    READ = 1
    WRITE = 2


class Pair(typing.NamedTuple):
    left: int
    right: str = "x"


class Options(typing.TypedDict, total=False):
    depth: int


class Box(typing.Generic[T]):
    def get(self, default: T) -> list[T]:
        return super().get()


@typing.runtime_checkable
class Sized(typing.Protocol):
    def size(self): ...


class Base(abc.ABC):
    @abc.abstractmethod
    def run(self):
        self.__private = 1

    @property
    def shown(self):
        """One
        two."""
        return 1

    @functools.cached_property
    def kept(self):
        return 1

    @classmethod
    def make(cls):
        return cls()

    @functools.singledispatchmethod
    def handle(self, x):
        return x


@functools.lru_cache
def remembered(x: int):
    """One
    two."""


@functools.singledispatch
def dispatched(x):
    return x


@contextlib.contextmanager
def managed():
    yield


class Tags(set):
    pass


class Vertex:
    pass


def ring(size):
    vertices = [Vertex() for _ in range(size)]
    for position, vertex in enumerate(vertices):
        vertex.near = {vertices[position - 1], vertices[(position + 1) % size]}
    return set(vertices)


dispatched.register(int, helper)
RING = ring(12)
SUBJECTS = {
    "function": busy,
    "code": busy.__code__,
    "lambdas": [lambda i=i: i for i in range(2)],
    "dataclasses": (Record(1), Record(1).total, Frozen("a")),
    "enums": (Colour.RED, Mode.READ | Mode.WRITE, re.IGNORECASE),
    "tuples": (Pair(1), collections.namedtuple("Plain", "a b")(1, 2)),
    "typed": (Options, Box, Box[int], Sized, typing.NewType("Id", int)),
    "abstract": Base,
    "wrappers": (remembered, dispatched, managed, functools.partial(busy, 1, c=2)),
    "hints": (typing.Any, typing.Callable[[int], str], tuple[()], typing.Literal["a", 1]),
    "sets": ({"a", "b", b"c", ("d", frozenset("efg"))}, Tags("abc"), set(map(Frozen, "abcd"))),
    "ring": (RING, weakref.WeakSet(RING)),
    "values": (pathlib.PurePosixPath("a/b"), fractions.Fraction(1, 3), decimal.Decimal(1)),
    "more values": (datetime.date(2020, 1, 1), re.compile("a"), range(3), ..., ValueError(1)),
    "collections": (collections.deque([1], 3), collections.OrderedDict(a=1), bytearray(b"a")),
    "moved": (pathlib.Path, re.error, enum.EnumMeta, threading.Lock, types.FunctionType, open),
    "library": (operator.add, functools.reduce, threading.Lock(), dataclasses.MISSING),
}

if __name__ == "__main__":
    found = {name: funcser.fingerprint(each) for name, each in SUBJECTS.items()}
    payload = funcser.serialize(SUBJECTS).hex()
    again = {name: funcser.fingerprint(each) for name, each in SUBJECTS.items()}
    definitions = funcser.serialize([busy, Record, Colour, Pair, Options, Box, Base]).hex()
    print(json.dumps({"first": found, "again": again, "payload": payload, "bytes": definitions}))
