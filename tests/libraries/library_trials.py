"""Try the scripts in `cases`, and write the table of docs/libraries.md from how they fare.

    python tests/libraries/library_trials.py [--write] [WORD...]

A case binds `value` and `PROBE`, as those of the corpus do. One process runs it as `__main__` and
saves `value`; another, which never ran it, loads that. Both are forks of a process that has only
imported `NEEDS`, since those imports take most of the time.
"""

import argparse
import ast
import contextlib
import importlib
import importlib.util
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import traceback
import types
import warnings
from pathlib import Path

import funcser

CASES = Path(__file__).with_name("cases")
PAGE = Path(__file__).parents[2] / "docs" / "libraries.md"
ENVIRONMENT = {"KERAS_BACKEND": "jax", "JAX_PLATFORMS": "cpu", "OMP_NUM_THREADS": "1"}
# Importing these takes seconds, and each of a group imports the first.
GROUPS = {"jax": ("equinox", "flax", "jaxtyping", "keras"), "pandas": ("scipy", "statsmodels")}
HEADING = "| library | what is tried | outcome |\n|---|---|---|\n"


def setting(case, name, default=None):
    found = re.search(rf"^{name} = (.+)$", case.read_text(), re.MULTILINE)
    return ast.literal_eval(found[1]) if found else default


def all_cases():
    return sorted(CASES.glob("*/*.py"))


def needs(case):
    return setting(case, "NEEDS", [])


def can_run(case):
    return all(importlib.util.find_spec(name.partition(".")[0]) for name in needs(case))


def group_of(case):
    library = case.parent.name
    return next((name for name, rest in GROUPS.items() if library in (name, *rest)), "others")


def probe(text, value):
    scope = {"v": value}
    exec(text, scope)
    return repr(scope["result"])


def write(case):
    script = sys.modules["__main__"] = types.ModuleType("__main__")
    script.__file__, script._save = str(Path("script.py").resolve()), save
    text = case.read_text() + "_answer = _save(value, PROBE)\n"
    Path(script.__file__).write_text(text)
    exec(compile(text, script.__file__, "exec", dont_inherit=True), vars(script))
    os.remove(script.__file__)
    return script._answer


def save(value, text):
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        try:
            Path("payload").write_bytes(funcser.serialize(value))
        except funcser.SerializeError as error:
            return {"outcome": "refuses", "detail": str(error)}
    return objection(said) or {"probe": text, "result": probe(text, value)}


def read(written):
    sys.modules["__main__"] = types.ModuleType("__main__")
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        value = funcser.deserialize(Path("payload").read_bytes())
    if objection(said):
        return objection(said)
    result = probe(written["probe"], value)
    if result != written["result"]:
        return {"outcome": "wrong", "detail": f"{result} is not {written['result']}"}
    return {"outcome": "works", "detail": result}


def objection(said):
    texts = [str(each.message) for each in said if each.category.__name__ == "FidelityWarning"]
    return texts and {"outcome": "warns", "detail": "\n".join(texts)}


def in_fork(step, argument):
    if (child := os.fork()) == 0:
        signal.alarm(240)
        os.dup2(2, 1)
        try:
            answer = step(argument)
        except BaseException:
            answer = {"outcome": f"fails to {step.__name__}", "detail": traceback.format_exc()}
        Path("answer").write_text(json.dumps(answer))
        os._exit(0)
    if status := os.waitpid(child, 0)[1]:
        return {"outcome": "crashes", "detail": f"status {status} in {step.__name__}"}
    return json.loads(Path("answer").read_text())


def serve(cases):
    sys.path.insert(0, "")
    for case in cases:
        for name in needs(case):
            importlib.import_module(name)
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            answer = in_fork(write, case)
            print(json.dumps(answer if "outcome" in answer else in_fork(read, answer)), flush=True)


def try_cases(cases):
    """For each case, its outcome and some detail."""
    command = [sys.executable, "-W", "ignore", __file__, "--serve", *map(str, cases)]
    done = subprocess.run(command, env=os.environ | ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return dict(zip(cases, map(json.loads, done.stdout.splitlines()), strict=True))


def row(case, outcome):
    what = ast.get_docstring(ast.parse(case.read_text())).split("\n\n")[0].replace("\n", " ")
    report = setting(case, "REPORT")
    link = f" ([report]({report}))" if report else ""
    return f"| {case.parent.name} | {what.removesuffix('.')}{link} | {outcome} |\n"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("words", nargs="*", help="only cases with one of these in their path")
    parser.add_argument("--write", action="store_true", help="put the table in the docs")
    parser.add_argument("--verbose", action="store_true", help="show whole errors")
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.serve:
        return serve(map(Path, args.words))
    cases = [c for c in all_cases() if any(word in str(c) for word in args.words or [""])]
    answers = {}
    for group in sorted(set(map(group_of, cases))):
        answers |= try_cases([case for case in cases if group_of(case) == group])
    for case in cases:
        outcome, detail = answers[case].values()
        if outcome != "works":
            shown = detail if args.verbose else detail.strip().splitlines()[-("fails" in outcome)]
            print(f"{outcome:15}{case.parent.name}/{case.stem}: {shown}")
    print(f"{sum(each['outcome'] == 'works' for each in answers.values())}/{len(cases)} work")
    if args.write:
        table = HEADING + "".join(row(case, answers[case]["outcome"]) for case in cases)
        PAGE.write_text(PAGE.read_text().partition(HEADING)[0] + table)
    return None


if __name__ == "__main__":
    main()
