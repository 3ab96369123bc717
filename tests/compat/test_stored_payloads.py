"""What each released format wrote, on each Python, still loads on this one."""

import importlib.util
import json
import pickletools
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from funcser import _wire
from funcser._compat.discovery import VERSIONS, label
from funcser._envelope.inspection import verified_stream

FOLDER = Path(__file__).parents[2] / "corpus/payloads"
ARCHIVES = sorted(FOLDER.glob("format-*/*.zip"))
READ = """
import json, sys, zipfile, funcser
from funcser._compat import jobs
archive, results = zipfile.ZipFile(sys.argv[1]), {}
for entry in json.load(sys.stdin):
    exec(entry["load"], tools := {"__name__": "__main__"})
    try:
        *_, answer = jobs.load(tools, archive.read(entry["file"]), entry["probe"])
        results[entry["file"]] = answer["lines"]
    except funcser.DeserializeError as error:
        results[entry["file"]] = "refused" if not entry["portable"] else str(error)
    except Exception as error:
        results[entry["file"]] = repr(error)
print(json.dumps(results))
"""


def index_of(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("index.json"))


@pytest.mark.parametrize("kind", ["plain", "sealed"])
@pytest.mark.parametrize("path", ARCHIVES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_stored_payloads_behave_as_their_originals_did(path, kind, this_python, tmp_path):
    entries = [
        entry
        for entry in index_of(path)
        if entry["file"].endswith(kind)
        and tuple(entry["min_python"]) <= this_python.version
        and all(map(importlib.util.find_spec, entry["needs"]))
    ]
    if not entries and "+" in path.stem:
        pytest.skip("this addition has no such payload, or needs a package")
    (tmp_path / "read.py").write_text(READ)
    request = json.dumps(entries).encode()
    said = this_python.script(tmp_path / "read.py", path, input=request, cwd=tmp_path)
    is_writer = path.stem.partition("+")[0] == label(this_python.version)
    assert len(entries) > 70 or "+" in path.stem
    actual = json.loads(said)
    for entry in entries:
        expected = entry["expected"] if entry["portable"] or is_writer else "refused"
        assert actual[entry["file"]] == expected, entry["file"]


def test_the_first_format_is_stored_from_every_python():
    assert {path.stem for path in FOLDER.glob("format-1/*.zip")} >= set(map(label, VERSIONS))


def globals_in(stream):
    """Each (module, name) that a stream refers to."""
    memo, pushed = [], [None]
    for opcode, argument, _ in pickletools.genops(stream):
        if opcode.name == "MEMOIZE":
            memo.append(pushed[-1])
        elif opcode.name in ("BINGET", "LONG_BINGET"):
            pushed.append(memo[argument])
        elif opcode.name == "GLOBAL":
            yield tuple(argument.split())
        elif opcode.name != "FRAME":
            if opcode.name == "STACK_GLOBAL":
                yield pushed[-2], pushed[-1]
            pushed.append(argument)


@pytest.mark.once
def test_every_wire_name_is_in_some_stored_payload():
    used = set()
    for path in ARCHIVES:
        with zipfile.ZipFile(path) as archive:
            for name in archive.namelist():
                if name.endswith(".plain"):
                    used.update(globals_in(archive.read(name)))
                elif name.endswith(".sealed") and "/" not in name:
                    used.update(globals_in(verified_stream(archive.read(name))))
    called = {name for module, name in used if module.startswith("funcser")}
    assert sorted(called ^ set(_wire.HOMES)) == []


@pytest.mark.once
def test_stored_payloads_are_not_overwritten_by_accident(tmp_path):
    pytest.importorskip("numpy")
    pytest.importorskip("cloudpickle")
    newest = tmp_path / ARCHIVES[-1].parent.name / f"{label(sys.version_info)}.zip"
    newest.parent.mkdir()
    newest.write_text("released")
    command = [sys.executable, FOLDER / "write.py", "--folder", tmp_path]
    done = subprocess.run([*command, "--python", sys.executable], capture_output=True, text=True)
    assert done.returncode == 1
    assert "--overwrite" in done.stderr
    assert newest.read_text() == "released"
