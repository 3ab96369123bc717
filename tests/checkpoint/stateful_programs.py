"""Stateful programs that Hypothesis writes, each run unbroken and then resumed at a random step.

python tests/checkpoint/stateful_programs.py [COUNT [SEED]]
"""

import contextlib
import os
import pickle
import sys
import tempfile
import traceback
import types
import warnings
from collections import Counter

import hypothesis
import numpy
from hypothesis import strategies as st

import funcser

STEPS = 5
PRELUDE = '''
import collections, dataclasses, functools, itertools, random
import numpy
import funcser

calls = 0
SEEN = []

class Agent:
    born = 0
    def __init__(self, n):
        Agent.born += 1
        self.id, self.n, self.log = Agent.born, n, [n]
    def act(self, by):
        global calls
        calls += 1
        self.n += by + calls
        self.log.append(self.n)
        return self.n

class Slotted:
    __slots__ = ("n", "other")
    def __init__(self, n, other=None): self.n, self.other = n, other

@dataclasses.dataclass(frozen=True)
class Frozen:
    n: int
    inner: object

class Sim:
    def note(self, x): SEEN.append(x)

def double(by): return 2 * by
def triple(by): return 3 * by
def apply(value, by): return use(value, by)

def counter(n):
    def add(by):
        nonlocal n
        n += by
        return n
    return add

def pair(n):
    def add(by):
        nonlocal n
        n += by
        return n
    return add, lambda by: n

def watcher(value): return lambda by: use(value, by)

def use(v, by, depth=0):
    """Change it in place if it can be changed, and give a number that shows its state."""
    if v is None or depth > 3: return 0
    if isinstance(v, int): return v
    if isinstance(v, numpy.ndarray):
        v += by
        return int(v.sum()) + len(v)
    if isinstance(v, (list, collections.deque)):
        v.append(by)
        return len(v) + use(v[0], by, depth + 1)
    if isinstance(v, dict):
        v[len(v)] = by
        return len(v) + use(next(iter(v.values())), by, depth + 1)
    if isinstance(v, set):
        v.add(len(v) + 100 * by)
        return sum(v)
    if isinstance(v, tuple): return sum(use(each, by, depth + 1) for each in v)
    if isinstance(v, Agent): return v.act(by) + 1000 * v.id + len(v.log)
    if isinstance(v, Slotted):
        v.n += by
        return v.n + use(v.other, by, depth + 1)
    if isinstance(v, Frozen): return v.n + use(v.inner, by, depth + 1)
    if isinstance(v, random.Random): return v.randrange(1000)
    return v(by) if callable(v) else next(v, -1)

def derived(v, n):
    """A new object that takes after it, often of another size."""
    if isinstance(v, numpy.ndarray): return [v + n, numpy.append(v, n), v[1:], v[::-1]][n % 4]
    if isinstance(v, list): return v[1:] + [n]
    if isinstance(v, dict): return {**v, "extra": n}
    if isinstance(v, Frozen): return dataclasses.replace(v, n=v.n + n)
    if isinstance(v, Agent): return Agent(v.n)
    return Slotted(n, v)
'''
NAMES = ["h0", "h1", "h2"]  # The script's own names for things that it started with.
PLACES = ["sim.a", "sim.b", "sim.c", "sim.table['x']", "sim.table['y']", "run.left", "run.right"]
ITEMS = ["herd[0]", "herd[-1]", "herd[len(herd) // 2]"]
LEAVES = [
    *("N", "None", "[N]", "{'k': N}", "{N}", "collections.deque([N], 4)", "Agent(N)", "Slotted(N)"),
    *("numpy.arange(N + 2)", "numpy.full(3, N)", "numpy.arange(8)[N:]", "counter(N)", "pair(N)"),
    *("double", "triple", "lambda by: by + N", "random.Random(N)", "itertools.count(N)"),
    *("iter([N, 1, 2, 3, 4, 5, 6])", "iter(range(N + 4))", "Agent(N).act"),
]
WRAPPERS = [
    *("[V]", "{'k': V}", "(V, N)", "Slotted(N, V)", "Frozen(N, V)", "watcher(V)", "derived(V, N)"),
    "functools.partial(apply, V)",
]
numbers = st.integers(1, 4).map(str)


def filled(templates, **parts):
    def fill(template, values):
        for letter in values:
            template = template.replace(letter, f"\0{letter}\0")
        for letter, text in values.items():
            template = template.replace(f"\0{letter}\0", text)
        return template.replace("\1", "None")

    safe = [each.replace("None", "\1") for each in templates]
    return st.builds(fill, st.sampled_from(safe), st.fixed_dictionaries(parts))


def values(known):
    """An expression: a new object, one that is `known`, or a new one around either."""
    leaves = filled(LEAVES, N=numbers).map("({})".format)
    plain = leaves | st.sampled_from(known) if known else leaves
    return plain | filled(WRAPPERS, V=plain, N=numbers)


@st.composite
def programs(draw):
    lines, known = ["sim = Sim()", "sim.table = {}"], []
    for name in NAMES:
        lines.append(f"{name} = {draw(values(known))}")
        known.append(name)
    for place in PLACES[:5]:
        lines.append(f"{place} = {draw(values(known))}")
        known.append(place)
    herd = draw(st.lists(values(known), min_size=1, max_size=4))
    left, right = draw(values([])), draw(values([]))
    lines.append(f"herd = [{', '.join(herd)}]")
    lines.append(f"run = funcser.Checkpoint(sim=sim, herd=herd, left={left}, right={right})")
    places = st.sampled_from(PLACES + ITEMS)
    # What the script holds is put to use only by way of the checkpoint, but is watched throughout.
    parts = {"P": places, "Q": places, "V": values(PLACES + ITEMS), "N": numbers}
    actions = filled(
        [
            *["out.append(use(P, N))"] * 3,
            *("P = V", "P = derived(P, N)", "P, Q = Q, P", "sim.note(use(P, N))"),
            *("herd.append(V)", "herd.insert(0, V)", "herd.reverse()", "herd[1:] and herd.pop(0)"),
            *("sim.table[i] = V", "sim.table.pop(i - 1, 0)", "sim.late = V"),
            "vars(sim).pop('late', 0)",
        ],
        **parts,
    )
    times = st.sampled_from(["True", "True", "i == 0", "i == 1", "i % 2", "i > 1"])
    steps = draw(st.lists(st.tuples(times, actions), min_size=3, max_size=10))
    lines += ["def step(i):", "    out = []", *(f"    if {t}: {a}" for t, a in steps)]
    everything = ", ".join([*PLACES, *NAMES, "*herd", "*sim.table.values()"])
    lines += ["    return out", "def last():", f"    every = [{everything}]"]
    lines.append(
        "    return [use(v, 1) for v in every * 2], calls, SEEN, list(vars(sim)), Agent(0).id"
    )
    return "\n".join(lines) + "\n", draw(st.integers(0, STEPS - 1))


def forked(work, *arguments):
    """A fork has met none of the other run's classes, as a new process would not have."""
    read, write = os.pipe()
    if not (child := os.fork()):
        try:
            answer = work(*arguments)
        except BaseException:
            answer = traceback.format_exc(), []
        with open(write, "wb") as file:
            pickle.dump(answer, file)
        os._exit(0)
    os.close(write)
    with open(read, "rb") as file:
        answer = pickle.load(file)
    os.waitpid(child, 0)
    return answer


def run(folder, cut, resumes):
    script = sys.modules["__main__"] = types.ModuleType("__main__")
    script.__file__ = os.path.join(folder, "program.py")
    with open(script.__file__) as file:
        exec(compile(file.read(), script.__file__, "exec"), vars(script))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        script.run.restore(os.path.join(folder, "run-1") if resumes else None)
        for index in range(0 if resumes else cut):
            script.step(index)
        if not resumes:
            script.run.save(os.path.join(folder, "run"))
    results = [script.step(index) for index in range(cut, STEPS)], script.last()
    return results, [str(each.message) for each in caught]


def outcome(text, cut):
    """One of "equal", "warned", "invalid" and "wrong", and the evidence."""
    with tempfile.TemporaryDirectory() as folder:
        with open(os.path.join(folder, "program.py"), "w") as file:
            file.write(PRELUDE + text)
        unbroken, warned = forked(run, folder, cut, False)
        if type(unbroken) is str:
            is_ours = "funcser" in unbroken.replace("funcser.Checkpoint(", "")
            return "wrong" if is_ours else "invalid", unbroken
        resumed, more = forked(run, folder, cut, True)
    if warned or more:
        return "warned", "\n".join(warned + more)
    return "equal" if resumed == unbroken else "wrong", f"{unbroken}\n{resumed}"


def sweep(count, seed):
    """How many had each outcome, and the text and evidence of those that were not equal."""
    tally, found, seen = Counter(), [], set()
    with tempfile.TemporaryDirectory() as folder:  # So that each fork need not import it all.
        funcser.Checkpoint(x=[]).restore(
            funcser.Checkpoint(x=[numpy.ones(1), lambda: 0]).save(f"{folder}/a")
        )

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=2 * count,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(programs())
    def attempt(program):
        if tally.total() - tally["invalid"] >= count:
            raise KeyboardInterrupt
        if program not in seen:
            seen.add(program)
            result, evidence = outcome(*program)
            tally[result] += 1
            if result in ("warned", "wrong"):
                found.append((result, f"{program[0]}# cut at {program[1]}\n{evidence}"))

    with contextlib.suppress(KeyboardInterrupt):
        attempt()
    return tally, found


if __name__ == "__main__":
    tally, found = sweep(*map(int, [*sys.argv[1:], *["5000", "0"][len(sys.argv) - 1 :]]))
    for result, text in sorted(found, key=lambda each: (each[0] != "wrong", len(each[1]))):
        print(f"===== {result}\n{text}")
    print(dict(tally))
    sys.exit(bool(tally["wrong"]))
