"""A generator that is paused with a setting of the process changed gets a warning, and no other."""

import contextlib
import io
import os
import shutil
import sys
import tempfile
import time
import types
import warnings
from unittest import mock

import pytest

import funcser


class Patient:
    def __enter__(self):
        self.before = sys.getswitchinterval()
        sys.setswitchinterval(self.before * 2)

    def __exit__(self, *error):
        sys.setswitchinterval(self.before)


class Timed:
    def __enter__(self):
        self.start = time.time()
        setattr(self, "is_open", True)  # noqa: B010

    def __exit__(self, *error):
        self.took = time.time() - self.start
        setattr(self, "is_open", False)  # noqa: B010


@contextlib.contextmanager
def inside(folder):
    before = os.getcwd()
    os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(before)


@contextlib.contextmanager
def inside_if_given(folder):
    before = os.getcwd()
    if folder:
        os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(before)


@contextlib.contextmanager
def flagged(sys):
    sys.flag = True
    try:
        yield
    finally:
        sys.flag = False


@contextlib.contextmanager
def with_variables(**values):
    for name, value in values.items():
        os.environ[name] = value
    try:
        yield
    finally:
        for name in values:
            os.environ.pop(name)


@contextlib.contextmanager
def on_path(folder):
    sys.path.append(folder)
    try:
        yield
    finally:
        sys.path.remove(folder)


@contextlib.contextmanager
def scratch():
    folder = tempfile.mkdtemp()
    try:
        yield
    finally:
        shutil.rmtree(folder)


def within(make):
    yield "before"
    with make():
        yield "in"
    yield "after"


def stacked(make):
    yield "before"
    with contextlib.ExitStack() as stack:
        stack.enter_context(make())
        yield "in"
    yield "after"


def warnings_at_each_pause(generator, save=funcser.serialize):
    found = []
    for _ in generator:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            save(generator)
        found.append([each.message for each in caught])
    return found


@pytest.mark.parametrize("body", [within, stacked])
@pytest.mark.parametrize(
    ("make", "place"),
    [
        (Patient, "sys.setswitchinterval"),
        (lambda: inside(".."), "os.chdir"),
        (lambda: flagged(time), "time.flag"),
        (lambda: contextlib.redirect_stderr(io.StringIO()), "sys.stderr"),
        (lambda: with_variables(FUNCSER_MODE="on"), "os.environ"),
        (lambda: mock.patch.dict(os.environ, FUNCSER_MODE="on"), "os.environ"),
        (lambda: on_path("plugins"), "sys.path"),
        (warnings.catch_warnings, "warnings.filters"),
        (tempfile.TemporaryDirectory, "temporary files"),
        (scratch, "temporary files"),
    ],
)
def test_a_changed_setting_is_named_while_it_is_in_force(body, make, place, monkeypatch):
    monkeypatch.setattr(time, "flag", False, raising=False)
    monkeypatch.setattr(sys, "stderr", io.StringIO())
    before, (warning,), _ = found = warnings_at_each_pause(body(make))
    assert before == found[2] == []
    assert type(warning) is funcser.FidelityWarning
    assert place in str(warning)


@pytest.mark.parametrize(
    "make",
    [
        Timed,
        contextlib.nullcontext,
        io.StringIO,
        lambda: contextlib.suppress(KeyError),
        lambda: contextlib.closing(io.StringIO()),
        lambda: inside_if_given(None),
        lambda: flagged(types.SimpleNamespace()),
    ],
)
def test_a_manager_that_keeps_its_effect_in_the_payload_gets_no_warning(make):
    assert warnings_at_each_pause(within(make)) == [[], [], []]


def test_a_change_that_is_still_to_come_gets_no_warning():
    def body(before):
        try:
            yield
            sys.setswitchinterval(before * 2)
        finally:
            sys.setswitchinterval(before)

    assert warnings_at_each_pause(body(sys.getswitchinterval())) == [[]]


def test_a_copy_is_warned_of_as_a_save_is():
    copies = []
    generator = within(lambda: inside("."))
    found = warnings_at_each_pause(generator, lambda each: copies.append(funcser.deepcopy(each)))
    assert [["os.chdir" in str(each) for each in pause] for pause in found] == [[], [True], []]
    copies[1].close()


@pytest.mark.parametrize("save", [funcser.serialize, funcser.deepcopy])
def test_a_variable_that_is_keyed_by_id_is_warned_of(save):
    def distinct(items):
        seen, sizes = set(), {8: 1}
        yield sizes
        for item in items:
            seen.add(id(item))
            yield item

    before, (warning,) = warnings_at_each_pause(distinct([[]]), save)
    assert before == [] and "local 'seen' has the id() of objects" in str(warning)
