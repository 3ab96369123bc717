"""A script that shows one fault by itself."""

from __future__ import annotations

import io
import tokenize

from funcser.corpus import Case

from .environments import Python
from .pool import Pool
from .results import Result
from .subjects import Subject
from .trial import SECOND_LOAD

_ROUND_TRIP = """\
run(WRITER, PROGRAM + "scope = {}; exec(%r, scope)\\n" % SUBJECT + SAVE)
actual = run(READER, SUBJECT + LOAD + SHOW)"""

_SAVE_AND_LOAD = '''\
SAVE = """import pickle
with open("saved", "wb") as file:
    pickle.dump((scope["save"](value), PROBE), file)
"""
LOAD = """import pickle
with open("saved", "rb") as file:
    payload, PROBE = pickle.load(file)
value = load(payload)
"""'''

_COPY = '''\
COPY = """from funcser.corpus._oracle import Watcher
watcher = Watcher(own_state=True)
watcher.describe(value, "v")
value = scope["copy"](value)
"""
LEAKS = "for line in watcher.changes(): print('the original changed:', line)\\n"'''

_COPY_TRIP = """\
actual = run(WRITER, PROGRAM + "scope = {}; exec(%r, scope)\\n" % SUBJECT + COPY + SHOW + LEAKS)"""

_TEMPLATE = '''\
{heading}
# This script exits with status 1 for as long as that is so.
import difflib, os, pathlib, subprocess, sys, tempfile

WRITER, READER = {writer!r}, {reader!r}
PROGRAM = {program}
SUBJECT = {subject}
{steps}
SHOW = """scope = {{"v": value}}
exec(PROBE, scope)
for line in scope["result"] if type(scope["result"]) is list else [scope["result"]]:
    print(ascii(line))
"""


def run(python, text):
    path, text = pathlib.Path(folder.name, "user_script.py"), text.encode({encoding!r})
    {feed}
    done = subprocess.run([python, {argument}, stdout=-1, cwd=folder.name, timeout=60)
    path.unlink(missing_ok=True)
    if done.returncode:
        sys.exit(f"{{python}} ended with status {{done.returncode}}")
    return done.stdout.decode().splitlines()


{paths}folder = tempfile.TemporaryDirectory()
expected = run(WRITER, PROGRAM + SHOW)
{trip}
print(*difflib.unified_diff(expected, actual, "expected", "actual", n=0, lineterm=""), sep="\\n")
sys.exit(expected != actual)
'''


def reproducing_script(
    result: Result, case: Case, subject: Subject, pair: tuple[Python, Python], pool: Pool
) -> str:
    heading = f"{subject}, {result.writer} to {result.reader}, {result.case}: {result.outcome}"
    paths = f"paths = [*{pool.paths!r}, os.environ.get('PYTHONPATH', '')]\n"
    paths += 'os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))\n'
    trip = _COPY_TRIP if subject.copies else _ROUND_TRIP
    if "original" in result.detail.partition(":")[0] and not subject.copies:
        trip = "actual = " + trip.partition("\n")[0].replace("SAVE)", "SAVE + SHOW)")
    steps = _COPY if subject.copies else _SAVE_AND_LOAD
    if result.detail.startswith(SECOND_LOAD):
        steps = steps.replace(
            "value = load(payload)", "first, value = load(payload), load(payload)"
        )
    return _TEMPLATE.format(
        heading="\n".join(f"# {line}" for line in [heading, *result.detail.splitlines()]),
        writer=pair[0].executable,
        reader=pair[1].executable,
        program=_quoted(case.text.rstrip("\n") + "\n"),
        subject=_quoted(subject.code),
        steps=steps,
        encoding=tokenize.detect_encoding(io.BytesIO(case.source).readline)[0],
        feed="# The text is piped in, so it has no file."
        if pool.hidden
        else "path.write_bytes(text)",
        argument='"-"], input=text' if pool.hidden else "path]",
        paths=paths if pool.paths else "",
        trip=trip,
    )


def _quoted(text: str) -> str:
    return "'''\\\n" + text.replace("\\", "\\\\").replace("'''", "\\'\\'\\'") + "'''"
