"""A quantity in a unit that the script defined."""

import pint

NEEDS = ["pint"]
REPORT = "https://github.com/BAMWelDX/weldx/issues/280"
units = pint.UnitRegistry()
units.define("shift = 8 * hour")
value = 2 * units.shift
PROBE = "result = v.to('hour').magnitude"
