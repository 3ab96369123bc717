"""Small steps that the tests of source capture share."""

import types

from funcser._code.capture import find_source
from funcser._code.scaffold import compile_source
from funcser._code.source import Source


def run_file(path, content):
    """Write a file, run it, and return its globals."""
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    namespace = {"__name__": "sample"}
    exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), namespace)
    return namespace


def source_of(function):
    """Capture without the decompiler, and take the result through its wire form."""
    source = find_source(function.__code__, function.__globals__)
    assert isinstance(source, Source), source
    return Source.unpack(source.pack())


def rebuild(function, source=None, filename=None):
    """Make `function` again from its source alone."""
    code = compile_source(source or source_of(function), filename)
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    closure = tuple(cells[name] for name in code.co_freevars)
    return types.FunctionType(code, function.__globals__, None, function.__defaults__, closure)
