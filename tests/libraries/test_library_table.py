"""Each case fares as the table in docs/libraries.md says: it works, warns or is refused."""

import os

import library_trials as trials
import pytest

CASES = trials.all_cases()


@pytest.mark.once
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("group", sorted(set(map(trials.group_of, CASES))))
def test_the_cases_fare_as_the_table_says(group):
    cases = [case for case in CASES if trials.group_of(case) == group and trials.can_run(case)]
    if not cases:
        pytest.skip("needs the libraries extra")
    page, answers = trials.PAGE.read_text(), trials.try_cases(cases)
    assert {c.stem: a for c, a in answers.items() if trials.row(c, a["outcome"]) not in page} == {}


def test_the_table_has_one_acceptable_row_for_each_case():
    rows = trials.PAGE.read_text().partition(trials.HEADING)[2].splitlines(keepends=True)
    for case, row in zip(CASES, rows, strict=True):
        assert row in [trials.row(case, outcome) for outcome in ("works", "warns", "refuses")]
