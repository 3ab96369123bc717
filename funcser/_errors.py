"""What went wrong, where, and what to do about it."""

from __future__ import annotations

import pickle
from collections.abc import Iterable, Mapping

# What strategies say of an object that they were never meant for. A message leaves these out.
NOT_A_DEFINITION, NOT_PYTHON = "it is not a function, class or module", "it is not Python code"
NOT_REGISTERED, NO_RULE = "it is not registered", "no rule sends it to this strategy"
_NEVER_APPLIED = (NOT_A_DEFINITION, NOT_PYTHON, NOT_REGISTERED, NO_RULE)


class SerializeError(pickle.PicklingError):
    """Something cannot be saved.

    `path` leads from the root to the culprit, `cause` says what is wrong with it, and `remedy`
    what to do. `reasons` maps the name of each strategy to why it refused.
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
        lines += filter(None, (self.cause, self.remedy))
        lines += [
            f"{name}: {why}" for name, why in self.reasons.items() if why not in _NEVER_APPLIED
        ]
        return "\n  ".join(lines)


class DeserializeError(pickle.UnpicklingError):
    """A payload cannot be loaded in this process."""

    __module__ = "funcser"


class CorruptError(DeserializeError):
    """A payload is not the bytes that were written."""

    __module__ = "funcser"


class FidelityWarning(UserWarning):
    """Something is saved or loaded, but may not behave as the original did.

    `path` leads to it, `cause` says how it may differ, and `remedy` what to do.
    Under `Policy(strict=True)` it is raised, as a `SerializeError` or `DeserializeError` too.
    """

    __module__ = "funcser"

    def __init__(self, cause: str, *, path: str = "", remedy: str = "") -> None:
        super().__init__(cause)
        self.cause, self.path, self.remedy = cause, path, remedy

    def __str__(self) -> str:
        heading = self.path and f"{self.path} may differ once loaded"
        return "\n  ".join(filter(None, (heading, self.cause, self.remedy)))


class StrictSaveError(SerializeError, FidelityWarning):
    """What a save would have warned of."""


class StrictLoadError(FidelityWarning, DeserializeError):
    """What a load would have warned of."""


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
