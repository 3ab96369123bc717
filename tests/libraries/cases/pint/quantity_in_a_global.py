"""A quantity and the registry that defines its unit still work together."""

import pint

NEEDS = ["pint"]
units = pint.UnitRegistry()
units.define("shift = 8 * hour")
LIMIT = 2 * units.shift


def spare_hours(worked):
    return (LIMIT - worked * units.hour).to("hour").magnitude


value = spare_hours
PROBE = "result = v(5)"
