"""Finding interpreters, and making them ready."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import funcser.testing
from funcser._compat import discovery, environments

posix = pytest.mark.skipif(os.name == "nt", reason="uses links and shell scripts")
BASE = os.path.realpath(getattr(sys, "_base_executable", sys.executable))
HERE = sys.version_info[:2]


@pytest.fixture(autouse=True)
def bare_machine(tmp_path, monkeypatch):
    """No Pythons, no cache and no package index, and no trace in this run's summary."""
    for name in ("FUNCSER_PYTHONS", "PYENV_ROOT", "CONDA_PREFIX", "MAMBA_ROOT_PREFIX"):
        monkeypatch.delenv(name, raising=False)
    for name in ("XDG_DATA_HOME", "UV_PYTHON_INSTALL_DIR", "PYTHONPATH", "PIP_FIND_LINKS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("FUNCSER_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setattr(environments, "surveys", [])


def bare_environment(folder, *modules):
    subprocess.run([BASE, "-m", "venv", "--without-pip", folder], check=True)
    site = next(folder.glob("lib/*/site-packages"))
    for module in modules:
        (site / f"{module}.py").touch()
    return str(folder / "bin/python"), site


@posix
def test_each_installer_s_folders_are_searched(tmp_path):
    places = [
        "bin/python3.12",
        ".pyenv/versions/3.10.4/bin/python3",
        ".local/share/uv/python/cpython-3.14/bin/python3",
        "miniconda3/envs/lab/bin/python3",
        "micromamba/envs/lab/bin/python3",
        "elsewhere/bin/python3",
    ]
    for place in [*places, "bin/python3.12-config", "bin/python2"]:
        (tmp_path / place).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / place).touch()
    (tmp_path / ".conda").mkdir()
    (tmp_path / ".conda/environments.txt").write_text(f"{tmp_path / 'elsewhere'}\n")
    first, *rest = discovery.candidates()
    assert first == sys.executable
    assert sorted(rest) == sorted(str(tmp_path / place) for place in places)


def test_the_windows_launcher_s_listing_is_read():
    listing = " -V:3.13 *   C:\\Program Files\\Py313\\python.exe\n -3.10-64  D:\\py\\python.exe *\n"
    assert discovery.launcher_paths(listing) == [
        Path("C:\\Program Files\\Py313\\python.exe"),
        Path("D:\\py\\python.exe"),
    ]


def test_a_ready_interpreter_is_used_as_it_is(tmp_path):
    if "funcser" not in discovery.examine(sys.executable, ["funcser"]).modules:
        pytest.skip("funcser is not installed")
    assert environments.survey().pythons == [environments.Python(sys.executable, HERE)]
    assert not (tmp_path / "cache").exists()


def test_the_summary_says_which_versions_were_lacking():
    environments.surveys.append(environments.survey())
    lacking = ", ".join(discovery.label(each) for each in discovery.VERSIONS if each != HERE)
    assert environments.summary() == [
        f"funcser: used Python {discovery.label(HERE)}; lacked {lacking}"
    ]


@posix
def test_another_funcser_is_overridden_and_other_packages_stay(tmp_path):
    python, site = bare_environment(tmp_path / "theirs", "msgpack", "xxhash", "their_module")
    (site / "funcser").mkdir()
    (site / "funcser/__init__.py").write_text("__version__ = 'stale'")
    announced = []
    (ready,) = environments.survey([python], announce=announced.append).pythons
    code = "import importlib.util as u, their_module; print(u.find_spec('funcser').origin)"
    said = subprocess.check_output([ready, "-c", code], cwd=tmp_path, text=True)
    assert Path(said.strip()).samefile(funcser.__file__)
    assert (site / "funcser/__init__.py").read_text() == "__version__ = 'stale'"
    assert environments.survey([python], announce=announced.append).pythons == [ready]
    assert len(announced) == 1


@posix
@pytest.mark.once
def test_an_interpreter_that_cannot_be_prepared_is_left_out_with_a_note(tmp_path, monkeypatch):
    python, _ = bare_environment(tmp_path / "theirs")
    monkeypatch.setenv("FUNCSER_PYTHONS", python)
    with pytest.warns(RuntimeWarning, match="could not be prepared: installing msgpack"):
        assert funcser.testing.pythons() == []
    assert not list((tmp_path / "cache/environments").iterdir())


@posix
def test_what_is_not_a_python_is_named(tmp_path):
    fake = tmp_path / "fake"
    fake.write_text("#!/bin/sh\necho 7\n")
    fake.chmod(0o755)
    found = environments.survey([str(fake), str(tmp_path / "absent"), "3.99"])
    assert found.pythons == []
    notes = "\n".join(found.notes)
    assert "fake is not a working Python 3" in notes
    assert "absent does not run" in notes
    assert "Python 3.99 was not found" in notes
