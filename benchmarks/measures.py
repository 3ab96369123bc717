"""The measurements behind `run.py`. Each gives rows of ratios against a peer in the same run."""

from __future__ import annotations

import dataclasses
import functools
import gc
import importlib
import importlib.util
import itertools
import json
import os
import pickle
import statistics
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import cloudpickle
import dill
import workloads
from workloads import Workload

import funcser

Pair = tuple[Callable[[Any], bytes], Callable[[bytes], Any]]

SERIALIZERS: dict[str, Pair] = {
    "funcser": (funcser.dumps, funcser.loads),
    "funcser sealed": (funcser.serialize, funcser.deserialize),
    "cloudpickle": (cloudpickle.dumps, cloudpickle.loads),
    "dill": (functools.partial(dill.dumps, recurse=True), dill.loads),
    "pickle": (functools.partial(pickle.dumps, protocol=5), pickle.loads),
}
BATCH_SECONDS = 0.03


@dataclasses.dataclass
class Row:
    """`ratio` is the median over the rounds, and `low` and `high` are the extremes."""

    section: str
    work: str
    subject: str
    measure: str
    ratio: float
    low: float
    high: float
    value: float
    unit: str


def row(*names: str, ratios: list[float], value: float, unit: str) -> Row:
    section, work, subject, measure = names
    spread = statistics.median(ratios), min(ratios), max(ratios)
    return Row(section, work, subject, measure, *spread, value, unit)


def show(row: Row) -> None:
    spread = f"({row.low:.2f} to {row.high:.2f})" if row.low != row.high else ""
    print(
        f"{row.work:34}{row.subject:16}{row.measure:33}{row.ratio:6.2f} {spread:17}"
        f"{row.value:15,.1f} {row.unit}",
        flush=True,
    )


def timer(action: Callable[[Any], object], argument: object) -> Callable[[], float]:
    """Each call times one batch, and gives the CPU seconds for one action."""

    def batch(count: int) -> float:
        gc.collect()
        start = time.process_time()
        for _ in range(count):
            action(argument)
        return (time.process_time() - start) / count

    once = min(batch(1), batch(1))
    return functools.partial(
        batch, 1 if once > BATCH_SECONDS else int(BATCH_SECONDS / batch(5)) + 1
    )


def interleaved(timers: dict[str, Callable[[], float]], rounds: int) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {name: [] for name in timers}
    for number in range(rounds):
        for name in list(timers)[:: -1 if number % 2 else 1]:
            times[name].append(timers[name]())
    return times


def peak_bytes(action: Callable[[Any], object], argument: object) -> int:
    gc.collect()  # Empties the free lists, whose reuse would not be counted.
    tracemalloc.start()
    try:
        action(argument)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def warm(work: Workload, folder: Path, rounds: int) -> Iterator[Row]:
    names = [name for name in SERIALIZERS if name != ("pickle" if work.has_code else "dill")]
    peer = "pickle" if work is workloads.DATA else "cloudpickle"
    # Each has its own: a load by cloudpickle rewrites the class that was saved.
    shared = None if work.has_code else work.build(folder)
    values = {name: shared or work.build(folder) for name in names}
    payloads = {name: SERIALIZERS[name][0](values[name]) for name in names}
    for name in names:
        save, load = SERIALIZERS[name]
        work.verify(load(save(work.build(folder))))
    for side, action in enumerate(("save", "load")):
        jobs = {n: (SERIALIZERS[n][side], payloads[n] if side else values[n]) for n in names}
        times = interleaved({name: timer(*job) for name, job in jobs.items()}, rounds)
        for name in names:
            ratios = [theirs / ours for theirs, ours in zip(times[peer], times[name], strict=True)]
            micros = statistics.median(times[name]) * 1e6
            measure = f"{action} speed over {peer}"
            yield row("warm", work.name, name, measure, ratios=ratios, value=micros, unit="µs")
    sizes = {name: len(payload) for name, payload in payloads.items()}
    peaks = {name: peak_bytes(SERIALIZERS[name][0], values[name]) for name in names}
    for measure, found in ((f"size over {peer}", sizes), (f"peak memory over {peer}", peaks)):
        for name in names:
            ratios = [found[name] / found[peer]]
            yield row("size", work.name, name, measure, ratios=ratios, value=found[name], unit="B")


def fresh(folder: Path, text: str, *arguments: object) -> Any:
    """Run a script in a new process, with compiled modules cached as after an install."""
    path = folder / "fresh.py"
    path.write_text(text)
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, str(path), *map(str, arguments)]
    return json.loads(subprocess.check_output(command, env=environment))


def scaling(folder: Path, rounds: int) -> Iterator[Row]:
    def trip(value: object) -> object:
        # A root that is new each time, as only a small stream would be reused.
        return funcser.loads(funcser.dumps([value, next(turns)]))[0]

    turns = itertools.count()

    for make, count in (
        (workloads.functions, 500),
        (workloads.classes, 200),
        (workloads.depth, 30_000),
        (workloads.size, 50_000_000),
    ):
        works = {"small": make(count), "large": make(count * 10)}
        values = {name: work.build(folder) for name, work in works.items()}
        for name, work in works.items():
            work.verify(trip(values[name]))
        yield from growth(works["large"].name, trip, values["small"], values["large"], rounds)


def growth(
    work: str, action: Callable[[Any], object], small: object, large: object, rounds: int
) -> Iterator[Row]:
    times = interleaved({"small": timer(action, small), "large": timer(action, large)}, rounds)
    ratios = [a / b for a, b in zip(times["large"], times["small"], strict=True)]
    names, millis = ("scaling", work, "funcser"), statistics.median(times["large"]) * 1e3
    yield row(*names, "time over a tenth", ratios=ratios, value=millis, unit="ms")
    less, more = peak_bytes(action, small), peak_bytes(action, large)
    yield row(*names, "memory over a tenth", ratios=[more / less], value=more, unit="B")


WRITE_MANY = """
import funcser, linecache, sys
with open(sys.argv[1], "wb") as file:
    for n in range(int(sys.argv[2])):
        text = f"class C:\\n    def f(self):\\n        return {n}\\n"
        linecache.cache["<cell>"] = len(text), None, text.splitlines(True), "<cell>"
        exec(compile(text, "<cell>", "exec"), space := {"__name__": "__main__"})
        funcser.dump(space["C"], file)
print(0)
"""
READ_MANY = """
import funcser, gc, sys
count, blocks = int(sys.argv[2]), []
with open(sys.argv[1], "rb") as file:
    for n in range(count):
        assert funcser.load(file)().f() == n
        if (n + 1) % (count // 10) == 0:
            gc.collect()
            blocks.append(sys.getallocatedblocks())
print(blocks)
"""


def churn(folder: Path, count: int) -> Iterator[Row]:
    fresh(folder, WRITE_MANY, folder / "many", count)
    blocks = fresh(folder, READ_MANY, folder / "many", count)
    early, late = max(blocks[:5]), max(blocks[5:])
    names = (
        "churn",
        f"{count:,} classes and functions",
        "funcser",
        "second half's peak over first's",
    )
    yield row(*names, ratios=[late / early], value=late, unit="blocks")


def files(folder: Path, rounds: int, size: int) -> Iterator[Row]:
    large = importlib.import_module("large_files")
    names = ["plain", "funcser", "pickle", *filter(importlib.util.find_spec, ("joblib", "torch"))]
    runs = [
        {name: large.round_trip(name, str(folder), size, large.ARRAYS) for name in names[::step]}
        for step in ((1, -1) * rounds)[:rounds]
    ]
    for action in ("save", "restore"):
        for name in names:
            seconds = [run[name][action]["seconds"] for run in runs]
            plain = [run["plain"][action]["seconds"] for run in runs]
            ratios = [ours / theirs for ours, theirs in zip(seconds, plain, strict=True)]
            labels = "files", f"{size >> 20} MiB of arrays", name, f"{action} time over plain I/O"
            yield row(*labels, ratios=ratios, value=statistics.median(seconds), unit="s")
