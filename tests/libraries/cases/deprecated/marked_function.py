"""A script's function that is marked with the Deprecated package loads without the script."""

from deprecated import deprecated

NEEDS = ["deprecated"]


@deprecated(reason="use sum")
def add(a, b):
    return a + b


def value():
    return add(1, 2)


PROBE = "result = v()"
