"""Each task reads back, through a decorated method, the setting that it has just made."""

import functools

HISTORY = "in a row"
SETTINGS = {"scale": 0}


class Ruler:
    @functools.cached_property
    def scale(self):
        return SETTINGS["scale"]


def value(scale):
    before, SETTINGS["scale"] = SETTINGS["scale"], scale
    return before, Ruler().scale


PROBE = "result = v(3), v(4)"
