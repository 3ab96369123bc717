"""A dataclass with no docstring has one made for it, lazily from 3.15 on."""

from dataclasses import dataclass


@dataclass
class Point:
    x: int


value = Point
PROBE = "result = v(1), v.__doc__"
