"""What 100 tasks that read a 20 MB global cost a pool's parent process, in CPU time.

Each figure is the least of three runs, on two workers that have started. To measure another
checkout, run this from outside the repository with that one on PYTHONPATH.
"""

import concurrent.futures
import multiprocessing
import time

import loky
import numpy as np

import funcser

TASKS, SIZE = 100, 20_000_000
GLOBALS = {
    "array": lambda: np.arange(SIZE // 8, dtype=float),
    "bytes": lambda: bytes(range(250)) * (SIZE // 250),
    "list of floats": lambda: [float(n) for n in range(SIZE // 9)],
    "dict of strings": lambda: {f"key {n:07}": f"value {n:07}" for n in range(SIZE // 30)},
}
FORK = multiprocessing.get_context("fork")
POOLS = {
    "standard (fork)": lambda: concurrent.futures.ProcessPoolExecutor(2, FORK),
    "loky": lambda: loky.ProcessPoolExecutor(2),
    "funcser": lambda: funcser.ProcessPoolExecutor(2, FORK),
}
DATA = None


def task(n):
    return len(DATA) + n


def cost(make):
    with make() as pool:
        list(pool.map(abs, range(4)))
        start = time.process_time()
        futures = [pool.submit(task, n) for n in range(TASKS)]
        assert [each.result() for each in futures] == list(map(task, range(TASKS)))
        return time.process_time() - start


def main(arguments):
    global DATA
    print(f"{'':18}" + "".join(f"{name:>18}" for name in arguments.pools))
    for label in arguments.globals:
        DATA = GLOBALS[label]()
        costs = [min(cost(POOLS[name]) for _ in range(arguments.runs)) for name in arguments.pools]
        print(f"{label:18}" + "".join(f"{each * 1000:15,.0f} ms" for each in costs), flush=True)


if __name__ == "__main__":
    import argparse

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pools", nargs="+", default=list(POOLS), choices=POOLS)
    parser.add_argument("--globals", nargs="+", default=list(GLOBALS), choices=GLOBALS)
    parser.add_argument("--runs", type=int, default=3)
    main(parser.parse_args())
