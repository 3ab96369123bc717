"""Random generators, saved at a random pause on one Python and resumed on another.

FUNCSER_GENERATORS=10000 runs the full size, and FUNCSER_SEED chooses another series. Add `-s` to
see the counts.
"""

import collections
import os
import pickle
import subprocess
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, assume, given, seed, settings
from hypothesis import strategies as st
from random_generators import write_program

COUNT = int(os.environ.get("FUNCSER_GENERATORS", 200))
ACTIONS = ["next"] * 8 + ["send"] * 8 + ["throw"] * 3 + ["close"]


class Worker:
    def __init__(self, python):
        command = [python.executable, "-c", "import resuming_worker; resuming_worker.main()"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(command, cwd=Path(__file__).parent, **pipes)

    def __call__(self, *request):
        pickle.dump(request, self.process.stdin)
        self.process.stdin.flush()
        answer = pickle.load(self.process.stdout)  # A crash ends the stream.
        if isinstance(answer, Exception):
            raise answer
        return answer


@pytest.fixture(scope="module")
def workers(pythons):
    started = {repr(python): Worker(python) for python in pythons}
    yield started
    for worker in started.values():
        worker.process.communicate(pickle.dumps(None))


@pytest.mark.once
def test_the_rest_of_the_run_and_its_side_effects_equal_the_originals(workers):
    counts, versions = collections.Counter(), st.sampled_from(list(workers))

    @seed(int(os.environ.get("FUNCSER_SEED", 0)))
    @settings(
        max_examples=COUNT,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate],
    )
    # Hypothesis's own draws favour small programs, so half come from a plain seed.
    @given(st.randoms() | st.randoms(use_true_random=True), versions, versions)
    def check(random, writer, reader):
        text = write_program(random.randrange)
        actions = ["next", *random.choices(ACTIONS, k=29)]
        whole = workers[writer]("unbroken", text, actions)
        # An async generator that "gave" an item is paused too.
        states = ("paused", "gave") if "yield 'last'" in text else ("paused",)
        pauses = [index + 1 for index, each in enumerate(whole[0]) if each[1] in states]
        assume(pauses)
        if workers[reader]("unbroken", text, actions) != whole:
            counts["resumed where they were saved, as the two Pythons run them differently"] += 1
            reader = writer
        cut, has_source = random.choice(pauses), random.random() < 0.9
        payload, before, original = workers[writer]("save", text, has_source, actions, cut)
        context = (
            f"{writer} to {reader}, {has_source=}, {actions[:cut]} then {actions[cut:]}:\n{text}"
        )
        assert original == whole, f"the save disturbed it, {context}"
        counts["all"] += 1
        if isinstance(payload, str):
            counts["refused"] += 1
            print(payload, context)
            return
        again = random.randrange(4) if random.random() < 0.3 else None
        try:
            rest = workers[reader]("resume", payload, before, actions[cut:], again)
        except RuntimeError as error:
            raise AssertionError(context) from error
        for ours, theirs in zip(rest, (whole[0][cut:], whole[1]), strict=True):
            assert ours == theirs, context

    check()
    print(dict(counts))
    assert counts["all"] >= COUNT
    assert counts["refused"] <= 0.01 * counts["all"]
