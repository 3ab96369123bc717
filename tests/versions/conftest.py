"""Long-lived interpreters, so that each test can cross many pairs of Pythons cheaply."""

import pickle
import subprocess
import textwrap

import pytest

SERVER = """
import os, pickle, sys, tempfile, warnings, funcser

def watched(action):
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        value = action()
    return value, [str(w.message) for w in said if w.category is funcser.FidelityWarning]

def tried(value, probe):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return repr(eval(probe, {"v": value}))
        except Exception as error:
            return "raises " + type(error).__name__

def save(text, probe, options):
    with tempfile.TemporaryDirectory() as folder:
        path, scope = os.path.join(folder, "script.py"), {"__name__": "__main__"}
        with open(path, "w", encoding="utf-8") as file:
            file.write(text)
        watched(lambda: exec(compile(text, path, "exec"), scope))
        value, policy = scope["value"], funcser.Policy(**options)
        payload, said = watched(lambda: funcser.serialize(value, policy))
    return payload, tried(value, probe), said

def load(payload, probe):
    value, said = watched(lambda: funcser.deserialize(payload))
    return funcser.serialize(value), tried(value, probe), said

while request := pickle.load(sys.stdin.buffer):
    try:
        reply = globals()[request[0]](*request[1:])
    except Exception as error:
        reply = None, f"{type(error).__name__}: {error}", []
    sys.stdout.buffer.write(pickle.dumps(reply, 4))
    sys.stdout.flush()
"""


class Outcome:
    """What a save or a load gave. If it failed, `payload` is None and `result` is the error."""

    def __init__(self, probe, payload, result, warnings):
        self.probe, self.payload, self.result, self.warnings = probe, payload, result, warnings


class Server:
    def __init__(self, python):
        self.minor, self.executable = python.version[1], python.executable
        command = [python.executable, "-c", SERVER]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def __repr__(self):
        return f"3.{self.minor}"

    def save(self, text, probe="v()", **options):
        """Run a script, and save its `value` under `Policy(**options)`."""
        return Outcome(probe, *self._ask("save", textwrap.dedent(text), probe, options))

    def load(self, saved):
        """Load a payload, and save the result again."""
        assert saved.payload is not None, saved.result
        return Outcome(saved.probe, *self._ask("load", saved.payload, saved.probe))

    def _ask(self, *request):
        self.process.stdin.write(pickle.dumps(request, 4))
        self.process.stdin.flush()
        return pickle.load(self.process.stdout)


class Servers(list):
    def on(self, minor):
        found = [server for server in self if server.minor == minor]
        return found[0] if found else pytest.skip(f"needs Python 3.{minor}")

    def between(self, oldest, newest=99):
        found = [server for server in self if oldest <= server.minor <= newest]
        return found or pytest.skip(f"needs a Python from 3.{oldest} to 3.{newest}")


@pytest.fixture(scope="session")
def servers(pythons):
    started = Servers(map(Server, pythons))
    yield started
    for server in started:
        server.process.communicate(pickle.dumps(None))
