"""A paused generator goes on where it was: in a copy, in another process and on another Python."""

import asyncio
import csv
import functools
import gc
import gzip
import importlib
import inspect
import itertools
import os
import re
import sqlite3
import sys
import threading
import types
import warnings
import weakref

import pytest

import funcser
from funcser._python import generators as raw

ASK = """
import types
@types.coroutine
def ask(question):
    return (yield question)
"""
DRAIN = """
def drain(subject, *answers):
    seen = []
    try:
        for answer in answers:
            seen.append(subject.send(answer))
    except StopIteration as stop:
        seen.append(("returned", stop.value))
    return seen
"""
# Each binds `v` and pauses it. Then come statements that go on with it, and their result.
CASES = {
    "nested loops": (
        """
def pairs(names):
    for name in names:
        for count in range(3):
            yield name, count
        else:
            yield "next"
v = pairs("ab")
next(v), next(v)
""",
        "result = list(v)",
        [("a", 2), "next", ("b", 0), ("b", 1), ("b", 2), "next"],
    ),
    "the middle of an expression": (
        """
calls = []
def f(*parts): return calls.append(parts) or len(calls)
def body():
    return [f(), {"k": f(f(), (yield 1), *[(yield 2)])}, f"{f()}-{yield 3}"], calls
v = body()
next(v), v.send("x")
""",
        "result = drain(v, 'y', 'z')",
        [3, ("returned", ([1, {"k": 3}, "4-z"], [(), (), (2, "x", "y"), ()]))],
    ),
    "the yield of what a delegate returned": (
        """
def inner():
    yield "first"
    return "second"
def outer():
    return (yield (yield from inner()))
v = outer()
next(v), next(v)
""",
        "result = drain(v, 'third')",
        [("returned", "third")],
    ),
    "a with that is closed": (
        """
class Stage(list):
    def __enter__(self): self.append("enter")
    def __exit__(self, cls, error, trace): self.append(cls.__name__)
def work(log):
    try:
        with log:
            yield
    finally:
        log.append("finally")
v = work(log := Stage()), log
next(v[0])
""",
        "v[0].close(); result = list(v[1])",
        ["enter", "GeneratorExit", "finally"],
    ),
    "an entered context manager of contextlib": (
        """
import contextlib
@contextlib.contextmanager
def tag(log):
    log.append("<")
    try:
        yield
    except KeyError:
        log.append("caught")
def work(log):
    with tag(log):
        yield
    yield log
v = work([])
next(v)
""",
        "result = v.throw(KeyError())",
        ["<", "caught"],
    ),
    "two exceptions being handled": (
        """
import sys
def retry():
    try:
        raise KeyError("outer")
    except KeyError:
        try:
            raise ValueError("inner")
        except ValueError as error:
            yield
            yield error.args, error.__context__.args, sys.exc_info()[1] is error
        yield sys.exc_info()[1].args, "error" in locals()
v = retry()
next(v)
""",
        "result = list(v)",
        [(("inner",), ("outer",), True), (("outer",), False)],
    ),
    "a finally on the way out": (
        """
def leave(how):
    for turn in range(2):
        try:
            if how == "return": return [turn]
            if how == "break": break
            if how == "continue": continue
        finally:
            yield
        yield "after"
    return "end"
v = [leave(how) for how in ("return", "break", "continue", "")]
[next(each) for each in v]
""",
        "result = [drain(each, None) for each in v]",
        [[("returned", [0])], [("returned", "end")], [None], ["after"]],
    ),
    "the guard of a case": (
        """
def choose(subject):
    match subject:
        case [a, b] if (yield a): yield "first"
        case [_, b]: yield b
v = choose([1, 2])
next(v)
""",
        "result = v.send(False)",
        2,
    ),
    "a chain of yield from": (
        """
def down(n):
    return (yield from down(n - 1)) + 1 if n else (yield "bottom")
v = down(300)
next(v)
""",
        "result = v.gi_yieldfrom.gi_yieldfrom.__name__, type(v.gi_yieldfrom).__name__, drain(v, 5)",
        ("down", "generator", [("returned", 305)]),
    ),
    "a delegate that is saved before its holder": (
        """
def inner():
    yield (yield 1)
def outer(source):
    yield from source
v = [inner()]
v.append(outer(v[0]))
next(v[1])
""",
        "result = v[1].send('sent'), list(v[0])",
        ("sent", []),
    ),
    "generator expressions": (
        """
def make():
    last = None
    squares = (last := n * n for n in range(6) if n % 3)
    return (f"{i}:{s}" for i, s in enumerate(squares) for _ in (0, 1)), lambda: last
v = *make(), (c for c in "ab")
next(v[0])
""",
        "result = list(v[0]), v[1](), list(v[2])",
        (["0:1", "1:4", "1:4", "2:16", "2:16", "3:25", "3:25"], 25, ["a", "b"]),
    ),
    "a lambda": (
        "v = (lambda n: [n, (yield), n])(4)\nnext(v)",
        "result = drain(v, 5)",
        [("returned", [4, 5, 4])],
    ),
    "a method with super and a private name": (
        """
class Base:
    def size(self): return 2
class Walker(Base):
    def __init__(self):
        self.__place, self.steps, self.unstarted = 0, self.walk(), self.walk()
    def walk(self):
        __turn = 0
        while (lambda: self.__place)() < 6:
            self.__place += super().size()
            __turn += 1
            yield __turn, self.__place
v = Walker()
next(v.steps)
""",
        "result = next(v.unstarted), list(v.steps)",
        ((1, 4), [(2, 6)]),
    ),
    "a cell that holds the generator": (
        """
def make():
    async def body():
        return [await ask(1), me.cr_running]
    me = body()
    return me
v = make()
v.send(None)
""",
        "result = drain(v, 7)",
        [("returned", [7, True])],
    ),
    "a comprehension that awaits": (
        """
async def same(x): return x
async def collect(x):
    table = {await same(x): [await ask(y) + x for y in range(2)] for x in (10, 20)}
    return x, table
v = collect("outer")
drain(v, None, 1, 2)
""",
        "result = drain(v, 3, 4)",
        [1, ("returned", ("outer", {10: [11, 12], 20: [23, 24]}))],
    ),
    "an async generator in the middle of a step": (
        """
async def stream():
    for n in range(2):
        yield await ask(n)
async def gather():
    source = stream()
    return [await anext(source, None)] + [item async for item in source]
v = gather()
v.send(None)
""",
        "result = drain(v, 'a', 'b')",
        [1, ("returned", ["a", "b"])],
    ),
    "an async generator that is being closed": (
        """
async def stream(log):
    try:
        yield 1
    finally:
        log.append(await ask("closing"))
async def main(log):
    source = stream(log)
    await anext(source)
    await source.aclose()
    return log
v = main([])
v.send(None)
""",
        "result = drain(v, 'closed')",
        [("returned", ["closed"])],
    ),
    "an __aexit__ that swallows an exception": (
        """
class Manager:
    async def __aenter__(self): pass
    async def __aexit__(self, cls, error, trace): return await ask(error.args)
async def main():
    async with Manager():
        raise KeyError(1)
    return "swallowed"
v = main()
v.send(None)
""",
        "result = drain(v, True)",
        [("returned", "swallowed")],
    ),
    "a loop over a list that holds it": (
        """
def greet(agents):
    for agent in agents:
        yield agent["name"]
v = []
v += [{"name": name, "life": greet(v)} for name in "abc"]
next(v[0]["life"]), next(v[0]["life"])
""",
        "result = list(v[0]['life'])",
        ["c"],
    ),
    "a loop that sees its dict change": (
        """
import collections
def read(items):
    for item in items:
        yield item
tables = {"a": 1, "b": 2}, collections.OrderedDict(a=1, b=2)
v = [[t, read(t.items()), read(reversed(t.values()))] for t in tables]
[next(each) for row in v for each in row[1:]]
""",
        "[row[0].update(a=8, b=9) for row in v]; result = [list(g) for row in v for g in row[1:]]",
        [[("b", 9)], [8], [("b", 9)], [8]],
    ),
    "an iterator that starts again when it is asked for": (
        """
class Count:
    def __iter__(self):
        self.n = 0
        return self
    def __next__(self):
        self.n += 1
        return self.n
def body():
    for a, (b, c) in zip(Count(), enumerate(map(str, Count()))):
        yield a, b, c
v = body()
next(v)
""",
        "result = next(v)",
        (2, 1, "2"),
    ),
    "a submodule that it imported": (
        """
def body():
    import xml.dom.minidom
    yield
    yield xml.dom.minidom.parseString("<a/>").firstChild.tagName
v = body()
next(v)
""",
        "result = next(v)",
        "a",
    ),
}


def paused(script, name):
    return script(ASK + DRAIN + CASES[name][0])["v"]


@pytest.mark.parametrize("name", CASES)
def test_a_copy_and_the_original_both_go_on(name, script):
    original, (_, probe, expected) = paused(script, name), CASES[name]
    loaded = funcser.deserialize(funcser.serialize(original))
    results = [loaded, funcser.loads(funcser.dumps(loaded)), funcser.deepcopy(original), original]
    for each in results:
        exec(DRAIN + probe, scope := {"v": each})
        assert scope["result"] == expected


def test_each_goes_on_in_another_python_with_the_same_fingerprint(script, other_python):
    values = {name: (paused(script, name), DRAIN + case[1]) for name, case in CASES.items()}
    probe = """
import funcser
result = {}
for name, (value, probe) in v.items():
    key = funcser.fingerprint(value)
    exec(probe, scope := {"v": value})
    result[name] = key, scope["result"]
"""
    expected = {name: (funcser.fingerprint(values[name][0]), CASES[name][2]) for name in CASES}
    assert other_python.run(probe, values) == expected


@pytest.mark.parametrize("steps", [0, 1, 3, 20])
def test_a_loop_over_an_iterator_of_itertools_goes_on_in_another_python(steps, other_python):
    def make():
        def source():
            return (n for n in [1, 3, 4, 5, 6, 9, 10, 12])

        tools = [
            itertools.islice(source(), 1, 6, 2),
            itertools.islice(source(), 2, None),
            itertools.accumulate(source()),
            itertools.accumulate(source(), max, initial=4),
            itertools.compress(source(), itertools.count()),
            itertools.dropwhile(lambda n: n % 2, source()),
            itertools.takewhile(lambda n: n < 5, source()),
            itertools.filterfalse(None, source()),
            itertools.pairwise(source()),
        ]
        made = [(lambda tool: (yield from map(repr, tool)))(tool) for tool in tools]
        return [[each, list(itertools.islice(each, steps))][0] for each in made]

    assert other_python.run("result = list(map(list, v))", make()) == list(map(list, make()))


@pytest.mark.skipif(sys.version_info < (3, 12), reason="needs itertools.batched")
def test_a_loop_over_batches_goes_on():
    next(original := (batch for batch in itertools.batched("abcde", 2)))
    assert list(funcser.loads(funcser.dumps(original))) == [("c", "d"), ("e",)]


def counting(limit):
    for number in range(limit):
        assert number < limit
        yield number


def test_a_generator_of_this_test_module_resumes_though_pytest_rewrote_it():
    next(original := counting(3))
    assert list(funcser.deepcopy(original)) == [1, 2]


def test_one_that_has_not_started_or_has_finished_stays_so():
    async def wait():
        pass

    async def stream():
        yield 1

    fresh, done = [counting(2), wait(), stream()], [counting(2), wait(), stream()]
    done[0].close(), done[1].close(), list(done[2].aclose())
    fresh[0].__name__ = "renamed"
    copies, finished = funcser.loads(funcser.dumps((fresh, done)))
    assert inspect.getgeneratorstate(copies[0]) == inspect.GEN_CREATED
    assert inspect.getgeneratorlocals(copies[0]) == {"limit": 2}
    assert inspect.getcoroutinestate(copies[1]) == inspect.CORO_CREATED
    assert (copies[0].__name__, copies[0].__qualname__) == ("renamed", "counting")
    with pytest.raises(TypeError, match="just-started"):
        copies[0].send(1)
    assert (list(copies[0]), next(finished[0], "over")) == ([0, 1], "over")
    assert list(map(type, finished)) == list(map(type, done))
    assert (finished[1].cr_frame, finished[2].ag_frame) == (None, None)
    fresh[1].close(), copies[1].close()


def test_a_traceback_shows_its_own_lines(script, other_python):
    made = script("def body():\n    for n in (1, 0):\n        yield\n        1 / n  # here\n")
    next(original := made["body"]())
    probe = """
import traceback
line = v.gi_frame.f_lineno
try:
    list(v)
except ZeroDivisionError as error:
    frames = traceback.extract_tb(error.__traceback__)[1:]
    result = line, [(f.name, f.lineno, f.line) for f in frames]
"""
    assert other_python.run(probe, original) == (3, [("body", 4, "1 / n  # here")])


def test_later_turns_of_a_loop_call_nothing_of_ours():
    next(original := counting(100))
    next(copy := funcser.deepcopy(original))
    called = set()
    sys.setprofile(lambda frame, event, argument: called.add(frame.f_code.co_name))
    try:
        total = sum(copy)
    finally:
        sys.setprofile(None)
    assert (total, called) == (4949, {"counting", inspect.currentframe().f_code.co_name})


def test_one_from_an_imported_function_uses_the_readers_module(tmp_path, other_python, monkeypatch):
    module = tmp_path / "paused_scaling.py"
    module.write_text(
        "FACTOR = 2\ndef scaled():\n    for n in range(3):\n        yield n * FACTOR\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    next(original := __import__("paused_scaling").scaled())
    payload = funcser.dumps(original)
    del sys.modules["paused_scaling"]
    module.write_text("FACTOR = 100\n")
    assert other_python.load("result = list(v)", payload) == [100, 200]
    module.write_text("")
    importlib.invalidate_caches()
    with pytest.warns(funcser.FidelityWarning, match="paused_scaling no longer has FACTOR"):
        funcser.loads(payload)
    del sys.modules["paused_scaling"]


def test_a_file_that_it_loops_over_goes_on_from_the_same_line(tmp_path):
    def lines(path):
        with open(path, encoding="utf-8") as file:
            for line in file:
                yield line.strip()

    (path := tmp_path / "rows").write_bytes("é\r\nb\r\nc\r\n".encode())
    next(original := lines(path))
    assert list(funcser.loads(funcser.dumps(original))) == list(original) == ["b", "c"]


@pytest.mark.parametrize("opener", [open, functools.partial(open, mode="rb"), gzip.open])
def test_a_file_that_it_has_closed_comes_back_closed(opener, tmp_path):
    def sizes(path):
        with opener(path) as file:
            pass
        yield
        yield file.closed, file.name

    (path := tmp_path / "rows").touch()
    next(original := sizes(str(path)))
    twice = funcser.loads(funcser.dumps(funcser.loads(funcser.dumps(original))))
    assert next(twice) == next(funcser.deepcopy(original)) == (True, str(path))


@pytest.mark.parametrize(
    ("mode", "read"),
    [
        ("rb", iter),
        ("rb", lambda file: iter(functools.partial(file.read, 3), b"")),
        ("r", lambda file: csv.DictReader(file, delimiter=";")),
        ("r", lambda file: ((row, rows.line_num) for rows in [csv.reader(file)] for row in rows)),
    ],
)
def test_a_binary_file_or_a_table_goes_on_from_the_same_place(mode, read, tmp_path):
    def items(path):
        with open(path, mode) as file:
            yield from read(file)

    (path := tmp_path / "rows").write_text('a;b\n1;2\n"3\n4";5\n6;7\n8;9\n')
    next(original := items(path))
    next(copy := funcser.loads(funcser.dumps(original))), next(original)
    run = funcser.Checkpoint(items=items(path))
    run.restore(funcser.Checkpoint(items=original).save(tmp_path / "run"))
    twice = funcser.loads(funcser.dumps(copy))
    assert list(twice) == list(run.items) == list(original) == list(items(path))[2:] != []


def test_a_large_binary_file_is_not_copied(tmp_path):
    (path := tmp_path / "large").touch()
    os.truncate(path, (64 << 20) + 1)
    with open(path, "rb") as file, pytest.raises(funcser.SerializeError, match="over 64 MiB"):
        funcser.serialize(line for line in file)


@pytest.mark.parametrize("topdown", [True, False])
def test_a_walk_of_folders_goes_on(topdown, tmp_path):
    for name in ("a/b", "a/c", "d"):
        (tmp_path / name).mkdir(parents=True)
    next(original := os.walk(tmp_path, topdown)), next(original)
    next(copy := funcser.loads(funcser.dumps(original))), next(original)
    rest = list(funcser.loads(funcser.dumps(copy)))
    assert rest == list(original) and len(rest) == 2


def test_a_loop_that_cannot_be_saved_has_a_remedy():
    loops = [re.finditer("a", "aa")] + [itertools.product("ab")] * (sys.version_info >= (3, 14))
    for loop in loops:
        with pytest.raises(funcser.SerializeError, match=r"Loop over list\(\.\.\.\)"):
            funcser.serialize(0 for _ in loop)


def test_a_loop_keeps_its_place_in_a_list_that_has_shrunk():
    queue = [1, 2, 3]
    next(original := (item for item in queue)), next(original), queue.clear()
    try:
        copy, queue = funcser.deserialize(funcser.serialize((original, queue)))
    except funcser.SerializeError as error:
        assert sys.version_info >= (3, 15) and "shrunk" in str(error)
    else:
        queue += [7, 8, 9]
        assert list(copy) == [9]


def test_a_coroutine_saved_before_its_start_runs_on_an_event_loop():
    async def double(n):
        await asyncio.sleep(0.001)
        return 2 * n

    copy = funcser.loads(funcser.dumps(original := double(4)))
    assert asyncio.run(copy) == asyncio.run(original) == 8


def test_loading_in_an_except_block_leaves_exceptions_unchained(script):
    payload = funcser.dumps(paused(script, "two exceptions being handled"))
    try:
        raise OSError
    except OSError:
        copy = funcser.loads(payload)
    assert copy.gi_frame.f_locals["error"].__context__.__context__ is None


def test_a_resumed_generator_in_a_cycle_is_freed():
    class Owner:
        def walk(self):
            for _ in [self, self]:
                yield

    owner = Owner()
    owner.steps = owner.walk()
    next(owner.steps)
    link = weakref.ref(funcser.deepcopy(owner))
    gc.collect()
    assert link() is None


def test_a_break_lets_go_of_the_loops_iterator_at_once():
    def source(log):
        try:
            yield from "ab"
        finally:
            log.append("closed")

    def first(log):
        for _ in source(log):
            yield
            break
        yield list(log)

    next(original := first([]))
    assert next(funcser.loads(funcser.dumps(original))) == next(original) == ["closed"]


def test_the_path_to_what_cannot_be_saved_leads_into_it():
    def rows():
        conn = sqlite3.connect(":memory:")
        try:
            yield
        finally:
            conn.close()

    def outer():
        yield from rows()

    next(running := outer())
    path = "dict['rows'] -> waiting for -> local 'conn'"
    with pytest.raises(funcser.SerializeError, match="open database handle") as caught:
        funcser.serialize({"rows": running})
    assert caught.value.path == path
    assert [each.path for each in funcser.explain({"rows": running}).problems] == [path]
    with pytest.raises(TypeError, match="local 'conn'"):
        funcser.deepcopy(running)


def test_diff_names_the_local_that_differs():
    next(a := counting(3)), next(b := counting(3)), next(b)
    assert "generator -> local 'number'" in [each.path for each in funcser.diff(a, b)]


def test_a_running_one_is_refused():
    def plain():
        yield funcser.serialize(me)

    async def stream():
        yield funcser.serialize(me)

    with pytest.raises(funcser.SerializeError, match="plain.*it is running"):
        next(me := plain())
    with pytest.raises(funcser.SerializeError, match="stream.*it is running"):
        (me := stream()).asend(None).send(None)


def test_one_that_another_thread_drives_is_saved_or_refused():
    def spin():
        for n in itertools.count():
            yield [n, (yield n)]

    original, stop = spin(), threading.Event()
    thread = threading.Thread(target=lambda: any(stop.is_set() for _ in original))
    thread.start()
    try:
        for _ in range(20):
            try:
                copy = funcser.deserialize(funcser.serialize(original))
            except funcser.SerializeError as error:
                assert "running" in str(error)
            else:
                assert {type(next(copy)), type(next(copy))} == {int, list}
    finally:
        stop.set()
        thread.join()


def test_one_that_awaits_an_event_loop_is_refused():
    async def main():
        task = asyncio.ensure_future(sleeping := asyncio.sleep(60))
        await asyncio.sleep(0)
        with pytest.raises(funcser.SerializeError, match="only its event loop can complete"):
            funcser.serialize(sleeping)
        task.cancel()

    asyncio.run(main())


@pytest.mark.skipif(sys.version_info < (3, 11), reason="needs the syntax")
def test_a_pause_in_an_except_star_block_is_refused(script):
    made = script("def body():\n try: raise KeyError\n except* KeyError: yield\n")
    next(original := made["body"]())
    with pytest.raises(funcser.SerializeError, match=r"at line 3.*`except\*` block"):
        funcser.serialize(original)


@pytest.mark.skipif(sys.version_info < (3, 12), reason="needs the syntax")
def test_an_inner_type_parameter_does_not_hide_a_global(script):
    made = script("T = 5\ndef body():\n def inner[T](): pass\n yield\n yield T\n")
    next(original := made["body"]())
    assert next(funcser.deepcopy(original)) == 5


def test_a_policy_that_sends_no_source_refuses_it():
    with pytest.raises(funcser.SerializeError, match='Add "source"'):
        funcser.serialize(counting(1), policy=funcser.Policy(order=["import", "bytecode"]))


def test_an_unknown_layout_is_refused(monkeypatch):
    monkeypatch.setattr(raw, "_TAGS", 8)
    monkeypatch.setattr(raw, "_places", raw._places.__wrapped__)
    monkeypatch.setattr(raw, "_words", lambda obj: [1 << 40] * 100)
    with pytest.raises(funcser.SerializeError, match="does not lay out a generator"):
        funcser.serialize(counting(1))


def test_a_restricted_load_refuses_it():
    list(finished := counting(1))
    for original in (counting(1), finished):
        with pytest.raises(funcser.DeserializeError, match="allow"):
            funcser.deserialize(
                funcser.serialize(original), policy=funcser.Policy(allow_code=False)
            )


def test_a_load_that_fails_does_not_warn_of_a_coroutine_never_awaited():
    async def body(held):
        pass

    funcser.register("only here", held := types.SimpleNamespace())
    payload = funcser.dumps(original := body(held))
    funcser.unregister("only here"), original.close()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        with pytest.raises(funcser.DeserializeError):
            funcser.loads(payload)
        gc.collect()
    assert [each for each in caught if "body" in str(each.message)] == []
