"""What a payload says of the packages that it needs, and what a reader makes of other versions."""

import json
import os
import subprocess
import sys

import pytest

import funcser

LIBRARY = """
class Tree:
    def __init__(self, {arguments}): self.depth = depth
    def __reduce__(self): return Tree, (3,)
    def size(self): return self.depth * {factor}
def helper(): return 1
"""


@pytest.fixture
def treelib(tmp_path):
    """Run Python with one version of a package installed."""

    def run(version, *arguments):
        root = tmp_path / version / "site-packages"
        info = root / f"tree_lib-{version}.dist-info"
        info.mkdir(parents=True, exist_ok=True)
        (info / "METADATA").write_text(f"Name: tree-lib\nVersion: {version}\n")
        (info / "top_level.txt").write_text("treelib\n")
        parts = {"arguments": "depth, width" if version == "3.0" else "depth", "factor": version[2]}
        (root / "treelib.py").write_text(LIBRARY.format(**parts))
        paths = os.pathsep.join([str(root), os.environ.get("PYTHONPATH", "")])
        options = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": paths}, "text": True}
        done = subprocess.run([sys.executable, *arguments], capture_output=True, **options)
        return done.returncode, done.stdout + done.stderr

    return run


def save(treelib, value, more=""):
    assert treelib("1.4", "-c", f"import funcser; funcser.save({value}, 'm.fs'{more})") == (0, "")


TREE = "__import__('treelib').Tree(3)"
RESTORE = "-c", "import funcser; funcser.restore('m.fs')"
STRICT = "-c", "import funcser; funcser.restore('m.fs', funcser.Policy(strict=True))"


@pytest.mark.once
def test_a_load_warns_across_a_major_version_and_a_failure_names_it(treelib):
    save(treelib, TREE)
    assert treelib("1.4", *STRICT) == treelib("1.9", *STRICT) == (0, "")
    status, said = treelib("2.0", *RESTORE)
    assert status == 0 and "FidelityWarning" in said and "Install tree-lib==1.4" in said
    assert treelib("2.0", *STRICT)[0] == 1
    status, said = treelib("3.0", "-W", "ignore", *RESTORE)
    assert status == 1 and "tree-lib is 3.0 here, and was 1.4 on the writer" in said


@pytest.mark.once
def test_a_package_that_is_only_named_gives_no_warning(treelib):
    save(treelib, "__import__('treelib').helper")
    assert treelib("2.0", *STRICT) == (0, "")


@pytest.mark.once
def test_verify_names_versions_and_replays_the_check(treelib):
    save(treelib, TREE, ", check=lambda tree: tree.size()")
    verify = "-m", "funcser", "verify", "m.fs"
    assert "and loadable here" in treelib("1.4", *verify)[1]
    status, said = treelib("1.9", *verify)
    assert status == 0 and "loadable" not in said and "is 1.9 here, and was 1.4" in said
    status, said = treelib("1.4", *verify, "--run")
    assert status == 0 and "passes its check" in said
    status, said = treelib("1.9", *verify, "--run")
    assert status == 1 and "fails its check" in said and "12 != 27" in said
    status, said = treelib("3.0", *verify, "--run", "--json")
    assert status == 1 and "loading it raised" in json.loads(said)["problems"][0]


@pytest.mark.once
def test_requirements_has_what_a_function_imports_and_the_writer_never_did(treelib, tmp_path):
    (tmp_path / "beside.py").write_text("")
    (tmp_path / "make.py").write_text(
        "import funcser, sys\ndef f():\n import treelib, beside, json\n"
        " try: import not_installed\n except ImportError: pass\n"
        "funcser.save(f, 'm.fs')\nassert 'treelib' not in sys.modules"
    )
    assert treelib("1.4", "make.py") == (0, "")
    manifest = funcser.inspect(tmp_path / "m.fs")
    assert manifest.imports == ("beside", "json", "treelib")
    assert manifest.requirements == ("tree-lib==1.4",)
    first, pin, last = treelib("2.0", "-m", "funcser", "requirements", "m.fs")[1].splitlines()
    assert first.startswith("# Saved on") and pin == "tree-lib==1.4" and last.endswith(": beside")


def test_arrays_are_not_a_librarys_own_state():
    numpy = pytest.importorskip("numpy")
    payload = funcser.serialize([numpy.ones(3), numpy.float32(1), numpy.dtype("i4")])
    assert funcser.inspect(payload).requirements == (f"numpy=={numpy.__version__}",)
    assert b"stateful" not in payload
