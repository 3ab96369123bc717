"""Run a data pipeline of plain generators, stop it in the middle, and resume it.

    python examples/resume_pipeline.py run                # unbroken
    python examples/resume_pipeline.py other --stop-at 7  # stops in the middle of a file
    python examples/resume_pipeline.py other              # on any Python: ends with the same totals

No stage knows about checkpoints. Each is saved where it is paused, with its local variables.
"""

import argparse
import collections
import random
from pathlib import Path

import funcser


def write_files(folder):
    folder.mkdir(parents=True, exist_ok=True)
    rng = random.Random(0)
    paths = [folder / f"part-{index}.csv" for index in range(4)]
    for path in paths:
        rows = (f"{rng.choice('abc')},{rng.randint(-20, 99)}\n" for _ in range(40))
        path.write_text("".join(rows))
    return paths


def read(paths):
    for path in paths:
        with open(path) as file:
            for line in file:
                name, amount = line.split(",")
                yield name, int(amount)


def shuffled(rows, size, rng):
    waiting = []
    for row in rows:
        waiting.append(row)
        if len(waiting) == size:
            yield waiting.pop(int(rng.random() * size))
    yield from waiting


def batched(rows, size):
    batch = []
    for row in rows:
        batch.append(row)
        if len(batch) == size:
            yield batch
            batch = []
    if batch:
        yield batch


def pipeline(paths):
    valid = (row for row in read(paths) if row[1] >= 0)
    return enumerate(batched(shuffled(valid, 16, random.Random(1)), 8), 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--stop-at", type=int, help="stop after this batch")
    options = parser.parse_args()

    paths = [str(path) for path in write_files(options.folder / "data")]
    state = funcser.Checkpoint(batches=pipeline(paths), totals=collections.Counter())
    manager = funcser.CheckpointManager(state, options.folder / "checkpoints", max_to_keep=2)
    manager.restore_latest()

    for number, batch in state.batches:  # Through `state`, as a restore replaces a generator.
        for name, amount in batch:
            state.totals[name] += number * amount
        manager.save()
        print("batch", number)
        if number == options.stop_at:
            return
    print("totals", sorted(state.totals.items()))


if __name__ == "__main__":
    main()
