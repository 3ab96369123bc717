"""Which batches a ChunkDataset gives."""

import functools
import os
import random
import time
from collections import Counter

import pytest

from funcser.data import ChunkDataset

SIZES = [5, 0, 3, 8, 1, 0, 6]
EVERYTHING = [(chunk, index) for chunk, size in enumerate(SIZES) for index in range(size)]


def dataset(sizes=SIZES, batch_size=4, **options):
    def read(chunk):
        return [(chunk, index) for index in range(sizes[chunk])]

    return ChunkDataset(read, len(sizes), batch_size=batch_size, **options)


def flat(batches):
    return [example for batch in batches for example in batch]


def test_batches_span_uneven_and_empty_chunks():
    assert list(dataset()) == [EVERYTHING[start : start + 4] for start in range(0, 23, 4)]


def test_drop_last_leaves_out_only_a_short_batch():
    assert flat(dataset(drop_last=True)) == EVERYTHING[:20]
    assert flat(dataset(batch_size=23, drop_last=True)) == EVERYTHING


@pytest.mark.parametrize("sizes", [[], [0, 0]])
def test_no_examples_make_an_empty_epoch(sizes):
    data = dataset(sizes, shuffle=True)
    assert (list(data), data.epoch) == ([], 1)


def test_transform_comes_before_collate():
    data = dataset([3, 2], batch_size=2, transform=sum, collate=tuple)
    assert list(data) == [(0, 1), (2, 1), (2,)]


def test_a_chunk_may_be_any_sequence_or_iterator():
    numpy = pytest.importorskip("numpy")

    class MapStyle:
        def __len__(self):
            return 2

        def __getitem__(self, index):
            return 7 + index

    chunks = [range(2), (2,), numpy.array([3, 4]), iter([5, 6]), numpy.array([]), MapStyle()]
    assert list(ChunkDataset(chunks.__getitem__, 6, batch_size=20)) == [list(range(9))]


def test_chunks_and_examples_are_both_shuffled_anew_each_epoch():
    data = dataset([10] * 10, batch_size=10, shuffle=True)
    first, second = list(data), list(data)
    assert sorted(flat(first)) == sorted(flat(second)) == flat(dataset([10] * 10))
    assert [batch[0][0] for batch in first] != [batch[0][0] for batch in second]
    assert len({tuple(index for _, index in batch) for batch in first + second}) == 20


@pytest.mark.parametrize("count", [1, 2, 256, 257, 1024, 1025])
def test_every_chunk_comes_once(count):
    data = ChunkDataset(lambda chunk: [chunk], count, batch_size=count, shuffle=True)
    assert sorted(flat(data)) == list(range(count))


def test_a_long_chunk_order_is_well_mixed():
    chunks = flat(ChunkDataset(lambda chunk: [chunk], 1000, batch_size=1000, shuffle=True))
    assert 450 < sum(a < b for a, b in zip(chunks, chunks[1:], strict=False)) < 550
    assert 450 < sum(chunks[:500]) / 500 < 550


def test_thread_timing_does_not_change_the_order():
    def read(chunk):
        time.sleep(random.random() / 200)
        return [(chunk, index) for index in range(SIZES[chunk])]

    for preloaders in (2, 7):
        data = ChunkDataset(read, len(SIZES), batch_size=4, shuffle=True, preloaders=preloaders)
        assert list(data) == list(dataset(shuffle=True))


ORDER = """
from funcser.data import ChunkDataset
small = ChunkDataset(lambda c: [10 * c + i for i in range(3)], 4, batch_size=12, shuffle=True,
                     seed=7, transform=lambda x, rng: (x, int(rng.random() * 100)))
small.set_epoch(2)
large = ChunkDataset(lambda c: [c], 10**12, batch_size=3, shuffle=True, seed=-1, rank=1,
                     world_size=2)
print(*small, next(iter(large)))
"""
FROZEN_ORDER = (
    "[(20, 87), (21, 41), (22, 24), (30, 61), (31, 42), (32, 78), (0, 83), (2, 52), "
    "(1, 92), (10, 57), (11, 5), (12, 50)] [805106377243, 432786292833, 534404476377]"
)


def test_the_order_is_frozen_on_every_python_and_hash_seed(pythons, tmp_path):
    (tmp_path / "order.py").write_text(ORDER)
    for hash_seed, python in enumerate(pythons):
        environment = {**os.environ, "PYTHONHASHSEED": str(hash_seed + 1)}
        assert python.script(tmp_path / "order.py", env=environment).strip() == FROZEN_ORDER


@pytest.mark.parametrize("world_size", [2, 3, 9])
def test_ranks_are_disjoint_and_cover_the_data(world_size):
    ranks = [dataset(shuffle=True, rank=rank, world_size=world_size) for rank in range(world_size)]
    for _ in range(2):
        assert sorted(flat(flat(ranks))) == EVERYTHING


@pytest.mark.parametrize("drop_last", [False, True])
@pytest.mark.parametrize("world_size", [1, 3, 9])
@pytest.mark.parametrize("count", [1, 4, 15])
def test_batches_per_epoch_gives_every_rank_that_many(count, world_size, drop_last):
    for rank in range(world_size):
        options = {"shuffle": True, "rank": rank, "world_size": world_size, "drop_last": drop_last}
        data, natural = dataset(batches_per_epoch=count, **options), dataset(**options)
        for _ in range(2):
            batches, own = list(data), list(natural)
            assert len(batches) == len(data) == count
            assert batches[: len(own)] == own[:count]


def test_a_short_rank_repeats_only_its_own_examples():
    for rank in range(3):
        options = {"shuffle": True, "rank": rank, "world_size": 3}
        own = flat(dataset([4] * 6, **options))
        assert Counter(flat(dataset([4] * 6, batches_per_epoch=6, **options))) == Counter(own * 3)


def test_batches_per_epoch_without_data_is_an_error_and_not_a_hang():
    with pytest.raises(ValueError, match="the whole dataset gives no batch"):
        list(dataset([0, 0], batches_per_epoch=2))


def test_there_is_no_length_without_batches_per_epoch():
    assert dataset()
    with pytest.raises(TypeError, match="batches_per_epoch"):
        len(dataset())


def test_samplers_replace_the_shuffle():
    data = dataset(
        [2, 3, 2],
        shuffle=True,
        chunk_sampler=lambda count, epoch: [count - 1, epoch, epoch],
        example_sampler=lambda count, chunk: [count - 1] if chunk else reversed(range(count)),
    )
    assert flat(data) == [(2, 1), (0, 1), (0, 0), (0, 1), (0, 0)]
    assert flat(data) == [(2, 1), (1, 2), (1, 2)]


def test_a_random_chunk_sampler_draws_alike_on_every_rank():
    def sampler(count, rng):
        return rng.sample(range(count), count)

    ranks = [dataset(chunk_sampler=sampler, rank=rank, world_size=3) for rank in range(3)]
    assert sorted(flat(flat(ranks))) == EVERYTHING


def draw(example, rng):
    return example, rng.random()


def test_an_example_gets_the_same_generator_however_it_is_reached():
    data = dataset(transform=draw)
    first, second = dict(flat(data)), dict(flat(data))
    ranks = [dataset(SIZES, 3, transform=draw, shuffle=True, rank=r, world_size=2) for r in (0, 1)]
    assert dict(flat(flat(ranks))) == first
    assert len({*first.values(), *second.values()}) == 2 * len(EVERYTHING)


def test_an_example_that_is_sampled_twice_gets_two_generators():
    twice = {"chunk_sampler": lambda n: [0, 0], "example_sampler": lambda n: [0, 0]}
    assert len(set(flat(dataset(transform=draw, **twice)))) == 4


def passing(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)

    return wrapper


@pytest.mark.parametrize(
    ("transform", "expected"),
    [
        (lambda x, generator: type(generator), random.Random),
        (lambda x, rng=None: type(rng), random.Random),
        (lambda x, scale=2, *, rng: type(rng), random.Random),
        (passing(lambda x, rng: type(rng)), random.Random),
        (lambda x, epoch: epoch, 0),
        (lambda x, scale=2: scale, 2),
        (lambda *args: len(args), 1),
        (functools.partial(lambda x, rng: rng, rng="mine"), "mine"),
        (str, "(0, 0)"),
    ],
)
def test_a_transform_gets_what_it_asks_for(transform, expected):
    assert list(dataset([1], transform=transform)) == [[expected]]


@pytest.mark.parametrize(
    ("option", "value", "error"),
    [
        ("read_chunk", None, TypeError),
        ("read_chunk", lambda: [1], TypeError),
        ("chunk_count", -1, ValueError),
        ("chunk_count", 2.0, TypeError),
        ("batch_size", 0, ValueError),
        ("batch_size", True, TypeError),
        ("shuffle", "no", TypeError),
        ("seed", None, TypeError),
        ("preloaders", 0, ValueError),
        ("rank", -1, ValueError),
        ("rank", 1, ValueError),
        ("world_size", 0, ValueError),
        ("batches_per_epoch", 0, ValueError),
        ("cache_chunks", 1, ValueError),
        ("transform", lambda example, rng, extra: 0, TypeError),
        ("collate", 3, TypeError),
        ("chunk_sampler", [0, 1], TypeError),
    ],
)
def test_a_bad_option_is_refused_by_name(option, value, error):
    options = {"read_chunk": range, "chunk_count": 2, "batch_size": 1, "preloaders": 2}
    with pytest.raises(error, match=option):
        ChunkDataset(**{**options, option: value})


@pytest.mark.parametrize("sampler", ["chunk_sampler", "example_sampler"])
@pytest.mark.parametrize("indices", [[-1], [99], [0.5], {0, 1}, None])
def test_a_sampler_that_gives_no_valid_indices_is_named(sampler, indices):
    with pytest.raises((TypeError, ValueError), match=sampler):
        list(dataset(**{sampler: lambda count: indices}))


@pytest.mark.parametrize("chunk", [None, 3, {"a"}, {"x": [1]}])
def test_a_chunk_that_is_no_sequence_is_refused(chunk):
    with pytest.raises(TypeError, match=r"must return a sequence.*chunk 0"):
        list(ChunkDataset(lambda index: chunk, 1, batch_size=1))
