"""The folder always holds its last good checkpoint."""

import os
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
TRIALS = Path(__file__).with_name("crash_trials.py")


@pytest.mark.parametrize("count", [10, pytest.param(200, marks=pytest.mark.once)])
def test_kills_at_random_moments(this_python, tmp_path, count):
    assert this_python.script(TRIALS, "kills", tmp_path, count).startswith(f"{count} kills")


def test_a_full_disk(this_python, tmp_path):
    assert this_python.script(TRIALS, "full_disk", tmp_path).split() == ["ckpt-2"]


def test_two_writers_take_turns(this_python, tmp_path):
    assert this_python.script(TRIALS, "two_writers", tmp_path, 10).split() == ["20", "ckpt-20"]
