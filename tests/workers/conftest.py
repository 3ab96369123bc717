import textwrap

import pytest

import funcser


@pytest.fixture
def reader(other_python):
    """Run statements in another process, with the payloads as `v`; give their `result`."""

    def run(probe, *payloads):
        start = "import funcser, gc, pickle\nfrom funcser import loads, Policy, restore\n"
        return other_python.run(start + textwrap.dedent(probe), payloads)

    return run


@pytest.fixture
def saves(script):
    """Run a script, then each statement in it; `save(x)` there adds a payload to the result."""

    def run(text, *statements):
        space, payloads = script(text), []
        space["save"] = lambda value: payloads.append(funcser.dumps(value))
        for statement in statements:
            exec(statement, space)
        return payloads

    return run
