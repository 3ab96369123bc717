"""Instances of a library's and a script's linen module."""

from flax import linen

NEEDS = ["flax.linen"]
REPORT = "https://github.com/google/flax/issues/1467"


class Same(linen.Module):
    def __call__(self, x):
        return x


value = linen.Dense(2), Same()
PROBE = """
import jax
x = jax.numpy.ones(2)
result = [each.apply(each.init(jax.random.key(0), x), x).tolist() for each in v]
"""
