"""Importable classes to allow, and a harmless marker for what must not run."""

import dataclasses
import enum
import typing
from os import getcwd  # noqa: F401 (a name that this module only imports)

ran = []


def mark(*arguments):
    ran.append(arguments)


class Marking:
    def __new__(cls, *arguments):
        mark("new")
        return super().__new__(cls)


class Plain:
    limit = 1

    def act(self):
        mark("act")

    @classmethod
    def build(cls):
        mark("build")


class Slotted:
    __slots__ = ("x",)


@dataclasses.dataclass
class Point:
    x: int
    y: object = None


@dataclasses.dataclass(frozen=True, slots=True)
class Frozen:
    x: int


class Color(enum.Enum):
    RED = 1


class Mode(enum.IntFlag):
    READ = 1
    WRITE = 2


class Pair(typing.NamedTuple):
    left: int
    right: int


class Failure(Exception):
    def __init__(self, code, *, detail):
        super().__init__(f"failed with {code}")
        self.detail = detail


class Doubling(list):
    def append(self, item):
        super().append(item * 2)


class Node:
    def __init__(self, name):
        self.name, self.links = name, set()

    def __hash__(self):
        return hash(self.name)


class Call:
    """Saved as a call of the function that it is given."""

    def __init__(self, *value):
        self.value = value

    def __call__(self):
        raise AssertionError("only a load calls it")

    def __reduce__(self):
        return self.value
