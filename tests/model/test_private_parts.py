"""Each reach into CPython's private parts works here, fails soft, and stays in `_python`."""

import abc
import ast
import copy
import functools
import importlib
import itertools
import re
import subprocess
import sys
import threading
import typing
from pathlib import Path

import pytest

import funcser
from funcser._python import annotations, classes, frames, hidden, moved, versions

PACKAGE = Path(funcser.__file__).parent
READERS = [name for name, each in vars(hidden).items() if hasattr(each, "is_right")]
# Public functions that streams of format 1 may name by these homes.
RELEASED_HOMES = """_envelope.opening:deserialize _envelope.sealing:serialize _envelope.files:save
_envelope.files:restore _envelope.inspection:inspect _pickler.saving:dump _pickler.saving:dumps
_pickler.loading:load _pickler.loading:loads _registry:list_registry_pickle_by_value
_registry:register _registry:register_pickle_by_value _registry:register_recipe _registry:unregister
_registry:unregister_pickle_by_value _checkpoint.savers:register_saver _code.recording:record_source
_copying.api:deepcopy _namespaces:restore_namespace _namespaces:save_namespace _hashing:fingerprint
_report.survey:explain integrations._portable:portable"""


def sources():
    for path in PACKAGE.rglob("*.py"):
        yield path.relative_to(PACKAGE).as_posix(), ast.parse(path.read_bytes())


@pytest.mark.once
def test_only_the_python_package_reaches_into_the_interpreter():
    private = re.compile(
        "version_info|_getframe|f_locals|f_back|monitoring|get_referents|_get_dump"
    )
    found = {
        (name, node.attr)
        for name, tree in sources()
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and private.fullmatch(node.attr)
    }
    assert ("_python/frames.py", "_getframe") in found
    # That one takes `sys.version_info` as a sample of its type.
    others = {each for each in found if not each[0].startswith("_python/")}
    assert others == {("_rebuild/names.py", "version_info")}


@pytest.mark.once
def test_no_private_name_is_imported_from_another_package():
    found = [
        (name, alias.name)
        for name, tree in sources()
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and node.level > 1 and node.module
        for alias in node.names
        if re.match("_[^_]", alias.name)
    ]
    assert found == []


@pytest.mark.parametrize("home", RELEASED_HOMES.split())
def test_public_functions_are_where_stored_streams_look_for_them(home):
    module, name = home.split(":")
    assert getattr(importlib.import_module(f"funcser.{module}"), name) is getattr(funcser, name)


@pytest.mark.parametrize("name", READERS)
def test_a_reader_of_hidden_parts_knows_this_python(name):
    assert getattr(hidden, name).is_right()


@pytest.mark.parametrize(
    "make",
    [
        lambda: {1: 2}.keys(),
        lambda: functools.cmp_to_key(max),
        lambda: itertools.repeat(1),
        lambda: itertools.chain([1]),
        lambda: itertools.cycle([1]),
        threading.local,
    ],
)
def test_a_changed_layout_is_refused(make, monkeypatch):
    monkeypatch.setattr(hidden, "referents", lambda obj: [None, [], 3])
    try:
        for name in READERS:
            getattr(hidden, name).is_right.cache_clear()
        with pytest.raises(funcser.SerializeError, match="hides the inside"):
            funcser.serialize(make())
    finally:
        for name in READERS:
            getattr(hidden, name).is_right.cache_clear()


def test_the_private_parts_of_classes(monkeypatch):
    class Base(abc.ABC):  # noqa: B024
        pass

    class Other:
        pass

    assert not classes.is_known_to_an_abc(Other)
    Base.register(Other)
    assert classes.virtual_subclasses(Base) == [Other]
    assert classes.is_known_to_an_abc(Other)
    assert type(classes.new_abc_state()) is type(Base._abc_impl)
    assert classes.class_dict(Other)["__module__"] == __name__
    assert [classes.is_python_class(each) for each in (Other, int, functools.partial)] == [1, 0, 0]
    monkeypatch.setattr(classes, "referents", lambda obj: [])
    monkeypatch.delitem(sys.modules, "_abc")
    assert (classes.class_dict(Other), classes.virtual_subclasses(Base)) == (None, [])


def test_questions_about_callers(monkeypatch):
    def ask():
        return frames.caller_globals(), frames.running_scripts(), frames.hint_evaluation()

    exec("found = ask()", space := {"ask": ask})
    assert space["found"][0] is space and space["found"][1][0] is space
    assert frames.is_stack_deeper_than(2) and not frames.is_stack_deeper_than(100_000)
    with monkeypatch.context() as patch:
        patch.delattr(sys, "_getframe")
        without_frames = (*ask(), frames.importing_file(), frames.is_stack_deeper_than(2))
    assert without_frames == ({}, [], None, None, False)


def test_a_hook_that_passes_a_closure_to_the_copy_module_gets_our_copy():
    class Holder:
        def __deepcopy__(self, memo):
            return copy.deepcopy(self.read, memo)

    holder, items = Holder(), [1]
    holder.read = lambda: items
    assert funcser.deepcopy(holder)() is not items


def test_the_version_facts_hold():
    def annotated(x: int):
        """One.

        Two.
        """

    class Plain:
        pass

    has = versions.HAS
    assert sys.version_info[:2] in versions.SUPPORTED
    assert has["qualified code"] == hasattr(annotated.__code__, "co_qualname")
    assert has["type parameters"] == hasattr(annotated, "__type_params__")
    assert has["type parameter defaults"] == hasattr(typing, "NoDefault")
    assert has["static attributes"] == hasattr(Plain, "__static_attributes__")
    assert has["dedented docstrings"] == ("\nTwo" in annotated.__doc__)
    assert has["lazy annotations"] == hasattr(annotated, "__annotate__")
    assert has["slice constants"] == (slice(1, 2) in compile("x[1:2]", "", "eval").co_consts)
    if has["lazy annotations"]:
        assert annotations.already_evaluated(annotated) is None
        assert annotated.__annotations__ is annotations.already_evaluated(annotated)


def test_a_moved_name_has_one_spelling():
    assert moved.same_everywhere("re", "error") == moved.same_everywhere("re", "PatternError")
    assert moved.same_everywhere("_operator", "add") == ("operator", "add")
    assert ("enum", "EnumMeta") in moved.other_places("enum", "EnumType")


def test_looking_into_asyncio_does_not_hang_the_collector():
    script = """
import _asyncio, asyncio, gc
from funcser._python import referents
async def main(): await asyncio.sleep(0.001)
asyncio.run(main())
assert any(each is vars(_asyncio) for each in referents(_asyncio))
gc.collect()
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)
