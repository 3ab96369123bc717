"""`shuffle_chunks` mixes the examples of several chunks, and still resumes exactly."""

from itertools import chain, islice

import pytest

import funcser
from funcser.data import ChunkDataset

SIZES = [5, 0, 9, 1, 7, 3, 8, 2, 6, 4, 5]


def read(chunk):
    return [(chunk, index) for index in range(SIZES[chunk])]


def dataset(**options):
    options = {"batch_size": 4, "shuffle": True, "shuffle_chunks": 3, **options}
    return ChunkDataset(read, len(SIZES), **options)


def examples(batches):
    return list(chain.from_iterable(batches))


def test_a_batch_draws_on_as_many_chunks_as_are_mixed():
    batches = ChunkDataset(lambda i: [i] * 320, 16, batch_size=32, shuffle=True, shuffle_chunks=8)
    counts = [len(set(batch)) for batch in batches]
    assert max(counts) == 8 and sum(counts) / len(counts) > 7.7


@pytest.mark.parametrize("mixed", [2, 3, 50])
@pytest.mark.parametrize("world_size", [1, 2, 4, 13])
def test_a_rank_gets_the_same_examples_and_draws_however_many_are_mixed(mixed, world_size):
    for rank in range(world_size):
        options = {"rank": rank, "world_size": world_size}
        options["transform"] = lambda example, rng: (example, rng.random())
        options["example_sampler"] = lambda count, rng: rng.choices(range(count), k=count)
        got, plain = (examples(dataset(shuffle_chunks=n, **options)) for n in (mixed, 1))
        assert sorted(got) == sorted(plain)


@pytest.mark.parametrize(
    "options", [{}, {"batches_per_epoch": 17}, {"rank": 1, "world_size": 2, "preloaders": 3}]
)
def test_a_resume_after_any_batch_goes_on_at_the_next_example(options):
    whole = list(dataset(**options))
    for cut in range(len(whole) + 1):
        stopped, resumed = dataset(**options), dataset(**options)
        head = list(islice(stopped, cut))
        resumed.load_state_dict(stopped.state_dict())
        assert head + list(resumed) == whole == head + list(funcser.deepcopy(stopped))


def test_the_order_is_a_stored_format():
    assert examples(dataset())[:6] == [(4, 6), (7, 0), (9, 3), (9, 2), (4, 3), (9, 1)]


def test_a_state_is_refused_under_another_mixture():
    for saved, live in (1, 3), (3, 1), (2, 3):
        with pytest.raises(ValueError, match=f"shuffle_chunks is {saved} in the state and {live}"):
            dataset(shuffle_chunks=live).load_state_dict(dataset(shuffle_chunks=saved).state_dict())


def test_an_error_names_the_chunk_of_its_example():
    with pytest.raises(ZeroDivisionError, match="of chunk 4") as caught:
        list(dataset(transform=lambda example: 1 / (example[0] - 4)))
    assert caught.value.chunk_index == 4


@pytest.mark.parametrize("options", [{"shuffle": False}, {"shuffle_chunks": 0}])
def test_bad_options_are_refused(options):
    with pytest.raises(ValueError, match="shuffle_chunks"):
        dataset(**options)
