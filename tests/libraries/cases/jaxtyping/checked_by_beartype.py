"""A function whose shapes beartype checks."""

import beartype
import numpy as np
from jaxtyping import Float, jaxtyped

NEEDS = ["jaxtyping", "beartype"]
REPORT = "https://github.com/patrick-kidger/jaxtyping/issues/332"


@jaxtyped(typechecker=beartype.beartype)
def value(x: Float[np.ndarray, " n"], y: Float[np.ndarray, " n"]) -> float:  # noqa: F722
    return float(x @ y)


PROBE = """
from numpy import ones
result = [v(ones(3), ones(3))]
try:
    v(ones(3), ones(2))
except Exception as error:
    result.append(type(error).__name__)
"""
