"""A class registered with torch's pytrees."""

from torch.utils import _pytree

NEEDS = ["torch"]


class Batch:
    def __init__(self, *items):
        self.items = items


_pytree.register_pytree_node(Batch, lambda b: (list(b.items), None), lambda xs, _: Batch(*xs))
value = Batch(1, 2)
PROBE = "from torch.utils import _pytree; result = _pytree.tree_map(str, v).items"
