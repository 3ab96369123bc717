"""Measure funcser on large payloads, beside its peers, in one run.

    python benchmarks/run.py [--only large scaling ...] [--rounds 9] [--output DIR]

Prints a table, and writes results.json. Every result is checked before it is timed.
"""

from __future__ import annotations

import argparse
import dataclasses
import json
import platform
import tempfile
from collections.abc import Iterator
from pathlib import Path

import measures
import workloads
from measures import Row, show

SECTIONS = ("large", "scaling", "churn", "files")


def rows_of(section: str, folder: Path, rounds: int) -> Iterator[Row]:
    if section == "large":
        for work in (workloads.DATA, workloads.INSTANCES, workloads.CLOSURES):
            yield from measures.warm(work, folder, rounds)
    elif section == "churn":
        yield from measures.churn(folder, 100_000)
    elif section == "files":
        yield from measures.files(folder, min(rounds, 3), 1 << 30)
    else:
        yield from getattr(measures, section)(folder, rounds)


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
    print(f"\nWritten to {options.output}")


if __name__ == "__main__":
    main()
