"""A digest of all that saving an object would carry, for cache keys."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable
from typing import Any

from .._errors import FidelityWarning
from .._kinds.lookup import families
from .._pickler.session import Session
from .._pickler.walk import LookingSession
from .._policy.policy import Policy, checked
from .._python.frames import raise_if_interruption, user_stacklevel
from .describer import Describer
from .graph import Graph
from .ordering import digest_graph
from .wrappers import is_callable

__all__ = ["fingerprint"]

_UNSEEN = (
    "{} looks up globals by a name that it computes, and its fingerprint does not cover those."
)
_NAME_THEM = "Keep what it may ask for in a dict that it names."


def fingerprint(obj: object, policy: Policy | None = None) -> str:
    """32 hexadecimal digits that change when `obj` would behave differently once saved.

    They are the same across processes, hash seeds, file moves, comments, reformatting and, for
    code with source, Python versions. What `policy` saves by name counts by its name.
    Raises SerializeError, with a path, for what cannot be saved.
    """
    describer, key = described(obj, checked(policy), Describer, "fingerprint")
    # Where funcser asks for itself, the save that goes with it gives the warning.
    if describer.session.doubts and user_stacklevel() == 2:
        for function in families.lookups.with_unseen_globals(describer.session):
            warning = FidelityWarning(_UNSEEN.format(function.__qualname__), remedy=_NAME_THEM)
            warnings.warn(warning, stacklevel=2)
    return key


def described(
    obj: object,
    policy: Policy,
    new: Callable[..., Any],
    verb: str,
    called: object = None,
    roots: Iterable[tuple[str, object]] = (),
) -> tuple[Any, str]:
    """The describer that `new` made for `obj`, and the fingerprint.

    called: the callable in `obj` whose own code counts even if imported; by default `obj`.
    roots: named parts of `obj`, from which the path of an error starts.
    """
    session: Session = LookingSession(policy, 5, obj)
    if called is None and is_callable(obj):
        called = obj
    # An importable function can be saved whatever it holds, so it has a second chance.
    for with_variables in (True,) if called is None else (True, False):
        describer = new(session, called, with_variables)
        try:
            return describer, _digest(obj, describer)
        except Exception as error:
            raise_if_interruption(error)
            failure, session = error, session.again()
    from .._pickler.blame import refusal_for

    refusal = refusal_for(failure, session, roots)
    refusal.verb = verb
    raise refusal from refusal.__cause__


def _digest(obj: object, describer: Describer) -> str:
    graph = Graph(describer.shape)
    try:
        root = graph.build(obj)
    finally:
        describer.tidy()
    graph.link(describer.sharers())
    return digest_graph(root, graph.nodes)
