"""`funcser compat`, as a user runs it."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

from funcser._compat import command, pictures, pool, tables
from funcser._compat.results import Report, Result

ROOT = Path(__file__).parents[2]
HERE = "{}.{}".format(*sys.version_info)

# Saves plain data, and misbehaves as the data tells it to.
MOODY = """
import os, pickle, time
loaded = []
def dumps(value):
    if value == ["unsaveable"]:
        raise TypeError("not this")
    if value == ["damaged"]:
        value.append("by saving")
    return pickle.dumps(value)
def loads(data):
    value = pickle.loads(data)
    if value == ["unloadable"]:
        raise ValueError("nor this")
    if value == ["abort"]:
        os.abort()
    if value == ["exit"]:
        os._exit(0)
    while value == ["spin"]:
        pass
    if type(value) is list:
        loaded.append(value)
    print("noise")
    return ["else"] if value == ["swap"] or len(loaded) > 1 else value
def deepcopy(value):
    return value
"""


@pytest.fixture
def compat(tmp_path, monkeypatch):
    """Run the command in an empty folder; give its status and its JSON."""
    monkeypatch.chdir(tmp_path)

    def run(options, *pythons):
        parser = argparse.ArgumentParser()
        command.add_arguments(parser)
        arguments = ["--json", "out.json", "--scripts", "scripts", *options.split()]
        for python in pythons or [sys.executable]:
            arguments += ["--python", getattr(python, "executable", python)]
        status = command.run(parser.parse_args(arguments))
        written = Path("out.json")
        return status, json.loads(written.read_text()) if written.exists() else None

    return run


def moody_cases(*words, probe="result = v"):
    Path("moody.py").write_text(MOODY)
    Path("cases").mkdir()
    for word in words:
        Path(f"cases/{word}.py").write_text(f"value = [{word!r}]\nPROBE = {probe!r}\n")
    return "--serializer moody --cases cases --programs 0"


def outcomes(report):
    return {each["case"]: (each["outcome"], each["detail"]) for each in report["results"]}


def scripts():
    return sorted(Path("scripts").glob("*.py"))


def run_script(path):
    return subprocess.run([sys.executable, path], capture_output=True, text=True)


@pytest.mark.skipif(not pool.FORKS, reason="names POSIX signals")
def test_each_outcome_is_told_apart_and_none_ends_the_run(compat):
    words = "abort", "damaged", "exit", "fine", "good", "swap", "unloadable", "unsaveable"
    status, report = compat(moody_cases(*words) + " --jobs 1")
    assert status == 1
    assert outcomes(report) == {
        "abort": ("crash", "killed by SIGABRT during load"),
        "damaged": ("wrong", "saving changed the original: expected (nothing)\n but got by saving"),
        "exit": ("crash", "it exited with status 0 during load"),
        "fine": ("ok", ""),
        "good": ("ok", ""),
        "swap": ("wrong", "expected swap\n but got else"),
        "unloadable": ("refused at load", "ValueError: nor this"),
        "unsaveable": ("refused at save", "TypeError: not this"),
    }
    assert [run_script(path).returncode for path in scripts()] == [1, 1]


@pytest.mark.once
def test_a_hang_is_a_crash(compat):
    _, report = compat(moody_cases("spin", "then") + " --timeout 1")
    assert outcomes(report) == {"spin": ("crash", "it hung during load"), "then": ("ok", "")}


@pytest.mark.once
def test_it_works_where_there_is_no_fork(compat, monkeypatch):
    monkeypatch.setattr(pool, "FORKS", False)
    _, report = compat(moody_cases("exit", "fine", "good"))
    assert [outcome for outcome, _ in outcomes(report).values()] == ["crash", "ok", "ok"]


@pytest.mark.once
def test_a_copy_that_shares_state_is_wrong(compat):
    options = moody_cases("alias", probe="v.append('x'); result = v")
    _, report = compat(f"{options} --strategy deepcopy")
    outcome, detail = outcomes(report)["alias"]
    assert outcome == "wrong"
    assert detail.startswith("using the copy changed the original")
    assert "the original changed" in run_script(*scripts()).stdout


@pytest.mark.once
def test_a_case_that_fails_or_varies_by_itself_blames_no_serializer(compat):
    options = moody_cases("fine")
    Path("cases/broken.py").write_text("1 / 0")
    Path("cases/random.py").write_text("value = 1\nPROBE = 'import os; result = os.urandom(9)'")
    status, report = compat(options)
    assert (status, list(outcomes(report))) == (0, ["fine"])
    assert report["notes"] == [
        f"broken cannot be used on {HERE}: ZeroDivisionError: division by zero",
        f"random cannot be used on {HERE}: its result differs from run to run",
    ]


@pytest.mark.once
def test_it_finds_cloudpickle_s_split_cells_and_shrinks_them(compat):
    pytest.importorskip("cloudpickle")
    _, report = compat("--serializer cloudpickle --cases none --programs 40 --shrink 0")
    split = [
        each["case"]
        for each in report["results"]
        if each["detail"].startswith("expected one variable") and "<cell" in each["detail"]
    ]
    assert split
    status, report = compat("--serializer cloudpickle --cases none --programs 5")
    (found,) = report["reproductions"]
    assert status == 0
    assert found["program"].count("\n") < min(
        30, report["sources"][found["result"]["case"]].count("\n")
    )
    done = run_script(*scripts())
    assert (done.returncode, done.stdout.splitlines()[:2]) == (1, ["--- expected", "+++ actual"])


@pytest.mark.once
def test_it_finds_cloudpickle_s_crashes_across_versions(compat, pythons):
    pytest.importorskip("cloudpickle")
    recent = [python for python in pythons if python.version >= (3, 11)][:2]
    if len(recent) < 2:
        pytest.skip("needs two Pythons from 3.11 on; earlier code is refused before it can crash")
    _, report = compat("--serializer cloudpickle --cases none --programs 8 --shrink 0", *recent)
    crashes = [each for each in report["results"] if each["outcome"] == "crash"]
    assert crashes
    assert all(each["writer"] != each["reader"] for each in crashes)


def test_a_seeded_slice_finds_nothing_wrong_in_funcser(compat, this_python, other_python):
    pair = {python.version: python for python in (this_python, other_python)}.values()
    options = "--serializer funcser --strategy default --strategy deepcopy --cases none"
    status, report = compat(f"{options} --programs 24 --spread pair --seed {HERE[2:]}", *pair)
    assert status == 0, [each["program"] for each in report["reproductions"]]
    assert report["notes"] == []
    assert report["summary"]["funcser"]["ok"] >= 20
    assert report["summary"]["funcser (deepcopy)"]["ok"] == 24


def test_every_curated_case_passes(compat, this_python, other_python):
    pair = {python.version: python for python in (this_python, other_python)}.values()
    _, report = compat(f"--serializer funcser --programs 0 --pair {HERE}:{other_python}", *pair)
    assert report["notes"] == []
    assert len(report["results"]) > 70
    assert [each for each in report["results"] if each["outcome"] != "ok"] == []


@pytest.mark.once
def test_the_strategy_in_the_docs_is_tried_from_outside_the_package(compat):
    page = (ROOT / "docs/compatibility.md").read_text("utf-8")
    Path("bare.py").write_text(re.search(r"```python\n(# bare.py.*?)```", page, re.S)[1])
    _, report = compat("--strategy bare:BareCode --programs 0 --shrink 0")
    found = outcomes(report)
    assert found["core/plain_lambda"] == ("ok", "")
    assert found["core/closures_share_nonlocal_counter"][0] == "refused at save"
    assert "it has a closure" in found["core/closures_share_nonlocal_counter"][1]
    assert found["core/function_uses_imports_and_constants"][0] == "wrong"


@pytest.mark.once
def test_bytecode_alone_is_not_blamed_for_having_no_text(compat):
    case = ROOT / "corpus/cases/core/getsource_after_load.py"
    shutil.copy(case, "case.py")
    status, report = compat("--strategy bytecode --strategy source --cases case.py --programs 1")
    tried = [each["strategy"] for each in report["results"] if each["case"] == "case"]
    assert (status, tried) == (0, ["source"])


@pytest.mark.once
def test_hidden_source_leaves_no_file_to_read(compat):
    options = moody_cases()
    text = (
        "import os\nvalue = ['swap' if os.path.exists(__file__) else 'fine']\nPROBE = 'result = v'"
    )
    Path("cases/seen.py").write_text(text)
    assert compat(options)[0] == 1
    assert compat(f"{options} --hide-source")[0] == 0


@pytest.mark.once
def test_a_run_resumes_from_its_journal(compat):
    options = "--serializer pickle --cases none --resume journal --programs"
    compat(f"{options} 2")
    journal = Path("journal")
    journal.write_text(journal.read_text().replace("Error", "Kept") + '["pickle 2", [["pi')
    _, report = compat(f"{options} 3")
    assert ["Kept" in detail for _, detail in outcomes(report).values()] == [True, True, False]
    assert compat(f"{options} 3 --seed 1")[0] == 2


@pytest.mark.once
def test_the_reports_are_self_contained(compat, capsys):
    options = moody_cases("fine", "swap")
    Path("cases/tags.py").write_text("value = '</script><b>'\nPROBE = 'result = v'")
    Path("page.md").write_text("Before\n<!-- matrix -->\nold\n<!-- end of matrix -->\nAfter\n")
    compat(f"{options} --html out.html --svg out.svg --markdown page.md")
    assert re.search(rf"{HERE} +!66\n", capsys.readouterr().out)
    page = Path("out.html").read_text("utf-8")
    data = json.loads(re.search(r'id="data">(.*?)</script>', page)[1])
    assert data["sources"]["tags"].startswith("value = '</script><b>'")
    assert data["cells"][0]["cases"][0] == ["swap", "wrong", "expected swap\n but got else"]
    assert not re.search(r"(src|href)=|https?:", page)
    assert "66" in [node.text for node in ElementTree.parse("out.svg").iter()]
    text = Path("page.md").read_text()
    assert re.fullmatch(r"Before\n.*\| moody \| 2 \| 0 \| 0 \| 1 \| 0 \|.*\nAfter\n", text, re.S)


def test_the_totals_keep_one_version_apart_from_the_crossings():
    trials = [("3.10", "ok"), ("3.10", "ok"), ("3.11", "ok"), ("3.11", "crash")]
    report = Report("", 0, {"3.10": "", "3.11": ""})
    report.results = [Result("peer", "default", "3.10", to, "case", how, "") for to, how in trials]
    same, across = tables.markdown(report).split("\n\n")[2:4]
    assert same.startswith("| same Python |")
    assert same.endswith("| peer | 2 | 0 | 0 | 0 | 0 |")
    assert across.startswith("| across |")
    assert across.endswith("| peer | 1 | 0 | 0 | 0 | 1 |")
    assert "same Python 100%, across 50%" in pictures.svg(report)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--serializer absent", "No module named 'absent'"),
        ("--serializer math", "cannot import name 'dumps'"),
        ("--serializer a-b", "'a-b' is not a module"),
        ("--strategy magic", "'magic' is not one of import, bytecode"),
        ("--pair 3.10", "expected WRITER:READER"),
        ("--pair 3.99:all", "found no usable Python 3.99"),
        ("--python absent", "absent does not run"),
        ("--cases absent.py", "absent.py"),
        ("--html absent/out.html", "cannot write"),
    ],
)
def test_bad_arguments_are_named(compat, capsys, options, message):
    assert compat(f"--programs 1 --cases none {options}")[0] == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("module", ["funcser._compat.command", "pytest, funcser._compat.plugin"])
def test_the_entry_points_import_little(module):
    code = f"import sys, {module}; print(*(m for m in sys.modules if m.startswith('funcser.')))"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert [name for name in loaded if "corpus" in name or "_compat." in name] == [
        module.split()[-1]
    ]


@pytest.mark.once
def test_it_works_from_a_wheel(tmp_path):
    pytest.importorskip("hatchling")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(*tmp_path.glob("*.whl")) as wheel:
        assert not [name for name in wheel.namelist() if "payloads/" in name]
        wheel.extractall(tmp_path / "site")
    assert "funcser._compat.plugin" in next(tmp_path.glob("site/*/entry_points.txt")).read_text()
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
    code = "import funcser.corpus._generator.programs as p; print(p.__file__)"
    options = {"cwd": tmp_path, "env": environment, "text": True}
    assert subprocess.check_output([sys.executable, "-c", code], **options).startswith(
        str(tmp_path)
    )
    arguments = ["--serializer", "pickle", "--programs", "2", "--html", "out.html", "--shrink", "0"]
    run = [sys.executable, "-m", "funcser._compat", "--python", sys.executable, *arguments]
    said = subprocess.check_output(run, **options)
    assert re.search(r"of [1-9]\d+ curated cases and 2 generated programs", said)
    assert "core/plain_lambda" in (tmp_path / "out.html").read_text("utf-8")
