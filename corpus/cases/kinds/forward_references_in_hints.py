"""A quoted name inside a typing alias is still a forward reference to that name."""

import typing


def first(items: typing.Sequence["Later"]):
    return items[0]


class Later:
    pass


value = first, Later
PROBE = """
import typing
hint = typing.get_type_hints(v[0])["items"]
result = typing.get_args(v[0].__annotations__["items"])[0].__forward_arg__, hint.__args__[0] is v[1]
"""
