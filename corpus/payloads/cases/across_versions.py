"""What only differs elsewhere: new syntax, a class's own Python, annotations and a drive."""

import enum
import functools

import funcser
from funcser import _wire


class Split(str, enum.Enum):
    TRAIN = "train"


class Counted:
    def __init__(self, function):
        functools.update_wrapper(self, function)


class Drive:
    """Saved as Windows saves a path with a drive."""

    def __reduce__(self):
        return _wire.windows_path, ("C:/data",)

    def as_posix(self):
        return "C:/data"


@Counted
def run(steps: int):
    return steps


with funcser.record_source():
    name_of = eval('lambda row: f"{row["name"]}"')
value = Split.TRAIN, run, Drive(), name_of
PROBE = 'result = f"{v[0]}", v[1].__annotate__(1), v[2].as_posix(), v[3]({"name": "a"})'
