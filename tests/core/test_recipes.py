import logging
import sqlite3

import pytest

import funcser


def test_a_recipe_makes_the_object_again_and_the_reader_needs_no_registration(
    other_python, tmp_path
):
    class Database(sqlite3.Connection):
        pass

    @funcser.register_recipe(Database)
    def reconnect(connection):
        return funcser.Plan(
            sqlite3.connect, (connection.execute("pragma database_list").fetchone()[2],)
        )

    database = Database(tmp_path / "db")
    database.executescript("create table t(n); insert into t values (7)")
    probe = "result = v[0].execute('select n from t').fetchall(), v[0] is v[1]"
    assert other_python.run(probe, [database, database]) == ([(7,)], True)
    copy = funcser.deepcopy(database)
    assert copy is not database
    assert copy.execute("select n from t").fetchall() == [(7,)]
    copy.close()
    database.close()


@pytest.mark.parametrize("cls", [dict, type, 3])
def test_a_recipe_that_could_not_take_effect_is_refused(cls):
    with pytest.raises(TypeError):
        funcser.register_recipe(cls, print)


@pytest.mark.parametrize("mode", ["w", "a", "a+", "ab"])
def test_a_log_file_is_reopened_and_never_truncated(other_python, tmp_path, mode):
    encode = str.encode if "b" in mode else str
    with open(tmp_path / "run.log", mode) as log:
        log.write(encode("before "))
        payload = funcser.serialize(log)
        log.write(encode("between "))
    other_python.load(f"v.write({encode('after')!r}); result = v.close()", payload, "deserialize")
    assert (tmp_path / "run.log").read_text() == "before between after"


def test_a_file_that_is_not_a_log_is_refused(tmp_path):
    with open(tmp_path / "table", "w") as file:
        file.write("abc")
        file.seek(1)
        with pytest.raises(funcser.SerializeError, match="middle"):
            funcser.serialize(file)
    with open(tmp_path / "image", "wb") as file, pytest.raises(funcser.SerializeError):
        funcser.serialize(file)


@pytest.mark.parametrize("delay", [False, True])
def test_a_logging_handler_adds_to_its_file(other_python, tmp_path, delay):
    handler = logging.FileHandler(tmp_path / "run.log", "w", delay=delay)
    handler.setFormatter(logging.Formatter("<%(message)s>"))
    payload = funcser.dumps(handler)
    handler.handle(logging.makeLogRecord({"msg": "first"}))
    handler.close()
    probe = "import logging; v.handle(logging.makeLogRecord({'msg': 'second'})); result = 0"
    other_python.load(probe, payload)
    assert (tmp_path / "run.log").read_text().split() == ["<first>", "<second>"]


@pytest.mark.once
@pytest.mark.parametrize("api", [("dumps", "loads"), ("serialize", "deserialize")])
@pytest.mark.parametrize("threads", [1, 2])
def test_a_pyfftw_plan_computes_the_same_bits_on_the_same_arrays(this_python, api, threads):
    pyfftw = pytest.importorskip("pyfftw")
    numpy = pytest.importorskip("numpy")
    pyfftw.forget_wisdom()
    field, modes = pyfftw.empty_aligned((48, 60)), pyfftw.empty_aligned((48, 31), "complex128")
    plan = pyfftw.FFTW(field, modes, axes=(0, 1), threads=threads)
    field[...], modes[...] = numpy.random.default_rng(0).random(field.shape), 5
    payload = getattr(funcser, api[0])([field[1:], field, plan])
    probe = """
rows, field, plan = v
result = plan.input_array is field, plan.simd_aligned, float(plan.output_array[0, 0].real)
rows[0, 0] = 2
result += (plan().tobytes(),)
"""
    field[1, 0] = 2
    assert this_python.load(probe, payload, api[1]) == (True, True, 5.0, plan().tobytes())


@pytest.mark.once
def test_a_pyfftw_plan_is_made_afresh_on_other_hardware(monkeypatch):
    pyfftw = pytest.importorskip("pyfftw")
    numpy = pytest.importorskip("numpy")
    signal = numpy.arange(12.0)
    plan = pyfftw.builders.rfft(signal, n=16)
    payload = funcser.dumps(plan)
    monkeypatch.setattr("funcser._rebuild.fftw.hardware", lambda: "another machine")
    pyfftw.forget_wisdom()
    monkeypatch.setattr(pyfftw, "forget_wisdom", lambda: pytest.fail("the wisdom was used"))
    assert numpy.allclose(funcser.loads(payload)(signal), numpy.fft.rfft(signal, 16))
    assert numpy.allclose(funcser.deepcopy(plan)(signal), numpy.fft.rfft(signal, 16))
