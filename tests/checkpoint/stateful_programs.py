"""Stateful programs that Hypothesis writes, each run unbroken and then resumed at a random step.

python tests/checkpoint/stateful_programs.py [COUNT [SEED]]
"""

import contextlib
import functools
import gc
import os
import sys
import tempfile
import traceback
import types
import warnings
from collections import Counter

import hypothesis
from hypothesis import strategies as st

from funcser._rebuild import identity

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


@functools.cache
def values(*known):
    """An expression: a new object, one that is `known`, or a new one around either."""
    leaves = filled(LEAVES, N=numbers).map("({})".format)
    plain = leaves | st.sampled_from(known) if known else leaves
    return plain | filled(WRAPPERS, V=plain, N=numbers)


@functools.cache
def actions():
    places = st.sampled_from(PLACES + ITEMS)
    # What the script holds is put to use only by way of the checkpoint, but is watched throughout.
    parts = {"P": places, "Q": places, "V": values(*PLACES, *ITEMS), "N": numbers}
    lines = filled(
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
    return st.lists(st.tuples(times, lines), min_size=3, max_size=10)


@st.composite
def programs(draw):
    lines, known = ["sim = Sim()", "sim.table = {}"], []
    for name in NAMES:
        lines.append(f"{name} = {draw(values(*known))}")
        known.append(name)
    for place in PLACES[:5]:
        lines.append(f"{place} = {draw(values(*known))}")
        known.append(place)
    herd = draw(st.lists(values(*known), min_size=1, max_size=4))
    left, right = draw(values()), draw(values())
    lines.append(f"herd = [{', '.join(herd)}]")
    lines.append(f"run = funcser.Checkpoint(sim=sim, herd=herd, left={left}, right={right})")
    steps = draw(actions())
    lines += ["def step(i):", "    out = []", *(f"    if {t}: {a}" for t, a in steps)]
    everything = ", ".join([*PLACES, *NAMES, "*herd", "*sim.table.values()"])
    lines += ["    return out", "def last():", f"    every = [{everything}]"]
    lines.append(
        "    return [use(v, 1) for v in every * 2], calls, SEEN, list(vars(sim)), Agent(0).id"
    )
    return "\n".join(lines) + "\n", draw(st.integers(0, STEPS - 1))


def afresh(*arguments):
    """As in a new process, which has met none of the other run's classes."""
    own = sys.modules["__main__"]
    identity._by_id.clear()
    try:
        return run(*arguments)
    except Exception:
        return traceback.format_exc(), []
    finally:
        sys.modules["__main__"] = own


def compiled(text, path):
    with open(path, "w") as file:
        file.write(text)
    return compile(text, path, "exec")


def run(codes, folder, cut, resumes):
    script = sys.modules["__main__"] = types.ModuleType("__main__")
    for code in codes:
        exec(code, vars(script))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        script.run.restore(os.path.join(folder, "run-1") if resumes else None)
        for index in range(0 if resumes else cut):
            script.step(index)
        if not resumes:
            script.run.save(os.path.join(folder, "run"))
    results = [script.step(index) for index in range(cut, STEPS)], script.last()
    return results, [str(each.message) for each in caught]


def outcome(prelude, text, cut):
    """One of "equal", "warned", "invalid" and "wrong", and the evidence."""
    with tempfile.TemporaryDirectory() as folder:
        codes = prelude, compiled(text, os.path.join(folder, "program.py"))
        unbroken, warned = afresh(codes, folder, cut, False)
        if type(unbroken) is str:
            is_ours = "funcser" in unbroken.replace("funcser.Checkpoint(", "")
            return "wrong" if is_ours else "invalid", unbroken
        resumed, more = afresh(codes, folder, cut, True)
    if warned or more:
        return "warned", "\n".join(warned + more)
    return "equal" if resumed == unbroken else "wrong", f"{unbroken}\n{resumed}"


def sweep(folder, count, seed):
    """How many had each outcome. It prints those that were warned of or wrong."""
    tally, seen = Counter(), set()
    prelude = compiled(PRELUDE, os.path.join(folder, "prelude.py"))
    gc.freeze()  # So that each collection is quick.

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
            result, evidence = outcome(prelude, *program)
            tally[result] += 1
            if not tally.total() % 250:
                print(dict(tally), file=sys.stderr, flush=True)
            if result in ("warned", "wrong"):
                print(f"== {result}\n{program[0]}# cut at {program[1]}\n{evidence}", flush=True)

    with contextlib.suppress(KeyboardInterrupt):
        attempt()
    return tally


if __name__ == "__main__":
    count, seed = map(int, [*sys.argv[1:], *["5000", "0"][len(sys.argv) - 1 :]])
    with tempfile.TemporaryDirectory() as folder:
        tally = sweep(folder, count, seed)
    print(dict(tally))
    sys.exit(bool(tally["wrong"]))
