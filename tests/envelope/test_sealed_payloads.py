import importlib
import io
import os
import pickle
import random
import sys

import pytest

import funcser
from funcser._envelope import compression, distributions
from funcser._envelope.contents import take_apart
from funcser._envelope.files import write
from funcser._envelope.inspection import code_records, verify

needs_zstd = pytest.mark.skipif(compression._library() is None, reason="needs zstandard")


def adder(amount):
    return lambda x: x + amount


def test_a_closure_reaches_another_python(other_python):
    assert other_python.load("result = v(1)", funcser.serialize(adder(41)), "deserialize") == 42


def test_any_bytes_like_object_is_a_payload():
    data = funcser.serialize(adder(1))
    spaced = bytearray(2 * len(data))
    spaced[::2] = data
    for each in (bytearray(data), memoryview(data), memoryview(spaced)[::2]):
        assert funcser.deserialize(each)(1) == 2
    with pytest.raises(TypeError, match="bytes, not str"):
        funcser.deserialize("file.bin")


def test_every_way_of_writing_gives_the_same_bytes():
    for value in (adder(1), [adder(2), bytes(200_000)]):
        file = io.BytesIO()
        funcser.save(value, file)
        assert file.getvalue() == funcser.serialize(value)


def test_every_run_gives_the_same_bytes(this_python, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import funcser, json, msgpack, os, xxhash\n"
        "f = lambda x: (x in {'a', 'b', 'c'}, json, msgpack, os, xxhash)\n"
        "print(funcser.serialize(f, key='k').hex())"
    )
    runs = {this_python.script(script, env=os.environ | {"PYTHONHASHSEED": s}) for s in "12"}
    assert len(runs) == 1


@pytest.mark.parametrize("depth", [0, 12_000])
@pytest.mark.parametrize("compress", [False, pytest.param(True, marks=needs_zstd)])
def test_large_bytes_go_out_of_band_in_order_and_keep_their_identity(depth, compress):
    rng = random.Random(1)
    blob, large = rng.randbytes(70_000), rng.randbytes((1 << 20) + 1)
    buffer = pickle.PickleBuffer(bytearray(b"b" * 2000))
    value = items = [blob, buffer, bytearray(blob), 5, large, "é" * 70_000, blob, buffer]
    for _ in range(depth):
        value = [value]
    data = funcser.serialize(value, compress=compress)
    assert funcser.inspect(data).buffer_sizes == (70_000, 2000, 70_000, len(large), 2000)
    loaded = funcser.deserialize(data)
    for _ in range(depth):
        (loaded,) = loaded
    assert (type(loaded[0]), type(loaded[2])) == (bytes, bytearray)
    assert loaded[0] is loaded[6]
    assert loaded == [bytearray(each) if each is buffer else each for each in items]


def test_data_that_looks_like_the_start_of_large_bytes_is_left_alone():
    # The first frame ends with what would announce a chunk of the second's size.
    for size in range(65_530, 65_560):
        value = [bytes(60_000), bytes(6000) + b"B" + size.to_bytes(4, "little"), bytes(65_530), 1]
        data = funcser.serialize(value)
        assert funcser.inspect(data).buffer_sizes == ()
        assert funcser.deserialize(data) == value


@needs_zstd
def test_compression_shrinks_and_is_read_by_another_python(pythons):
    value = [b"ab" * (1 << 20), list(range(50)) * 20_000]
    data = funcser.serialize(value, compress=9, key="k")
    assert len(data) < 50_000
    assert verify(data, key="k").compression == "zstd"
    assert funcser.deserialize(data) == value
    if pythons[-1].version >= (3, 14):
        assert pythons[-1].load("result = len(v[0])", data, "deserialize") == 2 << 20


def test_compression_without_its_library_says_what_to_install(monkeypatch):
    monkeypatch.setattr(compression, "_library", lambda: None)
    with pytest.raises(funcser.SerializeError, match=r"funcser\[zstd\]"):
        funcser.serialize(1, compress=True)
    with pytest.raises(ValueError, match="compress"):
        funcser.serialize(1, compress="gzip")


def test_a_users_error_at_save_or_load_becomes_ours():
    class Unsavable:
        def __reduce__(self):
            raise KeyError("no")

    class Unloadable:
        def __reduce__(self):
            return int, ("no",)

    with pytest.raises(funcser.SerializeError) as caught:
        funcser.serialize({"a": [Unsavable()]})
    assert caught.value.path == "dict['a'][0]"
    assert isinstance(caught.value.__cause__, KeyError)
    with pytest.raises(funcser.DeserializeError, match="ValueError"):
        funcser.deserialize(funcser.serialize(Unloadable()))


def test_a_snapshot_is_of_the_moment_that_it_was_taken():
    state = {"small": [1], "large": bytearray(100_000), "buffer": bytearray(5000)}
    snapshot = take_apart({**state, "buffer": pickle.PickleBuffer(state["buffer"])}).snapshot()
    for each in state.values():
        each[0] = 9
    state["large"].append(1)
    file = io.BytesIO()
    write(snapshot, file)
    loaded = funcser.deserialize(file.getvalue())
    assert [each[0] for each in loaded.values()] == [1, 0, 0]
    loaded["buffer"][0] = 2


def test_the_manifest_describes_the_payload(tmp_path):
    funcser.save([adder(1), random.Random, bytes(70_000)], tmp_path / "saved")
    data = (tmp_path / "saved").read_bytes()
    manifest, file = funcser.inspect(data), io.BytesIO(data)
    assert manifest == funcser.inspect(tmp_path / "saved") == funcser.inspect(file)
    assert file.tell() == 0
    assert manifest.python == "{}.{}.{}".format(*sys.version_info)
    assert (manifest.format_version, manifest.funcser) == (1, funcser.__version__)
    assert (manifest.strategies, manifest.imports) == (("bytecode", "import"), ("random",))
    assert (manifest.size, manifest.buffer_sizes) == (len(data), (70_000,))
    assert (manifest.portable, manifest.signed, manifest.compression) == (True, False, None)


def test_code_records_give_names_and_source():
    (record,) = code_records(funcser.serialize([adder(1), adder(2), b"data", bytes(70_000)]))
    assert "lambda x: x + amount" in record.source.text


def install(site, module, folder, name, **files):
    (site / module).parent.mkdir(exist_ok=True)
    (site / module).write_text("def solve(): return 1\n")
    (site / folder).mkdir()
    files = {"METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 4.2\n\nName: no", **files}
    for file, text in files.items():
        (site / folder / file.replace("_txt", ".txt")).write_text(text)


@pytest.fixture
def site(tmp_path, monkeypatch):
    install(tmp_path, "tides.py", "tides-4.2.dist-info", "Tides")
    install(tmp_path, "gyre/__init__.py", "py_gyre-4.2.dist-info", "py-gyre", top_level_txt="gyre")
    install(tmp_path, "eddy.py", "a_eddy-4.2.dist-info", "a-eddy", RECORD="eddy.py,,")
    install(tmp_path, "ocean/ice.py", "ice-4.2.dist-info", "ice", RECORD="x,,\nocean/ice.py,,")
    (tmp_path / "loose.py").write_text("def solve(): return 1\n")
    monkeypatch.syspath_prepend(tmp_path)
    distributions._installed_in.cache_clear()
    yield tmp_path
    for name in ("tides", "gyre", "eddy", "ocean", "ocean.ice", "loose"):
        sys.modules.pop(name, None)


def test_distributions_are_found_however_they_are_named(site):
    modules = ["tides", "gyre", "eddy", "ocean.ice", "loose", "json"]
    data = funcser.serialize([importlib.import_module(name) for name in modules])
    expected = {"tides": "Tides", "gyre": "py-gyre", "eddy": "a-eddy", "ocean": "ice"}
    assert funcser.inspect(data).distributions == {k: f"{v} 4.2" for k, v in expected.items()}


def test_inspect_imports_nothing_and_a_failed_import_names_the_distribution(site):
    data = funcser.serialize(importlib.import_module("gyre").solve)
    del sys.modules["gyre"]
    assert funcser.inspect(data).imports == ("gyre",)
    assert "gyre" not in sys.modules
    sys.path.remove(str(site))
    with pytest.raises(funcser.DeserializeError, match=r"py-gyre 4\.2"):
        funcser.deserialize(data)


def test_a_worker_that_deserializes_imports_nothing_heavy(this_python):
    probe = "import sys; result = list(sys.modules)"
    modules = this_python.load(probe, funcser.serialize(adder(1)), "deserialize")
    assert "funcser._envelope.opening" in modules
    unneeded = ("reader", "writer", "files", "inspection", "distributions", "compression")
    assert {f"funcser._envelope.{name}" for name in unneeded}.isdisjoint(modules)
    assert {"hmac", "importlib.metadata", "ctypes"}.isdisjoint(modules)


def test_the_manifest_says_which_source_was_recovered():
    scope = {}
    exec("def twice(x): return 2 * x", scope)
    assert funcser.inspect(funcser.serialize(adder(1))).recovered == ()
    assert funcser.inspect(funcser.serialize(scope["twice"])).recovered == ("function twice",)
