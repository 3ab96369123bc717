"""An error that Flax raised."""

import flax

NEEDS = ["flax"]
REPORT = "https://github.com/google/flax/issues/4000"
value = flax.errors.ScopeParamNotFoundError("kernel", "/Dense_0")
PROBE = "result = str(v)"
