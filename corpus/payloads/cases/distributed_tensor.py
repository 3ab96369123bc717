"""A DTensor keeps its shard and its placements."""

import os

import torch
import torch.distributed as dist
from torch.distributed.tensor import DTensor, Shard, init_device_mesh

NEEDS = ["torch"]

os.environ["GLOO_SOCKET_IFNAME"] = "lo"
dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
mesh = init_device_mesh("cpu", (1,))
value = torch.nn.Parameter(DTensor.from_local(torch.arange(600.0), mesh, [Shard(0)]))
PROBE = """
result = (v.detach().to_local()[-2:].tolist(), repr(v.placements), v.requires_grad, tuple(v.shape))
"""
