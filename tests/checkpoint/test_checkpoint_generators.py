"""A restore makes each paused generator again, around the live program's objects."""

import gc
import os
from pathlib import Path

import pytest

import funcser

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
EXAMPLES = Path(__file__).parents[2] / "examples"
WALKER = """
    import funcser
    STRIDE, cleaned, total = 1, [], 0
    class Walker:
        def __init__(self):
            self.places, self.ends = {"a": 0, "b": 0, "c": 0}, 0
            self.steps = self.walk()
        def walk(self):
            global total
            try:
                for name, place in self.places.items():
                    self.places[name] += yield from self.pause(name, place)
                    total += 1
            finally:
                self.ends += 1
                cleaned.append(self.ends)
        def pause(self, name, place):
            return (yield name, place) * STRIDE
    walker = Walker()
    checkpoint = funcser.Checkpoint(walker=walker)
"""


@pytest.fixture
def path(script, tmp_path):
    """Saved while it waits for the step of "b"."""
    first = script(WALKER)
    next(first.walker.steps), first.walker.steps.send(5)
    return first.checkpoint.save(tmp_path / "run")


def test_it_goes_on_with_the_live_objects_and_globals(script, path):
    live = script(WALKER)
    live.checkpoint.restore(path).assert_consumed()
    gc.collect()
    live.STRIDE, live.walker.places["c"] = 10, 70
    assert live.walker.steps.gi_yieldfrom.__name__ == "pause"
    assert live.walker.steps.send(6) == ("c", 70)
    assert (live.walker.places, live.total) == ({"a": 5, "b": 60, "c": 70}, 2)
    assert (live.walker.ends, live.cleaned) == (0, [])


def test_no_finally_runs_for_a_dry_run_or_for_the_generator_that_is_replaced(script, path, capsys):
    live = script(WALKER, ("self.ends += 1", "self.ends += 1; print('cleaned')"))
    next(live.walker.steps)
    path = live.checkpoint.save(path)
    live.walker.steps.send(1)
    live.checkpoint.restore(path, dry_run=True)
    gc.collect()
    live.checkpoint.restore(path)
    gc.collect()
    assert (live.walker.ends, capsys.readouterr().out) == (0, "")
    assert live.walker.steps.send(2) == ("b", 0)


def test_after_an_edit_it_finishes_the_saved_code_and_says_so(script, path):
    live = script(WALKER, ("total += 1", "total += 100"))
    with pytest.warns(UserWarning, match="finishes the saved Walker.walk"):
        status = live.checkpoint.restore(path)
    assert "walker.steps (it finishes the saved Walker.walk)" in status.code_changed
    live.walker.steps.send(0)
    assert live.total == 2
    next(again := live.walker.walk()), again.send(0)
    assert live.total == 102


def test_a_root_that_the_script_still_holds_gets_a_warning(script, tmp_path):
    text = """
        import funcser
        rows = (n for n in range(5))
        checkpoint = funcser.Checkpoint(rows=rows)
    """
    next((first := script(text)).rows)
    path, live = first.checkpoint.save(tmp_path / "run"), script(text)
    with pytest.warns(funcser.FidelityWarning, match="checkpoint.rows"):
        live.checkpoint.restore(path)
    assert list(live.checkpoint.rows) == [1, 2, 3, 4]


def test_an_async_generator_in_the_middle_of_a_step_is_restored(script, tmp_path):
    text = """
        import funcser, types
        async def stream(box):
            yield box, await types.coroutine(lambda: (yield))()
        async def main(box):
            async for item in stream(box):
                box.append(item)
        box = []
        checkpoint = funcser.Checkpoint(box=box, task=main(box))
    """
    (first := script(text)).checkpoint.task.send(None)
    path, live = first.checkpoint.save(tmp_path / "run"), script(text)
    live.checkpoint.task.send(None)
    live.checkpoint.restore(path)
    with pytest.raises(StopIteration):
        live.checkpoint.task.send(4)
    assert live.box[0][0] is live.box and live.box[0][1] == 4


def test_the_file_of_a_checkpoint_also_loads_by_itself(path):
    assert funcser.restore(path)["walker"].steps.send(0) == ("c", 0)


@pytest.fixture
def with_simpy(tmp_path, monkeypatch):
    """It is pure Python, so every interpreter can use this one's copy."""
    (folder := tmp_path / "packages").mkdir()
    (folder / "simpy").symlink_to(Path(pytest.importorskip("simpy").__file__).parent)
    monkeypatch.setenv("PYTHONPATH", f"{folder}{os.pathsep}{EXAMPLES}", prepend=os.pathsep)


@pytest.mark.once
@pytest.mark.parametrize(("name", "stop"), [("pipeline", 7), ("simulation", 400)])
def test_an_example_resumes_on_the_newest_python(name, stop, pythons, tmp_path, request):
    if name == "simulation":
        request.getfixturevalue("with_simpy")
    example = EXAMPLES / f"resume_{name}.py"
    unbroken = pythons[0].script(example, tmp_path / "a")
    before = pythons[0].script(example, tmp_path / "b", "--stop-at", stop)
    after = pythons[-1].script(example, tmp_path / "b")
    assert before and after and before + after == unbroken


@pytest.mark.once
def test_a_simpy_model_resumes_from_the_oldest_python_to_the_newest(pythons, with_simpy, tmp_path):
    (script := tmp_path / "check.py").write_text(
        (EXAMPLES / "resume_simulation.py").read_text().replace("    main()\n", "    pass\n")
        + "from funcser.testing import assert_resumes\n"
        "import sys\n"
        "if __name__ == '__main__':\n"
        "    assert_resumes(Shop, Shop.run_shift, steps=8, cuts=[0, 2, 5], python=sys.argv[1])\n"
    )
    pythons[0].script(script, pythons[-1].executable)
