"""CPU time of `fingerprint`, beside the usual ways to make a cache key."""

import hashlib
import time
import timeit

import cloudpickle
import numpy as np
from dask.base import tokenize

import funcser


def scaler(factor):
    return lambda x: x * factor


class Point:
    def __init__(self, x):
        self.x = x


SUBJECTS = {
    "closure": scaler(3),
    "1,000 instances": [Point(i) for i in range(1000)],
    "1,000,000 floats": [float(i) for i in range(10**6)],
    "80 MB array": np.arange(10.0**7),
}
KEYS = {
    "fingerprint": funcser.fingerprint,
    "sha256(cloudpickle)": lambda obj: hashlib.sha256(cloudpickle.dumps(obj)).hexdigest(),
    "dask tokenize": tokenize,
}


def seconds(key, obj):
    timer = timeit.Timer(lambda: key(obj), timer=time.process_time)
    count, total = timer.autorange()
    return min(total, timer.timeit(count)) / count


if __name__ == "__main__":
    for name, obj in SUBJECTS.items():
        ours, *others = (seconds(key, obj) for key in KEYS.values())
        peers = zip(list(KEYS)[1:], others, strict=True)
        ratios = ", ".join(f"{peer} {theirs / ours:.2f}x" for peer, theirs in peers)
        print(f"{name:<18}{ours * 1e3:9.3f} ms   {ratios}")
