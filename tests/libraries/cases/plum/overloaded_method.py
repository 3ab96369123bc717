"""A class whose method is overloaded with plum chooses the same cases."""

import plum

NEEDS = ["plum"]
overload = plum.Dispatcher()


class Scale:
    @overload
    def apply(self, x: int):
        return 2 * x

    @overload
    def apply(self, x: str):  # noqa: F811
        return x.upper()


value = Scale()
PROBE = "result = v.apply(2), v.apply('a')"
