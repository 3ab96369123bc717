"""A `flax.struct` class, as a pytree and as a state dict."""

import flax

NEEDS = ["flax"]


@flax.struct.dataclass
class State:
    step: int
    name: str = flax.struct.field(pytree_node=False, default="a")


value = State(3)
PROBE = """
import flax, jax
result = jax.tree.leaves(v), flax.serialization.to_state_dict(v), v.replace(step=4).step
"""
