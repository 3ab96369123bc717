"""A checked class and function, with a forward reference."""

from beartype import beartype

NEEDS = ["beartype"]


@beartype
def first(nodes: "list[Node]") -> int:
    return nodes[0].size


@beartype
class Node:
    def __init__(self, size: int):
        self.size = size


value = first, Node
PROBE = """
result = [v[0]([v[1](2)])]
for attempt in (lambda: v[0]([1]), lambda: v[1]("x")):
    try:
        attempt()
    except Exception as error:
        result.append(type(error).__name__)
"""
