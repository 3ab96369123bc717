"""Received text shows in inspect and tracebacks, is never wrong, and is freed."""

import gc
import inspect
import linecache
import os
import threading
import traceback
import tracemalloc
import types
import weakref

import pytest
from source_tools import run_file, source_of

from funcser._code import lines
from funcser._code.scaffold import compile_source, source_from_text
from funcser._code.source import DEF, Source


@pytest.fixture
def receive():
    leases = []

    def receive(source):
        leases.append(lines.publish(source))
        return types.FunctionType(compile_source(source, leases[-1].filename), {})

    yield receive
    for lease in leases:
        lease.release()


def definition(filename, value, line=1):
    return Source.unpack(
        (f"def f():\n    return {value}\n", str(filename), line, "f", DEF, (1, 0), 10)
    )


def test_getsource_and_a_traceback_show_a_file_that_the_reader_lacks(receive, tmp_path):
    function = receive(definition(tmp_path / "gone.py", "1 / 0", line=50_000))
    assert inspect.getsourcelines(function) == (["def f():\n", "    return 1 / 0\n"], 50_000)
    with pytest.raises(ZeroDivisionError) as caught:
        function()
    frame = traceback.extract_tb(caught.tb)[-1]
    assert tuple(frame) == (str(tmp_path / "gone.py"), 50_001, "f", "return 1 / 0")


def test_pieces_of_one_file_do_not_run_into_each_other(receive, tmp_path):
    path = tmp_path / "gone.py"
    text = (
        "def f():\n  return 1\nclass A:\n  def m():\n    return 2\ng = dict(a=lambda: 3,\n  b=4)\n"
    )
    namespace = run_file(path, text)
    originals = [namespace["f"], namespace["A"].m, namespace["g"]["a"]]
    expected = [inspect.getsource(function) for function in originals]
    sources = [source_of(function) for function in originals]
    path.unlink()
    linecache.checkcache(str(path))
    functions = [receive(source) for source in sources]
    assert [inspect.getsource(function) for function in functions] == expected
    assert {function.__code__.co_filename for function in functions} == {str(path)}


def test_the_readers_identical_file_keeps_its_name_and_its_other_lines(receive, tmp_path):
    path = tmp_path / "same.py"
    path.write_text("def f():\n    return 1\nother = 2\n")
    assert receive(definition(path, 1)).__code__.co_filename == str(path)
    assert linecache.getline(str(path), 3) == "other = 2\n"


def test_the_readers_different_file_is_not_spoiled(receive, tmp_path):
    path = tmp_path / "script.py"
    own = run_file(path, "def f():\n    return 'mine'\n")["f"]
    function = receive(definition(path, 2))
    assert function.__code__.co_filename == os.path.join(tmp_path, ".", "script.py")
    assert inspect.getsource(function) == "def f():\n    return 2\n"
    assert inspect.getsource(own) == "def f():\n    return 'mine'\n"


@pytest.mark.parametrize("name", ["/nowhere/script.py", "script.py", "C:\\x\\a.py", "<string>"])
def test_many_versions_of_one_function_each_show_their_own_text(receive, name):
    functions = [receive(definition(name, number)) for number in range(40)]
    for number, function in enumerate(functions):
        assert inspect.getsource(function) == f"def f():\n    return {number}\n"
        assert len(function.__code__.co_filename) < len(name) + 14


def test_a_version_with_more_lines_does_not_show_for_the_shorter(receive):
    short = definition("/nowhere/a.py", 1)
    long = short.replace(text=short.text + "    yield\n")
    functions = [receive(short), receive(long)]
    assert [inspect.getsource(function) for function in functions] == [short.text, long.text]


def test_a_generic_name_is_left_to_the_reader(receive):
    before = linecache.getlines("<stdin>")
    assert receive(definition("<stdin>", 1)).__code__.co_filename.startswith("<stdin>#")
    assert linecache.getlines("<stdin>") == before


@pytest.mark.parametrize("text", ["def f():\n    return 1", "lambda: 1"])
def test_getsource_says_that_text_was_recovered(receive, text):
    code = eval("\n\nlambda: 1").__code__
    shown = inspect.getsource(receive(source_from_text(code, text)))
    assert shown.startswith("# This def or lambda was recovered")
    assert shown.endswith(text + "\n")


def test_a_traceback_from_bytecode_shows_no_line_of_recovered_text():
    code = eval("lambda: (\n1 / 0)").__code__
    lease = lines.publish(source_from_text(code, "def f():\n    return 1 / 0").replace(last_line=2))
    with pytest.raises(ZeroDivisionError) as caught:
        types.FunctionType(code.replace(co_filename=lease.filename), {})()
    shown = traceback.extract_tb(caught.tb)[-1].line
    lease.release()
    assert shown == ""


@pytest.mark.parametrize("recovered", [False, True])
def test_what_a_received_function_makes_is_captured_again(receive, tmp_path, recovered):
    path = tmp_path / "gone.py"
    text = "def f():\n  def g():\n    return 1\n  return g, dict(\n    a=lambda: 2)['a']\n"
    original = run_file(path, "\n\n" + text)["f"]
    source = source_from_text(original.__code__, text) if recovered else source_of(original)
    path.write_text("something = 'else'\n")
    inner, anonymous = map(source_of, receive(source)())
    assert (inner.text, inner.qualname) == ("  def g():\n    return 1\n", "f.<locals>.g")
    assert (inner.filename, inner.recovered) == (str(path), recovered)
    assert receive(anonymous)() == 2


def test_text_stays_until_the_last_lease_is_released():
    first, second = (lines.publish(definition("/nowhere/b.py", 1)) for _ in range(2))
    first.release()
    first.release()
    assert linecache.getline("/nowhere/b.py", 2) == "    return 1\n"
    second.release()
    assert "/nowhere/b.py" not in linecache.cache


def test_memory_stays_flat():
    def churn(start):
        for number in range(start, start + 1000):
            for name in ("/nowhere/c.py", "<string>", f"/nowhere/{number}.py"):
                lines.publish(definition(name, number, line=1 + number % 2 * number)).release()

    resident = lines.publish(definition("/nowhere/c.py", "'resident'"))
    tracemalloc.start()
    try:
        churn(0)
        before = tracemalloc.get_traced_memory()[0]
        churn(1000)
        grown = tracemalloc.get_traced_memory()[0] - before
    finally:
        tracemalloc.stop()
        resident.release()
    assert grown < 20_000


def test_releases_from_the_collector_in_many_threads_leave_nothing():
    class Holder:
        pass

    def work():
        for number in range(500):
            holder = Holder()
            holder.cycle = holder
            weakref.finalize(holder, lines.publish(definition("/nowhere/d.py", number % 7)).release)

    threads = [threading.Thread(target=work, daemon=True) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(60)
    gc.collect()
    assert not any(thread.is_alive() for thread in threads)
    assert not [name for name in linecache.cache if name.endswith("/d.py")]
