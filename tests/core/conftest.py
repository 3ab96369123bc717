import importlib
import io
import pickle
import sys
import textwrap

import pytest

import funcser
from funcser._pickler.writing import WritingSession, write_iteratively
from funcser._pickler.written import Written


@pytest.fixture
def package(tmp_path, monkeypatch):
    """Write files where only this process can import them, and import the module `name`."""
    folder = tmp_path / "local"
    folder.mkdir()
    monkeypatch.syspath_prepend(folder)

    def write(name, files):
        for path, text in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(textwrap.dedent(text))
        importlib.invalidate_caches()
        return importlib.import_module(name)

    yield write
    for name, module in list(sys.modules.items()):
        if str(folder) in str(vars(module).get("__file__") if module else ""):
            del sys.modules[name]


def _iteratively(value):
    written = Written()
    written.session = WritingSession(funcser.Policy(), 5, value)
    write_iteratively(written, {})
    return written.joined()


def _with_class(value, protocol=None):
    file = io.BytesIO()
    funcser.Pickler(file, protocol).dump(value)
    return file.getvalue()


def _as_guest(value):
    file = io.BytesIO()
    host = type("Host", (pickle.Pickler,), {"reducer_override": funcser.Reducer()})
    host(file).dump(value)
    return file.getvalue()


_WRITERS = {
    "dumps": funcser.dumps,
    "iterative": _iteratively,
    "Pickler": lambda value: _with_class(value, 2),
    "Reducer": _as_guest,
}


@pytest.fixture
def ship(other_python):
    """Save by every writer, probe each copy in another process, and return what they agree on."""

    def run(probe, value, without=()):
        names = [name for name in _WRITERS if name not in without]
        payloads = [_WRITERS[name](value) for name in names]
        each = f"""
import funcser, gc
result = []
for payload in v:
    scope = {{"v": funcser.loads(payload)}}
    exec({textwrap.dedent(probe)!r}, scope)
    result.append(repr(scope["result"]))
    del scope
    from funcser._rebuild import identity
    identity._by_id.clear()  # So that each payload builds its own classes.
"""
        results = dict(zip(names, other_python.run(each, payloads), strict=True))
        assert len(set(results.values())) == 1, results
        return eval(results["dumps"])

    return run
