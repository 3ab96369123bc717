"""What `funcser.loads` costs beside pickle, and what its checks add. Times are CPU time."""

import datetime
import pickle
import platform
import time
import timeit
from functools import partial

import cloudpickle

import funcser


def cost(load, data):
    timer = timeit.Timer(partial(load, data), timer=time.process_time)
    number = max(1, int(0.02 / max(timer.timeit(3) / 3, 1e-6)))
    return min(timer.repeat(2, number)) / number


def report(label, load, data, peer_data):
    # Taking turns keeps a change in the machine's load from favouring one side.
    rounds = [(cost(load, data), cost(pickle.loads, peer_data)) for _ in range(7)]
    ours, peer = map(min, zip(*rounds, strict=True))
    print(f"{label:44}{ours * 1e6:12.2f} µs{peer * 1e6:12.2f} µs{ours / peer:8.2f}")


def main():
    print(f"Python {platform.python_version():37}{'funcser':>15}{'peer':>15}{'ratio':>8}")
    function = lambda x: x + 1  # noqa: E731
    streams = funcser.dumps(function), cloudpickle.dumps(function)
    report("a lambda, against cloudpickle", funcser.loads, *streams)
    records = [{"id": n, "name": str(n)} for n in range(5000)]
    dated = [{**each, "day": datetime.date.fromordinal(each["id"] + 1)} for each in records]
    restricted = partial(funcser.loads, policy=funcser.Policy(allow_code=False))
    for label, load, value in (
        ("one record", funcser.loads, records[0]),
        ("5,000 records", funcser.loads, records),
        ("5 MB of bytes", funcser.loads, bytes(5_000_000)),
        ("5,000 records, allow_code=False", restricted, records),
        ("5,000 dated records, allow_code=False", restricted, dated),
    ):
        data = pickle.dumps(value, 5)
        report(label, load, data, data)


if __name__ == "__main__":
    main()
