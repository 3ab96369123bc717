"""A generator that is paused with a setting of the process changed gets a warning, and no other."""

import contextlib
import io
import os
import sys
import time
import types
import warnings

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


def warnings_at_each_pause(generator):
    found = []
    for _ in generator:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            funcser.serialize(generator)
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
