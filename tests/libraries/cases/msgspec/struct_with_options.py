"""Tagged, renamed and frozen structs with defaults and a `__post_init__`, encoded and decoded."""

import msgspec

NEEDS = ["msgspec"]


class Event(msgspec.Struct, tag=True, rename="camel", frozen=True):
    user_name: str
    tags: list[str] = []

    def __post_init__(self):
        if not self.user_name:
            raise ValueError("no name")


class Click(Event, kw_only=True):
    after: "Event | None" = None
    count: int


value = Click("a", count=2, after=Event("b"))
msgspec.json.decode(msgspec.json.encode(value), type=Click)
PROBE = """
import msgspec
text = msgspec.json.encode(v)
result = [text, msgspec.json.decode(text, type=type(v)) == v]
for attempt in (lambda: type(v)("", count=1), lambda: setattr(v, "count", 3)):
    try:
        attempt()
    except Exception as error:
        result.append(str(error))
"""
