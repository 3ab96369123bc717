"""Store what this funcser writes on each Python, so that every later one is tested on it.

An archive holds the curated cases, plain and sealed, and `index.json`: for each payload its
probe and the result that the original gave.
"""

import argparse
import itertools
import json
import sys
import zipfile
from pathlib import Path
from typing import NamedTuple

import funcser
from funcser import corpus
from funcser._compat import environments
from funcser._compat.pool import Pool

HERE = Path(__file__).parent
KEY = "the key of the stored payloads"
REGISTER = "import funcser\nfuncser.register('stored.fee', lambda: 7)\n"
REGISTERED = corpus.Case(
    "registered",
    b"import funcser\nvalue = funcser.register('stored.fee', lambda: 7)\nPROBE = 'result = v()'\n",
)
RENAMED = corpus.Case(
    "saved_again_after_a_rename",
    b"""import funcser, math
policy = funcser.Policy(rename={"math:floor": math.ceil})
value = funcser.loads(funcser.dumps(lambda x: math.floor(x)), policy=policy)
PROBE = "result = v(1.5)"
""",
)
# Other packages' private layouts change, which would fail the test through no fault of ours.
ARRAYS = ("core/closure_over_numpy_array", "kinds/large_array_and_its_views")
FUNCTION = "core/inner_function_calls_itself"
SOURCE, BYTECODE = 'order=["import", "source"]', 'order=["import", "bytecode"]'


class Way(NamedTuple):
    """A way to save. One with a `case` is used for that case alone."""

    name: str
    kind: str = "plain"
    policy: str = ""
    options: str = ""
    case: str = ""
    portable: bool = True
    needs: tuple[str, ...] = ()
    oldest_writer: tuple[int, int] = (3, 10)

    @property
    def code(self):
        save = "dumps" if self.kind == "plain" else "serialize"
        arguments = f"value, policy=funcser.Policy({self.policy}), {self.options}"
        return f"import funcser\nsave = lambda value: funcser.{save}({arguments})"


WAYS = [
    Way("default"),
    Way("default", "sealed"),
    Way("source", policy=SOURCE, case=FUNCTION),
    Way("bytecode", policy=BYTECODE, case=FUNCTION, portable=False),
    Way("bytecode", "sealed", policy=BYTECODE, case=FUNCTION, portable=False),
    Way(
        "delegate",
        policy='order=["import", "cloudpickle"]',
        case=FUNCTION,
        portable=False,
        needs=("cloudpickle",),
    ),
    Way("signed", "sealed", options=f"key={KEY!r}", case=FUNCTION),
    Way(
        "compressed",
        "sealed",
        options="compress=True",
        case=ARRAYS[1],
        needs=("zstandard",),
        oldest_writer=(3, 14),
    ),
]


def entries(python, pool):
    cases = [case for case in corpus.cases() if not case.needs or case.name in ARRAYS]
    for case, way in itertools.product([*cases, REGISTERED, RENAMED], WAYS):
        if (
            way.case not in ("", case.name)
            or max(case.min_python, way.oldest_writer) > python.version
        ):
            continue
        before, saved = (
            pool.ask(python, job, way.code, case.source, False, limit=60)
            for job in ("observe", "save")
        )
        if problem := before.error or before.crash or saved.error or saved.crash:
            sys.exit(f"{case.name} on Python {python}: {problem}")
        entry = {
            "file": f"{case.name}.{way.name}.{way.kind}",
            "kind": way.kind,
            "key": KEY if way.name == "signed" else None,
            "min_python": case.min_python,
            "needs": [*case.needs, *way.needs],
            "portable": way.portable,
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
    survey = environments.survey(args.python, needs=["cloudpickle", "numpy"])
    if survey.notes or not survey.pythons:
        sys.exit("\n".join(survey.notes) or "found no usable Python")
    paths = {python: folder / f"{python}.zip" for python in survey.pythons}
    taken = [path.name for path in paths.values() if path.exists()]
    if taken and not args.overwrite:
        sys.exit(
            f"{folder} already has {', '.join(taken)}. A released format's payloads must never "
            "change: add a Python with --python, or pass --overwrite if it is not released."
        )
    with Pool([way.code for way in WAYS]) as pool:
        found = {python: list(entries(python, pool)) for python in paths}
    for python, path in paths.items():
        store(path, found[python])


if __name__ == "__main__":
    main()
