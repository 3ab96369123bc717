"""funcser's speed as a multiple of cloudpickle's, over the whole corpus. Higher is better.

    python benchmarks/corpus_speed.py [--rounds 3] [--programs 24] [--cases]

Prints a Markdown table of geometric means, each with its worst case. `--cases` lists every case.
A case is left out if cloudpickle cannot save or load it, or if it needs a package that is missing.

first: a new process's import of the library, and its first call.
again: the best of 30 later calls with the same object or the same bytes.
new: the best of 30 later calls, each with a payload that differs from all earlier ones.
"""

from __future__ import annotations

import argparse
import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from funcser import corpus

LIBRARIES = ("cloudpickle", "funcser")
FIGURES = [
    f"{action}, {when}" for action in ("dumps", "loads") for when in ("first", "again", "new")
]
TIME = """

def _time(value):
    import gc, json, marshal, pathlib, sys, time
    name, action = sys.argv[1:]
    file = pathlib.Path(name + ".payloads")
    if action == "dumps":
        same, *others = value, *[[value, n] for n in range(30)]
    else:
        same, *others = marshal.loads(file.read_bytes())
    kept, times = [], []
    gc.collect()
    for subject in [same, *others, *[same] * 30]:
        start = time.perf_counter()
        kept.append(getattr(sys.modules.get(name) or __import__(name), action)(subject))
        times.append(time.perf_counter() - start)
    found = {"first": times[0], "new": min(times[1:31]), "again": min(times[31:])}
    found = {f"{action}, {when}": seconds for when, seconds in found.items()}
    if action == "dumps":
        file.write_bytes(marshal.dumps(kept[:31]))
        found["size"] = len(kept[0])
    print(json.dumps(found))
_time(value)
"""

Ratios = dict[str, float]


def measure(case: corpus.Case, rounds: int) -> Ratios | None:
    """Each figure is the best of `rounds` processes."""
    best: dict[str, Ratios] = {library: {} for library in LIBRARIES}
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "dumps.py").write_bytes(case.source + TIME.encode())
        Path(folder, "loads.py").write_text("value = None" + TIME)
        for library in LIBRARIES * rounds:
            for action in ("dumps", "loads"):
                command = [sys.executable, f"{action}.py", library, action]
                done = subprocess.run(command, cwd=folder, env=environment, capture_output=True)
                if done.returncode and library == "cloudpickle":
                    return None
                if done.returncode:
                    raise RuntimeError(f"{case.name}: {done.stderr.decode()}")
                for figure, cost in json.loads(done.stdout.splitlines()[-1]).items():
                    best[library][figure] = min(cost, best[library].get(figure, cost))
    theirs, ours = best.values()
    return {figure: theirs[figure] / ours[figure] for figure in ours}


def groups(programs: int) -> dict[str, list[corpus.Case]]:
    """Profile on the first group alone, so that the others show whether a gain is general."""
    python = sys.version_info[:2]
    curated = sorted(corpus.cases(), key=lambda case: case.name)
    core = [case for case in curated if case.name.startswith("core/")]
    found = {
        "core, tuned on": [case for place, case in enumerate(core) if place % 3 != 2],
        "core, kept aside": core[2::3],
        "other curated": [case for case in curated if case not in core],
        "generated": [corpus.program(seed) for seed in range(programs)],
    }
    return {
        name: [
            case for case in cases if case.min_python <= python and all(map(find_spec, case.needs))
        ]
        for name, cases in found.items()
    }


def row(name: str, results: dict[str, Ratios]) -> str:
    cells = [f"{name} ({len(results)})"]
    for figure in FIGURES:
        ratios = [found[figure] for found in results.values()]
        cells.append(f"{statistics.geometric_mean(ratios):.2f} ({min(ratios):.2f})")
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--programs", type=int, default=24)
    parser.add_argument("--cases", action="store_true")
    options = parser.parse_args()
    print(f"| Python {platform.python_version()} | {' | '.join(FIGURES)} |")
    print("|---" + "|---:" * len(FIGURES) + "|")
    everything: dict[str, Ratios] = {}
    for name, cases in groups(options.programs).items():
        results = {c.name: found for c in cases if (found := measure(c, options.rounds))}
        everything.update(results)
        for case in results if options.cases else ():
            print(row(case, {case: results[case]}))
        if results:
            print(row(name, results), flush=True)
    print(row("all", everything), end="\n\n")
    for figure in FIGURES:
        print(f"Worst for {figure}:", min(everything, key=lambda name: everything[name][figure]))
    sizes = [1 / found["size"] for found in everything.values()]
    print(
        f"Size over cloudpickle's: {statistics.geometric_mean(sizes):.2f}, at most {max(sizes):.2f}"
    )


if __name__ == "__main__":
    main()
