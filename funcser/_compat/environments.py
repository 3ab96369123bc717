"""Make interpreters ready: able to import this very funcser, and what else is asked for."""

from __future__ import annotations

import functools
import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from . import discovery
from .discovery import VERSIONS, WINDOWS, Installation, UnusableError, label

PACKAGE = Path(__file__).resolve().parent.parent
_RUNTIME = ("msgpack>=1.0", "xxhash>=3.0")
_EXECUTABLE = "Scripts/python.exe" if WINDOWS else "bin/python"

# The searches that tests have relied on, for the pytest summary.
surveys: list[Survey] = []


@dataclass(frozen=True)
class Python:
    """An interpreter that can import this funcser. It serves as a path, as in `subprocess.run`."""

    executable: str
    version: tuple[int, int]

    def __fspath__(self) -> str:
        return self.executable

    def __str__(self) -> str:
        return label(self.version)


@dataclass
class Survey:
    """The ready interpreters, oldest first, and a note on each that was left out or falls short."""

    pythons: list[Python] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    is_complete: bool = True


def summary() -> list[str]:
    """Lines that say which Pythons this process used, and which it lacked."""
    used = sorted({python.version for found in surveys for python in found.pythons})
    lacking = ", ".join(label(version) for version in VERSIONS if version not in used)
    line = f"funcser: used Python {', '.join(map(label, used))}; lacked {lacking or 'none'}"
    notes = dict.fromkeys(f"funcser: {note}" for found in surveys for note in found.notes)
    return [line, *notes] if surveys else []


class Request(NamedTuple):
    named: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()


# The pytest plugin puts its options here.
defaults = Request()


def remembered(named: tuple[str, ...] = (), needs: tuple[str, ...] = ()) -> Survey:
    """A survey that is made once in a process, however many tests ask for it."""
    searched = tuple(discovery.named_in_environment())
    found = _remembered(named or defaults.named, defaults.needs + needs, searched)
    if not named and found not in surveys:
        surveys.append(found)
    return found


@functools.cache
def _remembered(named: tuple[str, ...], needs: tuple[str, ...], searched: object) -> Survey:
    return survey(named, needs)


def survey(
    named: Sequence[str] = (),
    needs: Iterable[str] = (),
    wants: Iterable[str] = (),
    announce: Callable[[str], object] = lambda message: None,
) -> Survey:
    """Find one ready interpreter for each version.

    `named` (paths, commands or versions) replaces the search. `needs` and `wants` are pip
    requirements: an interpreter that cannot get a need is left out, one that lacks a want is kept.
    """
    preparer = _Preparer((*_RUNTIME, *needs), tuple(wants), announce)
    with ThreadPoolExecutor(4) as pool:
        found = preparer.installations(named or discovery.named_in_environment(), pool)
        groups = [[each for each in found if each.version[:2] == version] for version in VERSIONS]
        ready = [python for python in pool.map(preparer.best_of, groups) if python]
    is_complete = not preparer.unusable and len(ready) == sum(map(bool, groups))
    return Survey(ready, sorted(preparer.unusable + preparer.notes), is_complete)


@dataclass
class _Preparer:
    needs: tuple[str, ...]
    wants: tuple[str, ...]
    announce: Callable[[str], object]
    notes: list[str] = field(default_factory=list)
    unusable: list[str] = field(default_factory=list)

    def installations(self, named: Sequence[str], pool: ThreadPoolExecutor) -> list[Installation]:
        versions = {name for name in named if re.fullmatch(r"3\.\d+", name)}
        paths = [name for name in named if name not in versions]
        found = list(filter(None, pool.map(self._examine, paths)))
        if versions or not named:
            quietly = functools.partial(self._examine, quiet=True)
            searched = filter(None, pool.map(quietly, _searched()))
            found += [each for each in searched if not named or label(each.version) in versions]
        absent = versions - {label(each.version) for each in found}
        self.unusable += [f"Python {version} was not found" for version in absent]
        return found

    def best_of(self, group: list[Installation]) -> Python | None:
        """This interpreter if it is in `group`, else one that is ready, else one made ready."""
        everything = self.needs + self.wants
        group = sorted(
            group,
            key=lambda each: (each.executable != sys.executable, not _is_ready(each, everything)),
        )
        for installation in group:
            try:
                return Python(self._ready(installation), installation.version[:2])
            except (UnusableError, OSError) as error:
                self.notes.append(f"{_title(installation)} could not be prepared: {error}")
        return None

    def _examine(self, executable: str, quiet: bool = False) -> Installation | None:
        modules = ["funcser", *map(_module_of, self.needs + self.wants)]
        try:
            return discovery.examine(executable, modules)
        except UnusableError as error:
            if not quiet:
                self.unusable.append(str(error))
            return None

    def _ready(self, installation: Installation) -> str:
        if self.wants:
            try:
                return self._with(installation, self.needs + self.wants)
            except (UnusableError, OSError) as error:
                executable = self._with(installation, self.needs)
                lacking = ", ".join(_missing(installation, self.wants))
                self.notes.append(f"{_title(installation)} goes without {lacking}: {error}")
                return executable
        return self._with(installation, self.needs)

    def _with(self, installation: Installation, requirements: Sequence[str]) -> str:
        if _is_ready(installation, requirements):
            return installation.executable
        missing = _missing(installation, requirements)
        # Windows gets a copy of the package, which an edit makes stale; the rest get a link.
        source = _digest(PACKAGE) if WINDOWS else str(PACKAGE)
        key = repr((installation.executable, installation.version, source, missing))
        name = f"{label(installation.version)}-{hashlib.sha256(key.encode()).hexdigest()[:16]}"
        folder = cache_folder() / "environments" / name
        if not (folder / _EXECUTABLE).exists():
            self.announce(f"Preparing {_title(installation)} in {folder}")
            _build(installation, missing, folder)
        return str(folder / _EXECUTABLE)


def cache_folder() -> Path:
    if named := os.environ.get("FUNCSER_CACHE"):
        return Path(named).absolute()
    usual = discovery.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache")
    return Path(os.environ.get("LOCALAPPDATA" if WINDOWS else "XDG_CACHE_HOME") or usual, "funcser")


def _searched() -> list[str]:
    return discovery.named_in_environment() or discovery.candidates()


def _title(installation: Installation) -> str:
    return f"Python {label(installation.version)} ({installation.executable})"


def _module_of(requirement: str) -> str:
    """The module that shows a requirement is met; it misleads only towards installing it."""
    return re.split(r"[^\w-]", requirement)[0].replace("-", "_") or "_"


def _missing(installation: Installation, requirements: Iterable[str]) -> list[str]:
    def is_met(requirement: str) -> bool:
        unconditional = requirement in _RUNTIME or re.fullmatch(r"[\w-]+", requirement)
        return bool(unconditional) and _module_of(requirement) in installation.modules

    return sorted({each for each in requirements if each != "funcser" and not is_met(each)})


def _is_ready(installation: Installation, requirements: Iterable[str]) -> bool:
    origin = installation.modules.get("funcser")
    if not origin or _missing(installation, requirements):
        return False
    theirs = Path(origin).resolve().parent
    return theirs == PACKAGE or _digest(theirs) == _digest(PACKAGE)


def _files(package: Path) -> dict[str, Path]:
    """A package's files by their place in a wheel, which has a checkout's corpus inside it."""
    roots = {"": package}
    if not (package / "corpus/cases").is_dir():
        roots["corpus/"] = package.parent / "corpus"
    return {
        prefix + path.relative_to(root).as_posix(): path
        for prefix, root in roots.items()
        for path in root.rglob("*")
        if path.suffix in (".py", ".html") and path.relative_to(root).parts[0] != "payloads"
    }


@functools.cache
def _digest(package: Path) -> str:
    digest = hashlib.sha256()
    for name, path in sorted(_files(package).items()):
        digest.update(name.encode() + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def _build(installation: Installation, missing: Sequence[str], folder: Path) -> None:
    """Make a virtual environment that adds funcser and `missing` to the interpreter's packages."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch, "environment")
        _call([installation.executable, "-m", "venv", "--without-pip", str(draft)])
        site = next(draft.glob("Lib/site-packages" if WINDOWS else "lib/*/site-packages"))
        if missing:
            _install(str(draft / _EXECUTABLE), missing)
        _add_funcser(site / "funcser")
        lines = [f"import site; site.addsitedir({path!a})\n" for path in installation.sites]
        (site / "funcser-base.pth").write_text("".join(lines), "ascii")
        try:
            draft.rename(folder)
        except OSError:
            # Another process may have finished the same environment first.
            if not (folder / _EXECUTABLE).exists():
                raise


def _add_funcser(target: Path) -> None:
    shutil.rmtree(target, ignore_errors=True)
    if not WINDOWS:
        target.symlink_to(PACKAGE, target_is_directory=True)
        return
    for name, path in _files(PACKAGE).items():
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, target / name)


def _install(executable: str, requirements: Sequence[str]) -> None:
    failures = []
    for command in _installers(executable):
        try:
            _call([*command, *requirements])
            return
        except UnusableError as error:
            failures.append(str(error))
    raise UnusableError(f"installing {' '.join(requirements)} failed: {failures[0]}")


def _installers(executable: str) -> Iterator[list[str]]:
    install = ["install", "--quiet", "--prefer-binary", "--retries=1", "--no-input"]
    if _succeeds([sys.executable, "-m", "pip", "--python", executable, "--version"]):
        yield [sys.executable, "-m", "pip", "--python", executable, *install]
    # Our pip may be too old to run on that Python, which then brings its own.
    if _succeeds([executable, "-m", "ensurepip"]) or not shutil.which("uv"):
        yield [executable, "-m", "pip", *install]
    if uv := shutil.which("uv"):
        yield [uv, "pip", "install", "--quiet", "--python", executable]


def _succeeds(command: Sequence[str]) -> bool:
    try:
        _call(command)
    except UnusableError:
        return False
    return True


def _call(command: Sequence[str]) -> None:
    try:
        done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, timeout=900)
    except subprocess.TimeoutExpired as error:
        raise UnusableError(str(error)) from None
    if done.returncode:
        lines = (done.stderr or done.stdout).decode(errors="replace").strip().splitlines()
        raise UnusableError(lines[-1] if lines else f"{command[0]} gave status {done.returncode}")
