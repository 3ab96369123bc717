"""What is on trial: a serializer with a strategy, or a deep copy."""

from __future__ import annotations

import hashlib
import importlib.machinery
import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from .discovery import WINDOWS
from .environments import cache_folder

DEEPCOPY = "deepcopy"
PEERS = ("cloudpickle", "dill", "pickle")
SEALED = "funcser-sealed"
STRATEGIES = ("import", "bytecode", "source", "registry", "cloudpickle", "dill")


@dataclass(frozen=True)
class Subject:
    """`code` binds `save` and `load`, or `copy`. Workers run it, and so do reproducing scripts."""

    serializer: str
    strategy: str
    code: str
    modules: tuple[str, ...]

    @property
    def copies(self) -> bool:
        return self.strategy == DEEPCOPY

    @property
    def omits_source(self) -> bool:
        """Whether its order asks for code with no text."""
        order = self.strategy.split(",")
        return "bytecode" in order and "source" not in order

    def __str__(self) -> str:
        return title(self.serializer, self.strategy)


def title(serializer: str, strategy: str) -> str:
    return serializer if strategy == "default" else f"{serializer} ({strategy})"


def choose(serializers: Sequence[str], strategies: Sequence[str]) -> list[Subject]:
    """The subjects for the names given on the command line; either list may be empty."""
    if not serializers and not strategies:
        ours = choose(["funcser"], ["default", "bytecode", "source", DEEPCOPY])
        return [ours[0], subject(SEALED), *ours[1:], *choose(PEERS, ["default", DEEPCOPY])]
    chosen = []
    for serializer in dict.fromkeys(serializers or ["funcser"]):
        for strategy in dict.fromkeys(strategies or ["default"]):
            if strategy != DEEPCOPY:
                chosen.append(subject(serializer, strategy if _is_ours(serializer) else "default"))
            elif serializer not in ("cloudpickle", "dill", SEALED):
                chosen.append(_copier("copy" if serializer == "pickle" else serializer))
    return list(dict.fromkeys(chosen))


def subject(serializer: str, strategy: str = "default") -> Subject:
    if _is_ours(serializer):
        return _ours(serializer, strategy)
    _check_name(serializer, "a module")
    # Without `recurse`, dill leaves a script's globals behind and fails most cases.
    options = ", recurse=True" if serializer == "dill" else ""
    code = f"from {serializer} import dumps, loads as load\n"
    code += f"save = lambda value: dumps(value{options})\n"
    return Subject(serializer, "default", code, (serializer,))


def _copier(module: str) -> Subject:
    _check_name(module, "a module")
    return Subject(module, DEEPCOPY, f"from {module} import deepcopy as copy\n", (module,))


def _is_ours(serializer: str) -> bool:
    return serializer in ("funcser", SEALED)


def _ours(serializer: str, strategy: str) -> Subject:
    save, load = ("serialize", "deserialize") if serializer == SEALED else ("dumps", "loads")
    names = [] if strategy == "default" else strategy.split(",")
    if len(names) == 1 and names != ["import"]:
        # No strategy alone can save `int` or `os`, and nearly every program has such a name.
        names.insert(0, "import")
    code, order, modules = "import funcser\n", [], ["funcser"]
    for number, name in enumerate(names):
        if name in STRATEGIES:
            order.append(repr(name))
            modules += [name] if name in PEERS else []
            continue
        module, _, attribute = name.partition(":")
        for part in (module, attribute):
            _check_name(part, f"one of {', '.join(STRATEGIES)}, deepcopy or module:object", name)
        code += f"import {module}\nown{number} = {module}.{attribute}\n"
        order.append(f"own{number}() if isinstance(own{number}, type) else own{number}")
        modules.append(module)
    code += f"policy = funcser.Policy({f'order=[{chr(44).join(order)}]' if order else ''})\n"
    code += f"save = lambda value: funcser.{save}(value, policy=policy)\nload = funcser.{load}\n"
    return Subject(serializer, strategy, code, tuple(modules))


def _check_name(name: str, wanted: str, given: str = "") -> None:
    if not all(part.isidentifier() for part in name.split(".")):
        raise ValueError(f"{given or name!r} is not {wanted}")


def requirements(subjects: Iterable[Subject]) -> list[str]:
    """The peers that each interpreter should be given. No other name is sent to an index."""
    modules = {module for each in subjects for module in each.modules}
    return sorted(modules & {"cloudpickle", "dill"})


def import_paths(subjects: Iterable[Subject]) -> list[str]:
    """Folders from which other interpreters can import the user's own serializers and strategies.

    A module that is not found here may still be installed over there.
    """
    tops = {module.partition(".")[0] for each in subjects for module in each.modules}
    paths = []
    for top in sorted(tops - {"funcser", *PEERS, *sys.stdlib_module_names}):
        spec = importlib.machinery.PathFinder.find_spec(top, [os.getcwd(), *sys.path])
        places = spec and [*(spec.submodule_search_locations or ()), spec.origin]
        if places and places[0]:
            place = Path(places[0]).absolute()
            paths.append(str(_alone(place) if is_site(place.parent) else place.parent))
    return list(dict.fromkeys(paths))


def is_site(folder: Path) -> bool:
    return folder.name in ("site-packages", "dist-packages")


def _alone(module: Path) -> Path:
    """A folder with `module` only: its neighbours are built for this Python, and not the others."""
    folder = cache_folder() / "modules" / hashlib.sha256(bytes(module)).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    link = folder / module.name
    if WINDOWS and module.is_dir():
        shutil.copytree(module, link, dirs_exist_ok=True)
    elif WINDOWS:
        shutil.copyfile(module, link)
    elif not link.is_symlink():
        link.symlink_to(module)
    return folder
