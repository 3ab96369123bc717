"""Find the Python interpreters that are installed, and ask each what it has."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from .._python.versions import SUPPORTED

VERSIONS = SUPPORTED
WINDOWS = os.name == "nt"

_NAME = re.compile(r"python(3(\.\d+)?)?(\.exe)?")
_QUESTION = """
import sys
sys.path = [entry for entry in sys.path if entry]
import importlib.util, json, site
def origin(name):
    spec = importlib.util.find_spec(name)
    return spec and (spec.origin or "")
sites = site.getsitepackages() + [site.getusersitepackages()] * bool(site.ENABLE_USER_SITE)
print("\\n" + json.dumps({
    "executable": sys.executable,
    "implementation": sys.implementation.name,
    "version": sys.version_info[:3],
    "sites": sites,
    "modules": {name: origin(name) for name in sys.argv[1:]},
}))
"""


class UnusableError(Exception):
    """An interpreter cannot take part, for the reason given."""


@dataclass(frozen=True)
class Installation:
    """An interpreter as it was found. `modules` maps those asked about and present to a file."""

    executable: str
    version: tuple[int, int, int]
    sites: tuple[str, ...]
    modules: dict[str, str]


def label(version: Sequence[int]) -> str:
    return f"{version[0]}.{version[1]}"


def examine(executable: str, modules: Iterable[str] = ()) -> Installation:
    """Run `executable` to learn its version and which of the top-level `modules` it has."""
    command = [executable, "-c", _QUESTION, *modules]
    try:
        done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, timeout=60)
        answer = json.loads(done.stdout.splitlines()[-1])
        version = tuple(answer["version"])
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UnusableError(f"{executable} does not run: {error}") from None
    except (ValueError, LookupError, TypeError):
        raise UnusableError(f"{executable} is not a working Python 3") from None
    if answer["implementation"] != "cpython" or version[:2] not in VERSIONS:
        raise UnusableError(
            f"{executable} is {answer['implementation']} {label(version)}; "
            f"funcser needs CPython {label(VERSIONS[0])} to {label(VERSIONS[-1])}"
        )
    present = {name: file for name, file in answer["modules"].items() if file is not None}
    return Installation(answer["executable"], version, tuple(answer["sites"]), present)


def named_in_environment() -> list[str]:
    return [name for name in os.environ.get("FUNCSER_PYTHONS", "").split(os.pathsep) if name]


def candidates() -> list[str]:
    """Every file that may be an interpreter, this one first."""
    found: dict[tuple[str, str], str] = {}
    for path in (Path(sys.executable), *_on_path(), *_in_prefixes(), *_from_launcher()):
        # A virtual environment links to its base, yet has other packages: its folder tells.
        found.setdefault((os.path.realpath(path.parent), os.path.realpath(path)), str(path))
    return list(found.values())


def _on_path() -> Iterator[Path]:
    for folder in map(Path, os.get_exec_path()):
        # Shims are slow and mostly inactive, and the Store's stubs open a window.
        if folder.is_absolute() and folder.name not in ("shims", "WindowsApps"):
            yield from (path for path in _children(folder) if _NAME.fullmatch(path.name))


def _in_prefixes() -> Iterator[Path]:
    for prefix in (*_pyenv_prefixes(), *_uv_prefixes(), *_conda_prefixes()):
        path = prefix / ("python.exe" if WINDOWS else "bin/python3")
        if os.path.isfile(path):
            yield path


def _pyenv_prefixes() -> list[Path]:
    root = Path(os.environ.get("PYENV_ROOT") or home() / ".pyenv")
    return _children(root / "versions") + _children(root / "pyenv-win/versions")


def _uv_prefixes() -> list[Path]:
    data = os.environ.get("APPDATA" if WINDOWS else "XDG_DATA_HOME") or home() / ".local/share"
    return _children(Path(os.environ.get("UV_PYTHON_INSTALL_DIR") or Path(data, "uv/python")))


def _conda_prefixes() -> Iterator[Path]:
    usual = ("miniconda3", "anaconda3", "miniforge3", "micromamba", ".local/share/mamba", ".conda")
    named = filter(None, map(os.environ.get, ("CONDA_PREFIX", "MAMBA_ROOT_PREFIX")))
    for root in (*map(Path, named), *(home() / name for name in usual)):
        yield root
        yield from _children(root / "envs")
    try:
        listed = (home() / ".conda/environments.txt").read_text("utf-8", "replace")
    except OSError:
        return
    yield from (Path(line.strip()) for line in listed.splitlines() if line.strip())


def _from_launcher() -> list[Path]:
    launcher = shutil.which("py") if WINDOWS else None
    if launcher is None:
        return []
    listing = subprocess.run([launcher, "-0p"], capture_output=True, text=True, errors="replace")
    return launcher_paths(listing.stdout)


def launcher_paths(listing: str) -> list[Path]:
    """The interpreters in the output of `py -0p`."""
    return [Path(path) for path in re.findall(r"[A-Za-z]:\\.*\.exe", listing)]


def home() -> Path:
    return Path(os.path.expanduser("~"))


def _children(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir(), reverse=True)
    except OSError:
        return []
