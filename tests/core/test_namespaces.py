import pytest

import funcser

SCRIPT = """
    import math
    rate, rows = 2, (n for n in range(3))
    class Job:
        def cost(self):
            return math.floor(rate * 1.5)
    def stream():
        return rows
    jobs = [Job()]
"""


def test_a_namespace_is_saved_without_what_cannot_be(script, other_python, tmp_path):
    left_out = funcser.save_namespace(tmp_path / "ns", script(SCRIPT))
    assert list(left_out) == ["rows", "stream"]
    assert "global 'rows'" in left_out["stream"].path
    (tmp_path / "reader.py").write_text(
        "import funcser, sys\nfuncser.restore_namespace(sys.argv[1])\n"
        "rate = 10\nprint(jobs[0].cost(), isinstance(jobs[0], Job), 'rows' in globals())"
    )
    assert other_python.script(tmp_path / "reader.py", tmp_path / "ns") == "15 True False\n"
    assert funcser.restore(tmp_path / "ns")["rate"] == 2


def test_a_failed_restore_leaves_the_namespace_as_it_was(script, tmp_path):
    space = script("a = 1\nclass B:\n  def __setstate__(self, s): 1 / 0\nb = B()\nb.x = 1")
    funcser.save_namespace(tmp_path / "ns", space)
    funcser.save({"a": 2}, tmp_path / "other")
    for name, words in (("ns", "division"), ("other", "did not write")):
        target = {"a": 0}
        with pytest.raises(funcser.DeserializeError, match=words):
            funcser.restore_namespace(tmp_path / name, target)
        assert target == {"a": 0}


@pytest.mark.once
def test_a_notebooks_own_names_are_not_the_users(this_python, tmp_path):
    pytest.importorskip("IPython")
    (tmp_path / "notebook.py").write_text("""
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config
config = Config({"HistoryManager": {"enabled": False}})
shell = InteractiveShell.instance(config=config, ipython_dir=".")
for cell in ("import funcser", "def f(): return 4", "f()", "print(funcser.save_namespace('ns'))"):
    shell.run_cell(cell, store_history=True).raise_error()
""")
    assert this_python.script("notebook.py", cwd=tmp_path).endswith("{}\n")
    space = funcser.restore_namespace(tmp_path / "ns", {})
    assert {name for name in space if name[:2] != "__"} == {"funcser", "f"}
