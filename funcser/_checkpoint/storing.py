"""Take a checkpoint's roots apart, ready to be written."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable
from functools import partial
from typing import Any

from .._envelope.contents import Contents, is_large
from .._kinds.savers import GENERATORS
from .._kinds.steps import Step
from .._pickler.answers import Answers
from .._pickler.reducer import strategy_plans
from .._pickler.writing import try_write, write
from .._policy.by_value import ValuePlan
from .._policy.policy import Policy
from .._rebuild.checkpoints import checkpoint, state_only
from . import graph
from .definitions import label, methods_of
from .survey import Survey


def take_apart(roots: dict[str, Any], policy: Policy) -> Contents:
    """Raises `SerializeError`, with the path from a root, if they cannot be saved."""
    plan_of, answers = strategy_plans(policy), Answers()
    survey = Survey(roots, lambda definition: type(plan_of(definition)) is ValuePlan)
    named = [*roots.items(), *((f"{each.path} -> state", each.state) for each in survey.stateful)]
    options: dict[str, Any] = {"out_of_band": is_large, "answers": answers}
    options["asked_for"] = roots.values()
    written = try_write(_whole(roots, survey), policy, _stand_ins(survey), **options)
    if written is None:
        _leave_out_unsavable(survey, policy, answers)
        written = try_write(_whole(roots, survey), policy, _stand_ins(survey), **options)
    if written is not None and not written.loose_links:
        written.give_warnings(named)
        return Contents(written)
    links = {} if written is None else written.loose_links
    whole, intercept = _whole(roots, survey, links.values()), _stand_ins(survey, links)
    return Contents(write(whole, policy, intercept=intercept, roots=named, **options))


def _whole(roots: dict[str, Any], survey: Survey, links: Iterable[object] = ()) -> Step:
    notes = {
        "states": [each.note() for each in survey.stateful],
        # A class that the reader knows is not loaded again, and nor is what its methods use.
        "methods": [(cls, methods_of(cls)) for cls in survey.classes],
        "digests": survey.digests(),
        "constants": survey.constants(),
        "siblings": survey.siblings(),
        # Weak references that lead out of the checkpoint. A restore keeps the live ones.
        "links": list(links),
    }
    return Step(checkpoint, (roots, notes))


def _stand_ins(survey: Survey, links: Container[int] = ()) -> Callable[[Any], Any]:
    left_out = {id(each.obj) for each in survey.stateful if not each.is_whole}
    return lambda obj: graph.kind(obj).dead(obj) if id(obj) in links else _stand_in(left_out, obj)


def _stand_in(left_out: set[int], obj: object) -> Any:
    return (state_only, (label(type(obj)),)) if id(obj) in left_out else None


def _leave_out_unsavable(survey: Survey, policy: Policy, answers: Answers) -> None:
    others = {id(each.obj) for each in survey.stateful}
    intercept = partial(_stand_in, others)
    for each in survey.stateful:
        if each.is_whole and each.saver.stage != GENERATORS:
            others.remove(id(each.obj))
            alone = try_write((each.obj, each.code), policy, intercept, bool, answers)
            each.is_whole = alone is not None
            others.add(id(each.obj))
