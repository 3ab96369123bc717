"""A case for a script's class, added to an imported `singledispatch` function."""

import pathlib

REPORT = "https://github.com/pymc-devs/pymc/pull/7241"
pathlib.Path("densities.py").write_text(
    "import functools\n@functools.singledispatch\ndef logp(x):\n    return 'unknown'\n"
)
import densities  # noqa: E402


class Custom:
    pass


densities.logp.register(Custom, lambda x: "custom")
value = Custom()
PROBE = "import densities; result = densities.logp(v)"
