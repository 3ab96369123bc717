import ast
import io
import pickle
import tracemalloc

import msgpack
import pytest
import sealed_damage
from sealed_damage import forge

import funcser
from funcser._envelope import layout
from funcser._envelope.inspection import verify

STREAM = pickle.dumps(7)


def manifest(**fields):
    return msgpack.packb({"python": "3.12.0", "funcser": "0.1.0", **fields})


def damage_under_a_memory_cap(python, changes, fuzzes):
    pytest.importorskip("numpy")
    printed = python.script(sealed_damage.__file__, changes, fuzzes)
    assert "ran" not in printed
    outcomes = ast.literal_eval(printed)
    assert list(outcomes["sweep"]) == ["CorruptError"]
    assert outcomes["sweep"]["CorruptError"] > 3 * changes
    # Some forgeries must get through, or the fuzzer only ever meets the checksums.
    assert set(outcomes["fuzz"]) == {"CorruptError", "DeserializeError", "loaded"}


def test_damage_is_corrupt_and_runs_nothing(this_python):
    damage_under_a_memory_cap(this_python, 1000, 1000)


@pytest.mark.once
def test_ten_thousand_changes_to_each_payload_are_all_corrupt(this_python):
    damage_under_a_memory_cap(this_python, 10_000, 20_000)


def test_a_forged_payload_is_otherwise_valid_and_may_have_unknown_fields():
    assert funcser.deserialize(forge(manifest(later=[{"x": 1}]), STREAM)) == 7


@pytest.mark.parametrize("change", [{"version": 2}, {"flags": 4}])
def test_a_newer_format_says_to_upgrade(change):
    for read in (funcser.deserialize, funcser.inspect):
        with pytest.raises(funcser.DeserializeError, match="upgrade") as caught:
            read(forge(manifest(), STREAM, **change))
        assert not isinstance(caught.value, funcser.CorruptError)


@pytest.mark.parametrize("protocol", range(6))
def test_a_plain_pickle_is_named(protocol):
    for value in (None, {"a": [1] * 100}):
        with pytest.raises(funcser.DeserializeError, match=r"plain pickle.*funcser\.loads"):
            funcser.deserialize(pickle.dumps(value, protocol))


@pytest.mark.parametrize(
    "data",
    [
        forge(manifest(), STREAM, stream_size=1 << 31),
        forge(manifest(), STREAM, stream_size=(1 << 64) - 1),
        forge(manifest(), STREAM, stream_size=1 << 31, flags=layout.ZSTD),
        forge(manifest(), STREAM, count=1 << 28),
        forge(manifest(), STREAM, manifest_size=4 << 20),
        forge(manifest(), STREAM, layout.ENTRY.pack(1 << 31, layout.BYTEARRAY)),
        forge(b"\xdd\x0f\xff\xff\xff", STREAM),
        forge(b"\xdc\x0b\x00" * 1000, STREAM),
    ],
    ids=range(8),
)
def test_a_length_that_the_input_cannot_hold_allocates_nothing(data):
    verify(funcser.serialize(1))
    tracemalloc.start()
    try:
        with pytest.raises(funcser.CorruptError):
            funcser.deserialize(data)
        assert tracemalloc.get_traced_memory()[1] < 1 << 20
    finally:
        tracemalloc.stop()


def test_the_manifest_has_limits_of_size_depth_and_type():
    assert funcser.deserialize(forge(manifest(x=[[[[[[[1]]]]]]]), STREAM)) == 7
    for bad, reason in [
        (manifest(x=[[[[[[[[1]]]]]]]]), "nests more than 8"),
        (manifest(x=bytes(4 << 20)), "is over"),
        (manifest(imports=[1]), "wrong type"),
        (manifest(python=3), "wrong type"),
        (msgpack.packb([]), "writer"),
    ]:
        with pytest.raises(funcser.CorruptError, match=reason):
            funcser.deserialize(forge(bad, STREAM))


def test_a_key_admits_only_what_it_signed():
    signed = funcser.serialize([1, bytes(100_000)], key=b"right")
    assert funcser.deserialize(signed, key="right") == [1, bytes(100_000)]
    assert funcser.deserialize(signed)[0] == 1
    assert funcser.inspect(signed).signed
    for read in (
        funcser.deserialize,
        verify,
        lambda d, key: funcser.restore(io.BytesIO(d), key=key),
    ):
        with pytest.raises(funcser.DeserializeError, match="key is wrong"):
            read(signed, key=b"wrong")
        with pytest.raises(funcser.DeserializeError, match="not signed"):
            read(funcser.serialize(1), key=b"right")


def test_a_signature_catches_a_change_whose_checksums_were_made_right():
    altered = funcser.serialize("pay 1", key=b"key")[:-8].replace(b"pay 1", b"pay 9")
    altered += sealed_damage.xxh3_64_digest(altered)
    assert funcser.deserialize(altered) == "pay 9"
    with pytest.raises(funcser.CorruptError, match="signature"):
        funcser.deserialize(altered, key=b"key")


@pytest.mark.parametrize(("key", "error"), [(b"", ValueError), (5, TypeError)])
def test_a_useless_key_is_refused(key, error):
    with pytest.raises(error, match="key"):
        funcser.serialize(1, key=key)
    with pytest.raises(error, match="key"):
        funcser.deserialize(funcser.serialize(1), key=key)
