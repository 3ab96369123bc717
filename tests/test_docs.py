"""Every Python block of the README and the docs runs, and every link leads somewhere."""

import re
import runpy
from pathlib import Path

import pytest

import funcser

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.once
@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_the_examples_of_a_page_run(page, this_python, tmp_path):
    needs = re.match(r"<!-- needs: (.*?) -->", page.read_text("utf-8"))
    for package in needs[1].split() if needs else ():
        pytest.importorskip(package)
    script = tmp_path / "page.py"
    text = "\n".join([*blocks(page), "print('reached the end')"])
    # An example of an error must raise it.
    text = re.sub(
        r"^( *)except funcser\.", r"\1    raise SystemExit('no error')\n\g<0>", text, flags=re.M
    )
    script.write_text(text, "utf-8")
    assert "reached the end" in this_python.script(script, cwd=tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([\w./-]+\.\w+)(?:#[\w-]*)?\)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_public_name_exists_and_is_documented():
    text = "\n".join(page.read_text("utf-8") for page in PAGES if page.stem != "reference")
    assert all(getattr(funcser, name) is not None for name in funcser.__all__)
    assert [name for name in funcser.__all__ if not re.search(rf"\b{name}\b", text)] == []


@pytest.mark.once
def test_the_reference_is_what_the_docstrings_say():
    for host in ("distributed", "joblib", "pyspark"):
        pytest.importorskip(host)
    written = runpy.run_path(str(ROOT / "docs/write_reference.py"))["text"]()
    assert written == (ROOT / "docs/reference.md").read_text("utf-8"), "run docs/write_reference.py"
