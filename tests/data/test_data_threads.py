"""Preloader threads: how far they run ahead, their errors, and how they end."""

import os
import threading
import time
import traceback

import pytest

from funcser.data import ChunkDataset, _preloader

EXPECTED = [list(range(start, min(start + 4, 18))) for start in range(0, 18, 4)]


def read(chunk):
    return range(3 * chunk, 3 * chunk + 3)


@pytest.fixture
def new_threads():
    before = set(threading.enumerate())
    return lambda: set(threading.enumerate()) - before


def failing_once(function, at, error):
    errors = [error]

    def wrapper(argument):
        if argument == at and errors:
            raise errors.pop()
        return function(argument)

    return wrapper


def test_preloaders_read_at_the_same_time():
    together = threading.Barrier(4, timeout=30)
    data = ChunkDataset(lambda chunk: [together.wait()], 4, batch_size=4, preloaders=4)
    assert sorted(*data) == [0, 1, 2, 3]


def test_the_cache_is_bounded_and_an_idle_loop_keeps_no_threads(monkeypatch, new_threads):
    monkeypatch.setattr(_preloader, "_IDLE_SECONDS", 0.01)
    reads = []
    data = ChunkDataset(
        lambda chunk: reads.append(chunk) or [chunk], 50, batch_size=1, preloaders=2, cache_chunks=3
    )
    loop = iter(data)
    next(loop)
    for thread in new_threads():
        thread.join(30)
    assert (sorted(reads), new_threads()) == ([0, 1, 2, 3], set())
    assert list(loop) == [[chunk] for chunk in range(1, 50)]


def test_leaving_a_loop_leaves_no_thread(new_threads):
    data = ChunkDataset(lambda chunk: time.sleep(0.01) or [chunk], 99, batch_size=1, preloaders=4)
    for _ in data:
        assert new_threads()
        break
    assert not new_threads()
    with pytest.raises(ZeroDivisionError):
        for _ in data:
            raise ZeroDivisionError
    assert not new_threads()
    loop = iter(data)
    assert next(loop) == [2]
    loop.close()
    assert (new_threads(), list(loop)) == (set(), [])


def test_a_stuck_reader_blocks_neither_the_state_nor_leaving(monkeypatch, new_threads):
    monkeypatch.setattr(_preloader, "_CLOSE_SECONDS", 0.01)
    stuck, release = threading.Event(), threading.Event()

    def read_or_stick(chunk):
        if chunk:
            stuck.set()
            release.wait()
        return [chunk]

    data = ChunkDataset(read_or_stick, 9, batch_size=1)
    for _ in data:
        assert stuck.wait(30)
        assert data.state_dict()["batches"] == 1
        break
    [thread] = new_threads()
    release.set()
    thread.join(30)
    assert not new_threads()


def test_a_program_exits_in_mid_loop(this_python, tmp_path):
    (tmp_path / "exit.py").write_text(
        "import sys, threading, funcser\n"
        "sys.stderr = sys.stdout\n"
        "read = lambda chunk: threading.Event().wait() if chunk else [0]\n"
        "loop = iter(funcser.data.ChunkDataset(read, 9, batch_size=1, preloaders=3))\n"
        "print(next(loop), 'torch' in sys.modules)\n"
    )
    assert this_python.script(tmp_path / "exit.py").strip() == "[0] False"


@pytest.mark.parametrize("retry", ["same loop", "new loop", "set_epoch", "load"])
def test_a_readers_error_names_the_chunk_and_a_retry_goes_on(retry, new_threads):
    data = ChunkDataset(failing_once(read, 3, OSError("gone")), 6, batch_size=4, preloaders=3)
    loop = iter(data)
    seen = [next(loop), next(loop)]
    with pytest.raises(OSError, match=r"gone \(while reading chunk 3\)") as caught:
        next(loop)
    assert (caught.value.chunk_index, new_threads()) == (3, set())
    if retry == "set_epoch":
        data.set_epoch(0)
    elif retry == "load":
        data.load_state_dict(data.state_dict())
    assert seen + list(loop if retry == "same loop" else data) == EXPECTED


@pytest.mark.parametrize(
    "error",
    [
        FileNotFoundError(2, "No such file", "a.npy"),
        KeyError("key"),
        ValueError(),
        SystemExit(3),
        UnicodeDecodeError("utf-8", b"\xff", 0, 1, "bad"),
    ],
)
def test_any_error_keeps_its_type_and_traceback(error):
    with pytest.raises(type(error)) as caught:
        list(ChunkDataset(failing_once(read, 2, error), 6, batch_size=4))
    assert "chunk 2" in str(error) + "".join(getattr(error, "__notes__", []))
    assert traceback.extract_tb(caught.tb)[-1].name == "wrapper"


@pytest.mark.parametrize("error", [ValueError, StopIteration])
@pytest.mark.parametrize(
    ("option", "function", "at", "where"),
    [
        ("read_chunk", read, 1, "reading chunk 1"),
        ("transform", int, 2, "example 2 of chunk 0"),
        ("collate", list, [0, 1, 2, 3], "starts in chunk 0"),
    ],
)
def test_a_failed_batch_is_not_lost(option, function, at, where, error):
    options = {"read_chunk": read, option: failing_once(function, at, error())}
    data = ChunkDataset(chunk_count=6, batch_size=4, **options)
    with pytest.raises(RuntimeError if error is StopIteration else error, match=where):
        list(data)
    assert list(data) == EXPECTED


@pytest.mark.parametrize("shared", [False, True])
def test_threads_that_consume_together_get_each_batch_once(shared):
    data, seen = ChunkDataset(lambda chunk: [chunk], 200, batch_size=1, preloaders=2), []
    loops = [iter(data)] * 3 if shared else [iter(data) for _ in range(3)]
    seen += map(next, loops)
    consumers = [threading.Thread(target=seen.extend, args=(loop,)) for loop in loops]
    for consumer in consumers:
        consumer.start()
    for consumer in consumers:
        consumer.join(30)
    assert sorted(seen) == [[chunk] for chunk in range(200)]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_loop_goes_on_in_a_forked_child():
    loop = iter(ChunkDataset(read, 6, batch_size=4))
    next(loop)
    if not (child := os.fork()):
        try:
            os._exit(0 if list(loop) == EXPECTED[1:] else 1)
        finally:
            os._exit(2)
    assert (os.waitpid(child, 0)[1], list(loop)) == (0, EXPECTED[1:])
