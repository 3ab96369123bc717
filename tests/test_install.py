"""The package works outside its checkout, and importing it changes nothing."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.once
@pytest.mark.skipif(sys.platform == "win32", reason="uses the layout of a POSIX environment")
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_example_runs_when_installed_from(origin, tmp_path, monkeypatch):
    if origin == "git" and not (shutil.which("git") and (ROOT / ".git").exists()):
        pytest.skip("needs a git checkout")
    run(sys.executable, "-m", "venv", tmp_path / "env")
    python, source = tmp_path / "env/bin/python", f"git+{ROOT.as_uri()}"
    if origin == "wheel":
        run(python, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, ROOT)
        (source,) = tmp_path.glob("*.whl")
    run(python, "-m", "pip", "install", source)
    shutil.copy(ROOT / "examples/ship_closure.py", tmp_path)
    monkeypatch.setenv("FUNCSER_PYTHONS", str(python))
    assert run(python, "ship_closure.py", cwd=tmp_path).endswith("The mean is 20.0.\n")
    where = run(python, "-c", "import funcser; print(funcser.__file__)", cwd=tmp_path)
    assert Path(where.strip()).with_name("py.typed").exists()
    assert str(tmp_path) in where


def test_importing_patches_nothing():
    program = """
import builtins, copy, copyreg, gc, linecache, pickle, sys
def state():
    tables = vars(builtins), vars(pickle), vars(copy), copyreg.dispatch_table, linecache.cache
    return [*map(dict, tables), dict(pickle._Pickler.dispatch), sys.meta_path[:], gc.callbacks[:]]
before, loaded = state(), set(sys.modules)
import funcser
heavy = "numpy", "cloudpickle", "dill", "typing"
print(state() == before, [name for name in heavy if name in sys.modules.keys() - loaded])
"""
    assert run(sys.executable, "-c", program) == "True []\n"
