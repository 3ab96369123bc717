"""`assert_resumes` passes a run that resumes, and says where one that does not goes wrong."""

import random

import pytest

from funcser import Checkpoint
from funcser.testing import assert_resumes


class Walker:
    def __init__(self):
        self.rng, self.path, self.seen = random.Random(0), [0.0], {"a", "b"}

    def step(self):
        self.path.append(self.path[-1] + self.rng.random())
        return len(self.path)


class Forgetful:
    def __init__(self):
        self.count = self.total = 0

    def state_dict(self):
        return {"total": self.total}

    def load_state_dict(self, state):
        self.total = state["total"]

    def step(self):
        self.count += 1
        self.total += self.count


class Disturbed(Forgetful):
    def __getstate__(self):
        self.total += 1
        return {}

    def state_dict(self):
        return vars(self)

    def load_state_dict(self, state):
        vars(self).update(state)


def test_a_run_resumes_on_another_python(other_python):
    assert_resumes(Walker, Walker.step, steps=2, cuts=[1], python=other_python.executable)


@pytest.mark.once
def test_a_scripts_own_classes_and_globals_resume_at_every_cut(this_python, tmp_path):
    (tmp_path / "run.py").write_text("""
import funcser.testing
calls = 0
class Event:
    def __init__(self, index):
        global calls
        calls += 1
        self.mark = index, calls
def build():
    return funcser.Checkpoint(events=[])
def step(run, index):
    run.events.append(Event(index))
    run.last = run.events[-1]
    assert all(type(event) is Event for event in run.events)
funcser.testing.assert_resumes(build, step, steps=3)
""")
    this_python.script(tmp_path / "run.py")


@pytest.mark.once
def test_the_first_path_that_differs_is_named():
    wanted = r"resumed after 1 steps.*\n  after 2 steps, model\['total'\] is 2, and should be 3"
    with pytest.raises(AssertionError, match=wanted):
        assert_resumes(lambda: Checkpoint(model=Forgetful()), lambda c: c.model.step(), steps=2)


@pytest.mark.once
def test_a_global_generator_that_is_no_root_is_pointed_out():
    def step(run):
        run.draws.append(random.random())

    def build(**more):
        random.seed(0)
        return Checkpoint(draws=[], **more)

    with pytest.raises(AssertionError, match=r"(?s)draws\[1\].*Checkpoint\(random=random\)"):
        assert_resumes(build, step, steps=2, cuts=[1])
    with pytest.warns(UserWarning, match="global generator of random"):
        assert_resumes(build, step, steps=2, cuts=[1], ignore="draws")


@pytest.mark.once
@pytest.mark.filterwarnings("error")
def test_a_random_start_is_no_failure():
    def step(run):
        run.x += random.random()

    assert_resumes(lambda: Checkpoint(x=random.random(), rng=random), step, steps=2, cuts=[1])


@pytest.mark.once
def test_a_save_that_changes_the_run_is_found():
    with pytest.raises(AssertionError, match=r"resumed after 1|saving changes the run"):
        assert_resumes(Disturbed, Disturbed.step, steps=2, cuts=[1])


@pytest.mark.once
def test_an_error_in_a_run_is_shown():
    with pytest.raises(AssertionError, match=r"(?s)run that saves.*ZeroDivisionError"):
        assert_resumes(Walker, lambda walker: 1 / 0, steps=1)


@pytest.mark.parametrize(
    "options", [{"steps": 0}, {"steps": 2, "cuts": [3]}, {"steps": 2, "cuts": []}]
)
def test_bad_counts_are_refused(options):
    with pytest.raises(ValueError, match="must be"):
        assert_resumes(Walker, Walker.step, **options)
