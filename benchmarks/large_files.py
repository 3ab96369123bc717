"""Save and restore large arrays, beside plain file I/O and other serializers.

    python benchmarks/large_files.py [--gib 1] [--rounds 5] [--folder DIR] [--peers] [--huge]

Each measurement runs in a fresh process, so that its peak memory is its own. Writes end with
fsync. Reads come from the page cache, where the cost of a checksum shows most.
"""

from __future__ import annotations

import argparse
import importlib
import importlib.util
import json
import os
import pickle
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import funcser

ARRAYS = 16
GIB = 1 << 30


def plain_write(arrays: list[Any], file: Any) -> None:
    for array in arrays:
        file.write(array)


def plain_read(path: str) -> list[Any]:
    arrays = [np.empty(os.path.getsize(path) // ARRAYS // 8) for _ in range(ARRAYS)]
    with open(path, "rb") as file:
        for array in arrays:
            file.readinto(array)
    return arrays


def synced(dump: Callable[[Any, Any], object]) -> Callable[[Any, str], None]:
    def save(value: Any, path: str) -> None:
        with open(path, "wb") as file:
            dump(value, file)
            file.flush()
            os.fsync(file.fileno())

    return save


def pickle_read(path: str) -> Any:
    with open(path, "rb") as file:
        return pickle.load(file)


def methods(name: str) -> tuple[Callable[[Any, str], None], Callable[[str], Any]]:
    if name == "plain":
        return synced(plain_write), plain_read
    if name == "funcser":
        return funcser.save, funcser.restore
    if name == "pickle":
        return synced(lambda value, file: pickle.dump(value, file, 5)), pickle_read
    if name == "torch":
        torch = importlib.import_module("torch")
        return (
            synced(lambda value, file: torch.save(list(map(torch.from_numpy, value)), file)),
            lambda path: [tensor.numpy() for tensor in torch.load(path)],
        )
    joblib = importlib.import_module("joblib")
    return synced(joblib.dump), joblib.load


def make(size: int, count: int) -> list[Any]:
    return [np.arange(start, start + size // count // 8, dtype="f8") for start in range(count)]


def check(arrays: list[Any], size: int, count: int) -> None:
    assert [array.nbytes for array in arrays] == [size // count // 8 * 8] * count
    for first, array in enumerate(arrays):
        for start in range(0, len(array), 1 << 20):
            piece = array[start : start + (1 << 20)]
            assert (piece == np.arange(first + start, first + start + len(piece))).all()


def peak_memory() -> int:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def measure(name: str, action: str, path: str, size: int, count: int) -> dict[str, float]:
    """Seconds, and the peak memory beyond the arrays themselves as a share of their size."""
    save, restore = methods(name)
    save(make(count << 12, count), f"{path}.warm")
    restore(f"{path}.warm")
    before = peak_memory()
    arrays = make(size, count)
    if action == "restore":
        # In a virtual machine, the first touch of a page can cost far more than the read.
        arrays.clear()
    start, start_cpu = time.perf_counter(), time.process_time()
    if action == "save":
        save(arrays, path)
    else:
        arrays = restore(path)
    seconds, cpu = time.perf_counter() - start, time.process_time() - start_cpu
    extra = (peak_memory() - before) / size - 1
    check(arrays, size, count)
    return {"seconds": seconds, "cpu": cpu, "extra": max(extra, 0)}


def round_trip(name: str, folder: str, size: int, count: int) -> dict[str, Any]:
    path, results = os.path.join(folder, name), {}
    for action in ("save", "restore"):
        job = json.dumps([name, action, path, size, count])
        results[action] = json.loads(
            subprocess.check_output([sys.executable, __file__, "--job", job])
        )
    os.remove(path)
    return results


def compare(names: list[str], folder: str, size: int, rounds: int) -> None:
    runs = []
    for number in range(rounds):
        order = names[::-1] if number % 2 else names
        runs.append({name: round_trip(name, folder, size, ARRAYS) for name in order})
    print(f"{size / GIB:g} GiB in {ARRAYS} arrays, median of {rounds} rounds")
    print(f"{'':17}seconds  times plain (range)  extra memory  CPU seconds")
    for action in ("save", "restore"):
        for name in names:
            seconds = [run[name][action]["seconds"] for run in runs]
            ratios = [
                run[name][action]["seconds"] / run["plain"][action]["seconds"] for run in runs
            ]
            cpu = statistics.median(run[name][action]["cpu"] for run in runs)
            extra = max(run[name][action]["extra"] for run in runs)
            print(
                f"{action:8}{name:9}{statistics.median(seconds):7.2f}  "
                f"{statistics.median(ratios):4.2f} ({min(ratios):.2f} to {max(ratios):.2f})  "
                f"{extra:12.1%}  {cpu:11.2f}"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--gib", type=float, default=1.0)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--folder", help="on the disk to be measured")
    parser.add_argument("--peers", action="store_true", help="also pickle, joblib and torch")
    parser.add_argument("--huge", action="store_true", help="also one array of 4.5 GiB")
    parser.add_argument("--job", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.job:
        print(json.dumps(measure(*json.loads(options.job))))
        return
    peers = filter(importlib.util.find_spec, ("pickle", "joblib", "torch") if options.peers else ())
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        compare(["plain", "funcser", *peers], folder, int(options.gib * GIB), options.rounds)
        huge = round_trip("funcser", folder, 9 * GIB // 2, 1) if options.huge else {}
    for action, result in huge.items():
        print(
            f"one 4.5 GiB array, {action}: {result['seconds']:.1f} s, {result['extra']:.1%} extra"
        )


if __name__ == "__main__":
    main()
