"""Fixtures that run a loaded value in a real second interpreter."""

import copyreg
import functools
import importlib.util
import itertools
import pickle
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import funcser
from funcser._compat import discovery, environments, plugin

# Tests that use one of these here expect it in the other interpreters too.
PACKAGES = ("attrs", "cloudpickle", "dill", "jinja2", "numpy", "pydantic")
_numbers = itertools.count()

READ = """
import pickle, sys, funcser
load, probe, payload = pickle.load(sys.stdin.buffer)
scope = {"v": getattr(funcser, load)(payload)}
exec(probe, scope)
sys.stdout.flush()
sys.stdout.buffer.write(b"\\0result\\0" + funcser.dumps(scope["result"]))
"""


class Python:
    """An interpreter that can import funcser."""

    def __init__(self, executable, version=None):
        self.executable = executable
        self.version = version or discovery.examine(executable).version[:2]

    def __repr__(self):
        return "{}.{}".format(*self.version)

    def run(self, probe, value, policy=None):
        """Send `value`, run the statements `probe` with it as `v`, and return their `result`."""
        return self.load(probe, funcser.dumps(value, policy=policy))

    def load(self, probe, payload, load="loads"):
        """Like `run`, for a payload that is already saved."""
        request = pickle.dumps((load, probe, payload))
        output = self._call(["-c", READ], input=request)
        return funcser.loads(output.split(b"\0result\0", 1)[1])

    def script(self, path, *arguments, **options):
        """Run a file as `__main__`, and return what it printed."""
        return self._call([path, *arguments], **options).decode()

    def _call(self, arguments, **options):
        command = [self.executable, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, timeout=300, **options)
        assert done.returncode == 0, done.stderr.decode(errors="replace")
        return done.stdout


def pytest_configure(config):
    # The plugin's summary says which Pythons were lacking, even if funcser is not installed.
    if not config.pluginmanager.is_registered(plugin):
        config.pluginmanager.register(plugin, "funcser")


@pytest.fixture
def script(tmp_path):
    """Run text from a real file, as `__main__`, and return its globals."""

    def run(text):
        path = tmp_path / f"script_{next(_numbers)}.py"
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        namespace = {"__name__": "__main__"}
        exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), namespace)
        return namespace

    return run


@pytest.fixture
def cupy(monkeypatch, _cupy_modules):
    """cupy itself on a GPU. Elsewhere a stand-in, which other tests and libraries never see."""
    pytest.importorskip("numpy")
    if has_gpu() and importlib.util.find_spec("cupy"):
        yield importlib.import_module("cupy")
        return
    monkeypatch.syspath_prepend(Path(__file__).parent / "devices/stand_in")
    outside = _take_cupy_out()
    sys.modules.update(_cupy_modules)
    yield importlib.import_module("cupy")
    _cupy_modules.update(_take_cupy_out())
    sys.modules.update(outside)


@pytest.fixture(scope="session")
def _cupy_modules():
    return {}


def _take_cupy_out():
    names = [name for name in sys.modules if name.partition(".")[0] == "cupy"]
    return {name: sys.modules.pop(name) for name in names}


@functools.cache
def has_gpu():
    tool = shutil.which("nvidia-smi")
    return bool(tool) and b"GPU 0" in subprocess.run([tool, "-L"], capture_output=True).stdout


@pytest.fixture
def gpu():
    if not has_gpu():
        pytest.skip("needs a GPU")


@pytest.fixture(autouse=True)
def _without_tblib(monkeypatch):
    """Importing Dask has tblib take over the pickling of exceptions, for every later test too."""
    if "tblib" in sys.modules:
        for cls, reducer in list(copyreg.dispatch_table.items()):
            if str(getattr(reducer, "__module__", "")).startswith("tblib"):
                monkeypatch.delitem(copyreg.dispatch_table, cls)


@pytest.fixture(scope="session")
def this_python():
    return Python(sys.executable, sys.version_info[:2])


@pytest.fixture(scope="session")
def pythons(this_python):
    """One interpreter for each version that was found, oldest first."""
    survey = environments.survey(wants=filter(importlib.util.find_spec, PACKAGES))
    survey.pythons.append(environments.Python(sys.executable, this_python.version))
    environments.surveys.append(survey)
    found = {each.version: Python(each.executable, each.version) for each in survey.pythons}
    found[this_python.version] = this_python
    return [found[version] for version in sorted(found)]


@pytest.fixture(scope="session")
def other_python(pythons, this_python):
    """The version furthest from this one; a second process of this one if there is no other."""
    return max(pythons, key=lambda python: abs(python.version[1] - this_python.version[1]))


@pytest.fixture(scope="session")
def foreign_python(other_python, this_python):
    """Like `other_python`, for a test that means nothing on a single version."""
    if other_python.version == this_python.version:
        pytest.skip("needs a second Python version")
    return other_python
