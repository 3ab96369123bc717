"""What an awkward case costs, as a multiple of its plain case, and as the work grows tenfold.

    python benchmarks/cliffs.py [--rounds 3] [--growth] [WORD ...]

Prints Markdown tables. A word picks the cases whose name has it, and "package" the whole packages.
Each result is checked before it is timed.
"""

from __future__ import annotations

import argparse
import copy
import datetime
import importlib.util
import io
import pickle
import platform
import random
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from measures import fresh, growth, interleaved, timer
from workloads import Reading

import funcser

Action = Callable[[], Any]


class Case(NamedTuple):
    awkward: Action
    plain: Action
    # True of what `awkward` gives, if that is right.
    check: Callable[[Any], bool]


def records(count: int) -> list[dict[str, Any]]:
    return [{"id": n, "tags": [n, str(n)]} for n in range(count)]


def raised_limit(count: int, folder: Path) -> Case:
    rows = records(count)

    def save(limit: int) -> bytes:
        usual = sys.getrecursionlimit()
        sys.setrecursionlimit(limit)
        try:
            return funcser.dumps(rows)
        finally:
            sys.setrecursionlimit(usual)

    return Case(lambda: save(100_000), lambda: save(1000), lambda data: pickle.loads(data) == rows)


class Peer:
    def __init__(self, name: str, knows_itself: bool, rows: object = None) -> None:
        self.name, self.rows = name, rows
        self.peers = {self} if knows_itself else set()

    def __hash__(self) -> int:
        return hash(self.name)


def _saving(awkward: list[Any], plain: list[Any]) -> Case:
    def check(data: bytes) -> bool:
        peer = funcser.loads(data)[-1]
        return peer in peer.peers

    return Case(lambda: funcser.dumps(awkward), lambda: funcser.dumps(plain), check)


def hashed_beside(count: int, folder: Path) -> Case:
    rows = records(count)
    return _saving([rows, Peer("a", True)], [rows, Peer("a", False)])


def hashed_holder(count: int, folder: Path) -> Case:
    rows = records(count)
    return _saving([Peer("a", True, rows)], [rows, Peer("a", False)])


def many_dumps(count: int, folder: Path) -> Case:
    pairs = [[array, array[:2]] for array in (np.arange(10) for _ in range(count))]

    def dump(is_shared: bool) -> bytes:
        shared = funcser.Pickler(file := io.BytesIO())
        for pair in pairs:
            (shared if is_shared else funcser.Pickler(file)).dump(pair)
        return file.getvalue()

    def check(data: bytes) -> bool:
        unpickler = funcser.Unpickler(io.BytesIO(data))
        return all(np.shares_memory(*unpickler.load()) for _ in pairs)

    return Case(lambda: dump(True), lambda: dump(False), check)


def crowded_folder(count: int, folder: Path) -> Case:
    empty, full = (Path(tempfile.mkdtemp(dir=folder)) for _ in range(2))
    for number in range(count):
        (full / f"{number:032x}").touch()

    def save(place: Path) -> Path:
        for number in range(count // 100):
            funcser.save(number, place / "result")
        return place / "result"

    last = count // 100 - 1
    return Case(lambda: save(full), lambda: save(empty), lambda path: funcser.restore(path) == last)


def shared_table(count: int, folder: Path) -> Case:
    table = [float(n) for n in range(count * 1000)]

    def stages(held: object) -> list[type]:
        bodies = ({"__module__": "__main__", "settings": [held, n]} for n in range(count))
        return [type("Stage", (), body) for body in bodies]

    sharing, apart = stages(table), [table, *stages(None)]

    def check(data: bytes) -> bool:
        first, *_, last = funcser.loads(data, policy=funcser.Policy(isolate=True))
        return first.settings[0] is last.settings[0] and last.settings[0] == table

    return Case(lambda: funcser.dumps(sharing), lambda: funcser.dumps(apart), check)


def _restoring(make: Callable[[int], Any], into_empty: bool) -> Callable[[int, Path], Case]:
    def case(count: int, folder: Path) -> Case:
        def start() -> tuple[list[Any], funcser.Checkpoint]:
            items = [] if into_empty else [make(0) for _ in range(count)]
            return items, funcser.Checkpoint(items=items)

        (saved, first), (live, second) = start(), start()
        for number, item in enumerate(saved):
            getattr(item, "__dict__", item).update(getattr(new := make(number), "__dict__", new))
        saved += [make(n) for n in range(len(saved), count)]
        path = first.save(Path(tempfile.mkdtemp(dir=folder)) / "run")

        def restore() -> list[Any]:
            if into_empty:
                live.clear()
            second.restore(path).assert_consumed()
            return live

        return Case(restore, lambda: funcser.restore(path), lambda v: not funcser.diff(v, saved))

    return case


def reordered_rows(count: int, folder: Path) -> Case:
    def state() -> dict[str, Any]:
        positions = np.arange(count * 3.0).reshape(count, 3)
        return {"positions": positions, "rows": list(positions)}

    def restorer(is_reordered: bool) -> Action:
        saved = state()
        if is_reordered:
            random.Random(0).shuffle(saved["rows"])
        path = funcser.Checkpoint(state=saved).save(Path(tempfile.mkdtemp(dir=folder)) / "run")

        def restore() -> tuple[Any, Any]:
            funcser.Checkpoint(state=(live := state())).restore(path).expect_partial()
            return live["rows"], saved["rows"]

        return restore

    return Case(restorer(True), restorer(False), lambda both: np.array_equal(*both))


def _restricted(make: Callable[[int], Any]) -> Callable[[int, Path], Case]:
    def case(count: int, folder: Path) -> Case:
        saved = [make(n) for n in range(count)]
        data, policy = funcser.dumps(saved), funcser.Policy(allow_code=False, allow=[Reading])
        return Case(
            lambda: funcser.loads(data, policy=policy),
            lambda: funcser.loads(data),
            lambda loaded: not funcser.diff(loaded, saved),
        )

    return case


def dated(n: int) -> dict[str, Any]:
    return {"id": n, "name": str(n), "day": datetime.date.fromordinal(n + 1)}


def _copying(with_base: bool) -> Callable[[int, Path], Case]:
    def case(count: int, folder: Path) -> Case:
        base = np.arange(count * 3.0).reshape(count, 3).copy()
        views = [base] * with_base + [base[n : n + 2] for n in range(count)]

        def check(made: list[Any]) -> bool:
            is_linked = np.shares_memory(*made[-2:]) and not np.shares_memory(made[-1], base)
            return is_linked and all(map(np.array_equal, made, views))

        return Case(lambda: funcser.deepcopy(views), lambda: copy.deepcopy(views), check)

    return case


HOOKED = """
class Model:
    def __init__(self):
        self.hook = lambda: (self, TABLE)
"""


def hook_with_global(count: int, folder: Path) -> Case:
    def model(name: str, table: list[Any]) -> Any:
        module = sys.modules[name] = ModuleType(name)
        exec(HOOKED, vars(module))
        vars(module)["TABLE"] = table
        return module.Model()

    large, small = model(f"large{count}", table := records(count)), model("small", records(1))
    return Case(
        lambda: funcser.deepcopy(large),
        lambda: funcser.deepcopy(small),
        lambda made: made.hook()[0] is made and made.hook()[1] is table,
    )


# Each has a name, what its plain case is, the most that it may cost, and its size.
Cliff = tuple[str, str, int, Callable[[int, Path], Case], int]
CASES: list[Cliff] = [
    ("raised recursion limit", "the usual limit", 3, raised_limit, 20_000),
    ("key in a cycle, beside the data", "no cycle", 3, hashed_beside, 20_000),
    ("key in a cycle, holding the data", "no cycle", 3, hashed_holder, 20_000),
    ("dumps on one Pickler", "a Pickler for each", 3, many_dumps, 1000),
    ("crowded folder", "an empty folder", 3, crowded_folder, 30_000),
    ("classes that share a table", "the table beside them", 3, shared_table, 200),
    ("restore tuples, into none", "a load", 5, _restoring(lambda n: (n, (n / 2, n)), True), 20_000),
    ("restore instances, into none", "a load", 5, _restoring(Reading, True), 20_000),
    (
        "restore dicts, in place",
        "a load",
        5,
        _restoring(lambda n: {"n": n, "x": n / 2}, False),
        20_000,
    ),
    ("restore instances, in place", "a load", 5, _restoring(Reading, False), 20_000),
    ("restore reordered rows", "rows in order", 3, reordered_rows, 3000),
    ("restricted load of dates", "a load", 5, _restricted(dated), 20_000),
    ("restricted load of instances", "a load", 5, _restricted(Reading), 20_000),
    ("restricted load of arrays", "a load", 5, _restricted(lambda n: np.arange(n % 9)), 5000),
    ("deepcopy of views and base", "copy.deepcopy", 3, _copying(True), 5000),
    ("deepcopy of views alone", "copy.deepcopy", 3, _copying(False), 5000),
    ("hook that reads a large global", "a small global", 3, hook_with_global, 100_000),
]


def run(action: Action) -> object:
    return action()


def line(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*cells: str) -> None:
    print()
    line(*cells)
    print("|" + "---|" * len(cells))


def ratio(ours: list[float], theirs: list[float]) -> str:
    ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
    return f"{statistics.median(ratios):.2f} ({min(ratios):.1f} to {max(ratios):.1f})"


def cliffs(chosen: list[Cliff], folder: Path, rounds: int) -> None:
    heading("Case", "Plain case", "Multiple", "Aim", "ms")
    for name, plain, most, make, count in chosen:
        case = make(count, folder)
        if not case.check(case.awkward()):
            raise AssertionError(f"{name} came out wrong")
        timers = {"awkward": timer(run, case.awkward), "plain": timer(run, case.plain)}
        awkward, usual = interleaved(timers, rounds).values()
        line(name, plain, ratio(awkward, usual), most, f"{statistics.median(awkward) * 1e3:.3g}")


def growths(chosen: list[Cliff], folder: Path, rounds: int) -> None:
    heading("Ten times the work", "Time", "Memory")
    for name, _, _, make, count in chosen:
        small, large = (make(each, folder).awkward for each in (count // 10, count))
        line(name, *(f"{each.ratio:.1f}" for each in growth(name, run, small, large, rounds)))


SAVE_PACKAGE = """
import contextlib, importlib, pkgutil, sys, time, warnings
warnings.simplefilter("ignore")
library, package = map(importlib.import_module, sys.argv[1:])
name = package.__name__
for found in pkgutil.walk_packages(package.__path__, name + "."):
    if "test" not in found.name and "__main__" not in found.name:
        with contextlib.suppress(ImportError, ValueError):
            importlib.import_module(found.name)
modules = {key: module for key, module in sys.modules.items() if key.partition(".")[0] == name}
library.register_pickle_by_value(package)
seconds = []
for _ in range(3):
    start = time.process_time()
    data = library.dumps(dict(modules))  # A new root, so that no earlier stream is reused.
    seconds.append(time.process_time() - start)
if library.__name__ == "funcser":  # cloudpickle cannot load all that it saves.
    assert library.loads(data).keys() == modules.keys()
print([seconds[0], min(seconds[1:])])
"""
PACKAGES = ("jinja2", "markdown_it", "packaging")


def packages(names: list[str], folder: Path, rounds: int) -> None:
    """Each round is a new process for each library, with all of the package imported."""
    heading("Package by value", "First save, over cloudpickle", "ms", "Later saves", "ms")
    for name in filter(importlib.util.find_spec, names):
        try:
            theirs = [fresh(folder, SAVE_PACKAGE, "cloudpickle", name) for _ in range(rounds)]
        except subprocess.CalledProcessError:
            line(name, "cloudpickle cannot save it", "", "", "")
            continue
        ours = [fresh(folder, SAVE_PACKAGE, "funcser", name) for _ in range(rounds)]
        cells = []
        for turn in (0, 1):
            own, peer = ([each[turn] for each in side] for side in (ours, theirs))
            cells += ratio(own, peer), f"{statistics.median(own) * 1e3:.0f}"
        line(name, *cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("words", nargs="*")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--growth", action="store_true", help="compare with a tenth of the work")
    options = parser.parse_args()

    def is_chosen(name: str) -> bool:
        return not options.words or any(word in name for word in options.words)

    print(f"Python {platform.python_version()}, CPU time")
    with tempfile.TemporaryDirectory() as folder:
        if chosen := [each for each in CASES if is_chosen(each[0])]:
            (growths if options.growth else cliffs)(chosen, Path(folder), options.rounds)
        if not options.growth and (names := [n for n in PACKAGES if is_chosen(f"package {n}")]):
            packages(names, Path(folder), options.rounds)


if __name__ == "__main__":
    main()
