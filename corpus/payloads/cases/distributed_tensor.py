"""A DTensor keeps its shard and its placements, and a DistributedDataParallel its module."""

import os

import torch
import torch.distributed as dist
from torch.distributed.tensor import DTensor, Shard, init_device_mesh

NEEDS = ["torch"]

os.environ["GLOO_SOCKET_IFNAME"] = "lo"
dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
mesh = init_device_mesh("cpu", (1,))
layer = torch.nn.PReLU(init=0.5)
value = (
    torch.nn.Parameter(DTensor.from_local(torch.arange(600.0), mesh, [Shard(0)])),
    torch.nn.parallel.DistributedDataParallel(layer),
)
PROBE = """
w, wrapped = v
shard = w.detach().to_local()[-2:].tolist(), repr(w.placements), w.requires_grad, tuple(w.shape)
result = shard, wrapped.module.weight.item()
"""
