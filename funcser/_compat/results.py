"""What a run found."""

from __future__ import annotations

import collections
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

from funcser import __version__

from .subjects import title

OUTCOMES = OK, REFUSED_AT_SAVE, REFUSED_AT_LOAD, WRONG, CRASH = (
    "ok",
    "refused at save",
    "refused at load",
    "wrong",
    "crash",
)
FAULTS = (WRONG, CRASH)
GENERATED = "generated/"


class Result(NamedTuple):
    serializer: str
    strategy: str
    writer: str
    reader: str
    case: str
    outcome: str
    detail: str

    @property
    def subject(self) -> str:
        return title(self.serializer, self.strategy)


@dataclass
class Reproduction:
    """A fault, the smallest program found that still shows it, and a script that runs that."""

    result: Result
    program: str
    script: str


@dataclass
class Report:
    """`pythons` maps each version to its interpreter, and `sources` each case to its text."""

    command: str
    seed: int
    pythons: dict[str, str]
    notes: list[str] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    sources: dict[str, str] = field(default_factory=dict)
    reproductions: list[Reproduction] = field(default_factory=list)

    def by_subject(self) -> dict[str, list[Result]]:
        groups = collections.defaultdict(list)
        for result in self.results:
            groups[result.subject].append(result)
        return groups

    def scope(self) -> str:
        """How much was tried, in a phrase."""
        names = {result.case.partition("@")[0] for result in self.results}
        generated = sum(name.startswith(GENERATED) for name in names)
        return (
            f"{len(self.results):,} trials of {len(names) - generated:,} curated cases "
            f"and {generated:,} generated programs, seed {self.seed}"
        )

    def to_json(self) -> str:
        summary = {name: dict(tally(results)) for name, results in self.by_subject().items()}
        document = {"funcser": __version__, "summary": summary, **vars(self)}
        document["results"] = [result._asdict() for result in self.results]
        document["reproductions"] = [
            {**asdict(each), "result": each.result._asdict()} for each in self.reproductions
        ]
        return json.dumps(document, indent=1)


def tally(results: Iterable[Result]) -> collections.Counter[str]:
    counts = collections.Counter(dict.fromkeys(OUTCOMES, 0))
    counts.update(result.outcome for result in results)
    return counts


def by_pair(results: Iterable[Result]) -> dict[tuple[str, str], list[Result]]:
    groups = collections.defaultdict(list)
    for result in results:
        groups[result.writer, result.reader].append(result)
    return dict(groups)


def percent_ok(results: list[Result]) -> int:
    """Rounded down, so that 100 means all."""
    return 100 * tally(results)[OK] // len(results)


def worst(results: list[Result]) -> str:
    return max((result.outcome for result in results), key=OUTCOMES.index)


def by_crossing(results: list[Result]) -> dict[str, list[Result]]:
    """Those on one version apart from the rest: most serializers claim nothing across versions."""
    groups = {
        "same Python": [each for each in results if each.writer == each.reader],
        "across": [each for each in results if each.writer != each.reader],
    }
    return {name: found for name, found in groups.items() if found}
