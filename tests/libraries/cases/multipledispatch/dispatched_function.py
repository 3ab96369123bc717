"""A function with two cases."""

from multipledispatch import dispatch

NEEDS = ["multipledispatch"]
REPORT = "https://github.com/mrocklin/multipledispatch/issues/19"


@dispatch(int)
def step(x):
    return x + 1


@dispatch(float)
def step(x):  # noqa: F811
    return x - 1


value = step
PROBE = "result = v(1), v(1.0)"
