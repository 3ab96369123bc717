"""`loads`, `load` and `Unpickler` in place of pickle's."""

import gc
import io
import json
import os.path
import pathlib
import pickle
import sys
import weakref

import pytest
from loading_subjects import Call, Plain

import funcser
from funcser import _wire

VALUE = {"a": [1, 2.5, None], "b": {b"x" * 100_000}, "c": pathlib.PurePosixPath("p"), "d": "é" * 9}
POLICIES = [None, funcser.Policy(rename={"a": "b"}), funcser.Policy(allow_code=False)]


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("protocol", range(6))
def test_reads_what_pickle_wrote(protocol, policy):
    data = pickle.dumps(VALUE, protocol)
    for kind in (bytes, bytearray, memoryview):
        assert funcser.loads(kind(data), policy=policy) == VALUE
    file = io.BytesIO(data + data + b"rest")
    assert [funcser.load(file, policy=policy) for _ in range(2)] == [VALUE, VALUE]
    assert file.read() == b"rest"


@pytest.mark.parametrize("policy", POLICIES)
def test_takes_the_arguments_of_pickle(policy):
    assert funcser.loads(b"U\x01\xe9.", encoding="latin1", policy=policy) == "é"
    buffers = []
    data = pickle.dumps([pickle.PickleBuffer(b"ab"), 1j], 5, buffer_callback=buffers.append)
    assert bytes(funcser.loads(data, buffers=iter(buffers), policy=policy)[0]) == b"ab"
    with pytest.raises(TypeError):
        funcser.loads(data, colour="red", policy=policy)
    with pytest.raises(TypeError, match="bytes-like"):
        funcser.loads("text", policy=policy)


@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_every_truncation_raises_what_pickle_raises(protocol):
    data = pickle.dumps([1j, "text", b"x" * 70, 2**70], protocol)
    for end in range(len(data)):
        with pytest.raises((EOFError, pickle.UnpicklingError)) as expected:
            pickle.loads(data[:end])
        with pytest.raises(expected.type):
            funcser.loads(data[:end])


def test_an_error_of_user_code_keeps_its_type_unless_sealed():
    value = Call(int, ("x",))
    with pytest.raises(ValueError, match="invalid literal"):
        funcser.loads(funcser.dumps(value))
    with pytest.raises(funcser.DeserializeError, match="ValueError: invalid literal") as caught:
        funcser.deserialize(funcser.serialize(value))
    assert type(caught.value.__cause__) is ValueError


@pytest.mark.parametrize("policy", [None, funcser.Policy(allow=[Plain], allow_code=False)])
def test_a_load_keeps_nothing_alive(policy):
    gc.disable()
    try:
        watch = weakref.ref(funcser.loads(funcser.dumps(Plain()), policy=policy))
        assert watch() is None
    finally:
        gc.enable()


@pytest.mark.parametrize("policy", POLICIES)
def test_an_unpickler_has_persistent_ids_and_one_memo(policy):
    class Writer(pickle.Pickler):
        def persistent_id(self, obj):
            return "out" if obj is Ellipsis else None

    class Reader(funcser.Unpickler):
        def persistent_load(self, name):
            return name.upper()

    file, shared = io.BytesIO(), [1j]
    writer = Writer(file)
    writer.dump([shared, ...])
    writer.dump(shared)
    reader = Reader(io.BytesIO(file.getvalue()), policy=policy)
    first = reader.load()
    assert first == [[1j], "OUT"]
    assert reader.load() is first[0]


@pytest.mark.parametrize("policy", [None, funcser.Policy(allow=["json", "posixpath", "ntpath"])])
def test_a_subclass_sees_and_redirects_the_names_that_wire_functions_resolve(policy):
    seen = []

    class Reader(funcser.Unpickler):
        def find_class(self, module, name):
            seen.append((module, name))
            return super().find_class("json" if module == "old" else module, name)

    value = [Call(_wire.lookup, ("old", "dumps")), Call(_wire.module, ("old",)), os.path]
    loaded = Reader(io.BytesIO(pickle.dumps(value[:2])), policy=policy).load()
    assert loaded == [json.dumps, json]
    assert {("old", "dumps"), ("old", "__name__")} <= set(seen)
    assert Reader(io.BytesIO(funcser.dumps(os.path)), policy=policy).load() is os.path


MOVED = """
import enum, importlib.resources, math, os.path, pathlib, re, threading, warnings, zipfile
value = [pathlib.Path, pathlib.PurePosixPath("a/b"), enum.EnumMeta, re.error, re.match, math.gcd,
    zipfile.Path, warnings.catch_warnings, os.path.normpath, os.path.lexists,
    importlib.resources.files]
"""


@pytest.mark.once
def test_names_that_moved_between_pythons_resolve(pythons, site):
    for python in pythons:
        data = python.run(MOVED + "import pickle; result = pickle.dumps(value)", None)
        for loaded, own in zip(funcser.loads(data), site.run(MOVED), strict=True):
            assert loaded == own or own.__name__ in ("match", "normpath")


def test_a_path_pickled_by_python_3_13_loads():
    data = b"cpathlib._local\nPurePosixPath\n(Va\ntR."
    for policy in POLICIES:
        assert funcser.loads(data, policy=policy) == pathlib.PurePosixPath("a")


PEER_FUNCTION = """
def area(shape, scale=2):
    return [len(shape) * scale for _ in range(3) if shape.real != 0]
"""
PEER_PROBE = """
import cloudpickle, dill, sys
scope = {"__name__": "__main__"}
exec(v, scope)
peers = (cloudpickle, dill) if sys.version_info < (3, 15) else (cloudpickle,)
result = [peer.dumps(scope["area"], protocol) for peer in peers for protocol in (2, 5)]
"""


@pytest.mark.parametrize("peer", ["cloudpickle", "dill"])
def test_reads_the_functions_of_a_peer(peer):
    library = pytest.importorskip(peer)
    if peer == "dill" and sys.version_info >= (3, 15):
        pytest.skip("dill cannot save code on this Python")
    # The tuple looks like the start of a code object.
    value = (lambda x: [x + n for n in range(2)], type(Plain.act.__code__), (1,) * 6 + (b"ab",))
    for protocol in (2, 5):
        function, *rest = funcser.loads(library.dumps(value, protocol))
        assert (function(1), *rest) == ([1, 2], *value[1:])


def test_the_bytecode_of_this_python_is_never_taken_for_foreign():
    import argparse
    import asyncio.base_events
    import typing

    from funcser._code.names import nested_codes
    from funcser._loading.foreign import is_native

    for module in (argparse, asyncio.base_events, typing):
        for code in nested_codes(module.__loader__.get_code(module.__name__)):
            assert is_native(code.co_code), code


@pytest.mark.once
def test_foreign_bytecode_from_a_peer_is_an_error_and_not_a_crash(pythons):
    pytest.importorskip("cloudpickle")
    pytest.importorskip("dill")
    foreign = [python for python in pythons if python.version != sys.version_info[:2]]
    if not foreign:
        pytest.skip("needs a second Python version")
    for python in foreign:
        for data in python.run(PEER_PROBE, PEER_FUNCTION):
            for load in (funcser.loads, lambda data: funcser.load(io.BytesIO(data))):
                with pytest.raises(funcser.DeserializeError, match="saved its bytecode on another"):
                    load(data)
