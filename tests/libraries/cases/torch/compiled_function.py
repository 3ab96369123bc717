"""`torch.tanh`, and a function that uses it."""

import torch

NEEDS = ["torch"]
REPORT = "https://github.com/pytorch/pytorch/issues/37703"
value = torch.tanh, lambda x: torch.tanh(x)
PROBE = "import torch; result = [float(each(torch.ones(()))) for each in v]"
