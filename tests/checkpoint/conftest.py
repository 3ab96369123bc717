"""Fixtures for saving from one set of roots, or one script, and restoring into another."""

import signal
import sys
import textwrap
import types

import pytest

import funcser


@pytest.fixture(autouse=True)
def own_sigterm_handler():
    before = signal.getsignal(signal.SIGTERM)
    yield
    signal.signal(signal.SIGTERM, before)


@pytest.fixture
def saved(tmp_path):
    """Save these roots, and return the path."""
    return lambda **roots: funcser.Checkpoint(**roots).save(tmp_path / "run")


@pytest.fixture
def restored():
    """Restore a path into these roots, all of it, and return the checkpoint."""

    def restore(path, **roots):
        checkpoint = funcser.Checkpoint(**roots)
        checkpoint.restore(path).assert_consumed()
        return checkpoint

    return restore


@pytest.fixture
def script(tmp_path, monkeypatch):
    """Run text, with some (old, new) edits, as a new `__main__` of this process."""
    files = (tmp_path / f"script{number}.py" for number in range(100))

    def run(text, *edits):
        text = textwrap.dedent(text)
        for old, new in edits:
            assert old in text
            text = text.replace(old, new)
        module, file = types.ModuleType("__main__"), next(files)
        file.write_text(text)
        module.__file__ = str(file)
        monkeypatch.setitem(sys.modules, "__main__", module)
        exec(compile(text, str(file), "exec"), vars(module))
        return module

    return run
