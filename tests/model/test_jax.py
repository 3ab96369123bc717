"""JAX arrays, in every operation."""

import os
import pickle

import pytest

import funcser
from funcser._rebuild.registries import definitions_in

jax = pytest.importorskip("jax")
jnp = jax.numpy
pytestmark = [pytest.mark.once, pytest.mark.filterwarnings("error::funcser.FidelityWarning")]

SHARDED = """
import jax, numpy, funcser
from jax.sharding import Mesh, NamedSharding, PartitionSpec
mesh = Mesh(numpy.array(jax.devices()[::-1]).reshape(2, 2), ("x", "y"))
def placed(n, *spec):
    sharding = NamedSharding(mesh, PartitionSpec(*spec))
    return jax.device_put(jax.numpy.arange(16).reshape(4, 4) * n, sharding)
value = [placed(1, None, ("y", "x")), jax.device_put(1.5, jax.devices()[2])]
funcser.save(value, "sharded")
for other in funcser.restore("sharded"), funcser.deepcopy(value):
    assert [each.sharding for each in other] == [each.sharding for each in value]
    assert funcser.diff(value, other) == []
assert funcser.diff(value[0], placed(1, "x"))
live = funcser.Checkpoint(same=[jax.numpy.zeros((4, 4), int)], moved=placed(0, "x"))
live.restore(funcser.Checkpoint(same=[value[0]], moved=placed(2, "y")).save("ckpt"))
assert live.same[0].sharding == value[0].sharding
assert live.moved.sharding == placed(0, "x").sharding and (live.moved == placed(2)).all()
"""


def traits(array):
    is_key = jax.dtypes.issubdtype(array.dtype, jax.dtypes.prng_key)
    numbers = jax.random.key_data(array) if is_key else array
    return numbers.tolist(), numbers.weak_type, array.dtype, array.shape, array.committed


@pytest.mark.parametrize(
    "make",
    [
        *(
            lambda name=name: jnp.arange(6).reshape(2, 3).T.astype(name)
            for name in ("bool", "int4", "uint32", "bfloat16", "float8_e4m3fn", "complex64")
        ),
        lambda: jnp.asarray(2.5),
        lambda: jnp.zeros((0, 3)),
        lambda: jax.random.split(jax.random.key(1, impl="rbg"), 3),
    ],
)
def test_an_array_keeps_its_traits(make):
    array = make()
    restricted = funcser.deserialize(funcser.serialize(array), funcser.Policy(allow_code=False))
    for other in (restricted, pickle.loads(funcser.dumps(array, 2)), funcser.deepcopy(array)):
        assert traits(other) == traits(array)
        assert funcser.fingerprint(other) == funcser.fingerprint(array)


def test_its_memory_goes_out_of_band_and_is_not_kept():
    buffers = []
    data = funcser.dumps(jnp.ones(10_000), buffer_callback=buffers.append)
    memory = bytearray(buffers[0])
    loaded = funcser.loads(data, buffers=[memory])
    memory[:] = bytes(len(memory))
    assert len(data) < 200 and loaded.sum() == 10_000


def test_a_copy_outlives_a_donation_and_a_donated_array_is_refused():
    state = {"w": jnp.ones(3)}
    copy = funcser.deepcopy(state)
    state["w"].delete()
    assert copy["w"].sum() == 3
    with pytest.raises(funcser.SerializeError, match=r"(?s)dict\['w'\].*donated"):
        funcser.serialize(state)


def test_a_restore_checks_the_shape_and_changes_nothing(tmp_path):
    old = funcser.Checkpoint(params={"step": 0, "w": jnp.zeros(3)})
    old.params = {"step": 5, "w": jnp.ones(3)}
    path = old.save(tmp_path / "ckpt")
    params = {"step": 0, "w": jnp.zeros(4)}
    with pytest.raises(funcser.DeserializeError, match=r"params\['w'\]: the saved shape is \(3,\)"):
        funcser.Checkpoint(params=params).restore(path)
    assert params["step"] == 0
    new = funcser.Checkpoint(params={"step": 0, "w": jnp.zeros(3)})
    new.restore(path).assert_consumed()
    assert new.params["w"].tolist() == [1, 1, 1]


def test_sharding_is_kept_and_missing_devices_warn(this_python, tmp_path):
    (tmp_path / "sharded.py").write_text(SHARDED)
    four = {"XLA_FLAGS": "--xla_force_host_platform_device_count=4", "JAX_PLATFORMS": "cpu"}
    this_python.script("sharded.py", cwd=tmp_path, env=os.environ | four)
    with pytest.warns(funcser.FidelityWarning, match="default device"):
        assert funcser.restore(tmp_path / "sharded")[0].sum() == 120
    with pytest.raises(funcser.DeserializeError, match="default device"):
        funcser.restore(tmp_path / "sharded", funcser.Policy(strict=True))


def test_64_bits_are_never_narrowed_in_silence():
    with jax.enable_x64(True):
        data = funcser.dumps(jnp.array([1 + 2**-40]))
    with pytest.warns(funcser.FidelityWarning, match="64-bit"):
        assert funcser.loads(data).tolist() == [1 + 2**-40]
    with pytest.raises(funcser.DeserializeError, match="64-bit"):
        funcser.loads(data, policy=funcser.Policy(strict=True))


def test_a_jaxpr_can_be_copied():
    original = jax.make_jaxpr(lambda x: jax.lax.cond(x > 0, jax.nn.relu, jnp.sin, x) * 2 + 1)(1.0)
    copy = funcser.deepcopy(original)
    assert copy.jaxpr.eqns is not original.jaxpr.eqns
    assert jax.core.eval_jaxpr(copy.jaxpr, copy.consts, 3.0)[0] == 7


@pytest.mark.parametrize(
    "arguments",
    [
        (b"1234", "float32", (2,), False, None, ()),
        (b"12345678", "object_", (1,), False, None, ()),
        (b"1234", "load", (1,), False, None, ()),
        (b"1234", "float32", (1,), False, None, (print, (0,), None, None)),
    ],
)
def test_rebuilding_refuses_what_is_malformed(arguments):
    with pytest.raises(funcser.DeserializeError):
        funcser._wire.jax_array(*arguments)


def test_arrays_inside_an_object_that_is_replaced_are_checked_and_placed(tmp_path):
    def build(weights):  # An exception's storage is compiled, so a restore replaces it whole.
        holder = Exception()
        holder.params = {"w": weights}
        return funcser.Checkpoint(held=[holder])

    path = build(jnp.full(2, 5)).save(tmp_path / "ckpt")
    with pytest.warns(funcser.FidelityWarning, match="shape"):
        build(jnp.zeros(3)).restore(path)
    live = build(jax.device_put(jnp.zeros(2), jax.devices()[0]))
    live.restore(path)
    weights = live.held[0].params["w"]
    assert weights.tolist() == [5, 5] and weights.committed


MAPPED = """
import jax, numpy, pytest, funcser
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from funcser._rebuild.jax import jax_array
devices = jax.devices()
sharding = NamedSharding(Mesh(numpy.array(devices[:2]), ("x",)), PartitionSpec("x"))
numbers = jax.numpy.arange(4)
value = [numbers, jax.device_put(numbers, devices[1]), jax.device_put(numbers, sharding)]
def places(payload, where):
    loaded = funcser.deserialize(payload, funcser.Policy(strict=True), map_location=where)
    assert all(each.tolist() == [0, 1, 2, 3] for each in loaded)
    return [each.committed and sorted(d.id for d in each.devices()) for each in loaded]
payload = funcser.serialize(value)
assert places(payload, "cpu") == places(payload, {"cuda": "cpu"}) == [False, [1], [0, 1]]
assert places(payload, devices[3]) == places(payload, lambda name: "cpu:3") == [[3]] * 3
with pytest.warns(funcser.FidelityWarning, match="gpu devices"):
    assert funcser.deserialize(payload, map_location="cuda:0")[2].tolist() == [0, 1, 2, 3]

class OnGpus:
    def __init__(self, *placement): self.placement = placement
    def __reduce__(self):
        memory = numpy.arange(4, dtype="i4").tobytes()
        return jax_array, (memory, "int32", (4,), False, None, self.placement)
mesh = (2,), ("x",), (), ("x",)
value = [OnGpus("gpu", (1,), "device", None), OnGpus("gpu", (0, 1), "device", mesh)]
payload = funcser.serialize(value)
assert places(payload, "cpu") == places(payload, {"cuda": "cpu"}) == [[0], [0]]
assert places(payload, {"cuda:0": "cpu:2", "cuda:1": devices[3]}) == [[3], [2, 3]]
"""


def test_map_location_places_arrays(this_python, tmp_path):
    (tmp_path / "mapped.py").write_text(MAPPED)
    flags = {"XLA_FLAGS": "--xla_force_host_platform_device_count=4", "JAX_PLATFORMS": "cpu"}
    this_python.script(tmp_path / "mapped.py", env={**os.environ, **flags})


def test_a_jitted_function_is_not_taken_to_hold_the_registered_pytrees():
    # It reaches JAX's table of them, whose order follows the classes' addresses.
    jitted = jax.jit(lambda x: x)
    assert [each for each in definitions_in(jitted) if isinstance(each, type)] == []
