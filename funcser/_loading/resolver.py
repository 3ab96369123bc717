"""Turn a payload's names into objects under a policy: renamed, allowed, or stood in for."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import MappingProxyType
from typing import Any

from .. import _wire
from .._errors import MissingAttributeError, NotAllowedError
from .._policy.policy import Policy
from .._python import moved
from .._rebuild import names
from .._rebuild.renames import Renames
from . import arrays
from .allowed import Allowed
from .gates import gate_for

_WIRE = _wire.MODULE
# These load a payload of their own, or a module under another name.
_OPAQUE = ("carried", "delegated", "portable", "renamed_module")


class Substitute:
    """Does the work of the wire function that it `stands_for`."""

    def __init__(self, function: Callable[..., Any], stands_for: Any) -> None:
        self._function, self.stands_for = function, stands_for

    def __call__(self, *arguments: Any) -> Any:
        return self._function(*arguments)


class Resolver:
    def __init__(self, policy: Policy) -> None:
        self.renames = Renames(policy.rename) if policy.rename else None
        self.forbids_code = not policy.allow_code
        self.allowed = None
        if self.forbids_code or policy.allow is not None:
            self.allowed = Allowed(policy.allow or (), policy.allow_code)
        # The names by which the payload knows its classes, for attributes that it asks of them.
        self._origins: dict[int, tuple[str, str, type]] = {}

    def place(self, home: str, qualname: str) -> tuple[Any, str]:
        if self.renames is None or home == _WIRE:
            return home, qualname
        return self.renames.place(home, qualname)

    def touches(self, home: str, qualname: str) -> bool:
        return (
            home == _WIRE
            or self.place(home, qualname) != (home, qualname)
            or (qualname == "__name__")
        )

    def redirects(self, home: str) -> bool:
        """Whether names of this module may resolve although it cannot be imported."""
        return bool(self.renames or moved.other_places(home, "") or self.allowed)

    def find(self, home: str, qualname: str) -> Any:
        sys.audit("pickle.find_class", home, qualname)
        if home == _WIRE:
            return self._step(qualname)
        if qualname == "__name__":
            self.module(home)
            return home
        place, path = self.place(home, qualname)
        if isinstance(place, str):
            found = self._lookup(place, path)
        else:
            found = place.follow(path)
            if self.allowed is not None and not self.allowed.gives(found):
                raise NotAllowedError(f"{home}:{qualname}, renamed to {found!r}")
        if isinstance(found, type):
            self._origins.setdefault(id(found), (home, qualname, found))
        return found

    def _lookup(self, home: str, qualname: str) -> Any:
        if self.allowed is None:
            return names.lookup(home, qualname)
        gate = gate_for(home, qualname)
        if gate is not None:
            return gate if self.forbids_code else gate.function
        if arrays.is_value_type(home, qualname):
            return names.lookup(home, qualname)
        return self.allowed.lookup(home, qualname)

    def _step(self, name: str) -> Any:
        if name not in _wire.HOMES:
            if self.allowed is not None:
                raise NotAllowedError(f"{_WIRE}:{name}")
            message = f"this funcser cannot rebuild {name!r}: a newer one wrote the payload"
            raise MissingAttributeError(f"{message}, so upgrade", [f"{_WIRE}:{name}"])
        if self.forbids_code:
            gate = gate_for(_WIRE, name)
            if gate is None:
                raise NotAllowedError(f"{_WIRE}:{name}")
            gate.function = self._own(name)
            return gate
        if self.allowed is not None and name in _OPAQUE:
            raise NotAllowedError(f"{_WIRE}:{name}, which hides the names that it uses")
        return self._own(name)

    def _own(self, name: str) -> Any:
        """The wire function `name`, or one that does its work under this policy."""
        usual = names.lookup(_WIRE, name)
        naming = {"lookup": self.find, "module": self.module, "hidden_type": self.hidden_type}
        own: Any = naming.get(name)
        if self.renames is not None or self.allowed is not None:
            own = {"readers_own": self._copy, "library_globals": self._copies}.get(name, own)
        if name == "function" and self.renames is not None:
            own = self._function
        return usual if own is None else Substitute(own, usual)

    def module(self, name: str) -> Any:
        place = name if self.renames is None else self.renames.module_place(name)
        if self.allowed is not None:
            self.allowed.check_module(place if isinstance(place, str) else place.value.__name__)
        if self.renames is None:
            return names.module(name)
        if self.forbids_code:
            return self.renames.real_module(name)
        # Importing a submodule makes it an attribute of its package, which code may rely on.
        self.renames.run_import(name, ("__name__",))
        return self.renames.module(name)

    def hidden_type(self, name: str) -> Any:
        found = names.hidden_type(name)
        is_plain = found in (MappingProxyType, type(None), type(...), type(NotImplemented))
        if self.allowed and self.forbids_code and not (is_plain or self.allowed.gives(found)):
            raise NotAllowedError(f"types:{name}")
        return found

    # Under renames or a list of what is allowed, a module's own things give way to their copies.

    def _copy(self, home: str, name: str, copy: Any) -> Any:
        return self.find(home, name) if copy is None else copy

    def _copies(self, home: str, used: tuple[str, ...], copies: dict[str, Any]) -> dict[str, Any]:
        found = {name: self.find(home, name) for name in used if name not in copies}
        return {"__name__": home, **copies, **found}

    def origin(self, cls: object) -> tuple[str, str] | None:
        known = self._origins.get(id(cls))
        return known and known[:2]

    def renamed_attribute(self, owner: Any, name: Any) -> tuple[str, str] | None:
        """The name that `owner.name` has in the policy, if it is renamed there."""
        origin = self.origin(owner)
        if origin is None or self.renames is None:
            return None
        key = origin[0], f"{origin[1]}.{name}"
        return key if self.renames.names_exactly(*key) else None

    def _function(self, record: bytes, space: dict[str, Any], *cells: Any) -> Any:
        """A function whose own import statements follow the renames."""
        from .._code.names import imports_in, nested_codes
        from .._rebuild import functions, modules

        renames = self.renames
        assert renames is not None
        if any(
            renames.touch(modules.absolute_name(name, level, space), members)
            for name, level, members in imports_in(nested_codes(functions.code(record)))
        ):
            modules.own_builtins(space, True)["__builtins__"]["__import__"].renames = renames
        return functions.function(record, space, *cells)
