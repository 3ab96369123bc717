"""How fast a resumed generator runs beside its original, and what saving one costs, in CPU time."""

import time
from collections import deque

import funcser

ITEMS, MANY = 300_000, 1000


def squares(count):
    for number in range(count):
        yield number * number


def delegating(count):
    yield from squares(count)


def seconds(action, *arguments):
    start = time.process_time()
    action(*arguments)
    return time.process_time() - start


def paused(make, count):
    next(generator := make(count))
    return generator


def main():
    for make in (squares, delegating):
        ours, theirs = [], []
        for _ in range(15):
            original = paused(make, ITEMS)
            ours.append(seconds(deque, funcser.loads(funcser.dumps(original)), 0))
            theirs.append(seconds(deque, original, 0))
        print(
            f"{make.__name__}: resumed takes {min(ours) / min(theirs):.2f} of the original's time"
        )
    many = [paused(squares, 9) for _ in range(MANY)]
    for action, subject in ((funcser.dumps, many), (funcser.loads, funcser.dumps(many))):
        each = min(seconds(action, subject) for _ in range(5)) / MANY
        print(f"{action.__name__}: {each * 1e6:.0f} µs for each of {MANY} generators")


if __name__ == "__main__":
    main()
