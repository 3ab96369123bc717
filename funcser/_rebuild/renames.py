"""`Policy(rename=)`: where old names point now, and what code that still uses them sees."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from types import ModuleType

from .._errors import MissingAttributeError, MissingModuleError
from .._types import Any
from .._wire import wire
from . import names


def within(name: str, outer: str) -> bool:
    return name == outer or name.startswith(outer + ".")


def prefixes(dotted: str) -> list[tuple[str, str]]:
    """Each way to cut `dotted` at a dot or its end, longest head first. The tail keeps the dot."""
    ends = [len(dotted), *(i for i in reversed(range(len(dotted))) if dotted[i] == ".")]
    return [(dotted[:end], dotted[end:]) for end in ends]


class Renames:
    def __init__(self, mapping: Mapping[str, Any]) -> None:
        self.mapping = mapping
        self._modules = {old: new for old, new in mapping.items() if ":" not in old}
        self._names = {old: new for old, new in mapping.items() if ":" in old}
        # A name may be keyed under its module's new name as well as its old one.
        for key, target in list(self._names.items()):
            home, _, name = key.partition(":")
            for old, new in self._modules.items():
                if isinstance(new, str) and within(home, new) and new not in self._modules:
                    self._names.setdefault(f"{old}{home[len(new) :]}:{name}", target)
        self._keys = [key.replace(":", ".") for key in (*self._modules, *self._names)]
        self._views: dict[str, _View] = {}
        self.has_nested_names = any("." in key.partition(":")[2] for key in self._names)

    def place(self, home: str, qualname: str) -> tuple[Any, str]:
        """A module's name or an object, and the path from it; an empty path means itself."""
        for head, tail in prefixes(qualname):
            if (key := f"{home}:{head}") in self._names:
                target = self._names[key]
                if not isinstance(target, str):
                    return Given(target), tail[1:]
                place, _, name = target.partition(":") if ":" in target else target.rpartition(".")
                return (place, name + tail) if place else (self.module_place(home), name + tail)
        return self.module_place(home), qualname

    def module_place(self, name: str) -> Any:
        for head, tail in prefixes(name):
            if head in self._modules:
                new = self._modules[head]
                if isinstance(new, str):
                    return new + tail
                return new.__name__ + tail if tail else Given(new)
        return name

    def names_exactly(self, home: str, qualname: str) -> bool:
        return f"{home}:{qualname}" in self._names

    def lookup(self, home: str, qualname: str) -> Any:
        place, path = self.place(home, qualname)
        return names.lookup(place, path) if isinstance(place, str) else place.follow(path)

    def real_module(self, name: str) -> Any:
        place = self.module_place(name)
        return names.module(place) if isinstance(place, str) else place.value

    def module(self, name: str) -> Any:
        """What code that was written for the old module `name` gets for it."""
        if not self.reach_into(name):
            return self.real_module(name)
        if name not in self._views:
            self._views[name] = _View(self, name)
        return self._views[name]

    def reach_into(self, name: str) -> bool:
        return any(key.startswith(name + ".") for key in self._keys)

    def attribute(self, name: str, attribute: str) -> Any:
        child = f"{name}.{attribute}"
        if self.names_exactly(name, attribute):
            return self.lookup(name, attribute)
        if child in self._modules:
            return self.module(child)
        try:
            found = getattr(self.real_module(name), attribute)
        except (MissingModuleError, AttributeError) as error:
            if not self._is_package_of_key(child):
                raise AttributeError(f"module {name!r} has no attribute {attribute!r}") from error
            return self.module(child)
        return self.module(child) if type(found) is ModuleType and self.reach_into(child) else found

    def _is_package_of_key(self, name: str) -> bool:
        return any(within(key.partition(":")[0], name) for key in (*self._modules, *self._names))

    def touch(self, full: str, members: Sequence[str] | None) -> bool:
        """Whether an import statement must give something else than it would by itself."""
        # `import a.b` binds `a`, through which code can reach all of the package.
        bound = full if members else full.partition(".")[0]
        return bool(full) and (self.module_place(full) != full or self.reach_into(bound))

    def run_import(self, full: str, members: Sequence[str] | None) -> Any:
        found = self.module(full)
        if type(found) is _View:
            self._import_if_present(full)
        for member in members or ():
            if not hasattr(found, member):
                self._import_if_present(f"{full}.{member}")
        return found if members else self.module(full.partition(".")[0])

    def _import_if_present(self, name: str) -> None:
        try:
            self.real_module(name)
        except MissingModuleError as error:
            if not within(str(self.module_place(name)), str(error.name)):
                raise


class Given:
    """An object that the policy itself supplies."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def follow(self, path: str) -> Any:
        try:
            return names.attribute(self.value, path) if path else self.value
        except AttributeError as error:
            raise MissingAttributeError(f"{self.value!r} has no {path!r}", [path]) from error


class _View:
    """An old module, some of whose parts now live elsewhere. It need not exist any more."""

    __slots__ = ("__name", "__renames")
    __name: str
    __renames: Renames

    def __init__(self, renames: Renames, name: str) -> None:
        object.__setattr__(self, "_View__renames", renames)
        object.__setattr__(self, "_View__name", name)

    def __getattr__(self, attribute: str) -> Any:
        return self.__renames.attribute(self.__name, attribute)

    def __setattr__(self, attribute: str, value: object) -> None:
        setattr(self.__renames.real_module(self.__name), attribute, value)

    def __delattr__(self, attribute: str) -> None:
        delattr(self.__renames.real_module(self.__name), attribute)

    def __dir__(self) -> list[str]:
        return dir(self.__renames.real_module(self.__name))

    def __repr__(self) -> str:
        return f"<module {self.__name!r}, with renames>"

    def __reduce__(self) -> tuple[Any, ...]:
        return renamed_module, (self.__name, dict(self.__renames.mapping))


@wire
def renamed_module(name: str, mapping: dict[str, Any]) -> Any:
    return Renames(mapping).module(name)
