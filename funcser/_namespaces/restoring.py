"""`restore_namespace`: load the whole stream, or else only the steps that each name needs."""

from __future__ import annotations

import pickle
import warnings
from collections.abc import Callable
from typing import Any

from .._envelope.layout import checked_key
from .._envelope.opening import load_options, run
from .._envelope.places import reading
from .._envelope.reader import Reader
from .._errors import DeserializeError, FidelityWarning
from .._loading.variables import Variables
from .._policy.policy import Policy, checked
from .._python.classes import functions_in
from .._python.frames import caller_globals, raise_if_interruption, user_stacklevel
from .._rebuild.scripts import destination, script_namespace
from .choosing import Names, Namespace, dict_of, is_special, matching, patterns_of, require

# A stream that calls its one buffer, which thereby runs with all that a load sets up.
_CALL = pickle.PROTO + b"\5" + pickle.NEXT_BUFFER + pickle.EMPTY_TUPLE + pickle.REDUCE + pickle.STOP


class NotRestored(FidelityWarning):
    def __str__(self) -> str:
        return "\n  ".join(filter(None, (f"{self.path} was not restored", self.cause, self.remedy)))


class StrictlyNotRestored(NotRestored, DeserializeError):
    pass


def restore_namespace(
    path: Any,
    namespace: Namespace = None,
    policy: Policy | None = None,
    *,
    key: bytes | str | None = None,
    names: Names | None = None,
    map_location: Any = None,
) -> dict[str, Any]:
    """Load what `save_namespace` wrote into a namespace, by default the caller's globals.

    Returns that namespace. A variable that cannot be loaded gives a `FidelityWarning`, and the
    rest are restored. After an error, the namespace is as it was.

    names: load only these variables, and any global that their functions use and the namespace
        lacks. `*` is a wildcard.
    map_location: the device for torch, cupy and JAX, or a mapping or function of the saved one.
    """
    space = dict_of(namespace, caller_globals())
    Restoration(space, checked(policy), map_location).run(path, key, names, _warn)
    return space


def _warn(warning: FidelityWarning) -> None:
    warnings.warn(warning, stacklevel=user_stacklevel())


class Restoration:
    """After `run`, `bound` has the names that were restored, and `fields` the file's manifest."""

    def __init__(self, space: dict[str, Any], policy: Policy, map_location: Any = None) -> None:
        self._space, self._before, self._policy = space, dict(space), policy
        self._options = load_options(map_location, False) | {"may_reuse": self._may_reuse}
        self.bound: list[str] = []
        self.fields: dict[str, Any] = {}

    def _may_reuse(self, cls: type) -> bool:
        """A class of an earlier load will do only if its methods use this namespace."""
        methods = [f for value in vars(cls).values() for f in functions_in(value).values()]
        own = [f for f in methods if f.__globals__.get("__name__") == cls.__module__]
        return all(f.__globals__ is self._space for f in own)

    def run(
        self,
        path: Any,
        key: bytes | str | None,
        names: Names | None,
        report: Callable[[FidelityWarning], None],
    ) -> None:
        patterns = None if names is None else patterns_of(names, "names")
        mark = destination.set(self._space)
        try:
            with reading(path) as file:
                start = file.tell()
                is_whole = patterns is None or not self._policy.allow_code
                if not (is_whole and self._load_whole(*self._read(file, key, path))):
                    file.seek(start)  # The hooks that ran may have changed the arrays.
                    for warning in self._load_by_name(*self._read(file, key, path), patterns):
                        report(warning)
        except BaseException:
            self._put_back({*self._space, *self._before})
            raise
        finally:
            destination.reset(mark)
        self._put_back({n for n in self._before if is_special(str(n)) and n != "__builtins__"})

    def _read(self, file: Any, key: bytes | str | None, path: object) -> tuple[bytes, list[Any]]:
        reader = Reader(file, checked_key(key))
        stream, buffers = reader.load()
        if script_namespace.__name__.encode() not in stream[:200]:
            raise DeserializeError(f"save_namespace did not write {path}: use funcser.restore")
        self.fields = reader.fields
        return stream, buffers

    def _load_whole(self, stream: bytes, buffers: list[Any]) -> bool:
        try:
            loaded = run(stream, buffers, self.fields, self._policy, self._options)
        except (DeserializeError, FidelityWarning) as error:
            raise_if_interruption(error.__cause__ or error)
            if not self._policy.allow_code:
                raise
            self._put_back({*self._space, *self._before})
            return False
        if loaded is not self._space:
            raise DeserializeError("save_namespace did not write this file: use funcser.restore")
        before = self._before
        changed = [name for name, value in loaded.items() if before.get(name, before) is not value]
        self.bound = [*dict.fromkeys([*self.fields["variables"], *changed])]
        return True

    def _load_by_name(
        self, stream: bytes, buffers: list[Any], patterns: list[str] | None
    ) -> list[FidelityWarning]:
        variables, causes = Variables(stream, buffers), self.fields["left_out"]
        if not self.fields["variables"]:
            variables.join_closures()
        wanted, lost = variables.names, {}
        if patterns is not None:
            require(patterns, [*wanted, *causes], "the file")
            lost = {
                name: f"it could not be saved: {causes[name]}"
                for name in matching(patterns, causes)
            }
            wanted = matching(patterns, wanted)
        kept = self._before.keys() - set(wanted)

        def load() -> None:
            self.bound, failures = variables.load(wanted, kept, self._policy)
            lost.update({name: _cause(error, self.fields) for name, error in failures.items()})

        run(_CALL, [load], self.fields, self._policy, self._options)
        self._put_back(set(lost))
        found = [self._warning(name, cause) for name, cause in lost.items()]
        if found and self._policy.strict:
            raise found[0]
        return found

    def _warning(self, name: str, cause: str) -> FidelityWarning:
        kind = StrictlyNotRestored if self._policy.strict else NotRestored
        remedy = f"Once that is mended, restore it alone, with names=[{name!r}]."
        if name in self.fields["left_out"]:
            remedy = "Make it again."
        if name in self._before:
            remedy += " Until then it keeps the value that it had."
        return kind(cause, path=name, remedy=remedy)

    def _put_back(self, names: set[str]) -> None:
        for name in names:
            if name in self._before:
                self._space[name] = self._before[name]
            else:
                self._space.pop(name, None)


def _cause(error: Exception, fields: dict[str, Any]) -> str:
    if not isinstance(error, DeserializeError | FidelityWarning):
        return f"loading it raised {type(error).__name__}: {error}"
    had = fields["distributions"].get(str(getattr(error, "name", None)).partition(".")[0])
    return f"{error}; the writer had {had}" if had else str(error)
