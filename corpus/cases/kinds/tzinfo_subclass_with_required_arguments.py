"""A subclass of a compiled class keeps its state, though pickle cannot call its constructor."""

import datetime


class Offset(datetime.tzinfo):
    def __init__(self, hours):
        self.hours = hours

    def utcoffset(self, moment):
        return datetime.timedelta(hours=self.hours)


value = datetime.datetime(2020, 1, 2, tzinfo=Offset(3))
PROBE = "result = v.isoformat()"
