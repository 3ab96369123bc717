"""A linen module class with a field can be built, initialised and applied."""

import flax.linen as nn

NEEDS = ["flax"]


class Shift(nn.Module):
    by: int

    @nn.compact
    def __call__(self, x):
        return x + self.by * self.param("w", lambda key: 2.0)


value = Shift
PROBE = """
import jax
model = v(by=3)
result = float(model.apply(model.init(jax.random.key(0), 1.0), 1.0))
"""
