from typing import Any

Match = Any


def read_match(node, budget):
    return None
