"""What went wrong, where, and what to do about it."""

from __future__ import annotations

import pickle
from collections.abc import Iterable, Mapping


class SerializeError(pickle.PicklingError):
    """Something cannot be saved.

    `path` leads from the root to the culprit, and `reasons` maps the name of each strategy
    that was tried to why it refused.
    """

    __module__ = "funcser"

    def __init__(
        self,
        cause: str,
        *,
        path: str = "",
        reasons: Mapping[str, str] | None = None,
        remedy: str = "",
        verb: str = "save",
    ) -> None:
        super().__init__(cause)
        self.cause = cause
        self.path = path
        self.reasons = dict(reasons or {})
        self.remedy = remedy
        self.verb = verb

    def __str__(self) -> str:
        lines = [f"cannot {self.verb} {self.path}"] if self.path else []
        lines.append(self.cause)
        lines += [f"{name}: {reason}" for name, reason in self.reasons.items()]
        if self.remedy:
            lines.append(self.remedy)
        return "\n  ".join(lines)


class DeserializeError(pickle.UnpicklingError):
    """A payload cannot be loaded in this process."""

    __module__ = "funcser"


class CorruptError(DeserializeError):
    """A payload is not the bytes that were written."""

    __module__ = "funcser"


class MissingNameError(DeserializeError):
    """The reader lacks modules, attributes or registered objects that a payload names."""

    def __init__(self, message: str, missing: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.missing = tuple(missing)


# Callers of pickle.loads catch these two standard errors, so ours are those as well.
class MissingModuleError(MissingNameError, ModuleNotFoundError):
    """A module that a payload names cannot be imported."""


class MissingAttributeError(MissingNameError, AttributeError):
    """A module lacks a name that a payload asks of it."""


class NotAllowedError(DeserializeError):
    """The policy does not let a load use these names, or take these steps."""

    def __init__(self, *refused: str) -> None:
        super().__init__(*refused)
        self.refused = refused

    def __str__(self) -> str:
        remedy = (
            "List what you trust in Policy(allow=...). What was saved by value needs "
            "allow_code=True; to save it by name, make it importable or use funcser.register."
        )
        heading = "cannot load this payload, as these are not allowed by the policy:"
        return "\n  ".join([heading, *self.refused, remedy])
