"""An NNX module, with its parameters, under `nnx.jit` and `jax.tree`."""

from flax import nnx

NEEDS = ["flax.nnx"]
REPORT = "https://github.com/google/flax/issues/4247"


class Net(nnx.Module):
    def __init__(self, rngs):
        self.linear = nnx.Linear(2, 2, rngs=rngs)

    def __call__(self, x):
        return nnx.relu(self.linear(x)).sum()


value = Net(nnx.Rngs(0))
PROBE = """
import jax
from flax import nnx
x = jax.numpy.ones(2)
result = float(v(x)), len(jax.tree.leaves(v)), float(nnx.jit(lambda model: model(x))(v))
"""
