"""A function under `jaxtyped`, with typeguard."""

import typeguard
from jaxtyping import jaxtyped

NEEDS = ["jaxtyping", "typeguard"]
REPORT = "https://github.com/patrick-kidger/jaxtyping/issues/343"


@jaxtyped(typechecker=typeguard.typechecked)
def value(x):
    return float(x.sum())


PROBE = "import numpy; result = v(numpy.ones(3))"
