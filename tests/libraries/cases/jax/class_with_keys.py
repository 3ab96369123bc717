"""A class registered as a pytree with keys."""

import jax

NEEDS = ["jax"]


@jax.tree_util.register_pytree_with_keys_class
class Pair:
    def __init__(self, left, right):
        self.left, self.right = left, right

    def tree_flatten_with_keys(self):
        return [(jax.tree_util.GetAttrKey(k), v) for k, v in vars(self).items()], None

    @classmethod
    def tree_unflatten(cls, nothing, children):
        return cls(*children)


value = Pair(1.0, 2.0)
PROBE = "import jax; result = jax.tree.leaves_with_path(jax.jit(lambda pair: pair)(v))"
