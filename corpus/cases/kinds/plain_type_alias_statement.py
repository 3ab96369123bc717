"""An alias made by the type statement keeps its name and value."""

MIN_PYTHON = (3, 12)

type Row = tuple[int, str]

value = Row
PROBE = "result = v.__name__, v.__value__"
