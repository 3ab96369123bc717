"""The suite can fail: generated programs alone expose each fault planted in the reducers."""

import functools
import sys
from pathlib import Path

import pytest
from planted_faults import PLANTS

from funcser import corpus
from funcser._compat.environments import Python
from funcser._compat.pool import Pool
from funcser._compat.subjects import Subject
from funcser._compat.trial import Trial

pytestmark = pytest.mark.once

HERE = Python(sys.executable, sys.version_info[:2])
CODE = """
import functools, planted_faults
from funcser import loads as load
save = functools.partial(planted_faults.dumps, plant={!r})
"""
SUBJECTS = {name: Subject("planted", "default", CODE.format(name), ()) for name in (None, *PLANTS)}


@pytest.fixture(scope="module")
def pool():
    with Pool([each.code for each in SUBJECTS.values()], [str(Path(__file__).parent)]) as workers:
        yield workers


@functools.cache
def trial_of(pool, seed):
    return Trial(pool, corpus.program(seed), HERE, timeout=10)


@pytest.mark.parametrize("plant", PLANTS)
def test_a_planted_fault_is_caught(pool, plant):
    for seed in range(200):
        trial = trial_of(pool, seed)
        (planted,) = trial.results(SUBJECTS[plant], [HERE])
        assert planted.outcome != "refused at save", f"the plant does not fit: {planted.detail}"
        if planted.outcome == "wrong":
            (sound,) = trial.results(SUBJECTS[None], [HERE])
            assert sound.outcome == "ok", sound.detail
            return
    pytest.fail("not caught, or the plant no longer changes what the reducers do")
