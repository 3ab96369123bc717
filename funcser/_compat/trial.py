"""One case, one writer: what became of it with each subject and each reader."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from funcser.corpus import Case

from .environments import Python
from .pool import Pool, Reply
from .results import CRASH, GENERATED, OK, REFUSED_AT_LOAD, REFUSED_AT_SAVE, WRONG, Result
from .subjects import Subject

Verdict = tuple[str, str]

SECOND_LOAD = "at a second load"
_IN_A_ROW = 3


class BadCaseError(Exception):
    """A case fails or varies with no serializer involved, so it can show nothing."""


@dataclass
class Trial:
    """`timeout` is the processor time that a load gets, beyond what the case itself needs."""

    pool: Pool
    case: Case
    writer: Python
    timeout: float

    def __post_init__(self) -> None:
        baseline = self._observe()
        self._expected, self._probe = baseline["lines"], baseline["probe"]
        self._limit = self.timeout + 5 * baseline["seconds"]
        self._is_steady = False

    def results(self, subject: Subject, readers: Sequence[Python]) -> list[Result]:
        verdicts = [self._copy(subject)] if subject.copies else self._cross(subject, readers)
        names = subject.serializer, subject.strategy, str(self.writer)
        return [
            Result(*names, str(reader), self.case.name, *verdict)
            for reader, verdict in zip(readers, verdicts, strict=True)
        ]

    def _write(self, job: str, code: str) -> Reply:
        arguments = self.case.source, self.pool.hidden
        return self.pool.ask(self.writer, job, code, *arguments, limit=self.timeout * 10)

    def _observe(self) -> dict[str, Any]:
        reply = self._write("observe", "")
        if reply.crash or reply.error:
            raise BadCaseError(reply.crash or reply.error)
        return reply.answer

    def _cross(self, subject: Subject, readers: Sequence[Python]) -> Iterator[Verdict]:
        saved = self._write("save", subject.code)
        verdict = self._judge(saved, "saving changed the original: ")
        for reader in readers:
            if verdict[0] != OK:
                yield verdict
                continue
            yield self._read(subject, reader, saved.answer)

    def _read(self, subject: Subject, reader: Python, saved: dict[str, Any]) -> Verdict:
        history, payload = self.case.history, saved["payload"]

        def ask(job: str, given: object) -> Reply:
            return self.pool.ask(reader, job, subject.code, given, self._probe, limit=self._limit)

        if history == "home":
            arguments = subject.code, self.case.source, self.pool.hidden, subject.code
            limit = self.timeout * 10
            reply = self.pool.ask(
                self.writer, "send_home", *arguments, reader.executable, limit=limit
            )
            return self._judge(reply, "back home: ")
        if history == "changed":
            return self._judge(ask("load_each", [(payload, True), (saved["changed"], True)]))
        if history == "in a row":
            reply = ask("load_each", [(payload, True)] * _IN_A_ROW)
            return self._judge(reply, "in a row: ", _IN_A_ROW)
        verdict = self._judge(ask("load", payload))
        if verdict[0] != OK or not (history == "twice" or self.case.name.startswith(GENERATED)):
            return verdict
        outcome, detail = self._judge(ask("load_each", [(payload, False), (payload, True)]))
        return outcome, detail and f"{SECOND_LOAD}: {detail}"

    def _copy(self, subject: Subject) -> Verdict:
        reply = self._write("copy", subject.code)
        verdict = self._judge(reply)
        if verdict[0] == OK and reply.answer["leaks"]:
            return WRONG, f"using the copy changed the original: {reply.answer['leaks'][0][:400]}"
        return verdict

    def _judge(self, reply: Reply, preface: str = "", times: int = 1) -> Verdict:
        outcome, detail = judge(reply, self._expected * times)
        if outcome != WRONG or reply.error:
            return outcome, detail
        if not self._is_steady and self._observe()["lines"] != self._expected:
            raise BadCaseError("its result differs from run to run")
        self._is_steady = True
        return outcome, preface + detail


def judge(reply: Reply, expected: list[str]) -> Verdict:
    if reply.crash:
        return CRASH, f"{reply.crash} during {reply.stage}"
    if not reply.error:
        actual = reply.answer["lines"]
        return (OK, "") if actual == expected else (WRONG, difference(expected, actual))
    if reply.stage in ("save", "copy"):
        return REFUSED_AT_SAVE, reply.error
    if reply.stage == "load":
        return REFUSED_AT_LOAD, reply.error
    return WRONG, f"{reply.stage} raised {reply.error}"


def difference(expected: list[str], actual: list[str]) -> str:
    """The first line that differs, cut down to its start and the place where it does."""
    pairs = itertools.zip_longest(expected, actual, fillvalue="(nothing)")
    first, second = next((pair for pair in pairs if pair[0] != pair[1]), ("", "(nothing)"))
    at = sum(itertools.takewhile(bool, map(operator.eq, first, second)))

    def cut(line: str) -> str:
        line = line[: at + 100] + " ..." * (len(line) > at + 100)
        return line if at < 140 else f"{line[:60]} ... {line[at - 60 :]}"

    return f"expected {cut(first)}\n but got {cut(second)}"
