"""A client on this Python, and a scheduler and workers on another, each in its own process."""

import contextlib
import importlib.util
import subprocess
import time

import pytest

pytestmark = [
    pytest.mark.once,
    pytest.mark.skipif(not importlib.util.find_spec("distributed"), reason="needs distributed"),
]

# Dask finds its own address by opening a socket towards a public one, unless told every host.
LOOPBACK_ONLY = """
import os, sys

def refuse_outside(event, arguments):
    if event in ("socket.connect", "socket.bind", "socket.sendto"):
        address = arguments[1]
        if isinstance(address, tuple) and address[0] not in ("127.0.0.1", "::1", "localhost"):
            print("would have left loopback:", event, address, file=sys.stderr, flush=True)
            os._exit(9)

sys.addaudithook(refuse_outside)
"""
SERVER = """
import asyncio, pathlib, distributed

async def main(ready, scheduler=None):
    options = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    if scheduler is None:
        server = distributed.Scheduler(port=0, allowed_failures=0, **options)
    else:
        server = distributed.Worker(scheduler, nthreads=1, local_directory=".", **options)
    async with server:
        pathlib.Path(ready + ".part").write_text(server.address)
        os.rename(ready + ".part", ready)
        await server.finished()

asyncio.run(main(*sys.argv[1:]))
"""
CLIENT = """
import dataclasses, enum, traceback, warnings
import dask, dask.bag, distributed, funcser, helper
setup = funcser.integrations.dask.setup

warnings.simplefilter("ignore", distributed.versions.VersionMismatchWarning)
client = distributed.Client(sys.argv[1])

@dataclasses.dataclass
class Reading:
    value: int
    def doubled(self):
        return Reading(helper.twice(self.value))

class Level(enum.Enum):
    HIGH = 1

class Refused(Exception):
    def __init__(self, code, *, why):
        super().__init__(why)
        self.code = code

def refuse():
    raise Refused(3, why="too late")

def adder(k):
    return lambda x: helper.twice(x) + k
"""
HELPER = "def twice(x):\n    return 2 * x\n\nclass Box:\n    pass\n"


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []

    def start(self, python, *arguments):
        ready = self.folder / f"ready-{len(self.processes)}"
        log = ready.with_suffix(".log")
        with log.open("w") as file:
            command = [python.executable, "-c", LOOPBACK_ONLY + SERVER, ready, *arguments]
            self.processes.append(subprocess.Popen(command, cwd=self.folder, stderr=file))
        deadline = time.monotonic() + 90
        while not ready.exists():
            assert self.processes[-1].poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)
        return ready.read_text()


@contextlib.contextmanager
def running(folder, scheduler, *workers):
    cluster = Cluster(folder)
    try:
        cluster.address = cluster.start(scheduler)
        for worker in workers:
            cluster.start(worker, cluster.address)
        yield cluster
    finally:
        for process in cluster.processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def remote(pythons, this_python):
    probe = "import importlib.util as u; result = bool(u.find_spec('distributed'))"
    for python in sorted(pythons, key=lambda each: each.version != (3, 13)):
        if python is not this_python and python.run(probe, None):
            return python
    pytest.skip("no other Python has distributed")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, remote):
    with running(tmp_path_factory.mktemp("cluster"), remote, remote, remote) as cluster:
        yield cluster


@pytest.fixture
def client(program):
    def run(cluster, text):
        ending = "client.close()\nprint('done')"
        options = {"files": {"helper.py": HELPER}, "arguments": [cluster.address]}
        assert program(LOOPBACK_ONLY, CLIENT, text, ending, **options) == "done\n"

    return run


def assert_alive(cluster):
    assert [process.poll() for process in cluster.processes] == [None] * len(cluster.processes)


def test_one_call_runs_closures_classes_and_local_modules_on_another_python(cluster, client):
    client(
        cluster,
        """
        undoable = setup(client)
        there = client.submit(lambda: sys.version_info[:2]).result()
        assert there != sys.version_info[:2]
        lacks = lambda: __import__("importlib.util").util.find_spec("hel" + "per") is None
        assert client.submit(lacks).result()

        assert client.submit(adder(1), 20).result() == 41
        assert client.gather(client.map(adder(1), range(3))) == [1, 3, 5]
        future = client.submit(Reading.doubled, Reading(2))
        assert future.result() == Reading(4) and future.type is Reading
        assert client.submit(lambda: Level.HIGH).result() is Level.HIGH
        assert type(client.submit(helper.Box).result()) is helper.Box
        assert client.submit(adder, 2).result()(1) == 4

        first, second = client.scheduler_info()["workers"]
        made = client.submit(Reading, 5, workers=[first])
        assert client.submit(Reading.doubled, made, workers=[second]).result() == Reading(10)
        assert client.submit(Reading.doubled, client.scatter(Reading(3))).result() == Reading(6)
        assert set(client.run(adder(0), 4).values()) == {8}

        total = dask.delayed(sum)([dask.delayed(adder(k))(1) for k in range(3)])
        assert total.compute() == 9
        assert dask.delayed(Reading)(1).doubled().compute() == Reading(2)
        bag = dask.bag.from_sequence(map(Reading, range(6)), npartitions=3).map(Reading.doubled)
        assert bag.filter(lambda r: r.value > 6).compute() == [Reading(8), Reading(10)]
        assert bag.map(lambda r: r.value).fold(lambda a, b: a + b).compute() == 30
        groups = bag.groupby(lambda r: r.value % 4, shuffle="tasks")
        assert sorted(groups.map(lambda g: (g[0], len(g[1]))).compute()) == [(0, 3), (2, 3)]

        class Tally:
            n = 0
            def add(self):
                self.n += helper.twice(1)
                return Reading(self.n)
        actor = client.submit(Tally, actor=True).result()
        assert [actor.add().result() for _ in range(2)] == [Reading(2), Reading(4)]

        async def later():
            return Reading(1)
        assert client.submit(later).result() == Reading(1)

        try:
            client.submit(refuse).result()
        except Refused as error:
            assert error.code == 3 and 'raise Refused(3, why="too late")' in traceback.format_exc()
        else:
            raise AssertionError("it did not fail")
        undoable.undo()
        """,
    )
    assert_alive(cluster)


def test_arrays_and_failures_after_setup(cluster, client):
    pytest.importorskip("numpy")
    client(
        cluster,
        """
        import numpy, sqlite3

        class FailsOnWorkers:
            def __reduce__(self):
                return load_unless_on_a_worker, ()

        def load_unless_on_a_worker():
            if distributed.Worker._instances:
                raise OSError("no such device")
            return FailsOnWorkers()

        with setup(client):
            data = numpy.arange(100_000.0).reshape(100, -1).T
            def bump(other):
                data[0] += other[0]
                return Reading(data)
            assert client.submit(bump, data + 1).result().value[0, 1] == 2001

            error = client.submit(id, FailsOnWorkers()).exception()
            assert type(error) is funcser.DeserializeError and "no such device" in str(error)

            database = sqlite3.connect(":memory:")
            try:
                client.submit(lambda: database)
            except TypeError as error:
                assert "global 'database'" in error.__cause__.path
            else:
                raise AssertionError("it was sent")
        with setup(client, policy=funcser.Policy()):
            assert "helper" in str(client.submit(adder(1), 1).exception().__cause__)
        """,
    )
    assert_alive(cluster)


def test_undo_restores_every_process_and_works_when_asynchronous(cluster, client):
    client(
        cluster,
        """
        import asyncio
        where = "__import__('distributed').protocol.pickle.dumps.__module__"
        def homes():
            found = eval(where), client.run_on_scheduler(eval, where)
            return {*found, *client.run(eval, where).values(), distributed.client.dumps.__module__}

        first, second = setup(client), setup(client)
        first.undo(), first.undo()
        assert homes() == {"funcser.integrations.dask"}
        second.undo()
        assert homes() == {"distributed.protocol.pickle"}

        async def main():
            async with distributed.Client(sys.argv[1], asynchronous=True) as other:
                async with await setup(other):
                    return await other.submit(adder(1), 1)
        assert asyncio.run(main()) == 3 and homes() == {"distributed.protocol.pickle"}
        """,
    )


def test_tokens_tell_closures_apart_and_agree_between_runs(cluster, program):
    text = """
        with setup(client):
            things = adder(1), adder(2), Reading, Reading(1), Level.HIGH, funcser.portable(adder(1))
            print(*(dask.base.tokenize(each, ensure_deterministic=True) for each in things))
        client.close()
    """
    first, again, edited = (
        program(
            LOOPBACK_ONLY,
            CLIENT,
            text,
            files={"helper.py": helper},
            arguments=[cluster.address],
            env={"PYTHONHASHSEED": str(seed)},
        ).split()
        for seed, helper in enumerate([HELPER, HELPER, HELPER.replace("2 *", "3 *")])
    )
    assert first == again and len(set(first)) == 6 and edited[0] != first[0]


def test_portable_needs_no_setup_and_a_late_worker_gets_one(tmp_path, client, remote, this_python):
    with running(tmp_path, this_python, remote) as cluster:
        client(
            cluster,
            """
            def wrap(function):
                return funcser.portable(function, policy=funcser.Policy(by_value="local"))

            future = client.submit(wrap(lambda x: Reading(x).doubled()), 2)
            assert future.result() == Reading(4) and future.type is Reading
            assert future.key.startswith("lambda-")
            assert client.gather(client.map(wrap(adder(1)), range(2))) == [1, 3]
            assert dask.delayed(wrap(adder))(2).compute()(1) == 4
            error = client.submit(wrap(refuse)).exception()
            assert type(error) is Refused and error.code == 3
            error = client.submit(funcser.portable(adder(1)), 1).exception()
            assert isinstance(error, funcser.DeserializeError) and "helper" in str(error)
            setup(client)
            """,
        )
        late = cluster.start(remote, cluster.address)
        client(
            cluster,
            f"""
            where = "__import__('distributed').protocol.pickle.dumps.__module__"
            assert client.run(eval, where)[{late!r}] == "funcser.integrations.dask"
            """,
        )
        assert_alive(cluster)


def test_a_worker_that_ran_a_portable_still_answers_plain_tasks(tmp_path, client, this_python):
    with running(tmp_path, this_python, this_python) as cluster:
        client(
            cluster,
            """
            class Plain:
                pass
            pair = client.submit(funcser.portable(lambda x: (x, Level.HIGH)), Plain()).result()
            assert type(pair[0]) is Plain and pair[1] is Level.HIGH
            assert type(client.submit(Plain).result()) is Plain
            """,
        )


def test_plain_dask_fails_on_the_same_cluster(tmp_path, program, remote):
    text = """
        def closure(k):
            return lambda x: [x + k for _ in range(3)]
        try:
            print(client.submit(closure(1), 20).result(timeout=20))
        except Exception as error:
            print("failed:", type(error).__name__, flush=True)
        os._exit(0)
    """
    with running(tmp_path, remote, remote) as cluster:
        options = {"files": {"helper.py": HELPER}, "arguments": [cluster.address]}
        output = program(LOOPBACK_ONLY, CLIENT, text, **options)
    assert output.startswith("failed:")


PROJECT = """
import functools, os, threading
import rates
FACTOR = 1
class Box:
    pass
def configure(factor):
    global FACTOR
    FACTOR = factor
def score(x):
    return x * FACTOR * rates.rate()
@functools.lru_cache
def load_model():
    return os.urandom(8)
"""
UNSAVABLE = "import sqlite3\nDB = sqlite3.connect(':memory:')\ndef ask():\n    return bool(DB)\n"


def test_a_module_that_a_worker_has_is_its_own_and_any_other_is_shipped(tmp_path, program, remote):
    files = {"scoring.py": PROJECT, "rates.py": "def rate(): return 1", "db.py": UNSAVABLE}
    (tmp_path / "workers").mkdir()
    (tmp_path / "workers/lacking").mkdir()
    for name, text in files.items():
        (tmp_path / "workers" / name).write_text(text)
    text = """
        import queue, scoring, db
        heard = queue.Queue()
        with setup(client):
            own, lacking = sys.argv[2:]
            client.run(scoring.configure, 100)
            def on(worker, function, *arguments):
                return client.submit(function, *arguments, workers=[worker], pure=False)
            both = lambda x: helper.twice(scoring.score(x))
            print([on(w, f, 1).result() for f in (scoring.score, both) for w in (own, lacking)])
            print(len({on(own, lambda: scoring.load_model()).result() for _ in range(3)}))
            assert all(type(on(w, scoring.Box).result()) is scoring.Box for w in (own, lacking))
            assert client.run(db.ask, workers=[own]) == {own: True}

            scoring.configure(100)
            on(own, scoring.score, 1).result()
            scoring.FACTOR = 5
            warnings.showwarning = lambda said, *_: heard.put(str(said).split()[0])
            factor = on(own, scoring.score, 1).result()
            print(factor, heard.get(timeout=60) if factor == 100 else heard.qsize())
            scoring.rates.rate = lambda: 2
            factor = on(own, scoring.score, 1).result()
            print(factor, heard.get(timeout=60) if factor == 100 else heard.qsize())
        client.close()
    """
    with running(tmp_path / "workers/lacking", remote, remote) as cluster:
        lacking = (cluster.folder / "ready-1").read_text()
        cluster.folder = cluster.folder.parent
        arguments = [cluster.address, cluster.start(remote, cluster.address), lacking]
        said = [
            program(LOOPBACK_ONLY, CLIENT, text, files=each, arguments=arguments)
            for edits in ({}, {"rates.py": "def rate(): return 3"})
            for each in [{**files, **edits, "helper.py": HELPER}]
        ]
        assert_alive(cluster)
    assert said == [
        "[100, 1, 200, 2]\n1\n100 scoring.FACTOR\n100 rates.rate\n",
        "[3, 3, 6, 6]\n1\n15 0\n10 0\n",
    ]


def test_what_tasks_share_goes_once_and_each_sees_its_own_state(cluster, client):
    client(
        cluster,
        """
        import functools
        DATA, RATE, UNSET = os.urandom(2_000_000), 1, object()

        @functools.lru_cache
        def load_model():
            return os.urandom(8)

        class Model:
            def __init__(self):
                self.x = UNSET
            def look(self):
                return RATE, self.x is UNSET

        def sent(dask_scheduler):
            return sum(each.byte_count for each in dask_scheduler.stream_comms.values())

        def forget():
            sys.modules["funcser.integrations._pieces"].received.clear()

        with setup(client):
            before = client.run_on_scheduler(sent)
            task = lambda n: (len(DATA), load_model())
            results = client.gather(client.map(task, range(20)))
            client.run(forget)
            results += [client.submit(task, n).result() for n in range(20, 24)]
            assert len(set(results)) <= 2 and results[-1][0] == len(DATA)
            assert client.run_on_scheduler(sent) - before < 1.2 * len(DATA)

            made = client.submit(Model)
            futures = []
            for RATE in range(8):
                futures.append(client.submit(lambda m: (m.look(), m.x is UNSET, Model), made))
            seen = client.gather(futures)
            assert seen == [((n, True), True, Model) for n in range(8)], seen
            assert client.submit(lambda m: m.x is UNSET, made).result()
        """,
    )
    assert_alive(cluster)


def test_a_change_to_a_class_that_another_thread_uses_is_warned_of(monkeypatch):
    from funcser._rebuild.arrival import Ticket
    from funcser.integrations import _dask_warnings

    said, ticket = [], Ticket(None, (b"", None, 0, 1, b""))
    monkeypatch.setattr(_dask_warnings, "_warn", lambda path, *_: said.append(path))
    ticket.cls, ticket.is_changed = int, True
    for _ in range(2):
        with _dask_warnings.running([ticket]):
            assert said == []
    with _dask_warnings.running([ticket]), _dask_warnings.running([ticket]):
        assert said == ["int"]


def test_a_cluster_on_one_python(tmp_path, client, this_python):
    with running(tmp_path, this_python, this_python) as cluster:
        client(
            cluster,
            """
            with setup(client):
                assert client.gather(client.map(adder(1), range(3))) == [1, 3, 5]
                scattered = client.scatter(Reading(3))
                assert client.submit(Reading.doubled, scattered).result() == Reading(6)
                bag = dask.bag.from_sequence(map(Reading, range(3))).map(Reading.doubled)
                assert bag.compute() == [Reading(0), Reading(2), Reading(4)]
                assert type(client.submit(refuse).exception()) is Refused
            """,
        )
