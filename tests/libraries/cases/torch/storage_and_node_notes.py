"""An untyped storage, and a traced module with notes on its nodes."""

import torch

NEEDS = ["torch"]
traced = torch.fx.symbolic_trace(lambda x: x + 1)
list(traced.graph.nodes)[1].meta["cost"] = [3]
value = torch.tensor([1, 2], dtype=torch.uint8).untyped_storage(), traced
PROBE = "result = list(v[0]), [node.meta.get('cost') for node in v[1].graph.nodes]"
