"""One run of `funcser compat`, from its arguments to its files and status."""

from __future__ import annotations

import argparse
import itertools
import os
import re
import shlex
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from funcser import corpus
from funcser.corpus import Case

from . import environments, pictures, subjects, suite, tables
from .discovery import VERSIONS, label
from .environments import Python
from .results import FAULTS, Report
from .subjects import PEERS

_FILES = ("json", "html", "svg", "markdown")


def main(args: argparse.Namespace) -> int:
    try:
        _check_outputs(args)
        chosen = subjects.choose(args.serializer, args.strategy)
        if not chosen:
            raise ValueError("none of those serializers has a deepcopy")
        cases = _cases(args)
        found = environments.survey(
            args.python or _versions(args.pair),
            args.requirements,
            subjects.requirements(chosen),
            _say,
        )
        for note in found.notes:
            _say(f"note: {note}")
        if args.python and not found.is_complete:
            raise ValueError("a Python that was asked for cannot be used")
        if len(found.pythons) < len(set(args.python)):
            _say("note: of several interpreters of one version, only one is used")
        settings = _settings(args, chosen, _pairs(args.pair, found.pythons), cases)
        report = suite.run(settings, _command(), _Progress())
        _present(report, args, found.notes)
    except (ValueError, OSError) as error:
        _say(f"funcser compat: {error}")
        return 2
    except KeyboardInterrupt:
        _say("\nfuncser compat: interrupted")
        return 130
    return _status(report, chosen, named=bool(args.serializer or args.strategy))


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _command() -> str:
    return shlex.join(["funcser", "compat", *sys.argv[1 + (sys.argv[1:2] == ["compat"]) :]])


def _check_outputs(args: argparse.Namespace) -> None:
    """Fail now, and not after the run."""
    for path in map(Path, filter(None, (getattr(args, kind) for kind in _FILES))):
        if path.is_dir() or not path.parent.is_dir():
            raise ValueError(f"cannot write {path}: it must be a file in a folder that exists")
    if args.markdown:
        tables.markdown(Report("", 0, {}), _text_of(args.markdown))


def _text_of(path: str) -> str:
    return Path(path).read_text("utf-8") if os.path.exists(path) else ""


def _cases(args: argparse.Namespace) -> list[Case]:
    if not args.cases:
        # Importing their packages again for every trial would take most of a quick run.
        curated = [case for case in corpus.cases() if args.full or not case.needs]
        return curated + corpus.histories()
    paths = [path for path in args.cases if path != "none"]
    cases = corpus.cases(*paths) if paths else []
    if paths and not cases:
        raise ValueError(f"there is no case in {', '.join(paths)}")
    for case in cases:
        _ = case.history  # It raises if there is no such history.
    if len({case.name for case in cases}) < len(cases):
        raise ValueError("two cases have one name; give the folder that holds both")
    return cases


def _versions(pairs: list[str]) -> list[str]:
    """The only versions that `pairs` can use, if it limits them."""
    for pair in pairs:
        if not re.fullmatch(r"(3\.\d+|all):(3\.\d+|all)", pair):
            raise ValueError(f"--pair {pair}: expected WRITER:READER, such as 3.10:3.15")
    sides = {side for pair in pairs for side in pair.split(":")}
    return [] if "all" in sides else sorted(sides)


def _pairs(wanted: list[str], pythons: list[Python]) -> list[suite.Pair]:
    _versions(wanted)
    sides = {"all": pythons, **{str(python): [python] for python in pythons}}
    pairs: list[suite.Pair] = []
    for pair in wanted or ["all:all"]:
        for side in pair.split(":"):
            if not sides.get(side):
                raise ValueError(f"found no usable Python{'' if side == 'all' else ' ' + side}")
        writer, reader = pair.split(":")
        pairs += itertools.product(sides[writer], sides[reader])
    return list(dict.fromkeys(pairs))


def _settings(
    args: argparse.Namespace,
    chosen: list[subjects.Subject],
    pairs: list[suite.Pair],
    cases: list[Case],
) -> suite.Settings:
    return suite.Settings(
        subjects=chosen,
        pairs=pairs,
        cases=cases,
        programs=args.programs,
        seed=args.seed,
        spread=args.spread or ("all" if args.full or len(pairs) <= 4 else "writer"),
        hidden=args.hide_source,
        timeout=args.timeout,
        jobs=args.jobs or min(os.cpu_count() or 1, 4),
        shrink=args.shrink,
        journal=Path(args.resume) if args.resume else None,
    )


class _Progress:
    """A bar on a terminal; elsewhere, a line for each tenth."""

    def __init__(self) -> None:
        self._started, self._shown = time.monotonic(), 0

    def __call__(self, done: int, total: int) -> None:
        live = sys.stderr.isatty()
        step = done * (1000 if live else 10) // total
        if step > self._shown:
            self._shown = step
            bar = ("#" * (30 * done // total)).ljust(30, ".")
            line = f"[{bar}] {100 * done // total:3}%  {time.monotonic() - self._started:.0f} s"
            print(line, end="\r" if live and done < total else "\n", file=sys.stderr, flush=True)


def _present(report: Report, args: argparse.Namespace, earlier_notes: list[str]) -> None:
    lacking = [label(version) for version in VERSIONS if label(version) not in report.pythons]
    if lacking and not (args.python or args.pair):
        report.notes.append(f"Python {', '.join(lacking)}: not found")
    if report.results:
        print(tables.terminal(report, shutil.get_terminal_size().columns))
    for note in report.notes:
        _say(f"note: {note}")
    report.notes[:0] = earlier_notes
    renderers: dict[str, Callable[[], str]] = {
        "json": report.to_json,
        "html": lambda: pictures.html(report),
        "svg": lambda: pictures.svg(report),
        "markdown": lambda: tables.markdown(report, _text_of(args.markdown)),
    }
    for kind in _FILES:
        if path := getattr(args, kind):
            Path(path).write_text(renderers[kind](), "utf-8", "backslashreplace")
            print(f"Wrote {path}")
    if report.reproductions:
        _write_scripts(report, Path(args.scripts or tempfile.mkdtemp(prefix="funcser-compat-")))


def _write_scripts(report: Report, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    print("\nScripts that each show a fault:")
    for each in report.reproductions:
        words = re.findall(
            r"[^\W_]+", f"{each.result.subject} {each.result.outcome} {each.result.case}"
        )
        path = folder / f"{'_'.join(words)}.py"
        path.write_text(each.script, "utf-8", "backslashreplace")
        print(f"  {path}")


def _status(report: Report, chosen: list[subjects.Subject], named: bool) -> int:
    # What the well-known peers get wrong is a finding, and no reason to fail a build.
    judged = [result for result in report.results if result.serializer not in (*PEERS, "copy")]
    if any(result.outcome in FAULTS for result in judged):
        return 1
    untried = {str(subject) for subject in chosen} - report.by_subject().keys()
    if not report.results or (named and untried):
        _say(f"funcser compat: nothing could be tried with {', '.join(sorted(untried))}")
        return 2
    return 0
