"""A linen class whose `parent` defaults to a marker of Flax."""

from flax import linen

NEEDS = ["flax.linen"]
REPORT = "https://github.com/google/flax/pull/3825"


class Empty(linen.Module):
    pass


value = Empty
PROBE = "result = v().parent, v(name='a').name"
