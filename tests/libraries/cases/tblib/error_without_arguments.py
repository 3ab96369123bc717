"""An error whose constructor takes nothing, with tblib installed."""

import tblib.pickling_support

NEEDS = ["tblib"]
REPORT = "https://github.com/ionelmc/python-tblib/issues/65"


class Unmocked(Exception):
    def __init__(self):
        super().__init__("nothing is mocked")


tblib.pickling_support.install()
try:
    raise Unmocked
except Unmocked as error:
    value = error
PROBE = "result = type(v).__name__, v.args"
