"""Plain streams that fail as the sealed format does: with our errors, and a path."""

from __future__ import annotations

from io import BytesIO
from typing import Any

from .. import _rebuild
from .._errors import DeserializeError
from .._pickler.loading import Unpickler
from .._policy.policy import Policy, checked
from .._python.versions import PYTHON

# A cluster seldom has the modules that lie beside the client's script.
FOR_CLUSTERS = Policy(by_value="local")


def load(
    payload: bytes,
    what: str,
    policy: Policy | None = None,
    current: dict[str, Any] | None = None,
    **options: Any,
) -> tuple[Any, Unpickler]:
    """The object, and the unpickler for `contents`. `current` is for the rebuild functions."""
    unpickler = Unpickler(BytesIO(payload), policy=policy, **options)
    outer, caches = getattr(_rebuild.current, "options", None), []  # type: ignore[var-annotated]
    _rebuild.current.options = {**(current or {}), "caches": caches}
    try:
        root = unpickler.load()
        if caches:
            from .._joining.caches import join_caches

            root = join_caches(root, caches)
        return root, unpickler
    except (DeserializeError, MemoryError):
        raise
    except Exception as error:
        raise DeserializeError(
            f"loading {what} on Python {PYTHON} raised {type(error).__name__}: {error}"
        ) from error
    finally:
        _rebuild.current.options = outer


def contents(unpickler: Unpickler) -> list[Any]:
    """Every function, class and module that a load made or looked up, among other things."""
    return list(unpickler.memo.copy().values())


def saving_policy(policy: Policy | None) -> Policy:
    """For a host that does the loading itself, where a restriction would go unenforced."""
    policy = checked(policy)
    if not policy.allow_code or policy.allow is not None:
        raise ValueError(
            "this policy only says how to save, so it cannot enforce allow or allow_code"
        )
    return policy


def cluster_policy(policy: Policy | None) -> Policy:
    return FOR_CLUSTERS if policy is None else saving_policy(policy)
