"""JAX arrays keep their dtypes, weak types, keys and placement."""

import jax
import jax.numpy as jnp

NEEDS = ["jax"]

mesh = jax.sharding.Mesh(jax.devices()[:1], ("rows",))
sharding = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec("rows"))
value = (
    jax.device_put(jnp.arange(600, dtype=jnp.bfloat16), sharding),
    jnp.asarray(2.5),
    jax.random.key(7),
)
PROBE = """
import jax
result = (
    (str(v[0].dtype), v[0][:3].tolist(), tuple(v[0].sharding.spec)),
    (v[1].weak_type, v[1].item()),
    jax.random.key_data(v[2]).tolist(),
)
"""
