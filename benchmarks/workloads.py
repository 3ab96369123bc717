"""What the benchmark saves. Each workload is script text, and a check of what comes back."""

from __future__ import annotations

import dataclasses
import runpy
from pathlib import Path
from typing import Any


class Reading:
    """An importable class."""

    def __init__(self, number: int) -> None:
        self.number, self.level, self.place = number, number / 7, f"site {number % 50}"


@dataclasses.dataclass(frozen=True)
class Workload:
    name: str
    script: str  # Binds `value`.
    check: str  # An expression of `v` that is true of a right copy.
    has_code: bool = True

    def build(self, folder: Path) -> Any:
        """Run the script from a real file as `__main__`, as a user's would be."""
        path = folder / f"{self.name.replace(' ', '_').replace(',', '')}.py"
        path.write_text(self.script)
        return runpy.run_path(str(path), run_name="__main__")["value"]

    def verify(self, copy: object) -> None:
        if not eval(self.check, {"v": copy}):
            raise AssertionError(f"{self.name} came back wrong")


def closures(count: int) -> Workload:
    script = (
        "def make(step):\n    def add(x):\n        return x + step\n\n    return add\n\n"
        f"value = [make(n) for n in range({count})]\n"
    )
    return Workload(f"{count:,} closures", script, f"v[3](1) == 4 and v[-1](1) == {count}")


def functions(count: int) -> Workload:
    script = "".join(f"def f{n}(x):\n    return x + {n}\n\n" for n in range(count))
    script += f"value = [globals()[f'f{{n}}'] for n in range({count})]\n"
    return Workload(f"{count:,} functions", script, f"v[-1](1) == {count}")


def classes(count: int) -> Workload:
    script = "class C0:\n    def depth(self):\n        return 0\n\n"
    script += "".join(
        f"class C{n}:\n    def depth(self):\n        return C{n // 2}().depth() + 1\n\n"
        for n in range(1, count)
    )
    script += f"value = [globals()[f'C{{n}}'] for n in range({count})]\n"
    return Workload(f"{count:,} classes", script, "v[4]().depth() == 3")


def depth(count: int) -> Workload:
    script = (
        "class Node:\n    def __init__(self, tail):\n        self.tail = tail\n\n"
        f"value = None\nfor _ in range({count}):\n    value = Node(value)\n"
    )
    return Workload(f"depth {count:,}", script, "v.tail.tail is not None")


def size(count: int) -> Workload:
    script = f"value = [bytes([n % 256]) * 1000 for n in range({count // 1000})]\n"
    return Workload(f"{count:,} bytes", script, "v[1] == bytes([1]) * 1000", has_code=False)


CLOSURES = closures(10_000)
DATA = Workload(
    "plain data",
    "value = [{'id': n, 'name': f'row {n}', 'xy': (n / 3, n / 7)} for n in range(100_000)]\n",
    "v[99_999]['name'] == 'row 99999'",
    has_code=False,
)
INSTANCES = Workload(
    "100,000 instances",
    "from workloads import Reading\nvalue = [Reading(n) for n in range(100_000)]\n",
    "v[-1].number == 99_999",
    has_code=False,
)
