"""The three-way merge: edits are told from state, and only what the checkpoint owns is written."""

import concurrent.futures
import dataclasses
import functools
import gc
import importlib
import io
import itertools
import json
import logging
import os
import signal
import sys
import types
import weakref

import pytest

import funcser
from funcser import Checkpoint, CheckpointManager, FidelityWarning
from funcser._cli import main

numpy = pytest.importorskip("numpy")
pytestmark = pytest.mark.filterwarnings("error")
Box = types.SimpleNamespace


class Agent:
    def __init__(self, name):
        self.name, self.energy = name, 0


class Handle:
    def __reduce__(self):
        raise TypeError("it cannot be pickled")


class Meter:
    def __init__(self, rate):
        self._rate, self.total = rate, 0

    def state_dict(self):
        return {"speed": self._rate, "total": self.total}

    def load_state_dict(self, state):
        self._rate, self.total = state["speed"], state["total"]


@dataclasses.dataclass(frozen=True)
class State:
    step: int
    size: float = 1.0


def relu(x):
    return max(x, 0)


def square(x):
    return x * x


def solver(rate=0.1, size=2, **more):
    options = {"rate": rate, **more}
    sim = Box(options=options, step=0, u=numpy.zeros(size), pull=numpy.array([0, rate]))
    return Checkpoint(sim=sim, meter=Meter(rate), state=State(0, rate))


def stepped(run):
    run.sim.step, run.meter.total = 5, 7
    run.sim.u += 1
    run.state = dataclasses.replace(run.state, step=5)
    return run


EDITED = ["meter.speed", "sim.options['new']", "sim.options['rate']", "sim.pull", "state.size"]


@pytest.mark.parametrize(("edits", "rate"), [("saved", 0.1), ("live", 0.2)])
def test_an_edit_is_reported_and_state_is_restored(tmp_path, edits, rate):
    path, new = stepped(solver()).save(tmp_path / "run"), solver(0.2, new=1)
    with pytest.warns(UserWarning, match=f"edited.*The {edits}"):
        status = new.restore(path, edits=edits)
    assert sorted(status.assert_consumed().edited) == EDITED
    assert (new.sim.options["rate"], new.sim.pull[1], new.meter._rate, new.state.size) == (
        rate,
    ) * 4
    assert ("new" in new.sim.options) == (edits == "live")
    assert (new.sim.step, new.sim.u[0], new.meter.total, new.state.step) == (5, 1, 7, 5)


def test_an_edit_is_reported_until_it_is_taken_and_then_no_more(tmp_path):
    def build(rate):
        return Checkpoint(rate=rate, step=0)

    path = build(1).save(tmp_path / "run")
    for edits in ("saved", "saved", "live"):
        with pytest.warns(UserWarning, match="edited"):
            assert (run := build(2)).restore(path, edits=edits).edited == ["rate"]
        path = run.save(tmp_path / "run")
    run.rate = 0.5
    last = build(2)
    assert (last.restore(run.save(tmp_path / "run"), edits="live").edited, last.rate) == ([], 0.5)


def test_a_random_start_is_no_edit(tmp_path):
    def build(seed):
        rng = numpy.random.default_rng(seed)
        return Checkpoint(sim=Box(x=rng.random(), v=rng.random(3), rng=rng))

    old = build(0)
    old.sim.x, old.sim.v[:] = 1.0, 1.0
    assert build(1).restore(old.save(tmp_path / "run")).edited == []


def test_a_checkpoint_made_only_to_save_knows_no_edits(tmp_path):
    path = Checkpoint(sim=Box(step=5)).save(tmp_path / "run")
    assert Checkpoint(sim=Box(step=0)).restore(path).edited == []
    with pytest.warns(FidelityWarning, match="does not record how its run started"):
        Checkpoint(sim=Box(step=0)).restore(path, edits="live")


@pytest.mark.parametrize("start", [lambda whole: whole, lambda whole: whole[1:]])
def test_the_initial_condition_is_left_alone(tmp_path, start):
    def build():
        initial = numpy.ones(3)
        return Checkpoint(sim=Box(u=start(initial))), initial

    (old, held), (new, initial) = build(), build()
    old.sim.u = old.sim.u + held[0]
    new.restore(old.save(tmp_path / "run"))
    assert (initial.tolist(), new.sim.u[0]) == ([1, 1, 1], 2)


def test_a_script_that_keeps_a_variable_in_step_with_a_root_sees_it_restored(tmp_path):
    params = {"w": numpy.zeros(2)}
    old = Checkpoint(params=params)
    garbage = [params]
    garbage.append(garbage)
    old.params = params = {"w": params["w"] + 1}
    del garbage
    path, params = old.save(tmp_path / "run"), {"w": numpy.zeros(2)}
    Checkpoint(params=params).restore(path)
    assert params["w"].tolist() == [1, 1]


@pytest.mark.parametrize("is_kept_in_step", [True, False])
def test_a_variable_is_written_to_only_if_the_saved_run_kept_it_in_step(tmp_path, is_kept_in_step):
    def build():
        u = numpy.ones(2)
        return Checkpoint(sim=Box(u=u)), u

    old, (new, u) = build()[0], build()
    old.sim.u = old.sim.u + 1
    variable = old.sim.u if is_kept_in_step else None
    new.restore(old.save(tmp_path / "run"))
    assert (new.sim.u[0], u[0]) == (2, 1 if variable is None else 2)


def test_a_closure_that_moved_keeps_its_count(tmp_path):
    def build():
        box = [0]
        return Checkpoint(items=[{}, lambda: box])

    old, new = build(), build()
    old.items.reverse()
    old.items[0]().append(1)
    new.restore(old.save(tmp_path / "run"))
    assert new.items[0]() == [0, 1]


@pytest.mark.parametrize("count", [4, 3000])
def test_agents_keep_their_identity_through_births_and_deaths(tmp_path, count):
    def build():
        herd = [Agent(number) for number in range(count)]
        return Checkpoint(herd=herd), herd[0], herd[-1]

    (old, dead, _), (new, first, last) = build(), build()
    dead.energy, old.herd[-1].energy = -1, 9
    old.herd[:] = [*old.herd[1:], Agent("child")]
    new.restore(old.save(tmp_path / "run")).assert_consumed()
    assert [each.name for each in new.herd] == [each.name for each in old.herd]
    assert (first.name, first.energy, last.energy, new.herd[-2]) == (0, -1, 9, last)


def test_with_no_baseline_agents_go_by_their_names(saved, restored):
    herd = [Agent(name) for name in "abcd"]
    tracked = herd[1]
    restored(saved(herd=[Agent(name) for name in "bcd"]), herd=herd)
    assert (tracked.name, herd[0]) == ("b", tracked)


def test_an_array_may_grow_but_an_edited_shape_is_a_mismatch(tmp_path):
    old, new = solver(), solver()
    old.sim.u = numpy.arange(5)
    path = old.save(tmp_path / "run")
    new.restore(path).assert_consumed()
    assert new.sim.u.tolist() == [0, 1, 2, 3, 4]
    with pytest.raises(ValueError, match=r"sim\.u: the saved shape is \(5,\)"):
        solver(size=3).restore(path)


def test_what_the_run_deleted_is_deleted(tmp_path):
    old, new = solver(), solver()
    del old.sim.pull
    new.restore(old.save(tmp_path / "run")).assert_consumed()
    assert not hasattr(new.sim, "pull")


def test_a_function_chosen_by_the_run_comes_back(tmp_path):
    def build():
        return Checkpoint(sim=Box(act=relu, size=abs, queue=[(0, relu)]))

    old, new = build(), build()
    old.sim.act, old.sim.size, old.sim.queue[0] = square, round, (1, square)
    assert new.restore(old.save(tmp_path / "run")).code_changed == []
    assert (new.sim.act, new.sim.size, new.sim.queue) == (square, round, [(1, square)])


def test_with_no_baseline_a_queue_keeps_its_functions(saved, restored):
    queue = [(1, square), (3, relu)]
    assert restored(saved(queue=queue), queue=[(0, relu)]).queue == queue


def test_the_baseline_keeps_nothing_alive():
    run = Checkpoint(sim=Box(fields=[numpy.ones(9)]), params={"w": numpy.ones(9)})
    watched = [weakref.ref(run.sim.fields[0]), weakref.ref(run.params["w"])]
    run.sim.fields = run.params = None
    assert [each() for each in watched] == [None, None]


def test_a_replaced_root_warns_only_if_the_script_holds_it(saved):
    path, state = saved(state=State(5)), State(0)
    with pytest.warns(FidelityWarning, match=r"checkpoint\.state") as caught:
        Checkpoint(state=state).restore(path)
    assert caught[0].filename == __file__
    with pytest.raises(funcser.DeserializeError, match="replaced"):
        Checkpoint(state=state).restore(path, funcser.Policy(strict=True))
    alone, late = Checkpoint(state=State(0)), Checkpoint()
    alone.restore(path), late.restore(path)
    late.state = State(0)
    assert alone.state == late.state == State(5)


@pytest.mark.parametrize(
    "make",
    [
        itertools.count,
        lambda: itertools.count(7, -2),
        lambda: iter([[4], [5], [6]]),
        lambda: reversed([4, 5, 6]),
        lambda: iter(range(4, 9)),
        lambda: iter("abcd"),
    ],
)
def test_an_iterator_is_moved_in_place(saved, restored, make):
    old, live = make(), make()
    next(old), next(old)
    restored(saved(it=old), it=live)
    assert next(live) == next(old)


def test_a_seed_sequence_is_filled(saved, restored):
    old, live = numpy.random.SeedSequence(1), numpy.random.SeedSequence(2)
    old.spawn(2)
    restored(saved(seeds=old), seeds=live)
    assert live.spawn(1)[0].generate_state(1) == old.spawn(1)[0].generate_state(1)


def test_a_root_that_the_run_added_and_keeps_setting_is_not_restored_twice(tmp_path):
    def step(run):
        run.step += 1
        run.loss = 10 - run.step

    old, new = Checkpoint(step=0), Checkpoint(step=0)
    step(old)
    new.restore(old.save(tmp_path / "run")).assert_consumed()
    step(new)
    assert new.loss == 8


HERD = """
import itertools
ids, made, LIMIT, pool = itertools.count(), [], 5, None
class Agent:
    born = 0
    def __init__(self):
        Agent.born += 1
        made.append(LIMIT)
        self.id = next(ids)
"""


@pytest.mark.parametrize("is_made_at_the_start", [True, False])
def test_the_state_of_the_users_own_modules(tmp_path, monkeypatch, is_made_at_the_start):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def start(text):
        (tmp_path / "own_herd.py").write_text(text)
        monkeypatch.delitem(sys.modules, "own_herd", raising=False)
        return importlib.import_module("own_herd"), Checkpoint(herd=[])

    module, run = start(HERD)
    run.herd += [module.Agent(), module.Agent()]
    path = (run if is_made_at_the_start else Checkpoint(herd=run.herd)).save(tmp_path / "run")
    module, run = start(HERD.replace("[], 5", "[], 60"))
    run.restore(path).assert_consumed()
    assert (module.Agent().id, module.Agent.born, module.made) == (2, 3, [5, 5, 60])
    del sys.modules["own_herd"]


def test_a_global_that_top_level_code_changes_is_state(script, tmp_path):
    text = """
        import funcser
        HEAT, RATE, LOG = 1.0, 2, []
        class Sim:
            def read(self): return HEAT * RATE, LOG
        run = funcser.Checkpoint(sim=Sim())
    """
    old = script(text)
    old.HEAT, old.LOG[:] = 0.5, [1]
    path = old.run.save(tmp_path / "run")
    new = script(text, ("1.0, 2", "1.0, 4"))
    with pytest.warns(UserWarning, match="code has changed.*: RATE"):
        new.run.restore(path)
    assert new.run.sim.read() == (2, [1])


def test_options_that_the_script_fills_in_later_stay_live(script, tmp_path):
    text = """
        import argparse, funcser
        args = argparse.Namespace(epochs=1)
        class Sim:
            def read(self): return args.epochs, args.device
        run = funcser.Checkpoint(sim=Sim())
        args.device = "a"
    """
    path = script(text).run.save(tmp_path / "run")
    new = script(text, ("epochs=1", "epochs=2"), ('"a"', '"b"'))
    with pytest.warns(UserWarning, match="code has changed.*: args"):
        new.run.restore(path)
    assert new.run.sim.read() == (2, "b")


def test_an_empty_place_is_no_edit(tmp_path):
    path = stepped(solver()).save(tmp_path / "run")
    new = Checkpoint(sim=Box(options={}, u=numpy.empty(0), pull=None), meter=None, state=None)
    assert new.restore(path, edits="live").edited == []
    assert (new.sim.options, new.sim.u[0], new.meter.total) == ({"rate": 0.1}, 1, 7)


def test_class_attributes_and_defaults_that_the_run_changed(tmp_path):
    def build():
        class Dial:
            _turns, scale = [], 1

            def turn(self, by=1, *, to=0):
                self._turns.append(by)
                return by, to, self._turns, self.scale

        return Checkpoint(dial=Dial()), Dial

    (old, cls), (new, _) = build(), build()
    old.dial.turn()
    cls.scale, cls.turn.__defaults__, cls.turn.__kwdefaults__["to"] = 2, (3,), 4
    new.restore(old.save(tmp_path / "run"))
    assert new.dial.turn() == (3, 4, [1, 3], 2)


def test_an_array_whose_memory_is_gone_is_not_read(this_python, tmp_path):
    (tmp_path / "run.py").write_text("""
import mmap, numpy, funcser
memory = mmap.mmap(-1, 4096)
stale = numpy.ndarray(8, buffer=memory)
memory.close()
print(funcser.Checkpoint(step=0))
""")
    assert this_python.script(tmp_path / "run.py").strip() == "<Checkpoint of step>"


def test_an_object_with_a_compiled_part_is_made_again_around_live_ones(saved, restored):
    def make(n):
        seen = [n]
        return {"seen": seen, "decoder": [json.JSONDecoder(parse_int=lambda text: seen)]}

    live = restored(saved(**make(1)), **make(2))
    assert live.decoder[0].decode("0") is live.seen and live.seen == [1]


def test_a_global_outlives_the_last_object_that_changed_it(script, tmp_path):
    text = """
        import funcser
        calls = 0
        class Agent:
            def act(self):
                global calls
                calls += 1
        run = funcser.Checkpoint(herd=[Agent()])
    """
    old = script(text)
    old.run.herd.pop().act()
    path, new = old.run.save(tmp_path / "run"), script(text)
    new.run.restore(path).assert_consumed()
    assert (new.calls, new.run.herd) == (1, [])


def test_keep(tmp_path):
    path, new = stepped(solver()).save(tmp_path / "run"), solver(0.2)
    kept = ["sim.options['rate']", "meter.speed", "*.step", "state", numpy.ndarray]
    assert new.restore(path, keep=kept).assert_consumed().edited == []
    assert (new.sim.options, new.meter._rate, new.meter.total) == ({"rate": 0.2}, 0.2, 7)
    assert (new.sim.step, new.sim.u[0], new.state) == (0, 0, State(0, 0.2))
    with pytest.raises(ValueError, match=r"keep names sim\.typo"):
        solver().restore(path, keep="sim.typo")


def test_rename(tmp_path):
    old = Checkpoint(net=Box(a=0, b=0, table={"k": [0]}), count=0, alone=[0])
    old.net.a, old.net.b, old.net.table["k"][0], old.count, old.alone[0] = 1, 2, 3, 4, 5
    path = old.save(tmp_path / "run")
    new = Checkpoint(model=Box(a=0, b=0, table={"j": [0]}, count=0), box=Box(alone=[0]))
    rename = {"net": "model", "net.a": "model.b", "net.b": "model.a", "count": "model.count"}
    rename |= {"net.table['k']": "model.table['j']", "alone": "box.alone"}
    assert new.restore(path, rename=rename).assert_consumed().edited == []
    assert (new.model, new.box) == (Box(a=2, b=1, table={"j": [3]}, count=4), Box(alone=[5]))
    with pytest.raises(ValueError, match="cannot rename net.c: the checkpoint has no such path"):
        new.restore(path, rename={"net.c": "net.d"})


def test_a_dry_run_changes_nothing_and_prints_a_table(tmp_path):
    with CheckpointManager(stepped(solver()), tmp_path) as manager:
        manager.save()
    new = solver(0.2, size=3)
    new.extra = 0
    before = funcser.fingerprint(new)
    with CheckpointManager(new, tmp_path) as manager:
        status = manager.restore_latest(dry_run=True, keep="meter")
    rows = [tuple(line.split()[:2]) for line in str(status).splitlines()]
    assert {("sim.u", "mismatch"), ("sim", "restored"), ("state.size", "edited")} <= {*rows}
    assert {("meter", "kept"), ("extra", "missing")} <= {*rows}
    assert funcser.fingerprint(new) == before
    with pytest.raises(AssertionError, match=r"would fail at sim\.u"):
        status.assert_nontrivial_match()


def test_exclude(tmp_path):
    def build(mark):
        sim = Box(db=Handle(), rows=[mark] * 10**5, token=f"secret {mark}")
        sim.step, sim.table = 0, {"db": sim.db, "key": f"secret {mark}", "n": 0}
        return Checkpoint(sim=sim, view=[Handle()])

    old, new = build(1), build(2)
    old.sim.step = old.sim.table["n"] = 3
    before = dict(vars(new.sim))
    with pytest.raises(funcser.SerializeError, match=r"exclude=\['sim\.db'\]"):
        old.save(tmp_path / "run", exclude="view")
    excluded = [Handle, "sim.rows", "sim.token", "*.key", "view"]
    with CheckpointManager(old, tmp_path, exclude=excluded) as manager:
        path = manager.save()
    assert os.path.getsize(path) < 5000 and b"secret" not in (tmp_path / "ckpt-1").read_bytes()
    assert new.restore(path).assert_consumed().edited == []
    assert vars(new.sim) == {**before, "step": 3} and new.sim.rows[0] == 2
    assert new.sim.table == {"db": new.sim.db, "key": "secret 2", "n": 3}
    with pytest.warns(UserWarning, match=r"exclude names sim\.typo"):
        old.save(tmp_path / "run", exclude=[*excluded, "sim.typo"])


def test_inspect_lists_the_roots_and_their_arrays(saved, capsys):
    main(
        ["inspect", saved(step=3, sim=Box(u=numpy.zeros((2, 3), "f4")), meter=Meter(numpy.ones(1)))]
    )
    rows = [
        " ".join(line.split()) for line in capsys.readouterr().out.split("\n\n")[1].splitlines()
    ]
    assert rows == [
        *("save_counter int", "step int", "sim SimpleNamespace", "sim.u ndarray (2, 3) float32"),
        *("meter Meter", "meter.speed ndarray (1,) float64"),
    ]


def test_a_thread_pool_never_blocks_a_save(saved, restored):
    with (
        concurrent.futures.ThreadPoolExecutor() as old,
        concurrent.futures.ThreadPoolExecutor() as new,
    ):
        old.submit(int).result()
        live = restored(saved(s=Box(pool=old, n=1)), s=Box(pool=new, n=0)).s
        assert (live.pool, live.n, new.submit(int).result()) == (new, 1, 0)


@pytest.mark.parametrize("how", ["a signal", "an exception"])
def test_an_interrupted_restore_is_carried_through(saved, monkeypatch, how):
    path = saved(step=7, fields=[numpy.full(3, 7.0) for _ in range(3)])
    live, copy, calls = (
        Checkpoint(step=0, fields=[numpy.zeros(3) for _ in range(3)]),
        numpy.copyto,
        [],
    )

    def interrupted(*arguments):
        calls.append(1)
        if len(calls) == 2 and how == "a signal":
            signal.raise_signal(signal.SIGINT)
        elif len(calls) == 2:
            raise KeyboardInterrupt
        copy(*arguments)

    monkeypatch.setattr(numpy, "copyto", interrupted)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        live.restore(path)
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
    assert (live.step, live.save_counter, numpy.sum(live.fields)) == (7, 1, 63)


def test_a_cache_forgets_what_the_restore_outdates(saved, restored):
    def cached(number):
        box = [number]
        function = functools.lru_cache(lambda: box[0])
        function()
        return function

    same = cached(2)
    live = restored(saved(f=cached(2), g=cached(2)), f=cached(1), g=same)
    assert (live.f(), same.cache_info().currsize) == (2, 1)


def test_a_masked_array_takes_its_fill_value(saved, restored):
    old, live = (numpy.ma.array([0], mask=[1], fill_value=n) for n in (2, 1))
    restored(saved(a=old), a=live)
    assert live.filled().tolist() == [2]


def test_what_a_subclass_adds_to_a_handler_or_a_stream(saved, restored):
    class Keep(logging.Handler):
        def __init__(self, n):
            super().__init__(n)
            self.records = [n]

    class Buffer(io.StringIO):
        def __init__(self, v):
            super().__init__()
            self.v = v

    funcser.register_recipe(Buffer, lambda buffer: (Buffer, (buffer.v,)))
    handler, stream = Keep(1), Buffer(1)
    restored(saved(handler=Keep(2), stream=Buffer(2)), handler=handler, stream=stream)
    del funcser._registry.recipes[id(Buffer)]
    assert (handler.records, handler.level, stream.v) == ([2], 1, 2)


@pytest.mark.parametrize("code", ["live", "saved"])
def test_slots_may_have_been_edited(script, saved, code):
    text = """
        class Body:
            __slots__ = ("x", "old")
            def __init__(self, n): self.x = self.old = n
    """
    old = script(text)
    path = saved(bodies=[old.Body(1), old.Body(2)])
    live = Checkpoint(bodies=[script(text, ("old", "new")).Body(0)])
    with pytest.warns(UserWarning, match="code has changed"):
        status = live.restore(path, code=code).expect_partial()
    assert [each.x for each in live.bodies] == [1, 2]
    assert status.unused == ["bodies[0].old"] * (code == "live")


def test_going_back_within_one_run(tmp_path):
    run = solver()
    path = run.save(tmp_path / "run")
    run.sim.u = numpy.ones(7)
    gc.collect()
    assert stepped(run).restore(path).assert_consumed().edited == []
    assert (run.sim.u.tolist(), run.state.step) == ([0, 0], 0)
