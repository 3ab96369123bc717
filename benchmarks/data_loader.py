"""ChunkDataset: speed-up from preloaders, cost of an example, and cost of a resume.

Run `python benchmarks/data_loader.py`. The rows for DataLoader need torch.
"""

import importlib.util
import time
import tracemalloc
from itertools import islice

from funcser.data import ChunkDataset

CHUNK, BATCH = 1000, 64


def best(function, clock=time.perf_counter, repeats=3):
    times = []
    for _ in range(repeats):
        start = clock()
        function()
        times.append(clock() - start)
    return min(times)


def drain(batches):
    for _ in batches:
        pass


def read(chunk):
    return range(chunk * CHUNK, (chunk + 1) * CHUNK)


def preloaders():
    def wait_and_read(chunk):
        time.sleep(0.02)
        return read(chunk)

    print("A reader that waits 20 ms, 64 chunks")
    times = {}
    for count in (1, 2, 4, 8):
        data = ChunkDataset(wait_and_read, 64, batch_size=BATCH, shuffle=True, preloaders=count)
        times[count] = best(lambda data=data: drain(data))
        print(f"  preloaders={count}  {times[count]:6.3f} s  {times[1] / times[count]:5.2f}x")


def torch_loaders(chunks):
    from torch.utils.data import DataLoader, IterableDataset

    class Stream(IterableDataset):
        def __iter__(self):
            for chunk in range(chunks):
                yield from read(chunk)

    options = {"batch_size": BATCH, "collate_fn": list}
    data = ChunkDataset(read, chunks, batch_size=BATCH, shuffle=True)
    return {
        "DataLoader, map-style, shuffled": DataLoader(
            range(chunks * CHUNK), shuffle=True, **options
        ),
        "DataLoader, iterable, in order": DataLoader(Stream(), **options),
        "ChunkDataset, shuffled, in a DataLoader": DataLoader(
            data, batch_size=None, collate_fn=list
        ),
    }


def overhead(chunks=200):
    def dataset(**options):
        return ChunkDataset(read, chunks, batch_size=BATCH, **options)

    loaders = torch_loaders(chunks) if importlib.util.find_spec("torch") else {}
    loaders |= {
        "ChunkDataset, in order": dataset(),
        "ChunkDataset, shuffled": dataset(shuffle=True),
        "ChunkDataset, shuffled, transform": dataset(shuffle=True, transform=lambda x: x),
        "ChunkDataset, shuffled, transform with rng": dataset(
            shuffle=True, transform=lambda x, rng: x
        ),
    }
    print(f"CPU time an example, all threads, batches of {BATCH} ints; ratio to the first row")
    first = None
    for name, loader in loaders.items():
        cost = best(lambda loader=loader: drain(loader), time.process_time) / (chunks * CHUNK)
        first = first or cost
        print(f"  {name:44}{cost * 1e9:7.0f} ns  {cost / first:6.2f}x")


def resume_cost(chunks, fraction):
    reads = []

    def dataset():
        return ChunkDataset(
            lambda chunk: reads.append(chunk) or read(chunk), chunks, batch_size=BATCH, shuffle=True
        )

    def resume():
        reads.clear()
        data = dataset()
        data.load_state_dict(state)
        next(iter(data))

    # Reading a trillion examples to get there would take too long, so the slot is written in.
    stopped = dataset()
    drain(islice(stopped, 3))
    state = {**stopped.state_dict(), "slot": int(chunks * fraction)}
    seconds = best(resume, repeats=30)
    tracemalloc.start()
    resume()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak, len(reads), len(repr(state))


def resumes():
    print("Construct, load a state, take one batch and stop")
    for chunks in (10**3, 10**6, 10**9):
        for fraction in (0, 0.5, 0.99):
            seconds, peak, reads, size = resume_cost(chunks, fraction)
            print(
                f"  {chunks:>13,} chunks, at {fraction:4.0%}  {seconds * 1e3:5.2f} ms"
                f"  peak {peak / 1024:4.0f} KiB  {reads} reads  state {size} characters"
            )


if __name__ == "__main__":
    preloaders()
    overhead()
    resumes()
