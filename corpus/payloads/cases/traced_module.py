"""A torch.fx graph module."""

import torch

NEEDS = ["torch"]

value = torch.fx.symbolic_trace(lambda x: x * 2 + 1)
PROBE = "result = v(3)"
