"""Send generated programs that rest on what differs between Pythons, from each to each.

    python benchmarks/version_sweep.py [--programs 5000] [--start 0] [--verbose]

Each program is written for its writer, and saved with its reader as the target. It must be right,
be warned of, or be refused at save. Exits with 1 otherwise. One that is warned of or refused is
also sent without a target, to count how many would have been right all the same.
"""

import argparse
import collections
import itertools
import sys

import funcser.testing
from funcser import corpus
from funcser._compat.pool import Pool

SAVE = "import funcser; save = lambda value: funcser.serialize(value, funcser.Policy({}))"
LOAD = "import funcser; load = lambda payload: funcser.deserialize(payload, funcser.Policy({}))"
LIMIT = 30


def outcome(pool, case, writer, reader):
    """A word for what happened, and the details."""
    saved = pool.ask(writer, "save", strict_save(reader), case.source, False, limit=LIMIT)
    if not (saved.error or saved.crash):
        return received(pool, case, saved, reader, LOAD.format("strict=True"))
    kind = {"StrictSaveError": "warned", "SerializeError": "refused"}.get(saved.error.split(":")[0])
    if kind is None or (kind == "refused" and "cannot run it" not in saved.error):
        return "FAILED", f"at {saved.stage}: {saved.error or saved.crash}"
    plain = pool.ask(writer, "save", SAVE.format(""), case.source, False, limit=LIMIT)
    is_right = received(pool, case, plain, reader, LOAD.format(""))[0] == "right"
    return kind + ", though right on these calls" * is_right, saved.error


def received(pool, case, saved, reader, code):
    payload, expected = saved.answer["payload"], saved.answer["lines"]
    probe = case.text.partition('PROBE = """')[2].partition('"""')[0]
    loaded = pool.ask(reader, "load", code, payload, probe, limit=LIMIT)
    if loaded.error or loaded.crash:
        return "FAILED", f"at {loaded.stage}: {loaded.error or loaded.crash}"
    pairs = itertools.zip_longest(expected, loaded.answer["lines"])
    differing = [f"{ours}\n  became {theirs}" for ours, theirs in pairs if ours != theirs]
    return ("WRONG", differing[0]) if differing else ("right", "")


def strict_save(reader):
    return SAVE.format(f"target='{reader}', strict=True")


def sweep(pythons, seeds, report):
    pairs = list(itertools.product(pythons, repeat=2))
    codes = [*map(strict_save, pythons), SAVE.format(""), *map(LOAD.format, ("", "strict=True"))]
    counts = collections.Counter()
    with Pool(codes) as pool:
        for seed in seeds:
            writer, reader = pairs[seed % len(pairs)]
            case = corpus.program(seed, writer.version, changing=True)
            word, details = outcome(pool, case, writer, reader)
            counts[word] += 1
            if word != "right":
                report(word, f"seed {seed}, from {writer} to {reader}: {details[:600]}")
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=int, default=5000)
    parser.add_argument("--start", type=int, default=0, help="the first seed")
    parser.add_argument("--verbose", action="store_true", help="list warnings and refusals too")
    options = parser.parse_args()

    def report(word, details):
        if word.isupper() or options.verbose:
            print(f"{word}: {details}", flush=True)

    pythons = funcser.testing.pythons()
    counts = sweep(pythons, range(options.start, options.start + options.programs), report)
    print(f"Over {len(pythons) ** 2} pairs:", dict(counts.most_common()))
    return any(word.isupper() for word in counts)


if __name__ == "__main__":
    sys.exit(main())
