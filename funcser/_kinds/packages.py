"""What a package that goes by value has besides its code: files, metadata, loggers, and itself."""

from __future__ import annotations

import os
import re
import sys
from pathlib import Path, PurePath
from types import FunctionType, ModuleType
from typing import Any

from .._code.records import CodeInfo
from .._code.uses import uses_in
from .._policy.locating import namespace_of
from .._python.frames import Tolerate
from .._rebuild import packages as rebuild
from .._rebuild.packages import REPLACED, Files, normalized
from .imported import Imported, imported, worked_out
from .kind import Session
from .scripts import packages_of, tops_of
from .steps import Step

_MOST_BYTES, _MOST_FILES = 8 << 20, 20_000
_FINDS_MODULES = frozenset(("import_module", "__import__", "iter_modules", "walk_packages"))
# In other libraries, what imports the module that a string names.
_IMPORTS_BY_NAME = frozenset(
    "PackageLoader dictConfig import_string locate resolve_name resource_filename "  # noqa: SIM905
    "resource_stream resource_string run_module".split()
)
_READS_METADATA = frozenset(("metadata", "importlib.metadata", "importlib_metadata"))
_DISTRIBUTION = re.compile(r"[A-Za-z][\w.-]{1,50}")
_headers: dict[tuple[Any, ...], list[str]] = {}
_CODE = (".py", ".pyc", ".pyi", ".pyx", ".pxd", ".so", ".pyd", ".c", ".h", "py.typed")


class _Shipment:
    """One package in one save. Each part is worked out when something first needs it."""

    def __init__(self, session: Session, name: str) -> None:
        self.session, self.name = session, name
        covers, prefix = session.policy.by_value_covers, f"{name}."
        self.modules = {
            home: module
            for home, module in sys.modules.copy().items()
            if (home == name or home.startswith(prefix)) and covers(home) and module is not None
        }
        space = namespace_of(sys.modules.get(name))
        self.is_folder = bool(space.get("__path__"))
        place = next(iter(space["__path__"])) if self.is_folder else space.get("__file__")
        self.folder = str(place if self.is_folder else os.path.dirname(place or ""))
        self.left_out: list[str] = []
        self._stand_ins: dict[Any, Step] = {}

    @worked_out
    def words(self) -> frozenset[str]:
        return frozenset().union(*(imported(home).words for home in self.modules))

    @worked_out
    def files(self) -> list[str]:
        """All in its folder, or for a lone module those beside it that it names."""
        if not self.is_folder:
            texts = [text for text in imported(self.name).strings if _is_inside(text)]
            return [text for text in texts if os.path.isfile(os.path.join(self.folder, text))]
        found: list[str] = []
        for parent, folders, names in os.walk(self.folder):
            folders[:] = sorted(
                each for each in folders if each[0] != "." and each != "__pycache__"
            )
            inner = Path(parent).relative_to(self.folder)
            found += [(inner / name).as_posix() for name in sorted(names) if name[0] != "."]
            if len(found) > _MOST_FILES:
                break
        return list(filter(_is_inside, found))

    @worked_out
    def data(self) -> Files:
        """All its data files if it reads them by name, or those that `__file__` may lead to."""
        finders = [imported(home) for home in self.modules]
        finders = [each for each in finders if {"__file__", "__path__"} & each.words]
        reads_all = any(map(_reads_data, map(imported, self.modules)))
        if not self.folder or not (finders or reads_all):
            return {}
        texts = {part for each in finders for text in each.strings for part in text.split("/")}
        endings = tuple(
            text.lstrip("*") for text in texts if text.lstrip("*")[:1] == "." and text.strip("*.")
        )
        files = [name for name in self.files if not name.endswith(_CODE)]
        named = [f for f in files if not texts.isdisjoint(f.split("/")) or f.endswith(endings)]
        wanted = files if reads_all else named
        if sum(map(self._size, wanted)) > _MOST_BYTES:  # A part of a data set is of no use.
            kept = [name for name in wanted if name.rpartition("/")[2] in texts]
            self.left_out += sorted({*wanted} - {*kept})
            wanted = kept
        return self._read(wanted)

    def _size(self, name: str) -> int:
        with Tolerate():
            return Path(self.folder, name).stat().st_size
        return 0

    def _read(self, names: list[str]) -> Files:
        found, room = {}, _MOST_BYTES
        for name in names:
            path = Path(self.folder, name)
            with Tolerate():
                if (size := self._size(name)) <= room:
                    found[name], room = path.read_bytes(), room - size
            if name not in found:
                self.left_out.append(name)
        return found

    @worked_out
    def sources(self) -> Files:
        if not self.is_folder or _FINDS_MODULES.isdisjoint(self.words):
            return {}
        known = {namespace_of(module).get("__file__") for module in self.modules.values()}
        files = [name for name in self.files if name.endswith(".py")]
        return self._read([f for f in files if str(Path(self.folder, f)) not in known])

    def _metadata(self) -> list[str]:
        """The headers of the distributions that it is part of, and whose names its code has."""
        askers = [each for each in map(imported, self.modules) if each.words & _READS_METADATA]
        if not any("importlib" in word for each in askers for word in each.words):
            return []
        key = self.folder, *(each.top for each in askers)
        if key not in _headers:
            names = {self.name, *(text for each in askers for text in each.strings)}
            found = map(self._headers_of, sorted(filter(_DISTRIBUTION.fullmatch, names)))
            _headers[key] = list(dict.fromkeys(filter(None, found)))
        return _headers[key]

    def _headers_of(self, name: str) -> str | None:
        from importlib import metadata

        with Tolerate():
            found = metadata.distribution(name)
            tops = {file.parts[0].removesuffix(".py") for file in found.files or ()}
            # An editable install lists no files of the package.
            is_editable = "editable" in (found.read_text("direct_url.json") or "")
            if normalized(name) == normalized(self.name) or self.name in tops or is_editable:
                text = found.read_text("METADATA") or found.read_text("PKG-INFO") or ""
                return text.partition("\n\n")[0] + "\n"
        return None

    @worked_out
    def step(self) -> Step:
        arguments = self.name, self.folder, self.data, self.sources, self._metadata()
        return Step(rebuild.package, arguments)

    def step_for(self, user: object) -> Step:
        step = self.step
        if self.left_out:
            self.session.warn(
                user,
                f"{len(self.left_out)} files of package {self.name}, such as {self.left_out[0]}, "
                f"stay behind: only {_MOST_BYTES >> 20} MiB of them go along.",
                "Put them at the same path on the reader, or read them before saving.",
            )
            self.left_out = []
        return step

    def stand_in(self, user: object, home: str, name: str | None) -> Step:
        step = Step(rebuild.stand_in, (self.step_for(user), home, name))
        return self._stand_ins.setdefault((home, name), step)

    def replacement(self, user: object, space: Any, value: Any) -> Any:
        """What a global of one of its modules is on the reader, if that is not a copy."""
        kind: Any = type(value)
        if kind is ModuleType and (home := str(vars(value).get("__name__"))) in REPLACED:
            is_needed = home != "sys" or imported(space["__name__"]).has_together("sys", "modules")
            return self.stand_in(user, home, None) if is_needed else value
        if kind is FunctionType:
            for home, names in REPLACED.items():
                if (name := str(getattr(value, "__name__", ""))) in names and namespace_of(
                    sys.modules.get(home)
                ).get(name) is value:
                    return self.stand_in(user, home, name)
        elif kind is list and value is space.get("__path__"):
            if all(self._holds(str(each)) for each in value) and self.sources:
                return Step(rebuild.package_path, (self.step_for(user), list(value)))
            return [self.replacement(user, space, each) for each in value]
        elif (kind is str or issubclass(kind, PurePath)) and self._holds(str(value)) and self.data:
            return Step(rebuild.package_path, (self.step_for(user), value))
        return value

    def _holds(self, path: str) -> bool:
        return bool(self.folder) and (path + os.sep).startswith(self.folder + os.sep)

    @worked_out
    def all_modules(self) -> Step | None:
        """For code that finds them by name. None if they cannot all be saved."""
        session, key = self.session, ("the modules of", self.name)
        root = None if session.is_aside else session.root
        if key not in session.answers or (root is not None and session.answers[key][1] is not root):
            session.answers[key] = self._not_held_by(root), root, None
        if (others := session.answers[key][0]) and not session.can_save(others):
            return None
        return Step(rebuild.add_modules, (self.step, self.modules))

    def _not_held_by(self, root: Any) -> list[ModuleType]:
        """Its modules, less those without which saving `root` would fail anyway."""
        own = {id(module): module for module in self.modules.values()}
        held = root.values() if type(root) is dict else root if type(root) is list else [root]
        for each in (pending := list(held)):
            if own.pop(id(each), None) is not None and not self.session.is_named(each):
                pending += namespace_of(each).copy().values()
        return list(own.values())

    @worked_out
    def users(self) -> dict[str, str]:
        """The libraries that it uses and that import it in turn, each with a module that does."""
        spaces = [namespace_of(module) for module in self.modules.values()]
        used = packages_of(value for space in spaces for value in space.copy().values())
        others = [name for name in used if not self.session.policy.by_value_covers(name)]
        others = [name for name in others if name != self.name]
        own = set(map(id, self.modules.values()))
        return {
            home.partition(".")[0]: home
            for home, module in (sys.modules.copy() if others else {}).items()
            if home.partition(".")[0] in others
            and not own.isdisjoint(map(id, namespace_of(module).copy().values()))
        }

    @worked_out
    def loggers(self) -> Step | None:
        logging = sys.modules.get("logging")
        if logging is None:
            return None
        known = logging.Logger.manager.loggerDict.copy()
        found = [v for k, v in known.items() if k.partition(".")[0] == self.name]
        found += [v for each in self.modules.values() for v in namespace_of(each).copy().values()]
        settings = {
            each.name: (each.name, each.level, each.propagate, each.disabled, self._handlers(each))
            for each in found
            if type(each) is logging.Logger
            and (each.level or each.handlers or each.disabled or not each.propagate)
        }
        return Step(rebuild.set_up_loggers, (sorted(settings.values()),)) if settings else None

    def _handlers(self, logger: Any) -> list[Any]:
        """Files and sockets are the writer's own business."""
        logging, streams = sys.modules["logging"], (sys.stdout, sys.stderr)
        return [
            each
            for each in logger.handlers
            if type(each) is logging.NullHandler
            or (type(each) is logging.StreamHandler and each.stream in streams)
        ]


def _reads_data(module: Imported) -> bool:
    has_resources = not {"importlib.resources", "importlib_resources"}.isdisjoint(module.words)
    pairs = ({"importlib", "resources"}, {"pkgutil", "get_data"})
    return has_resources or any(pair <= module.words for pair in pairs)


def _is_inside(name: str) -> bool:
    is_odd = not name.isprintable() or "\\" in name or ":" in name
    return not is_odd and not any(part[:1] in ("", ".") for part in name.split("/"))


class _Shipments(dict[str, _Shipment]):
    """By the name of a top-level package."""


def _shipment(session: Session, space: dict[str, Any]) -> _Shipment | None:
    home = space.get("__name__")
    if type(home) is not str or namespace_of(sys.modules.get(home)) is not space:
        return None
    if not session.leaves_the_process or not session.policy.by_value_covers(home):
        return None
    known: _Shipments = session.memory[_Shipments]
    top = home.partition(".")[0]
    if top not in known or not session.remembers:
        known[top] = _Shipment(session, top)
    return known[top]


def add_to_module(session: Session, module: ModuleType, slots: dict[str, Any]) -> None:
    space = namespace_of(module)
    if shipment := _shipment(session, space):
        slots.update({k: shipment.replacement(module, space, v) for k, v in slots.items()})
        for name, other in shipment.users.items():
            if name in tops_of(slots.values()):
                session.warn(
                    module,
                    f"it uses {name}, whose module {other} imports {shipment.name} by name and so "
                    "will not find the shipped one.",
                    f"Ship {name} too, or install {shipment.name} on the reader.",
                )
        for hook in sys.meta_path:
            if any(value is hook for value in slots.values()):
                session.warn(
                    module,
                    f"importing it put a {type(hook).__name__} in sys.meta_path, and a load does "
                    "not, so the reader cannot import what that hook supplies.",
                    "Install the package on the reader.",
                )


def _asks_others(
    shipment: _Shipment, function: Any, info: CodeInfo, names_itself: bool
) -> str | None:
    """What the function calls, outside its package, that would look for the package."""
    values = {k: function.__globals__[k] for k in info.globals if k in function.__globals__}
    own = [k for k, value in values.items() if tops_of([value]) == {shipment.name}]
    names = [word for word in info.words if word in _IMPORTS_BY_NAME and word not in own]
    if names and names_itself and (len(own) < len(values) or info.imports):
        return names[0]
    if "pickle" in info.words and not {"dump", "dumps"}.isdisjoint(info.words):
        classes = [k for k in own if isinstance(values[k], type)]
        for use in uses_in(function.__code__):
            is_dump = use.path in (("pickle", "dump"), ("pickle", "dumps"))
            if is_dump and any(step.argval in classes for step in use.operands):
                return "pickle"
    return None


def add_to_function(session: Session, function: Any, info: CodeInfo, slots: dict[str, Any]) -> None:
    space = function.__globals__
    if (shipment := _shipment(session, space)) is None:
        return
    slots.update({k: shipment.replacement(function, space, v) for k, v in slots.items()})
    for name, _, _ in info.imports:
        for home in (name.partition(".")[0], name):
            if home in REPLACED and (home != "sys" or "modules" in info.words):
                found = {home: shipment.stand_in(function, home, None)}
                slots[".imports"] = {**slots.get(".imports", {}), **found}
    steps = [shipment.loggers]
    names_itself = not {"__name__", "__module__", "__package__"}.isdisjoint(info.words) or any(
        text.partition(".")[0] == shipment.name for text in info.strings
    )
    if (asker := _asks_others(shipment, function, info, names_itself)) is not None:
        session.warn(
            function,
            f"it has {asker} import {shipment.name} by name, which finds no shipped package.",
            "Install the package on the reader.",
        )
    if not _FINDS_MODULES.isdisjoint(info.words) or (
        {"sys", "modules"} <= {*info.words} and names_itself
    ):
        steps.append(shipment.all_modules)
        if steps[-1] is None:
            session.warn(
                function,
                f"it finds modules by name, and those of {shipment.name} cannot all be saved.",
                "Use import statements, or see why not with funcser.explain(module, policy).",
            )
        elif "__import__" in info.globals:
            slots[".imports"] = {**slots.get(".imports", {}), **shipment.modules}
    if any(steps):
        slots[".package"] = tuple(filter(None, steps))
