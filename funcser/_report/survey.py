"""`explain`: walk an object as a save would, and keep what is worth telling."""

from __future__ import annotations

from dataclasses import replace

from .._code.scaffold import minimum_python
from .._errors import FidelityWarning, SerializeError
from .._pickler.blame import as_refusal, as_strict, unplaced, warnings_of
from .._pickler.depth import EndlessError
from .._pickler.walk import TrialSession, Visit, walk
from .._pickler.writing import write_stream
from .._policy.by_value import ValuePlan
from .._policy.engine import describe, is_definition
from .._policy.imports import ImportPlan
from .._policy.policy import Policy, checked
from .._python.frames import raise_if_interruption
from .model import Branch, Entry, Report
from .weights import heaviest


def explain(obj: object, policy: Policy | None = None) -> Report:
    """Report how `obj` would be saved, and every problem at once. Nothing is written.

    An object that cannot be saved gives a report whose `ok` is False, not an error.
    """
    session = TrialSession(checked(policy), 5, obj)
    visits = list(walk(obj, session))
    branches = _branches(visits)
    tree, imports = branches[0], _imports(visits)
    captures, size = heaviest(visits)
    doubts: list[FidelityWarning] = []
    if all(each.problem is None or isinstance(each.problem, EndlessError) for each in branches):
        # The writer has the last word, on whether it can be done and on what it imports.
        try:
            stream = write_stream(session, lambda _: True)
        except Exception as error:
            raise_if_interruption(error)
            if all(branch.problem is None for branch in branches):
                tree.problem = unplaced(error, obj)
        else:
            for branch in branches:
                branch.problem = None
            doubts = warnings_of(stream.session, visits)
            if doubts and session.policy.strict:
                tree.problem = as_strict(doubts[0])
            imports = set(stream.summary()[0])
            size = sum(memoryview(chunk).nbytes for chunk in (*stream, *stream.buffers))
    _spread_upwards(branches)
    return Report(
        tuple(branch.problem for branch in branches if branch.problem is not None),
        tuple(branch.entry for branch in branches if branch.entry is not None),
        tuple(sorted(imports)),
        captures,
        size,
        tree,
        tuple(doubts),
    )


def _branches(visits: list[Visit]) -> list[Branch]:
    """Parents come before their children."""
    branches: list[Branch] = []
    owners: dict[Visit | None, tuple[Visit, Branch]] = {}
    for visit in visits:
        owner = owners.get(visit.parent)
        problem = None if visit.error is None else as_refusal(visit)
        entry = _entry(visit, problem)
        if owner is not None and entry is None and problem is None:
            owners[visit] = owner
            continue
        step = visit.path_from(owner[0]) if owner else visit.label
        branch = Branch(step, _name(visit), entry, problem)
        if branches:
            (owner[1] if owner else branches[0]).children.append(branch)
        branches.append(branch)
        owners[visit] = visit, branch
    return branches


def _name(visit: Visit) -> str:
    plan = visit.choice and visit.choice.plan
    if type(plan) is not ImportPlan or len(plan.args) < 2:
        return describe(visit.obj)
    kind = "class" if issubclass(type(visit.obj), type) else "function"
    name = ".".join(plan.args).removeprefix("builtins.")
    return f"{kind} {name}" if callable(visit.obj) else name


def _entry(visit: Visit, problem: SerializeError | None) -> Entry | None:
    choice = visit.choice
    if choice is None:
        if problem is None or not is_definition(visit.obj):
            return None
        return Entry(visit.path, _name(visit), None, problem.reasons, False)
    plan = choice.plan
    if type(plan) is ImportPlan and not visit.label:
        return None  # A reducer's tool, which shows among the imports.
    entry = Entry(visit.path, _name(visit), choice.strategy, dict(choice.refusals), plan.portable)
    record = plan.record if type(plan) is ValuePlan else None
    if record is not None and record.source is not None:
        oldest = minimum_python(record.source)
        return replace(entry, recovered=record.recovered, minimum_python=oldest)
    if plan.portable:
        return entry
    why = record.why_no_source if record else f"{choice.strategy} saves it for this Python alone"
    return replace(entry, note=f"no source: {why}" if record else why)


def _imports(visits: list[Visit]) -> set[str]:
    plans = [visit.choice.plan for visit in visits if visit.choice is not None]
    return {plan.module for plan in plans if type(plan) is ImportPlan}


def _spread_upwards(branches: list[Branch]) -> None:
    """A class or module is only as portable as its functions."""
    for branch in reversed(branches):
        entry = branch.entry
        if entry and entry.portable and entry.name.startswith(("class ", "module ")):
            for inner in (child.entry for child in branch.children):
                if inner is not None and inner.note:
                    note = f"it holds {inner.name}"
                    branch.entry = entry = replace(entry, portable=False, note=note)
                    break
        branch.needs_attention = (
            branch.problem is not None
            or (entry is not None and not entry.portable)
            or any(child.needs_attention for child in branch.children)
        )
