"""pyFFTW plans, and the spectral solver that uses them."""

import shutil
import signal
import subprocess
import sys
import types
from pathlib import Path

import pytest

numpy = pytest.importorskip("numpy")
pyfftw = pytest.importorskip("pyfftw")
pytestmark = pytest.mark.once
EXAMPLE = Path(__file__).parents[2] / "examples" / "spectral_solver.py"


def transform(planned=True, effort="FFTW_ESTIMATE", size=64):
    a, b = (pyfftw.zeros_aligned(size, "complex128") for _ in "ab")
    plan = pyfftw.FFTW(a, b, flags=[effort]) if planned else None
    a[:] = b[:] = 0
    return types.SimpleNamespace(plan=plan, a=a, b=b)


@pytest.mark.parametrize("planned", [True, False])
def test_a_plan_runs_on_the_live_arrays(saved, restored, planned):
    old, live = transform(), transform(planned)
    old.a[:], old.b[:] = numpy.arange(64), 5
    before = dict(vars(live))
    restored(saved(s=old), s=live)
    assert live.a is before["a"] is live.plan.input_array and live.b is before["b"]
    assert live.plan is before["plan"] or not planned
    assert live.b.tolist() == [5] * 64
    assert live.plan() is live.b and live.b.tolist() == old.plan().tolist()


def test_a_plan_follows_arrays_that_have_been_swapped(saved, restored):
    old, live = transform(), transform()
    old.a, old.b = old.b, old.a
    restored(saved(s=old), s=live)
    assert live.plan.input_array is live.b and live.plan.output_array is live.a


def test_a_live_plan_that_rounds_otherwise_gives_way(saved, restored):
    old = transform(effort="FFTW_MEASURE", size=1536)
    old.a[:] = numpy.random.default_rng(0).random(1536)
    path = saved(s=old)
    pyfftw.forget_wisdom()
    live = transform(size=1536)
    restored(path, s=live)
    assert live.plan() is live.b and live.b.tolist() == old.plan().tolist()


@pytest.fixture(scope="module")
def runs(this_python, tmp_path_factory):
    """The folder of a run that was killed, and the last line of one that was not."""
    killed, unbroken = tmp_path_factory.mktemp("killed"), tmp_path_factory.mktemp("unbroken")
    done = subprocess.run(
        [sys.executable, EXAMPLE, killed, "--kill-at", "130"], capture_output=True, timeout=300
    )
    assert done.returncode == -signal.SIGKILL, done.stderr
    return killed, this_python.script(EXAMPLE, unbroken).splitlines()[-1]


def resume(python, runs, tmp_path, example=EXAMPLE):
    first, last = python.script(example, shutil.copytree(runs[0], tmp_path / "run")).splitlines()
    assert first == "starting at step 125"
    return last


def energy(line):
    return float(line.split()[3].rstrip(","))


def test_the_solver_ends_bit_for_bit_where_an_unbroken_run_does(this_python, runs, tmp_path):
    assert resume(this_python, runs, tmp_path) == runs[1]


def test_the_solver_resumes_on_another_python(pythons, this_python, runs, tmp_path):
    for python in pythons:
        probe = [python.executable, "-c", "import pyfftw"]
        if python is not this_python and not subprocess.run(probe, capture_output=True).returncode:
            assert energy(resume(python, runs, tmp_path)) == pytest.approx(energy(runs[1]), 1e-10)
            return
    pytest.skip("needs pyfftw on a second Python")


@pytest.mark.parametrize(
    ("old", "new", "low", "high"),
    [("return 0.05", "return 50", 0, 0.01), ("tide *", "50 * tide *", 10, 1e4)],
)
def test_the_solver_resumes_with_an_edit_in_force(this_python, runs, tmp_path, old, new, low, high):
    edited = tmp_path / "edited.py"
    edited.write_text(EXAMPLE.read_text().replace(old, new))
    assert low < energy(resume(this_python, runs, tmp_path, edited)) / energy(runs[1]) < high
