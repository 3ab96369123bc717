"""A view of a tensor still shares its storage."""

import torch

NEEDS = ["torch"]

table = torch.arange(6.0).reshape(2, 3)
value = table, table[1]
PROBE = """
v[0][1, 0] = 9
result = v[1].tolist(), str(v[1].dtype)
"""
