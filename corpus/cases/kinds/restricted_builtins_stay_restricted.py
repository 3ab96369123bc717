"""A function whose globals have built-ins of their own sees those and no others."""

import types


def measure(text):
    try:
        return len(text), abs(-1)
    except missing:
        return len(text), "no abs"


missing = NameError
space = {"__builtins__": {"len": str.upper}, "missing": missing}
value = types.FunctionType(measure.__code__, space)
PROBE = "result = v('abc')"
