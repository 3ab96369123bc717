"""`funcser.testing.assert_round_trips`, and the pytest plugin."""

import dataclasses
import fractions
import hashlib
import os
import subprocess
import sys

import pytest

from funcser.testing import assert_round_trips


@dataclasses.dataclass
class Account:
    balance: fractions.Fraction
    history: list = dataclasses.field(default_factory=list)

    def add(self, amount):
        self.history.append(amount)
        self.balance += amount
        return self.balance


class Forgetful:
    """Its `__reduce__` loses what it has counted."""

    count = 0

    def __reduce__(self):
        return Forgetful, ()


class Fatal:
    def __reduce__(self):
        return os._exit, (9,)


@pytest.fixture
def there(other_python):
    return {"pythons": [other_python.executable]}


@pytest.mark.parametrize("probe", [None, "v.add(2)", lambda account: account.add(2)])
def test_a_faithful_object_passes(there, probe):
    assert assert_round_trips(Account(fractions.Fraction(1, 3)), probe, **there) is None


def test_a_difference_is_reported_with_its_python(there, other_python):
    counter = Forgetful()
    counter.count = 5
    message = f"Python {other_python}: wrong: expected probe -> 5\n but got probe -> 0"
    with pytest.raises(AssertionError, match=message):
        assert_round_trips(counter, lambda v: v.count, **there)


def test_refusals_and_crashes_are_reported(there):
    with pytest.raises(AssertionError, match="refused at save: .*HASH"):
        assert_round_trips([hashlib.sha256()], **there)
    with pytest.raises(AssertionError, match="crash: it exited with status 9 during load"):
        assert_round_trips(Fatal(), **there)


def test_a_broken_probe_does_not_pass_by_failing_everywhere(there):
    with pytest.raises(AttributeError, match="misspelt"):
        assert_round_trips(Forgetful(), "v.misspelt", **there)
    with pytest.raises(TypeError, match="probe must be"):
        assert_round_trips(1, 2, **there)


def test_an_absent_python_is_an_error_and_not_a_pass():
    with pytest.raises(RuntimeError, match="does not run"):
        assert_round_trips(1, pythons=["no/such/python"])


PROJECT = """
import subprocess
from shop import pricing

def test_one_line(assert_round_trips):
    assert_round_trips(lambda cost: pricing.price(cost), lambda f: f(2))

def test_each(funcser_python):
    subprocess.run([funcser_python, "-c", "import funcser"], check=True)
"""


@pytest.mark.once
def test_a_project_uses_the_plugin(tmp_path, other_python):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/__init__.py").touch()
    (tmp_path / "shop/pricing.py").write_text("def price(cost):\n    return cost + 1\n")
    (tmp_path / "test_shop.py").write_text(PROJECT)
    options = ["-v", "-p", "funcser._compat.plugin", f"--funcser-python={other_python.executable}"]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *options],
        cwd=tmp_path,
        env={**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout
    assert f"test_each[{other_python}] PASSED" in done.stdout
    assert f"funcser: used Python {other_python}; lacked 3.1" in done.stdout
