"""An instance of a `dataobject` class, whose metaclass lays it out."""

from recordclass import dataobject

NEEDS = ["recordclass"]
REPORT = "https://github.com/intellimath/recordclass/issues/7"


class Reading(dataobject):
    level: float = 1.0


value = Reading(2.0)
PROBE = "result = v.level, type(v)().level"
