"""Damage sealed payloads in every way. As a script, it does so under a memory cap."""

import io
import random
import sys
from collections import Counter

from xxhash import xxh3_64_digest

import funcser
from funcser._envelope import compression, inspection, layout, reader


class Tripwire:
    def __reduce__(self):
        return print, ("a damaged payload ran",)


def payloads():
    import numpy as np

    def scale(x, factor=3):
        return x * factor

    grid = np.arange(300.0)
    value = [Tripwire(), scale, grid, grid[5:], np.arange(3), np.ones(1100, "u1")]
    found = [funcser.serialize(value[:2]), funcser.serialize(value)]
    found.append(funcser.serialize(value, key=b"key"))
    return found + ([funcser.serialize(value, compress=True)] if compression._library() else [])


def changes(data, rng):
    while True:
        changed = bytearray(data)
        changed[rng.randrange(len(data))] ^= rng.randrange(1, 256)
        yield bytes(changed)


def outcome(load, data):
    try:
        load(data)
    except funcser.CorruptError:
        return "CorruptError"
    except funcser.DeserializeError:
        return "DeserializeError"
    return "loaded"


def restore(data):
    return funcser.restore(io.BytesIO(data))


def sweep(count):
    """The outcomes of `count` changed bytes for each payload, every truncation, and more."""
    rng, outcomes = random.Random(3), Counter()
    for data in payloads():
        damaged = [each for each, _ in zip(changes(data, rng), range(count), strict=False)]
        damaged += [data[:size] for size in range(len(data))]
        for at in [0, len(data), *rng.sample(range(len(data)), count // 50)]:
            damaged += [data[:at] + b"\0" + data[at:], data[: max(at - 1, 0)] + data[max(at, 1) :]]
        for number, each in enumerate([*damaged, data + data]):
            outcomes[outcome(funcser.deserialize, each)] += 1
            if number % 5 == 0:
                outcomes[outcome(restore, each)] += 1
    return outcomes


def forge(manifest, body, table=b"", **changed):
    """A payload whose header and final checksums are right, whatever it says."""
    fields = {"magic": layout.MAGIC, "version": 1, "flags": 0, "manifest_size": len(manifest)}
    fields |= {"stream_size": len(body), "count": len(table) // layout.ENTRY.size, **changed}
    head = layout.FIELDS.pack(*fields.values(), xxh3_64_digest(manifest + table))
    data = head + xxh3_64_digest(head) + manifest + table + body
    return data + xxh3_64_digest(data)


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 5])):
        at, size = rng.randrange(len(data) + 1), rng.choice([1, 1, 1, 4, 8])
        odd = [rng.randbytes(size), b"\xff" * size, bytes(size), b"", b"\xdd\x7f\xff\xff\xff"]
        data[at : at + size] = rng.choice([*odd, b"\x91" * 2000])
    return bytes(data)


def fuzzed(data, rng):
    _, _, flags, size, stream_size, count, _ = layout.FIELDS.unpack_from(data)
    table_at = layout.HEADER_SIZE + size
    body_at = table_at + count * layout.ENTRY.size
    parts = [data[layout.HEADER_SIZE : table_at], data[body_at:-8], data[table_at:body_at]]
    fields = {"flags": flags, "stream_size": stream_size}
    choice = rng.randrange(4)
    if choice < 3:
        parts[choice] = mutated(parts[choice], rng)
    else:
        widths = {"version": 2, "flags": 3, "manifest_size": 32, "stream_size": 64, "count": 64}
        name = rng.choice(list(widths))
        fields[name] = rng.getrandbits(rng.randint(1, widths[name]))
    forged = forge(*parts, **fields)
    end = layout.HEADER_SIZE + len(parts[0]) + len(parts[2]) + stream_size
    if flags & layout.ZSTD:
        end += 4 + int.from_bytes(data[body_at : body_at + 4], "little") - stream_size
    if count:
        forged = forged[:end] + xxh3_64_digest(forged[:end]) + forged[end + 8 : -8]
        forged += xxh3_64_digest(forged)
    return forged


def fuzz(count):
    """The outcomes of the envelope's readers. The pickle inside is not theirs to judge."""
    rng, outcomes, originals = random.Random(4), Counter(), payloads()
    readers = [funcser.inspect, inspection.verify]
    readers.append(lambda data: reader.Reader(reader.MemoryFile(data)).load())
    for _ in range(count):
        data = fuzzed(rng.choice(originals), rng)
        outcomes.update(outcome(read, data) for read in readers)
    return outcomes


def cap_memory():
    import resource

    with open("/proc/self/statm") as file:
        used = int(file.read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + (200 << 20), used + (200 << 20)))


if __name__ == "__main__":
    payloads()
    if sys.platform == "linux":
        cap_memory()
    print({"sweep": dict(sweep(int(sys.argv[1]))), "fuzz": dict(fuzz(int(sys.argv[2])))})
