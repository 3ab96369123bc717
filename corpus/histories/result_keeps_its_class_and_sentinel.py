"""What comes home is of the sender's own classes, and holds the sender's own sentinel."""

import enum

HISTORY = "home"
END = object()


class Side(enum.Enum):
    BUY = 1


class Link:
    def __init__(self):
        self.following, self.side = END, Side.BUY

    def is_last(self):
        return self.following is END


value = Link()
PROBE = """
import __main__ as script
result = type(v) is script.Link, v.side is script.Side.BUY, v.is_last(), v.following is script.END
"""
