"""`save_namespace`: try each variable alone, then write those that passed as one stream."""

from __future__ import annotations

import re
from types import FunctionType, ModuleType
from typing import Any

from .._envelope import files, manifest
from .._envelope.contents import Contents, is_large
from .._errors import SerializeError
from .._kinds.ours import SomeGlobals
from .._pickler.answers import Answers
from .._pickler.trials import measure
from .._pickler.writing import write
from .._policy.locating import namespace_of
from .._policy.policy import Policy, checked
from .._python.frames import caller_globals
from .choosing import (
    SHELL_GETTER,
    Names,
    Namespace,
    dict_of,
    is_special,
    matching,
    patterns_of,
    require,
)

_HISTORY = re.compile(r"_+|_i+|_i?\d+")


def save_namespace(
    path: Any,
    namespace: Namespace = None,
    policy: Policy | None = None,
    *,
    key: bytes | str | None = None,
    names: Names | None = None,
    exclude: Names = (),
) -> dict[str, SerializeError]:
    """Save a namespace, by default the caller's globals. Returns what was left out, and why.

    A function that uses a global which was left out is saved, and works once that is bound again.

    names: save only these variables, and the globals that their functions use. `*` is a wildcard.
    exclude: never save these, even for a function that uses them.
    """
    survey = Survey(dict_of(namespace, caller_globals()), checked(policy), names, exclude)
    contents = survey.contents()
    files.warn_if_not_portable(contents, stacklevel=3)
    files.write(contents, path, key=key)
    return survey.left_out


class Survey:
    """`variables` has the type and size of each that can be saved, and `left_out` the rest."""

    def __init__(
        self, space: dict[str, Any], policy: Policy, names: Names | None, exclude: Names
    ) -> None:
        self.variables: dict[str, tuple[str, int]] = {}
        self.left_out: dict[str, SerializeError] = {}
        self._space, self._policy, self._answers = space, policy, Answers()
        # Other threads may bind and delete names meanwhile.
        self._values = {name: value for name, value in space.copy().items() if type(name) is str}
        self._pending = self._chosen(names)
        self._met = {*matching(patterns_of(exclude, "exclude"), self._values), *self._shells_own()}
        self._pending = [name for name in self._pending if name not in self._met]
        self._met.update(self._pending)
        for name in self._pending:
            self._try(name)

    def contents(self) -> Contents:
        kept = {name: value for name, value in self._values.items() if name in self.variables}
        written = write(
            SomeGlobals(self._space, kept),
            self._policy,
            out_of_band=is_large,
            roots=kept.items(),
            answers=self._answers,
            leaves_out=self._stays_behind,
        )
        contents = Contents(written)
        causes = {name: error.cause for name, error in self.left_out.items()}
        listed = {name: self.variables[name] for name in kept}
        contents.manifest = manifest.with_variables(contents.manifest, listed, causes)
        return contents

    def _chosen(self, names: Names | None) -> list[str]:
        own = [
            name
            for name, value in self._values.items()
            if not is_special(name)
            and not (issubclass(type(value), ModuleType) and namespace_of(value) is self._space)
        ]
        if names is None:
            return [name for name in own if not _HISTORY.fullmatch(name)]
        patterns = patterns_of(names, "names")
        require(patterns, own, "the namespace")
        return [n for n in matching(patterns, own) if n in patterns or not _HISTORY.fullmatch(n)]

    def _shells_own(self) -> list[str]:
        """Such as `In`, `exit` and `open`, unless the user has bound them to something else."""
        shell = getattr(self._values.get(SHELL_GETTER), "__self__", None)
        hidden = getattr(shell, "user_ns_hidden", {})
        return [name for name in hidden if self._values.get(name) is hidden[name]]

    def _try(self, name: str) -> None:
        value = self._values[name]
        try:
            size = measure(name, value, self._policy, self._answers, self._is_tried_apart)
        except SerializeError as error:
            self.left_out[name] = error
        else:
            self.variables[name] = type_name(value), size

    def _is_tried_apart(self, space: dict[str, Any], name: str) -> bool:
        """A global that a function uses is a variable of its own, so its failure costs no other."""
        if space is not self._space or type(name) is not str or is_special(name):
            return False
        if name not in self._met and name in self._values:
            self._met.add(name)
            self._pending.append(name)
        return True

    def _stays_behind(self, space: dict[str, Any], name: str) -> bool:
        is_ours = space is self._space and type(name) is str
        return is_ours and name not in self.variables and not is_special(name)


def type_name(value: object) -> str:
    cls = type(value)
    if issubclass(cls, (type, ModuleType, FunctionType)):
        return "class" if issubclass(cls, type) else cls.__name__
    top = str(cls.__module__).partition(".")[0].lstrip("_")
    return cls.__name__ if top in ("builtins", "main__") else f"{top}.{cls.__name__}"
