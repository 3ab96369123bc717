"""`Policy(target=)`, and the oldest Python that `explain` and the manifest give."""

import io
import pickle
import runpy
import sys
from pathlib import Path

import pytest

import funcser
import funcser.testing

ROOT = Path(__file__).parents[2]
HEAD = "import contextlib, datetime, itertools, math, pathlib, sys, typing\n"
# A script, the Python that it needs, and words of the refusal.
NEWER = [
    ("value = lambda: list(itertools.batched('ab', 1))", 12, "itertools.batched (line 2)"),
    ("from itertools import batched\nvalue = {'f': batched}", 12, "dict['f']"),
    ("from math import cbrt\ndef value(): return cbrt(8)", 11, "value -> global 'cbrt'"),
    ("def value():\n import tomllib", 11, "tomllib"),
    ("def value():\n from datetime import UTC", 11, "datetime.UTC"),
    ("def value():\n import operator as op\n return op.call(int)", 11, "operator.call"),
    ("def make(m): return lambda: m.exp2(1)\nvalue = make(math)", 11, "math.exp2"),
    ("value = lambda: ExceptionGroup('a', [OSError()]).message", 11, "ExceptionGroup"),
    ("value = lambda: int.from_bytes(b'a')", 11, "int.from_bytes with 1 argument"),
    ("value = lambda n=None: (n or 1).to_bytes(2)", 11, "int.to_bytes with 1 argument"),
    ("value = lambda: list(map(max, 'a', 'b', strict=True))", 14, "map(strict=...)"),
    ("DATA = pathlib.Path('no')\nvalue = lambda: list((DATA / 'a').walk())", 12, "Path.walk"),
    ("def value(p: pathlib.Path = None): return p and p.walk()", 12, "Path.walk"),
    ("def value():\n try: 1 / 0\n except Exception as e: e.add_note('')", 11, "add_note"),
    ("import enum\nclass A(enum.StrEnum):\n B = 'b'\nvalue = lambda: A.B.value", 11, "StrEnum"),
    ("def value() -> typing.Self: pass", 11, "typing.Self"),
    (
        "class A:\n def f(self): return super().__getstate__()\nvalue = A().f",
        11,
        "object.__getstate__",
    ),
    ("value = lambda: len(frozendict())", 15, "frozendict"),
]
CAREFUL = """
class Tree:
    def walk(self): return 1
    def is_junction(self): return 2
def value(tree=None, strict=False):
    tree = tree or Tree()
    if sys.version_info >= (3, 12): itertools.batched
    if hasattr(math, "cbrt"): math.cbrt(8)
    sys.version_info < (3, 11) or datetime.UTC
    try: import tomllib
    except ImportError: pass
    with contextlib.suppress(AttributeError): typing.Self
    if typing.TYPE_CHECKING:
        from typing import Self
    size: typing.Never = tree.walk() + tree.is_junction()
    if sys.version_info < (3, 13):
        return size
    return size + int(math.fma(0, 0, 0))
"""


@pytest.mark.once
@pytest.mark.parametrize(("text", "minor", "words"), NEWER, ids=[each[2] for each in NEWER])
def test_just_the_pythons_that_lack_a_name_are_refused(text, minor, words, servers):
    for writer in {servers.between(minor)[0], servers[-1]}:
        for reader in servers:
            saved = writer.save(HEAD + text, target=repr(reader))
            if reader.minor < minor:
                assert saved.payload is None and words in saved.result, (writer, reader)
                assert f"Python 3.{minor} and later" in saved.result
            else:
                assert reader.load(saved).result == saved.result, (writer, reader)
        assert funcser.inspect(writer.save(HEAD + text).payload).minimum_python == (3, minor)


@pytest.mark.once
def test_a_name_that_was_removed_is_refused_for_newer_targets(servers):
    writer, text = servers.between(10, 12)[0], "def value():\n import pipes"
    assert writer.save(text, target="3.12").payload
    assert (
        "pipes (line 2), which is for Python 3.10 to 3.12"
        in writer.save(text, target="3.13").result
    )


@pytest.mark.once
def test_code_that_checks_first_is_accepted_and_runs(servers):
    for writer in servers:
        saved = writer.save(HEAD + CAREFUL, target="3.10")
        assert servers[0].load(saved).result == saved.result == "3"
        assert funcser.inspect(saved.payload).minimum_python == (3, 10)


@pytest.mark.once
def test_a_closure_that_was_made_on_an_old_reader_keeps_its_source(servers):
    text = 'def value(row={"a": 1}):\n return lambda: f"{row["a"]}"'
    saved = servers.between(12)[-1].save(
        text, "__import__('funcser').explain(v()).entries[0].recovered"
    )
    assert servers[0].load(saved).result == "False"


class Host(pickle.Pickler):
    reducer_override = funcser.Reducer(funcser.Policy(target="3.10"))


@pytest.mark.skipif(sys.version_info < (3, 11), reason="needs math.cbrt")
def test_every_way_to_save_holds_to_the_target(script, tmp_path):
    value = {"model": script("import math\ndef f(x): return math.cbrt(x)")["f"]}
    policy = funcser.Policy(target="3.10")
    for save in (
        lambda: funcser.dumps(value, policy=policy),
        lambda: funcser.Pickler(io.BytesIO(), policy=policy).dump(value),
        lambda: funcser.save(value, tmp_path / "a.fs", policy),
    ):
        with pytest.raises(funcser.SerializeError, match="math.cbrt") as caught:
            save()
        assert caught.value.path == "dict['model']"
    with pytest.raises(funcser.SerializeError, match="math.cbrt"):
        Host(io.BytesIO()).dump(value)
    assert not (tmp_path / "a.fs").exists()
    assert [each.path for each in funcser.explain(value, policy).problems] == ["dict['model']"]
    report = funcser.explain(value)
    assert report.ok and report.entries[0].minimum_python == (3, 11)
    assert "portable to Python 3.11 and later" in str(report) and "math.cbrt" in str(report)


def test_a_target_is_checked_and_travels_with_its_policy():
    assert funcser.loads(funcser.dumps(funcser.Policy(target="3.12.4"))).target == "3.12"
    with pytest.raises(TypeError, match='such as "3.10"'):
        funcser.Policy(target=3.10)
    with pytest.raises(ValueError, match="from .3.10. to"):
        funcser.Policy(target="3.9")


@pytest.mark.once
def test_generated_programs_are_right_or_warned_of_or_refused():
    sweep = runpy.run_path(str(ROOT / "benchmarks/version_sweep.py"))["sweep"]
    said = []
    counts = sweep(funcser.testing.pythons(), range(72), lambda *words: said.append(words))
    assert [each for each in said if each[0].isupper()] == [] and counts["right"] > 36
