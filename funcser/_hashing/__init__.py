"""A digest of all that saving an object would carry, for cache keys."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from .._pickler.session import Session
from .._pickler.walk import LookingSession
from .._policy.policy import Policy, checked
from .._python.frames import raise_if_interruption
from .describer import Describer
from .graph import Graph
from .ordering import digest_graph
from .wrappers import is_callable

__all__ = ["fingerprint"]


def fingerprint(obj: object, policy: Policy | None = None) -> str:
    """32 hexadecimal digits that change when `obj` would behave differently once saved.

    They are the same across processes, hash seeds, file moves, comments, reformatting and, for
    code with source, Python versions. What `policy` saves by name counts by its name.
    Raises SerializeError, with a path, for what cannot be saved.
    """
    return described(obj, checked(policy), Describer, "fingerprint")[1]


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
