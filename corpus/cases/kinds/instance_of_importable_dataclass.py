"""An instance of a dataclass that the reader imports keeps its fields."""

from pstats import FunctionProfile

value = FunctionProfile("3", 0.5, 0.25, 1.5, 0.75, "job.py", 12)
PROBE = "result = v"
