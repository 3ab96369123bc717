"""Store what this funcser writes on each Python, so that every later one is tested on it.

An archive holds the curated cases, plain and sealed, and `index.json`: for each payload its
probe, the result that the original gave, and the code that loads it. A case that needs
torch, numba or pyfftw is written only by a Python that has it.
"""

import argparse
import json
import sys
import zipfile
from pathlib import Path

from ways import ARRAYS, WAYS

import funcser
from funcser import corpus
from funcser._compat import discovery, environments
from funcser._compat.pool import Pool

HERE = Path(__file__).parent
# Its payload holds a closure of the writer's standard library, with that file's text and path.
LEFT_OUT = ("core/contextmanager_function",)
IMPORT = "import funcser\n"


def plans(python, only):
    """Each (case, way) that `python` can write."""
    curated = [case for case in corpus.cases() if not case.needs or case.name in ARRAYS]
    curated = [case for case in curated if case.name not in LEFT_OUT]
    named = {case.name: case for case in [*curated, *corpus.cases(HERE / "cases")]}
    needs = {need for case in named.values() for need in case.needs}
    present = discovery.examine(python.executable, needs).modules
    for way in [each for each in WAYS if only in (None, each.case)]:
        for case in [named[way.case]] if way.case else curated:
            is_recent = python.version >= max(case.min_python, way.oldest_writer)
            if is_recent and present.keys() >= set(case.needs):
                yield case, way


def entries(python, pool, only):
    for case, way in plans(python, only):
        before, saved = (
            pool.ask(python, job, IMPORT + way.save, case.source, False, limit=120)
            for job in ("observe", "save")
        )
        if problem := before.error or before.crash or saved.error or saved.crash:
            sys.exit(f"{case.name} on Python {python}: {problem}")
        entry = {
            "file": f"{case.name}.{way.name}",
            "min_python": case.min_python,
            "needs": [n for n in (*case.needs, *way.needs) if n not in way.only_writer_needs],
            "portable": way.portable,
            "load": IMPORT + way.load,
            "probe": before.answer["probe"],
            "expected": before.answer["lines"],
        }
        yield entry, saved.answer["payload"]


def store(path, found):
    files = {entry["file"]: payload for entry, payload in found}
    files["index.json"] = json.dumps([entry for entry, _ in found], indent=1)
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    print(f"Wrote {len(found)} payloads to {path}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", action="append", default=[], help="default: all found")
    parser.add_argument("--folder", type=Path, default=HERE)
    parser.add_argument("--overwrite", action="store_true", help="only for an unreleased format")
    parser.add_argument("--case", help="store this case alone, as an addition to the format")
    parser.add_argument("--release", action="store_true", help="add this release's to the format")
    args = parser.parse_args()
    folder = args.folder / f"format-{funcser.inspect(funcser.serialize(None)).format_version}"
    survey = environments.survey(args.python, needs=["cloudpickle", "numpy"])
    if survey.notes or not survey.pythons:
        sys.exit("\n".join(survey.notes) or "found no usable Python")
    addition = args.case or (args.release and funcser.__version__)
    suffix = f"+{addition}" if addition else ""
    paths = {python: folder / f"{python}{suffix}.zip" for python in survey.pythons}
    taken = [path.name for path in paths.values() if path.exists()]
    if taken and not args.overwrite:
        sys.exit(
            f"{folder} already has {', '.join(taken)}. A released format's payloads must never "
            "change: add a Python with --python, or pass --overwrite if it is not released."
        )
    with Pool([IMPORT + way.save for way in WAYS]) as pool:
        found = {python: list(entries(python, pool, args.case)) for python in paths}
    for python, path in paths.items():
        store(path, found[python])


if __name__ == "__main__":
    main()
