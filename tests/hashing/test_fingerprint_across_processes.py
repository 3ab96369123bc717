"""Both halves of the promise, in real interpreters with different hash seeds."""

import ast
import json
import os
import random
from pathlib import Path

import pytest

from funcser.corpus import program

SUBJECTS = Path(__file__).with_name("fingerprint_subjects.py")
RUN_EACH = """
import json, pathlib, sys, types, funcser
found = []
for path in sys.argv[1:]:
    sys.modules["__main__"] = script = types.ModuleType("__main__")
    exec(compile(pathlib.Path(path).read_bytes(), path, "exec"), vars(script))
    found.append(funcser.fingerprint(script.value))
    pathlib.Path(path + ".saved").write_bytes(funcser.serialize(script.value))
print(json.dumps(found))
"""
LOAD_EACH = """
import json, sys, funcser
print(json.dumps([funcser.fingerprint(funcser.restore(path)) for path in sys.argv[1:]]))
"""
OF_LOADED = "import funcser; result = {k: funcser.fingerprint(x) for k, x in v.items()}"


def run(python, path, *arguments, seed):
    environment = {**os.environ, "PYTHONHASHSEED": str(seed)}
    return json.loads(python.script(path, *arguments, env=environment).splitlines()[-1])


def fingerprints(python, folder, texts, seed):
    folder.mkdir()
    paths = [folder / f"{folder.name}_{number}.py" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text, encoding="utf-8")
    return run(python, "-c", RUN_EACH, *paths, seed=seed)


@pytest.fixture(scope="module")
def here(this_python):
    return run(this_python, SUBJECTS, seed=1)


def test_saving_and_asking_again_change_nothing(here):
    assert here["again"] == here["first"]
    assert len(set(here["first"].values())) == len(here["first"])


def test_hash_seed_changes_neither_fingerprints_nor_the_bytes_of_definitions(here, this_python):
    there = run(this_python, SUBJECTS, seed=2)
    assert there["first"] == here["first"]
    assert there["bytes"] == here["bytes"]


def test_a_moved_and_commented_file_on_another_python_agrees(here, other_python, tmp_path):
    moved = tmp_path / "renamed.py"
    moved.write_text("# Note.\n\n\n" + SUBJECTS.read_text().replace(":\n", ":  # Why.\n"))
    assert run(other_python, moved, seed=3)["first"] == here["first"]


def test_a_copy_loaded_on_another_python_agrees(here, other_python):
    payload = bytes.fromhex(here["payload"])
    assert other_python.load(OF_LOADED, payload, "deserialize") == here["first"]


@pytest.mark.once
def test_every_python_agrees(here, pythons):
    for seed, python in enumerate(pythons):
        assert run(python, SUBJECTS, seed=seed)["first"] == here["first"], python


def random_expression(rng, depth):
    if not depth:
        return rng.choice(["x", "k", "SCALE", "helper(x)", "1", "2.5", "'s'"])
    a, b = random_expression(rng, depth - 1), random_expression(rng, rng.randrange(depth))
    forms = [
        "({} + {})",
        "({} if x else {})",
        "[{} for _ in [{}]]",
        "(lambda: {}, {})",
        "{{{}: {}}}",
    ]
    return rng.choice(forms).format(a, b)


TEMPLATE = """
SCALE = {0}
def helper(x):
    return x * {1}
def make(k):
    def f(x, y={2}):
        return {body}, {3}, helper(x), SCALE, k, x in {{"p", "q", "r"}}
    return f
value = make({4})
"""


def edited_programs(seed):
    """A program, then one edit each to a global, helper, default, constant and captured value."""
    rng = random.Random(seed)
    body = random_expression(rng, 3)
    old, new = rng.sample(["1", "1.0", "True", "0.0", "-0.0", "'1'", "b'1'", "(1,)", "None"], 2)
    rows = [[new if place == edited else old for place in range(5)] for edited in range(-1, 5)]
    return [TEMPLATE.format(*row, body=body) for row in rows]


def reformatted(text):
    return "# A comment.\n\n" + ast.unparse(ast.parse(text)).replace("\ndef ", "\n\n\ndef ") + "\n"


def test_every_edit_shows_and_no_reformatting_does(this_python, other_python, tmp_path):
    texts = [text for seed in range(15) for text in edited_programs(seed)]
    first = fingerprints(this_python, tmp_path / "first", texts, seed=1)
    second = fingerprints(other_python, tmp_path / "second", list(map(reformatted, texts)), seed=2)
    assert first == second
    assert len(set(first)) == len(set(texts))


@pytest.mark.once
def test_generated_programs_agree_on_every_python(pythons, tmp_path):
    texts = [program(seed).source.decode() for seed in range(40)]
    # Text that exec was given is recovered from bytecode, which differs between versions.
    texts = [text for text in texts if "exec(" not in text and "eval(" not in text]
    expected = None
    for seed, python in enumerate(pythons):
        found = fingerprints(python, tmp_path / f"run{seed}", texts, seed)
        expected = expected or found
        assert found == expected, python
    assert len(set(expected)) == len(texts)
    saved = [tmp_path / "run0" / f"run0_{number}.py.saved" for number in range(len(texts))]
    assert run(pythons[-1], "-c", LOAD_EACH, *saved, seed=9) == expected
