"""Programs that hard-wire cloudpickle, switched to funcser."""

import importlib.util
import io
import pickle
import sqlite3

import pytest

import funcser

cloudpickle = pytest.importorskip("cloudpickle")

# cloudpickle gives the two functions a cell each.
SCRIPT = """
import sys

def refuse_sockets(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo"):
        if event == "socket.getaddrinfo" or isinstance(arguments[1], tuple):
            raise RuntimeError("this test is offline")

sys.addaudithook(refuse_sockets)
import dataclasses, funcser

def make_counter(count=0):
    def add():
        nonlocal count
        count += 1
    return add, lambda: count

add, read = make_counter()

@dataclasses.dataclass
class Tally:
    count: int

def task():
    add()
    return Tally(read())
"""


def needs(name):
    missing = not importlib.util.find_spec(name)
    return lambda test: pytest.mark.once(pytest.mark.skipif(missing, reason=f"needs {name}")(test))


def test_it_switches_every_entry_point_until_undone(script, this_python, monkeypatch):
    task, before = (
        script(SCRIPT.partition("sys.addaudithook(refuse_sockets)")[2])["task"],
        {**vars(cloudpickle)},
    )
    monkeypatch.setattr(sqlite3, "dumps", cloudpickle.dumps, raising=False)
    files = io.BytesIO(), io.BytesIO()
    with funcser.integrations.cloudpickle.setup():
        kept = cloudpickle.dumps
        cloudpickle.dump(task, files[0], 2)
        cloudpickle.CloudPickler(files[1]).dump(task)
        payloads = [cloudpickle.dumps(task), sqlite3.dumps(task), *(f.getvalue() for f in files)]
        delegated = funcser.dumps(task, policy=funcser.Policy(order=["import", "cloudpickle"]))
    assert vars(cloudpickle) == before and sqlite3.dumps is before["dumps"]
    probe = "import pickle; result = [pickle.loads(each)().count for each in v]"
    assert this_python.run(probe, [*payloads, delegated, kept(task)]) == [1, 1, 1, 1, 0, 0]
    assert type(pickle.loads(payloads[0])()).__name__ == "Tally" and vars(cloudpickle) == before


def test_modules_registered_with_cloudpickle_go_by_value(program):
    text = """
        import cloudpickle, funcser, helper
        funcser.integrations.cloudpickle.setup()
        cloudpickle.register_pickle_by_value(helper)
        print(cloudpickle.loads(cloudpickle.dumps(helper.twice)) is helper.twice)
    """
    assert program(text, files={"helper.py": "def twice(x): return 2 * x"}) == "False\n"


@needs("submitit")
def test_submitit(program):
    text = """
        import submitit
        executor = submitit.LocalExecutor("logs")
        with funcser.integrations.cloudpickle.setup():
            job = executor.submit(task)
        print(job.result() == Tally(1))
    """
    assert program(SCRIPT, text) == "True\n"


@needs("gymnasium")
def test_gymnasium(program):
    text = """
        import gymnasium

        class Counting(gymnasium.Env):
            observation_space = action_space = gymnasium.spaces.Discrete(9)
            def reset(self, **options):
                return task().count, {}

        if __name__ == "__main__":
            import multiprocessing
            with funcser.integrations.cloudpickle.setup():
                envs = gymnasium.vector.AsyncVectorEnv([lambda: Counting()], context="spawn")
            print(envs.reset()[0].tolist())
            envs.close()
    """
    assert program(SCRIPT, text) == "[1]\n"


@needs("mlflow")
def test_mlflow(program, tmp_path):
    save = """
        import mlflow.pyfunc

        class Model(mlflow.pyfunc.PythonModel):
            def predict(self, context, model_input, params=None):
                return [task().count]

        with funcser.integrations.cloudpickle.setup():
            mlflow.pyfunc.save_model("model", python_model=Model(), pip_requirements=["funcser"])
    """
    load = "import mlflow.pyfunc; print(mlflow.pyfunc.load_model('model').predict([0]))"
    quiet = {"MLFLOW_DISABLE_TELEMETRY": "true", "DO_NOT_TRACK": "true"}
    program(SCRIPT, save, env=quiet)
    assert program(SCRIPT.partition("import dataclasses")[0], load, env=quiet) == "[1]\n"


def test_a_setup_that_fails_leaves_its_host_untouched(program):
    files = {
        "pyspark.py": "__version__ = '3.5.6'\nimport pickle as cloudpickle, json as serializers\n"
        "serializers.cloudpickle = cloudpickle"
    }
    text = """
        import funcser.integrations.spark, pyspark
        try:
            funcser.integrations.spark.setup()
        except ImportError as error:
            print(error, pyspark.serializers.cloudpickle is pyspark.cloudpickle)
    """
    said = program(text, files=files)
    assert said == "funcser needs pyspark 4 or later, and this is 3.5.6: upgrade it True\n"
