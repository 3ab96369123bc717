"""`explain`: walk an object as a save would, and keep what is worth telling."""

from __future__ import annotations

from dataclasses import replace

from .._code.needs import Needs
from .._errors import SerializeError
from .._pickler.blame import as_refusal, as_strict, target_refusals, unplaced, warnings_of
from .._pickler.depth import EndlessError
from .._pickler.libraries import imported_inside
from .._pickler.readers import BYTECODE, able_pythons, in_words, needs_in
from .._pickler.session import Session
from .._pickler.walk import TrialSession, Visit, walk
from .._pickler.writing import write_stream
from .._policy.by_value import ValuePlan
from .._policy.engine import describe, is_definition
from .._policy.imports import ImportPlan
from .._policy.policy import Policy, checked
from .._python.frames import raise_if_interruption
from .._python.library import ALL
from .._python.versions import MINOR, SUPPORTED
from .model import Branch, Entry, Report
from .weights import heaviest


def explain(obj: object, policy: Policy | None = None) -> Report:
    """Report how `obj` would be saved, and every problem at once. Nothing is written.

    An object that cannot be saved gives a report whose `ok` is False, not an error.
    """
    session = TrialSession(checked(policy), 5, obj)
    visits = list(walk(obj, session))
    imports, (captures, size) = _imports(visits), heaviest(visits)
    failure, written = None, None
    if all(each.error is None or isinstance(each.error, EndlessError) for each in visits):
        # The writer has the last word, on whether it can be done and on what it imports.
        try:
            stream = write_stream(session, lambda _: True)
        except Exception as error:
            raise_if_interruption(error)
            failure = None if any(each.error for each in visits) else unplaced(error, obj)
        else:
            written, imports = (
                stream.session,
                {*stream.summary()[0], *imported_inside(stream.session)},
            )
            size = sum(memoryview(chunk).nbytes for chunk in (*stream, *stream.buffers))
    branches = _branches(visits, written)
    tree = branches[0]
    doubts = warnings_of(written, visits) if written else []
    if doubts and session.policy.strict:
        failure = as_strict(doubts[0])
    tree.problem = tree.problem or failure
    _spread_upwards(branches)
    return Report(
        tuple(branch.problem for branch in branches if branch.problem is not None),
        tuple(branch.entry for branch in branches if branch.entry is not None),
        tuple(sorted(imports)),
        captures,
        size,
        tree,
        tuple(doubts),
        able_pythons(written) if written else ALL,
    )


def _branches(visits: list[Visit], written: Session | None) -> list[Branch]:
    """Parents come before their children. `written` is the session of a save that succeeded."""
    branches: list[Branch] = []
    owners: dict[Visit | None, tuple[Visit, Branch]] = {}
    needs: dict[int, Needs] = {}
    refused: dict[int, SerializeError] = {}
    if written is not None:
        for obj, what, minors in needs_in(written):
            needs.setdefault(id(obj), {})[what] = minors
        refused = {id(obj): error for obj, error in reversed(target_refusals(written, visits))}
    for visit in visits:
        owner = owners.get(visit.parent)
        problem = as_refusal(visit) if visit.error and not written else None
        entry = _with_needs(_entry(visit, problem), visit, needs.pop(id(visit.obj), {}))
        problem = problem or refused.pop(id(visit.obj), None)
        if owner is not None and entry is None and problem is None:
            owners[visit] = owner
            continue
        step = visit.path_from(owner[0]) if owner else visit.label
        branch = Branch(step, _name(visit), entry, problem)
        if branches:
            (owner[1] if owner else branches[0]).children.append(branch)
        branches.append(branch)
        owners[visit] = visit, branch
    # What only a reducer made has no visit of its own.
    branches[0].problem = branches[0].problem or next(iter(refused.values()), None)
    return branches


def _with_needs(entry: Entry | None, visit: Visit, needs: Needs) -> Entry | None:
    if not needs or (entry and not entry.portable):
        return entry
    entry = entry or Entry(visit.path, _name(visit), "pickle", {}, True)
    if BYTECODE in needs:
        return replace(entry, portable=False, note="its own way of pickling saves bytecode")
    oldest = min(ALL.difference(*needs.values()) | {MINOR})
    words = tuple(in_words(*need) for need in needs.items())
    return replace(entry, minimum_python=(3, oldest), needs=words)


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
        return replace(entry, recovered=record.recovered, minimum_python=SUPPORTED[0])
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
