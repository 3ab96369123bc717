"""Store what this funcser writes on each Python, so that every later one is tested on it.

An archive holds the curated cases, plain and sealed, and `index.json`: for each payload its
probe and the result that the original gave.
"""

import argparse
import json
import sys
import zipfile
from pathlib import Path

import funcser
from funcser import corpus
from funcser._compat import environments
from funcser._compat.pool import Pool
from funcser._compat.subjects import SEALED, subject

HERE = Path(__file__).parent
REGISTER = "import funcser\nfuncser.register('stored.fee', lambda: 7)\n"
REGISTERED = corpus.Case(
    "registered",
    b"import funcser\nvalue = funcser.register('stored.fee', lambda: 7)\nPROBE = 'result = v()'\n",
)
# Other packages' private layouts change, which would fail the test through no fault of ours.
STABLE_NEEDS = {"numpy"}
# For each, whether another Python can load it.
STRATEGIES = {"source": True, "bytecode": False, "cloudpickle": False}


def plans():
    """Each (case, strategy, portable) to store."""
    cases = [case for case in corpus.cases() if STABLE_NEEDS.issuperset(case.needs)]
    closures = next(case for case in cases if case.name == "core/inner_function_calls_itself")
    yield from ((case, "default", True) for case in [*cases, REGISTERED])
    yield from ((closures, strategy, portable) for strategy, portable in STRATEGIES.items())


def entries(python, pool):
    for case, strategy, portable in plans():
        if case.min_python > python.version:
            continue
        for kind, serializer in (("plain", "funcser"), ("sealed", SEALED)):
            code = subject(serializer, strategy).code
            before, saved = (
                pool.ask(python, job, code, case.source, False, limit=60)
                for job in ("observe", "save")
            )
            if problem := before.error or before.crash or saved.error or saved.crash:
                sys.exit(f"{case.name} on Python {python}: {problem}")
            entry = {
                "file": f"{case.name}.{strategy}.{kind}",
                "kind": kind,
                "min_python": case.min_python,
                "needs": [*case.needs, *{"cloudpickle"} & {strategy}],
                "portable": portable,
                "setup": REGISTER if case is REGISTERED else "",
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
    args = parser.parse_args()
    folder = args.folder / f"format-{funcser.inspect(funcser.serialize(None)).format_version}"
    survey = environments.survey(args.python, needs=["cloudpickle", *STABLE_NEEDS])
    if survey.notes or not survey.pythons:
        sys.exit("\n".join(survey.notes) or "found no usable Python")
    paths = {python: folder / f"{python}.zip" for python in survey.pythons}
    taken = [path.name for path in paths.values() if path.exists()]
    if taken and not args.overwrite:
        sys.exit(
            f"{folder} already has {', '.join(taken)}. A released format's payloads must never "
            "change: add a Python with --python, or pass --overwrite if it is not released."
        )
    kinds = [
        subject(name, each) for name in ("funcser", SEALED) for each in ("default", *STRATEGIES)
    ]
    with Pool([each.code for each in kinds]) as pool:
        found = {python: list(entries(python, pool)) for python in paths}
    for python, path in paths.items():
        store(path, found[python])


if __name__ == "__main__":
    main()
