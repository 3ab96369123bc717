"""Packages on disk that a test can write, move and remove."""

import importlib
import shutil
import sys
import textwrap

import pytest


class Site:
    def __init__(self, folder):
        self.folder = folder

    def write(self, **modules):
        """Replace all that is installed. In a name, `__` stands for a dot."""
        self.remove()
        for name, text in modules.items():
            folder = self.folder
            for part in name.split("__"):
                folder /= part
                folder.mkdir(exist_ok=True)
                (folder / "__init__.py").touch()
            (folder / "__init__.py").write_text(textwrap.dedent(text))
        importlib.invalidate_caches()

    def remove(self):
        for path in list(self.folder.iterdir()):
            shutil.rmtree(path)
            for name in [name for name in sys.modules if name.split(".")[0] == path.name]:
                del sys.modules[name]
        importlib.invalidate_caches()

    def run(self, text):
        """The `value` that `text` defines when it is run as a script."""
        scope = {"__name__": "__main__"}
        exec(textwrap.dedent(text), scope)
        return scope["value"]


@pytest.fixture
def site(tmp_path, monkeypatch):
    folder = tmp_path / "site"
    folder.mkdir()
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    made = Site(folder)
    yield made
    made.remove()


@pytest.fixture(params=["in Python", "rerouted"])
def either_unpickler(request, monkeypatch):
    """Only a long stream is rewritten for the C unpickler. This has any be, or none."""
    from funcser._loading import rerouting

    monkeypatch.setattr(rerouting, "SHORTEST", 0 if request.param == "rerouted" else sys.maxsize)


@pytest.fixture(params=["plain", "sealed"])
def api(request):
    """A pair of functions that save and load."""
    import funcser

    if request.param == "plain":
        return funcser.dumps, funcser.loads
    return funcser.serialize, funcser.deserialize
