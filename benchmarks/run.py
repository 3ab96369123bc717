"""Measure funcser beside its peers, in one run.

    python benchmarks/run.py [--only warm cold ...] [--rounds 9] [--output DIR]

Prints a table, and writes results.json and chart.svg. Every result is checked before it is timed.
"""

from __future__ import annotations

import argparse
import dataclasses
import importlib
import json
import platform
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

import measures
import workloads
from measures import Row, show

SECTIONS = ("warm", "data", "cold", "scaling", "churn", "files")
CHARTED = ("funcser", "funcser sealed", "dill")
ACTIONS = ("save", "load")


def rows_of(section: str, folder: Path, rounds: int) -> Iterator[Row]:
    if section == "warm":
        rows = [row for work in workloads.CODE for row in measures.warm(work, folder, rounds)]
        yield from rows + list(means(rows))
    elif section == "data":
        for work in (workloads.DATA, workloads.INSTANCES):
            yield from measures.warm(work, folder, rounds)
    elif section == "churn":
        yield from measures.churn(folder, 100_000)
    elif section == "files":
        yield from measures.files(folder, min(rounds, 3), 1 << 30)
    else:
        yield from getattr(measures, section)(folder, rounds)


def means(rows: list[Row]) -> Iterator[Row]:
    for subject in CHARTED:
        for action in ACTIONS:
            alike = [r for r in rows if r.subject == subject and r.measure.startswith(action)]
            ratio, low, high, value = (
                statistics.geometric_mean(getattr(row, name) for row in alike)
                for name in ("ratio", "low", "high", "value")
            )
            yield Row(
                "warm", "geometric mean", subject, alike[0].measure, ratio, low, high, value, "µs"
            )


def chart(rows: list[Row], path: Path) -> None:
    figure = importlib.import_module("matplotlib.figure").Figure((9, 3.4), layout="constrained")
    works = [work.name for work in workloads.CODE]
    for axes, action in zip(figure.subplots(1, 2, sharey=True), ACTIONS, strict=True):
        for shift, subject in enumerate(CHARTED):
            bars = [
                row
                for row in rows
                if (row.subject, row.measure[:4]) == (subject, action) and row.work in works
            ]
            errors = [[r.ratio - r.low for r in bars], [r.high - r.ratio for r in bars]]
            places = [place + (shift - 1) * 0.27 for place in range(len(bars))]
            axes.barh(places, [r.ratio for r in bars], 0.25, xerr=errors, label=subject)
        axes.axvline(1, color="black", linewidth=0.8)
        axes.set(title=action, xlabel="times cloudpickle's speed", ylim=(len(works) - 0.5, -0.5))
        axes.set_yticks(range(len(works)), works)
    axes.legend(loc="upper right")
    figure.suptitle(f"Warm, on Python {platform.python_version()}")
    figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--output", type=Path, default=Path("build/benchmarks"))
    options = parser.parse_args()
    options.output.mkdir(parents=True, exist_ok=True)
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for section in options.only:
            print(f"\n{section}")
            for row in rows_of(section, Path(folder), options.rounds):
                show(row)
                rows.append(row)
    machine = {"python": platform.python_version(), "platform": platform.platform()}
    results = {**machine, "rows": [dataclasses.asdict(row) for row in rows]}
    (options.output / "results.json").write_text(json.dumps(results, indent=1))
    if "warm" in options.only:
        chart(rows, options.output / "chart.svg")
    print(f"\nWritten to {options.output}")


if __name__ == "__main__":
    main()
