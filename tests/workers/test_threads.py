"""First use from several threads, forks, and failed loads. Each needs a process of its own."""

import os
import sys
import textwrap

import pytest

import funcser

START = """
import dataclasses, enum, os, pickle, signal, sys, threading, time, warnings
import funcser
warnings.simplefilter("ignore", DeprecationWarning)
UNSET = object()
class Side(enum.Enum):
    BUY = 1
@dataclasses.dataclass
class Point:
    x: object = UNSET
    side: Side = Side.BUY
    def is_whole(self):
        return self.x is UNSET and self.side is Side(1) and Point().x is UNSET
def together(*actions):
    errors, barrier = [], threading.Barrier(len(actions))
    def attempt(action):
        barrier.wait()
        try:
            action()
        except BaseException as error:
            errors.append(error)
    threads = [threading.Thread(target=attempt, args=(each,)) for each in actions]
    for each in threads:
        each.start()
    for each in threads:
        each.join()
    if errors:
        raise errors[0]
def at_each_import(action):
    def watch(frame, event, argument):
        if event == "call" and frame.f_code.co_name == "<module>":
            action()
    sys.setprofile(watch)
"""


@pytest.fixture
def run(this_python, tmp_path):
    def run(text, *arguments):
        (tmp_path / "main.py").write_text(START + textwrap.dedent(text) + "print('done')")
        assert this_python.script(tmp_path / "main.py", *arguments, cwd=tmp_path) == "done\n"

    return run


@pytest.fixture
def payload(script, tmp_path):
    (tmp_path / "payload").write_bytes(funcser.dumps(script(START)["Point"]()))


def test_every_first_use_at_once(run, payload):
    run("""
        sys.setswitchinterval(1e-5)
        data, loaded = open("payload", "rb").read(), []
        uses = [lambda: loaded.append(pickle.loads(data))] * 4
        for name in ("dumps", "serialize", "fingerprint", "deepcopy", "explain"):
            uses.append(lambda name=name: getattr(funcser, name)(Point()))
        together(*uses, lambda: funcser.save(Point(), "file"))
        assert len({type(each) for each in loaded}) == 1 and all(x.is_whole() for x in loaded)
    """)


def test_a_save_while_another_thread_is_importing_for_a_load(run, payload):
    run("""
        funcser.dumps(lambda: 0)
        saved, threads = [], []
        def save():
            function = eval(f"lambda: {len(threads)}")
            threads.append(threading.Thread(target=lambda: saved.append(funcser.dumps(function))))
            threads[-1].start()
            threads[-1].join(0.05)
        at_each_import(save)
        funcser.loads(open("payload", "rb").read())
        sys.setprofile(None)
        for each in threads:
            each.join()
        assert len(saved) == len(threads) > 0
    """)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_forked_during_a_first_save_can_save(run):
    run("""
        paused, resumed, count = threading.Semaphore(0), threading.Semaphore(0), 0
        def save():
            at_each_import(lambda: (paused.release(), resumed.acquire()))
            funcser.dumps(Point())
            sys.setprofile(None)
        thread = threading.Thread(target=save)
        thread.start()
        while thread.is_alive():
            if paused.acquire(timeout=0.01):
                if (count := count + 1) % 5 == 1:
                    if (child := os.fork()) == 0:
                        signal.alarm(100)
                        os._exit(not funcser.loads(funcser.dumps(Point())).is_whole())
                    assert os.waitpid(child, 0)[1] == 0
                resumed.release()
        assert count
    """)


def test_no_load_waits_for_another_of_the_same_class(run, script, tmp_path):
    space = script("""
        import sys
        class Slow:
            def __reduce__(self):
                return eval, ("__import__('__main__').pause()",)
        class Model:
            weights = Slow()
            def get(self):
                return Model.weights
    """)
    (tmp_path / "payload").write_bytes(funcser.dumps(space["Model"]()))
    run("""
        data, calls, loaded = open("payload", "rb").read(), [], []
        def pause():
            calls.append(None)
            if len(calls) == 1:
                raise OSError("not there yet")
            if len(calls) == 2:  # The other load must end while this one stands still.
                together(lambda: loaded.append(pickle.loads(data)))
            return 7
        time.sleep = None
        try:
            pickle.loads(data)
        except OSError as error:
            failure = error
        together(lambda: loaded.append(pickle.loads(data)))
        assert type(loaded[0]) is type(loaded[1]) and loaded[0].get() == 7
    """)


def test_threads_that_load_new_classes_all_get_them_whole(run, script, tmp_path):
    payloads = [funcser.dumps(script(START)["Point"]()) for _ in range(20)]
    (tmp_path / "payload").write_bytes(funcser.dumps(payloads))
    run("""
        sys.setswitchinterval(1e-6)
        for data in pickle.loads(open("payload", "rb").read()):
            loaded = []
            together(*[lambda: loaded.append(pickle.loads(data))] * 4)
            assert len({type(each) for each in loaded}) == 1 and all(x.is_whole() for x in loaded)
    """)


@pytest.mark.skipif(getattr(sys, "_is_gil_enabled", lambda: True)(), reason="needs no GIL")
def test_threads_save_and_copy_one_new_class_at_once(run):
    run("""
        import copy
        attributes = {f"code_{i}": i for i in range(5000)}
        for _ in range(100):
            row = type("Row", (), {"__module__": "__main__", **attributes})()
            save = lambda: funcser.serialize(row)
            together(save, save, lambda: (time.sleep(0.0001), copy.copy(row)))
    """)
