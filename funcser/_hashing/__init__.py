"""A digest of all that saving an object would carry, for cache keys."""

from __future__ import annotations

from types import FunctionType

from .._errors import SerializeError
from .._pickler.walk import TrialSession
from .._policy.policy import Policy, checked
from .describer import Describer
from .graph import Graph
from .ordering import digest_graph

__all__ = ["fingerprint"]


def fingerprint(obj: object, policy: Policy | None = None) -> str:
    """32 hexadecimal digits that change when `obj` would behave differently once saved.

    They are the same across processes, hash seeds, file moves, comments, reformatting and, for
    code with source, Python versions. What `policy` saves by name counts by its name.
    Raises SerializeError, with a path, for what cannot be saved.
    """
    policy = checked(policy)
    try:
        return _digest(obj, policy, True)
    except MemoryError:
        raise
    except Exception as error:
        failure = error
    if type(obj) is FunctionType:
        # An importable function can be saved whatever it holds.
        try:
            return _digest(obj, policy, False)
        except Exception as error:
            failure = error
    from .._pickler.blame import refusal_for

    refusal: SerializeError = refusal_for(failure, TrialSession(policy, 5, obj))
    refusal.verb = "fingerprint"
    raise refusal from refusal.__cause__


def _digest(obj: object, policy: Policy, opens_root: bool) -> str:
    describer = Describer(policy, obj, opens_root)
    graph = Graph(describer.shape)
    try:
        root = graph.build(obj)
    finally:
        describer.tidy()
    graph.link(describer.sharers())
    return digest_graph(root, graph.nodes)
