"""A sender and two long-lived workers on other Pythons, against a model in plain Python.

FUNCSER_HISTORIES sets how many histories each test tries, and FUNCSER_SEED which.
"""

import os
import pickle
import subprocess

import history_model as model
import pytest
from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

import funcser

WORKER = """
import gc, pickle, sys, traceback, funcser
held = []

def load(payload, isolate):
    return funcser.loads(payload, policy=funcser.Policy(isolate=True) if isolate else None)

def keep(seen, result):
    held.extend([result] if result else [])
    return seen

def run(payload, isolate, argument=None):
    task, given = load(payload, isolate)
    return keep(*task(given if argument is None else held[argument]))

def receive(payload, isolate):
    slot = load(payload, isolate)
    return keep(slot.look(), slot)

steps = {"run": run, "receive": receive, "collect": lambda: gc.collect() and None}
steps |= {"look": lambda n: held[n].look(), "send": lambda n: funcser.dumps(held[n])}
steps["start"] = lambda: held.clear() or gc.freeze()
while True:
    try:
        name, *arguments = pickle.load(sys.stdin.buffer)
    except EOFError:
        break
    try:
        answer = steps[name](*arguments)
    except Exception:
        answer = traceback.format_exc()
    sys.stdout.buffer.write(pickle.dumps(answer, 4))
    sys.stdout.flush()
"""
CHANGES = (
    "RATE = {n}",
    "TICKS = {n}",
    "BIAS = {n}",
    "LOG.append({n})",
    "LOG = [{n}]",
    "DEFAULTS['size'] = {n}",
    "OPTIONS['all']['all']['level'][0] = {n}",
    "MODE = OFF if MODE is ON else ON",
    "law = LAWS['two' if law is LAWS['one'] else 'one']",
    "Meter.limit = {n}",
    "Meter.calls = {n}",
    "Slot.made = {n}",
    "assign_counter({n}, 2)",
    "advance()",
)
WHICH, INDEX = st.integers(0, 1), st.integers(0, 50)


class Worker:
    def __init__(self, python):
        command = [python.executable, "-c", WORKER]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def ask(self, *request):
        self.process.stdin.write(pickle.dumps(request, 4))
        self.process.stdin.flush()
        return pickle.load(self.process.stdout)


@pytest.fixture(scope="module")
def workers(pythons):
    pair = Worker(pythons[0]), Worker(pythons[-1])
    yield pair
    for worker in pair:
        worker.process.communicate()


class Histories(RuleBasedStateMachine):
    def __init__(self, workers, isolate):
        super().__init__()
        self.workers, self.isolate = workers, isolate
        self.space, self.sender = model.run_script(), model.Process(is_sender=True)
        self.models = model.Process(), model.Process()
        # Each payload with the model's message; for each worker, its results and their modules.
        self.tasks, self.results, self.held = [], [], ([], [])
        self.number = 1000
        for worker in workers:
            worker.ask("start")

    def _reader(self, which, message, own=()):
        if self.isolate:
            process = model.fork(message)
            return process, message.slot and process.slot_from(message)
        return self.models[which], self.models[which].load(message, own)

    def _keep(self, which, process, seen, result):
        self.held[which].extend([(process, result)] if result else [])
        return seen

    @rule(change=st.sampled_from(CHANGES))
    def change(self, change):
        self.number += 1000
        for space in (self.space, self.sender.space):
            exec(change.format(n=self.number), space)

    @rule(name=st.sampled_from(sorted(model.TASKS.keys() - {"is_unset"})), which=WHICH)
    def send_a_task(self, name, which):
        self.save_a_task(name)
        self.load_out_of_order(len(self.tasks) - 1, which)

    @rule(name=st.sampled_from(sorted(model.TASKS.keys() - {"is_unset"})))
    def save_a_task(self, name):
        self.number += 1
        slots = [space["Slot"]() for space in (self.space, self.sender.space) if name == "given"]
        payload = funcser.dumps((self.space[name], slots[0] if slots else self.number))
        message = self.sender.save(model.TASKS[name][0], *slots[1:])
        self.tasks.append((name, self.number, payload, message))

    @precondition(lambda self: self.tasks)
    @rule(index=INDEX, which=WHICH)
    def load_out_of_order(self, index, which):
        name, number, payload, message = self.tasks[index % len(self.tasks)]
        process, slot = self._reader(which, message, model.TASKS[name][1])
        expected = self._keep(which, process, *process.space[name](slot or number))
        assert self.workers[which].ask("run", payload, self.isolate) == expected

    @precondition(lambda self: any(self.held))
    @rule(index=INDEX, which=WHICH, then=st.sampled_from(["look", "pass on", "home", "hold back"]))
    def use_a_result(self, index, which, then):
        which = which if self.held[which] else 1 - which
        index %= len(self.held[which])
        process, slot = self.held[which][index]
        assert self.workers[which].ask("look", index) == slot.look()
        if then != "look":
            payload = self.workers[which].ask("send", index)
            self.results.append((payload, process.save(["Slot"], slot)))
        if then in ("pass on", "home"):
            self.load_a_result(len(self.results) - 1, 1 - which if then == "pass on" else None)

    @precondition(lambda self: self.results)
    @rule(index=INDEX, which=st.sampled_from([0, 1, None]))
    def load_a_result(self, index, which):
        payload, message = self.results[index % len(self.results)]
        if which is None:
            policy = funcser.Policy(isolate=True) if self.isolate else None
            slot = funcser.loads(payload, policy=policy)
            assert type(slot) is self.space["Slot"]
            assert slot.look() == self.sender.load(message).look()
            assert model.state_of(self.space) == model.state_of(self.sender.space)
        else:
            process, slot = self._reader(which, message)
            expected = self._keep(which, process, slot.look(), slot)
            assert self.workers[which].ask("receive", payload, self.isolate) == expected

    @precondition(lambda self: any(self.held) and not self.isolate)
    @rule(index=INDEX, which=WHICH)
    def send_a_function_for_a_result(self, index, which):
        which = which if self.held[which] else 1 - which
        payload = funcser.dumps((self.space["is_unset"], None))
        seen = self.workers[which].ask("run", payload, False, index % len(self.held[which]))
        assert seen == (True, self.space["BIAS"])

    @rule(which=WHICH)
    def collect_garbage(self, which):
        self.workers[which].ask("collect")


@pytest.mark.parametrize("isolate", [False, True], ids=["shared", "isolated"])
def test_every_history_gives_what_plain_python_does(workers, isolate):
    count = int(os.environ.get("FUNCSER_HISTORIES", 15))
    options = settings(
        max_examples=count,
        stateful_step_count=25,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    seeded = seed(int(os.environ.get("FUNCSER_SEED", 14)))
    run_state_machine_as_test(seeded(lambda: Histories(workers, isolate)), settings=options)
