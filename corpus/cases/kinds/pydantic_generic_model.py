"""A generic pydantic model keeps its parameter, and can be given another."""

from typing import Generic, TypeVar

from pydantic import BaseModel

NEEDS = ["pydantic"]
Item = TypeVar("Item")


class Box(BaseModel, Generic[Item]):
    item: Item


value = Box, Box[int](item="3")
PROBE = """
box, three = v
result = three.item, type(three) is box[int], box[float](item="2").item
"""
