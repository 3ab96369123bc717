"""Whole programs resume as if they had never stopped. FUNCSER_EVERY_CUT=1 tries each step."""

import importlib
import importlib.util
import os
from functools import partial
from pathlib import Path

import pytest

from funcser import Checkpoint
from funcser.testing import assert_resumes

pytestmark = pytest.mark.once
NEEDS = {"torch": "torch transformers", "jax": "equinox flax optax", "science": "scipy"}


def build(name):
    return Checkpoint(**importlib.import_module(f"real_{name}").roots())


def step(run, index):
    return {
        name: each.step(index) for name, each in vars(run).items() if hasattr(type(each), "step")
    }


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", NEEDS)
def test_real_programs(name):
    if not all(map(importlib.util.find_spec, NEEDS[name].split())):
        pytest.skip(f"needs {NEEDS[name]}")
    cuts = None if os.environ.get("FUNCSER_EVERY_CUT") else [3]
    assert_resumes(partial(build, name), step, steps=5, cuts=cuts)


def test_generated_programs(this_python):
    pytest.importorskip("hypothesis"), pytest.importorskip("numpy")
    said = this_python.script(Path(__file__).with_name("stateful_programs.py"), 100, 0)
    assert int(said.rpartition("'equal': ")[2].split(",")[0].strip("}\n")) >= 97, said
