"""A quantity, and a function that makes others from the same registry."""

import pint

NEEDS = ["pint"]
REPORT = "https://github.com/hgrecco/pint/issues/1146"
units = pint.UnitRegistry()
value = 3 * units.meter, lambda length: length > 2 * units.foot
PROBE = "result = v[1](v[0])"
