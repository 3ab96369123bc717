"""Find the values that make a payload large."""

from __future__ import annotations

import heapq

from .._pickler.walk import Visit
from .._policy.by_value import ValuePlan
from .._policy.engine import describe, is_definition
from .model import Capture

_MOST_CAPTURES = 10
# A value is reported by its parts if those with this share of it, together, have that share.
_HEAVY_PART, _MOST_OF_IT = 0.1, 0.8
_WORTH_SPLITTING = 1024


def heaviest(visits: list[Visit]) -> tuple[tuple[Capture, ...], int]:
    """The heaviest captures, and the size of everything. What is shared counts once."""
    totals, parts = _weigh(visits)
    found, pending = [], [visits[0]]
    for visit in pending:
        inner, total = parts.get(visit, []), totals[visit]
        heavy = sum(totals[part] for part in inner if totals[part] >= total * _HEAVY_PART)
        is_lopsided = total >= _WORTH_SPLITTING and heavy >= total * _MOST_OF_IT
        is_root = visit.parent is None
        if is_lopsided or is_definition(visit.obj) or (is_root and inner and heavy):
            pending += inner
        elif total and visit.choice is None:
            found.append(visit)
    chosen = heapq.nlargest(_MOST_CAPTURES, found, key=totals.__getitem__)
    captures = tuple(Capture(each.path, describe(each.obj), totals[each]) for each in chosen)
    return captures, totals[visits[0]]


def _weigh(visits: list[Visit]) -> tuple[dict[Visit, int], dict[Visit, list[Visit]]]:
    """Each visit's size with all under it, and its nearest parts that have a name."""
    totals, records = {}, set()
    holders: dict[Visit, Visit] = {}
    parts: dict[Visit, list[Visit]] = {}
    for visit in visits:
        totals[visit] = visit.size
        plan = visit.choice and visit.choice.plan
        if type(plan) is ValuePlan and plan.record is not None and plan.record not in records:
            records.add(plan.record)
            totals[visit] += len(plan.record.data)
        holders[visit] = visit if visit.label or visit.parent is None else holders[visit.parent]
        if visit.label and visit.parent is not None:
            parts.setdefault(holders[visit.parent], []).append(visit)
    for visit in reversed(visits):
        if visit.parent is not None:
            totals[visit.parent] += totals[visit]
    return totals, parts
