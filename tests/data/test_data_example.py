"""The training example, killed and resumed."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "resume_training.py"


@pytest.mark.once
def test_a_killed_training_run_ends_with_the_weights_of_an_unbroken_one(this_python, tmp_path):
    pytest.importorskip("torch")
    unbroken = this_python.script(EXAMPLE, tmp_path / "unbroken").splitlines()
    command = [sys.executable, EXAMPLE, tmp_path / "killed", "--kill-at", "47"]
    killed = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    resumed = this_python.script(EXAMPLE, tmp_path / "killed").splitlines()
    assert resumed[0] == "starting at step 45, in epoch 1"
    assert unbroken[-1].startswith("108 steps, weights ")
    assert resumed[-1] == unbroken[-1]
