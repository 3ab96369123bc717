"""A class whose `__init__` is checked."""

from typeguard import typechecked

NEEDS = ["typeguard"]
REPORT = "https://github.com/cloudpipe/cloudpickle/issues/328"


class Named:
    @typechecked
    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name


value = Named("a")
PROBE = """
result = [v.name, type(v)("b").name]
try:
    type(v)(1)
except Exception as error:
    result.append(type(error).__name__)
"""
