"""Plan a run, carry it out on a few threads, and gather what it finds."""

from __future__ import annotations

import collections
import contextlib
import functools
import itertools
import json
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from funcser import corpus
from funcser.corpus import Case

from . import discovery
from .discovery import UnusableError, label
from .environments import Python
from .pool import Pool
from .results import FAULTS, GENERATED, OK, Report, Reproduction, Result
from .script import reproducing_script
from .shrinking import shrink
from .subjects import Subject, import_paths
from .trial import BadCaseError, Trial

Pair = tuple[Python, Python]
# Beyond this many programs, a report keeps the text of only those that did not come back.
_SOURCES_KEPT = 500


@dataclass(frozen=True)
class Settings:
    """`spread` says where a case goes: to "all" pairs, those of one "writer", or one "pair"."""

    subjects: Sequence[Subject]
    pairs: Sequence[Pair]
    cases: Sequence[Case] = ()
    programs: int = 0
    seed: int = 0
    spread: str = "all"
    hidden: bool = False
    timeout: float = 3
    jobs: int = 2
    shrink: int = 1
    journal: Path | None = None


@dataclass
class _Findings:
    results: list[Result]
    notes: list[str]


def run(
    settings: Settings,
    command: str = "",
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> Report:
    versions = sorted({each for pair in settings.pairs for each in pair}, key=lambda p: p.version)
    report = Report(command, settings.seed, {str(each): each.executable for each in versions})
    suite = _Suite(settings, versions)
    report.notes += suite.lacking()
    # Serializers do not share workers: importing one can change what another does.
    families = collections.defaultdict(list)
    for subject in settings.subjects:
        families[subject.modules[0]].append(subject)
    count = len(settings.cases) + settings.programs
    steps = itertools.count(1)
    for family, subjects in families.items():
        codes = [subject.code for subject in subjects]
        with Pool(codes, import_paths(subjects), settings.hidden) as pool:
            for findings in suite.try_all(pool, family, subjects):
                report.results += findings.results
                report.notes += [note for note in findings.notes if note not in report.notes]
                progress(next(steps), count * len(families))
            report.reproductions += suite.reproduce(pool, subjects, report.results)
    order = {str(subject): index for index, subject in enumerate(settings.subjects)}
    report.results.sort(key=lambda result: order[result.subject])
    brief = settings.programs > _SOURCES_KEPT
    names = dict.fromkeys(each.case for each in report.results if each.outcome != OK or not brief)
    report.sources = {name: suite.case_named(name).text for name in names}
    return report


class _Suite:
    def __init__(self, settings: Settings, pythons: list[Python]) -> None:
        self.settings = settings
        self.pythons = {str(python): python for python in pythons}
        self.curated = {case.name: case for case in settings.cases}
        needs = sorted({need for case in settings.cases for need in case.needs})
        self.modules = {
            python: set(discovery.examine(python.executable, needs).modules if needs else ())
            for python in pythons
        }
        self.journal = _Journal(settings)

    def try_all(self, pool: Pool, family: str, subjects: list[Subject]) -> Iterator[_Findings]:
        def attempt(index: int) -> _Findings:
            return self.journal.once(f"{family} {index}", lambda: self._try(pool, subjects, index))

        threads = ThreadPoolExecutor(self.settings.jobs)
        try:
            yield from threads.map(
                attempt, range(len(self.settings.cases) + self.settings.programs)
            )
        finally:
            threads.shutdown(cancel_futures=True)

    def lacking(self) -> Iterator[str]:
        needs = {need for case in self.settings.cases for need in case.needs}
        for python, modules in self.modules.items():
            if absent := ", ".join(sorted(needs - modules)):
                yield f"Python {python} skips the cases that need {absent}; --with installs them"

    def case_named(self, name: str) -> Case:
        if name in self.curated:
            return self.curated[name]
        seed, _, version = name.removeprefix(GENERATED).partition("@")
        return _program(seed, (3, int(version.partition(".")[2] or 10)))

    def _try(self, pool: Pool, subjects: list[Subject], index: int) -> _Findings:
        findings, cases = _Findings([], []), self.settings.cases
        if index < len(cases) and cases[index].reads_source:
            subjects = [each for each in subjects if not (each.omits_source or pool.hidden)]
        for copies in (False, True):
            chosen = [subject for subject in subjects if subject.copies == copies]
            for (case, writer), readers in self._plan(index, copies).items() if chosen else ():
                try:
                    trial = Trial(pool, case, writer, self.settings.timeout)
                    for subject in chosen:
                        try:
                            findings.results += trial.results(subject, readers)
                        except UnusableError as error:
                            findings.notes.append(f"{subject} was skipped: {error}")
                except BadCaseError as error:
                    findings.notes.append(f"{case.name} cannot be used on {writer}: {error}")
                except UnusableError as error:
                    findings.notes.append(str(error))
        return findings

    def _plan(self, index: int, copies: bool) -> dict[tuple[Case, Python], list[Python]]:
        """Which readers get the case numbered `index` from which writer."""
        settings, pairs = self.settings, list(self.settings.pairs)
        if copies:
            pairs = list(dict.fromkeys((writer, writer) for writer, _ in pairs))
        curated = settings.cases[index] if index < len(settings.cases) else None
        if curated:
            fits = not copies or (curated.copyable and curated.history == "once")
            pairs = [pair for pair in pairs if fits and all(self._runs(curated, p) for p in pair)]
        number = index if curated else index - len(settings.cases)
        if pairs and settings.spread == "pair":
            pairs = [pairs[(number + settings.seed) % len(pairs)]]
        elif pairs and settings.spread == "writer":
            writers = list(dict.fromkeys(writer for writer, _ in pairs))
            chosen = writers[(number + settings.seed) % len(writers)]
            pairs = [pair for pair in pairs if pair[0] == chosen]
        seed = f"{settings.seed}-{number}{'-copy' * copies}"
        plan = collections.defaultdict(list)
        for writer, reader in pairs:
            case = curated or _program(seed, min(writer.version, reader.version))
            plan[case, writer].append(reader)
        return plan

    def _runs(self, case: Case, python: Python) -> bool:
        return python.version >= case.min_python and self.modules[python].issuperset(case.needs)

    def reproduce(
        self, pool: Pool, subjects: list[Subject], results: list[Result]
    ) -> list[Reproduction]:
        """Shrink the first few wrong values and crashes of each subject."""
        chosen = []
        for subject, outcome in itertools.product(subjects, FAULTS):
            faults = [r for r in results if r.outcome == outcome and r.subject == str(subject)]
            # A history's case is short already, and shows its fault under `--cases`.
            faults = [r for r in faults if self.case_named(r.case).history in ("once", "twice")]
            faults.sort(key=lambda result: not result.case.startswith(GENERATED))
            distinct = {result.case: result for result in reversed(faults)}
            first = list(dict.fromkeys(result.case for result in faults))[: self.settings.shrink]
            chosen += [(subject, distinct[name]) for name in first]
        with ThreadPoolExecutor(self.settings.jobs) as threads:
            return list(threads.map(lambda each: self._reproduce(pool, *each), chosen))

    def _reproduce(self, pool: Pool, subject: Subject, result: Result) -> Reproduction:
        writer, reader = self.pythons[result.writer], self.pythons[result.reader]
        last = [result]

        def still_fails(case: Case) -> bool:
            with contextlib.suppress(BadCaseError, UnusableError):
                # A smaller program may loop for ever, and there are many to try.
                (found,) = Trial(pool, case, writer, 0.2).results(subject, [reader])
                if found.outcome == result.outcome and "hung" not in found.detail:
                    last[0] = found
                    return True
            return False

        case = self.case_named(result.case)
        if result.case not in self.curated and "hung" not in result.detail:
            case = shrink(case, still_fails)
        script = reproducing_script(last[0], case, subject, (writer, reader), pool)
        return Reproduction(last[0], case.text, script)


@functools.lru_cache(64)
def _program(seed: str, python: tuple[int, int]) -> Case:
    """A generated case, under a name from which it can be made again."""
    case = corpus.program(seed, python, copyable=seed.endswith("-copy"))
    gate = f"@{label(case.min_python)}" if case.min_python > (3, 10) else ""
    return Case(f"{GENERATED}{seed}{gate}", case.source)


class _Journal:
    """A file with a line for each finished piece of a run, so that a run can be resumed."""

    def __init__(self, settings: Settings) -> None:
        self._path = settings.journal
        self._done: dict[str, _Findings] = {}
        if self._path is None:
            return
        pairs = [f"{writer}:{reader}" for writer, reader in settings.pairs]
        names = [*map(str, settings.subjects), *(case.name for case in settings.cases)]
        header = json.dumps([settings.seed, settings.spread, settings.hidden, pairs, names])
        lines = self._path.read_text("utf-8").splitlines() if self._path.exists() else []
        if lines and lines[0] != header:
            raise ValueError(f"{self._path} is not the journal of a run with these options")
        # A run that was killed may have left half a line: end it, and do that piece again.
        self._append("" if lines else header)
        for line in lines[1:]:
            with contextlib.suppress(ValueError):
                key, results = json.loads(line)
                self._done[key] = _Findings([Result(*each) for each in results], [])

    def once(self, key: str, work: Callable[[], _Findings]) -> _Findings:
        if key in self._done:
            return self._done[key]
        findings = work()
        if not findings.notes:
            self._append(json.dumps([key, findings.results]))
        return findings

    def _append(self, line: str) -> None:
        if self._path is not None:
            with self._path.open("ab", buffering=0) as file:
                file.write(line.encode() + b"\n")
