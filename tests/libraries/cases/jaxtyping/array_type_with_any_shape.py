"""An array type that holds the library's markers."""

import numpy as np
from jaxtyping import Shaped

NEEDS = ["jaxtyping"]
REPORT = "https://github.com/patrick-kidger/jaxtyping/pull/391"
value = Shaped[np.ndarray, "... _ 2"]
PROBE = "from numpy import ones; result = [isinstance(ones((4, 3, n)), v) for n in (2, 3)]"
