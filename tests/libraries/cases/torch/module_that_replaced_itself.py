"""A function that uses `torch.backends.cudnn`."""

import torch.backends.cudnn
from torch.backends import cudnn

NEEDS = ["torch"]
REPORT = "https://github.com/cloudpipe/cloudpickle/issues/405"


def value():
    return cudnn is torch.backends.cudnn, cudnn.benchmark


PROBE = "result = v()"
