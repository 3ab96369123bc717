"""A package that came by value: its modules, files, metadata and loggers.

None of it is in `sys.modules`, on the path or installed. So where the package's code uses
`importlib`, `pkgutil` or `sys.modules` to find itself, it gets a stand-in that knows better.
"""

from __future__ import annotations

import atexit
import builtins
import functools
import importlib
import importlib.util
import os
import re
import shutil
import sys
import tempfile
from collections import ChainMap
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType

from .._errors import DeserializeError
from .._python.frames import caller_globals
from .._types import Any
from .._wire import wire
from .modules import Importer, absolute_name
from .options import warn_at_load

_RESOURCES = ("files", "open_text", "open_binary", "read_text", "read_binary", "path", "contents")
# By module: its functions that take the name of a package, and the method that does their work.
REPLACED = {
    "importlib": {"import_module": "import_module"},
    "importlib.metadata": dict.fromkeys(("distribution", "metadata", "version"), "describe"),
    "importlib.resources": dict.fromkeys((*_RESOURCES, "is_resource"), "find_resource"),
    "pkgutil": {
        "get_data": "get_data",
        "iter_modules": "list_modules",
        "walk_packages": "list_modules",
    },
    "sys": {},
}
REPLACED |= {name.replace(".", "_"): REPLACED[name] for name in list(REPLACED) if "." in name}

Files = dict[str, bytes]
_unpacked: dict[tuple[Any, ...], str] = {}


class Package:
    """`data` and `sources` are by their paths from `folder`. The sources were never imported."""

    def __init__(
        self, name: str, folder: str, data: Files, sources: Files, metadata: list[str]
    ) -> None:
        self.name, self.folder, self.data, self.sources = name, folder, data, sources
        self.metadata = metadata
        self.modules: dict[str, Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        arguments = self.name, self.folder, self.data, self.sources, self.metadata
        return package, arguments, self.modules or None, None, None, add_modules

    def owns(self, name: object) -> bool:
        return type(name) is str and name.partition(".")[0] == self.name

    # Files

    @functools.cached_property
    def differing(self) -> list[str]:
        """The data files that the writer's folder does not hold here, as they were saved."""
        paths = {name: Path(self.folder, name) for name in self.data}
        return [
            k
            for k, path in paths.items()
            if not path.is_file() or path.read_bytes() != self.data[k]
        ]

    def saved_folder(self) -> str:
        """A folder with the data files as they were saved."""
        return self.unpacked(self.data) if self.differing else self.folder

    def unpacked(self, files: Files) -> str:
        """A temporary folder that holds these."""
        key = (self.name, *files.items())
        if key not in _unpacked:
            root = tempfile.mkdtemp(prefix="funcser-")
            atexit.register(_remove, root, os.getpid())
            for name, content in files.items():
                path = Path(root, self.name, name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
            _unpacked[key] = os.path.join(root, self.name)
        return _unpacked[key]

    def _folder_of(self, module: str) -> Path:
        folder = Path(self.saved_folder(), *module.split(".")[1:])
        return folder if folder.is_dir() or self._is_package(module) else folder.parent

    def _is_package(self, module: str) -> bool:
        has_source = "/".join((*module.split(".")[1:], "__init__.py")) in self.sources
        return (
            module == self.name or has_source or "__path__" in vars(self.modules.get(module, self))
        )

    def get_data(self, usual: Any, package: str, resource: str) -> Any:
        if not self.owns(package):
            return usual(package, resource)
        return (self._folder_of(package) / resource).read_bytes()

    def find_resource(self, usual: Any, anchor: Any, *rest: Any, **options: Any) -> Any:
        name = getattr(anchor, "__name__", anchor)
        if self.owns(name):
            folder = self._folder_of(name)
            spec: Any = importlib.util.spec_from_file_location(name, folder / "__init__.py")
            anchor = importlib.util.module_from_spec(spec)
        return usual(anchor, *rest, **options)

    def describe(self, usual: Any, distribution_name: str) -> Any:
        for text in self.metadata:
            methods = {
                "read_text": lambda self, name, text=text: text if name == "METADATA" else None
            }
            base = importlib.import_module("importlib.metadata").Distribution
            found = type("Shipped", (base,), {**methods, "locate_file": Path})()
            if normalized(found.metadata["Name"]) == normalized(distribution_name):
                return found if usual.__name__ == "distribution" else getattr(found, usual.__name__)
        return usual(distribution_name)

    # Modules

    def import_module(self, usual: Any, name: str, package: str | None = None) -> Any:
        full = importlib.util.resolve_name(name, package)
        return (self.owns(full) and self.load(full)) or usual(name, package)

    def load(self, name: str) -> Any:
        """One of its modules, or None. One that the writer had not imported is run now."""
        if name in self.modules:
            return self.modules[name]
        if name in sys.modules and sys.modules.get(self.name) is self.modules.get(self.name):
            return sys.modules[name]  # The reader has made the package importable, and run this.
        stem = "/".join(name.split(".")[1:])
        file = next((f for f in (f"{stem}/__init__.py", f"{stem}.py") if f in self.sources), None)
        if file is None and any(f.startswith(f"{stem}/") for f in self.sources):
            file = f"{stem}/__init__.py"  # A folder needs none to be a package.
        parent, _, child = name.rpartition(".")
        if file is None or (holder := self.load(parent)) is None:
            return None
        made = self.modules[name] = ModuleType(name)
        made.__file__ = os.path.join(self.saved_folder(), file)
        made.__package__ = parent
        if file.endswith("/__init__.py"):
            made.__package__, made.__path__ = name, [os.path.dirname(made.__file__)]
        vars(made)["__builtins__"] = {**vars(builtins), "__import__": _PackageImporter(self)}
        try:
            source = self.sources.get(file, b"")
            exec(compile(source, made.__file__, "exec", dont_inherit=True), vars(made))
        except BaseException:
            del self.modules[name]
            raise
        setattr(holder, child, made)
        return made

    def list_modules(
        self, usual: Any, path: Any = None, prefix: str = "", *rest: Any
    ) -> Iterator[Any]:
        spaces = [(name, vars(each)) for name, each in self.modules.items()]
        parent = next((k for k, v in spaces if path and v.get("__path__") == list(path)), None)
        if parent is None:
            yield from usual(path, prefix, *rest)
            return
        stems = [name.removesuffix(".py").removesuffix("/__init__") for name in self.sources]
        names = {*self.modules, *(f"{self.name}.{stem.replace('/', '.')}" for stem in stems)}
        for name in sorted(name for name in names if name.startswith(f"{parent}.")):
            if "." not in name[len(parent) + 1 :] or usual.__name__ == "walk_packages":
                found = None, prefix + name[len(parent) + 1 :], self._is_package(name)
                yield sys.modules["pkgutil"].ModuleInfo(*found)


def normalized(distribution: str) -> str:
    return re.sub(r"[-_.]+", "_", distribution).lower()


def _remove(folder: str, owner: int) -> None:
    if os.getpid() == owner:  # Not when a fork ends.
        shutil.rmtree(folder, ignore_errors=True)


class _PackageImporter(Importer):
    """For the import statements of a module that is first run on the reader."""

    def __init__(self, package: Package) -> None:
        self.package, self.modules = package, package.modules

    def __call__(
        self,
        name: str,
        globals: dict[str, Any] | None = None,
        locals: dict[str, Any] | None = None,
        fromlist: Sequence[str] = (),
        level: int = 0,
    ) -> Any:
        full = absolute_name(name, level, globals or {})
        if self.package.owns(full) and (module := self.package.load(full)):
            for member in fromlist or ():
                if member not in vars(module):
                    self.package.load(f"{full}.{member}")
        found = super().__call__(name, globals, locals, fromlist, level)
        home = getattr(found, "__name__", None)
        return StandIn(self.package, home) if home in REPLACED else found


class _Modules(ChainMap[str, Any]):
    """`sys.modules`, with the package's own in front. Changes go to the real one."""

    def __setitem__(self, name: str, module: Any) -> None:
        (self.maps[0] if name in self.maps[0] else sys.modules)[name] = module

    def __delitem__(self, name: str) -> None:
        del (self.maps[0] if name in self.maps[0] else sys.modules)[name]

    def pop(self, name: str, *default: Any) -> Any:
        return (self.maps[0] if name in self.maps[0] else sys.modules).pop(name, *default)


class StandIn:
    """For the module `home`, or for its function `name`."""

    __slots__ = ("_stands_for",)

    def __init__(self, package: Package, home: str, name: str | None = None) -> None:
        object.__setattr__(self, "_stands_for", (package, home, name))

    def __reduce__(self) -> tuple[Any, ...]:
        return stand_in, self._stands_for

    def __deepcopy__(self, memo: object) -> StandIn:
        return self

    def __getattr__(self, attribute: str) -> Any:
        package, home, name = self._stands_for
        if name is None and attribute in REPLACED[home]:
            return StandIn(package, home, attribute)
        if f"{home}.{attribute}" in REPLACED:
            return StandIn(package, f"{home}.{attribute}")
        if (home, attribute) == ("sys", "modules"):
            return _Modules(package.modules, sys.modules)
        if home == "importlib" and attribute in ("abc", "machinery", "readers"):
            importlib.import_module(f"{home}.{attribute}")
        return getattr(_real(self), attribute)

    def __setattr__(self, attribute: str, value: object) -> None:
        setattr(_real(self), attribute, value)

    def __delattr__(self, attribute: str) -> None:
        delattr(_real(self), attribute)

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        package, home, name = self._stands_for
        if name == "files" and not arguments:
            given = options.pop("anchor", None) or options.pop("package", None)
            arguments = (given or caller_globals()["__name__"],)
        return getattr(package, REPLACED[home][name])(_real(self), *arguments, **options)


def _real(stand_in: StandIn) -> Any:
    _, home, name = stand_in._stands_for
    module = sys.modules.get(home) or importlib.import_module(home)
    return module if name is None else getattr(module, name)


@wire
def package(name: str, folder: str, data: Files, sources: Files, metadata: list[str]) -> Package:
    for file in (name, *data, *sources):
        if file.startswith("/") or ".." in file.split("/") or "\\" in file or ":" in file:
            raise DeserializeError(f"package {name} has a file outside its folder: {file!r}")
    return Package(name, folder, data, sources, metadata)


@wire
def add_modules(target: Package, modules: dict[str, Any]) -> None:
    target.modules.update(modules)


@wire
def stand_in(target: Package, home: str, name: str | None) -> StandIn:
    return StandIn(target, home, name)


@wire
def package_path(target: Package, path: Any) -> Any:
    """A path inside the writer's folder. It moves only if the reader lacks some of the files.

    Code may also write there, or go on from there to the folders above. A list is a `__path__`,
    which also gets a folder for any modules that came as source and that the reader lacks.
    """
    if type(path) is list:
        lacked = {k: v for k, v in target.sources.items() if not Path(target.folder, k).is_file()}
        moved = [package_path(target, each) for each in path]
        return moved + [_moved(target, each, target.unpacked(lacked)) for each in path if lacked]
    if all(Path(target.folder, name).is_file() for name in target.differing):
        if target.differing:
            warn_at_load(
                f"package {target.name}",
                f"its file {target.differing[0]} has changed since the save, and code that finds "
                "it by __file__ reads the present one.",
                "Read it with importlib.resources, which gives the saved one.",
            )
        return path
    return _moved(target, path, target.saved_folder())


def _moved(target: Package, path: Any, folder: str) -> Any:
    return type(path)(folder + str(path)[len(target.folder) :].replace("\\", "/"))


# By name, the loggers that loads have set up, with the handlers that they added.
_set_up: dict[str, list[Any]] = {}


@wire
def set_up_loggers(settings: list[tuple[str, int, bool, bool, list[Any]]]) -> None:
    """A logger that the reader has set up itself stays as it is."""
    import logging

    for name, level, propagate, disabled, handlers in settings:
        logger = logging.getLogger(name)
        is_untouched = not (logger.level or logger.handlers or logger.disabled) and logger.propagate
        if is_untouched or name in _set_up:
            logger.setLevel(level)
            logger.propagate, logger.disabled = propagate, disabled
            kept = [each for each in logger.handlers if each not in _set_up.get(name, ())]
            logger.handlers, _set_up[name] = [*kept, *handlers], handlers
