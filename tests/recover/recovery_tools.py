from types import FunctionType

from funcser._code.recover import recover
from funcser._code.recover.compare import Comparison
from funcser._code.recover.limits import Budget
from funcser._code.scaffold import compile_source
from funcser._code.syntax import quiet_compile


def define(text, flags=0):
    """Give the `f` that `text` defines. No file or cache holds the text."""
    namespace = {"__name__": "__main__"}
    exec(quiet_compile(text, "exec", flags), namespace)
    return namespace["f"]


def recovered(function):
    source = recover(function.__code__)
    assert not isinstance(source, str), source
    return source


def rebuilt(function):
    """Give a function that is compiled from the text recovered for `function`."""
    code = compile_source(recovered(function))
    twin = FunctionType(
        code, function.__globals__, None, function.__defaults__, function.__closure__
    )
    twin.__kwdefaults__ = function.__kwdefaults__
    return twin


def alike(first, second):
    return Comparison(Budget(10**6)).same_code(first.__code__, second.__code__)
