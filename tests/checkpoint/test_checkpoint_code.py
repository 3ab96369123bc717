"""Fix a bug, then resume."""

import importlib
import sys
import textwrap

import pytest

import funcser
from funcser import Checkpoint

pytestmark = pytest.mark.filterwarnings("error")

PROGRAM = """
    import dataclasses, enum, random, typing

    RATE = 2
    LIMITS = {"top": 10}
    SEEN = {"steps": 0}
    calls = 0
    history = []
    rng = random.Random(0)

    class Phase(enum.Enum):
        COLD = 1
        WARM = 2

    class Point(typing.NamedTuple):
        x: int
        def size(self): return self.x + 1000

    @dataclasses.dataclass
    class Event:
        time: int
        def show(self): return f"event {self.time}"

    def bump(x):
        global calls
        calls += 1
        return min(x + RATE, LIMITS["top"])

    def make_counter():
        count = 0
        def advance(by=1):
            nonlocal count
            count += by
            return count
        return advance, lambda: count

    class Model:
        def __init__(self):
            self.x, self.events, self.phase, self.hooks = 0, [], Phase.COLD, []
            self.advance, self.peek = make_counter()
            self.forcing = lambda t: t * 10

        def step(self):
            self.x = bump(self.x)
            self.advance()
            SEEN["steps"] += 1
            history.append(rng.random())
            self.events += [Event(self.x), Point(self.x)]
            self.phase = Phase.WARM
            self.hooks = [lambda: (bump(0), model), make_counter()[0], self.label]

        def label(self): return "first"

    model = Model()
"""


@pytest.fixture(scope="module")
def foreign_path(other_python, tmp_path_factory):
    file = tmp_path_factory.mktemp("old") / "program.py"
    ending = "model.step(), model.step()\nimport funcser\n"
    ending += "print(funcser.Checkpoint(model=model).save(__file__))"
    file.write_text(textwrap.dedent(PROGRAM) + ending)
    return other_python.script(file).strip()


@pytest.fixture(params=["saved here", "saved by another Python"])
def path(request, script, saved, foreign_path):
    if request.param != "saved here":
        return foreign_path
    old = script(PROGRAM)
    old.model.step(), old.model.step()
    return saved(model=old.model)


def resume(program, path, changed, **options):
    checkpoint = Checkpoint(model=program.model)
    if changed:
        with pytest.warns(UserWarning, match="code has changed"):
            status = checkpoint.restore(path, **options)
    else:
        status = checkpoint.restore(path, **options)
    assert sorted(status.assert_consumed().code_changed) == changed
    return program.model


def test_live_functions_take_the_saved_cells_and_globals(script, path):
    unbroken = script(PROGRAM)
    for _ in range(3):
        unbroken.model.step()
    new = script(PROGRAM, ("calls += 1", "calls  +=  (\n1)  # A comment."))
    advance, history = new.model.advance, new.history
    resume(new, path, []).step()
    assert new.model.advance is advance and new.history is history
    assert (new.model.x, new.model.peek(), new.calls, new.SEEN) == (6, 3, 3, {"steps": 3})
    assert history == unbroken.history


@pytest.mark.parametrize(
    ("edit", "name", "probe", "expected"),
    [
        (("t * 10", "t * 11"), "Model.__init__ model.forcing", "model.forcing(1)", 11),
        (
            ("(bump(0), model)", "(bump(1), model)"),
            "Model.step model.hooks[0]",
            "model.hooks[0]()[0]",
            3,
        ),
        (("x + RATE", "x - RATE"), "bump", "model.hooks[0]()[0]", -2),
        (("RATE = 2", "RATE = 3"), "RATE", "bump(0), model.hooks[0]()[0]", (3, 3)),
        (('"top": 10', '"top": 1'), "LIMITS", "bump(0)", 1),
        (("first", "second"), "Model.label", "model.label(), model.hooks[2]()", ("second",) * 2),
        (('f"event', 'f"at'), "Event.show", "model.events[0].show()", "at 2"),
        (("+ 1000", "+ 2000"), "Point.size", "model.events[1].size()", 2002),
        (
            ("count += by", "count += 10 * by"),
            "make_counter make_counter.<locals>.advance",
            "model.advance(), model.hooks[1]()",
            (12, 10),
        ),
    ],
)
def test_an_edit_is_in_force_and_reported(script, path, edit, name, probe, expected):
    new = script(PROGRAM, edit)
    resume(new, path, name.split())
    assert eval(probe, vars(new)) == expected


def test_saved_instances_get_the_live_classes(script, path):
    new = script(
        PROGRAM,
        ("time: int", "time: int\n    tags: list = dataclasses.field(default_factory=list)"),
    )
    before = dict(vars(new.Model))
    model = resume(new, path, [])
    assert model.events[2:] == [new.Event(4, []), new.Point(4)]
    assert type(model.events[1]) is new.Point and model.phase is new.Phase.WARM
    assert model.hooks[0]()[1] is model
    assert dict(vars(new.Model)) == before


@pytest.mark.parametrize("attempt", [1, 2])
def test_saved_code_comes_back_on_request(script, foreign_path, attempt):
    new = script(PROGRAM, ("t * 10", "t * 11"), ("x + RATE", "x - RATE"), ("first", "second"))
    changed = ["Model.__init__", "Model.label", "bump", "model.forcing"]
    model = resume(new, foreign_path, changed, code="saved")
    model.step()
    assert (model.x, model.forcing(1), model.label(), model.peek()) == (6, 10, "first", 3)
    assert len(new.history) == 3
    assert (new.Model().label(), new.bump(0)) == ("second", -2)


def test_unchanged_classes_stay_live_under_saved_code(script, path):
    new = script(PROGRAM, ("first", "second"))
    assert type(resume(new, path, ["Model.label"], code="saved").events[0]) is new.Event


def test_a_program_that_defines_nothing_gets_it_all(script, foreign_path, restored):
    script("")
    model = restored(foreign_path, model=None).model
    model.step()
    assert (model.x, model.peek(), model.hooks[0]()) == (6, 3, (2, model))


def test_a_saved_function_sees_a_root_that_was_its_global(script, saved, restored):
    old = script("weights = [1]\nscale = 3\ntotal = lambda: scale * sum(weights)")
    path = saved(weights=old.weights, total=old.total)
    script("weights = 'another thing'")
    live = restored(path, weights=[], total=None)
    live.weights.append(10)
    assert live.total() == 33


def test_a_place_moves_between_constants_without_changing_them(script, saved, restored):
    text = """
        from types import SimpleNamespace as Box
        FAST, SLOW, START, unset = Box(rate=9), Box(rate=1), [0], object()
        state = Box(mode=FAST, values=START, best=unset)
    """
    old = script(text)
    old.state.mode, old.state.values = old.SLOW, [5]
    path = saved(state=old.state)
    new = script(text)
    state = restored(path, state=new.state).state
    assert state.mode is new.SLOW and state.best is new.unset
    assert (new.FAST.rate, new.START, state.values) == (9, [0], [5])


def test_saved_code_cannot_come_back_where_only_state_was_saved(script, saved):
    text = """
        import hashlib
        class Reader:
            def __init__(self): self.rows = hashlib.sha256()
            def state_dict(self): return {"row": 1}
            def load_state_dict(self, state): pass
    """
    path = saved(reader=script(text).Reader())
    live = Checkpoint(reader=script(text, ("pass", "print()")).Reader())
    with pytest.raises(funcser.DeserializeError, match=r"Reader\.load_state_dict.*only the state"):
        live.restore(path, code="saved")


def test_rolling_back_in_one_process(script, tmp_path):
    program = script(PROGRAM)
    checkpoint = Checkpoint(model=program.model)
    program.model.step()
    path = checkpoint.save(tmp_path / "run")
    for _ in range(2):
        program.model.step()
        checkpoint.restore(path).assert_consumed()
        assert (program.model.x, program.calls, len(program.history)) == (2, 1, 1)


def test_another_function_in_the_same_place_stays(saved):
    live = Checkpoint(f=abs, g=lambda: 2)
    with pytest.warns(UserWarning, match="f, g"):
        live.restore(saved(f=round, g=lambda: 1))
    assert (live.f, live.g()) == (abs, 2)


def test_an_edit_to_an_imported_module_is_reported(tmp_path, monkeypatch, saved):
    file = tmp_path / "checkpoint_physics.py"
    file.write_text("def force(): return 1\nclass Body:\n    def pull(self): return force()\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    module = importlib.import_module("checkpoint_physics")
    path = saved(body=module.Body())
    file.write_text(file.read_text().replace("return 1", "return 22"))
    live = Checkpoint(body=importlib.reload(module).Body())
    with pytest.warns(UserWarning, match="code has changed"):
        assert live.restore(path).code_changed == ["checkpoint_physics.force"]
    with pytest.raises(funcser.DeserializeError, match="by_value"):
        live.restore(path, code="saved")
    del sys.modules["checkpoint_physics"]


DRIVER = """
import sys, warnings, funcser
warnings.simplefilter("error")
checkpoint = funcser.Checkpoint(model=model)
manager = funcser.CheckpointManager(checkpoint, sys.argv[1])
if status := manager.restore_latest():
    status.assert_consumed()
model.step()
manager.save()
print(model.peek(), calls, len(model.events), model.events[0] == Event(2), history[-1])
"""


@pytest.mark.once
def test_one_run_goes_on_through_every_python(script, pythons, tmp_path):
    program = script(PROGRAM)
    file = tmp_path / "program.py"
    with open(program.__file__) as text:
        file.write_text(text.read() + DRIVER)
    for steps, python in enumerate([*pythons, pythons[0]], 1):
        program.model.step()
        expected = f"{steps} {steps} {2 * steps} True {program.history[-1]}"
        assert python.script(file, tmp_path / "folder").strip() == expected
