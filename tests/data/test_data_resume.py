"""Stopping, saving, loading and going on."""

import json
import threading
from itertools import islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from funcser.data import ChunkDataset


def dataset(sizes=(5, 0, 3, 8, 1, 6), reads=None, **options):
    def read(chunk):
        if reads is not None:
            reads.append(chunk)
        return [(chunk, index) for index in range(sizes[chunk])]

    return ChunkDataset(read, len(sizes), **{"batch_size": 4, "shuffle": True, **options})


def epochs(count, **options):
    data = dataset(**options)
    return [list(data) for _ in range(count)]


def with_replacement(count, rng):
    return rng.choices(range(count), k=count)


@st.composite
def configurations(draw):
    sizes = draw(st.lists(st.integers(0, 9), max_size=8))
    batch_size, world_size = draw(st.integers(1, 7)), draw(st.integers(1, 3))
    options = {
        "sizes": sizes,
        "batch_size": batch_size,
        "world_size": world_size,
        "rank": draw(st.integers(0, world_size - 1)),
        "shuffle": draw(st.booleans()),
        "seed": draw(st.integers(0, 99)),
        "drop_last": draw(st.booleans()),
        "transform": draw(st.sampled_from([None, lambda example, rng: (example, rng.random())])),
        "example_sampler": draw(st.sampled_from([None, with_replacement])),
    }
    if sum(sizes) >= batch_size and draw(st.booleans()):
        options["batches_per_epoch"] = draw(st.integers(1, 9))
    else:
        options["chunk_sampler"] = draw(st.sampled_from([None, with_replacement]))
    return options


END = "end of epoch"


def events(data):
    while True:
        yield from data
        yield END


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(configurations(), st.lists(st.integers(1, 4), min_size=2, max_size=2))
def test_a_run_cut_anywhere_goes_on_as_an_unbroken_one(options, preloaders):
    first, second, third = epochs(3, **options)
    unbroken = [*first, END, *second, END, *third, END]
    stopped = dataset(preloaders=preloaders[0], **options)
    run = events(stopped)
    # Every cut of the first epoch, before and after its end is seen, and one into the second.
    for cut in range(len(first) + 3):
        resumed = dataset(preloaders=preloaders[1], **options)
        resumed.load_state_dict(json.loads(json.dumps(stopped.state_dict())))
        assert list(islice(events(resumed), len(unbroken) - cut)) == unbroken[cut:]
        assert next(run) == unbroken[cut]


def test_a_run_may_be_resumed_after_every_batch():
    options = {"batches_per_epoch": 9, "rank": 1, "world_size": 2}
    state, seen = dataset(**options).state_dict(), []
    for _ in range(20):
        data = dataset(**options)
        data.load_state_dict(state)
        seen.append(next(events(data)))
        state = data.state_dict()
    first, second = epochs(2, **options)
    assert seen == [*first, END, *second, END]


@pytest.mark.parametrize(("batches", "expected"), [(4, [2, 3, 4]), (5, [2, 3, 4]), (10, [])])
def test_finished_chunks_are_not_read_again(batches, expected):
    reads, options = [], {"sizes": [4] * 5, "batch_size": 2, "shuffle": False}
    stopped, resumed = dataset(preloaders=4, **options), dataset(reads=reads, **options)
    list(islice(stopped, batches))
    resumed.load_state_dict(stopped.state_dict())
    list(resumed)
    assert reads == expected


def test_a_resume_may_change_the_batch_size():
    stopped, resumed = dataset(), dataset(batch_size=100)
    head = next(iter(stopped))
    resumed.load_state_dict(stopped.state_dict())
    assert [head + next(iter(resumed))] == list(dataset(batch_size=100))


def test_state_taken_from_another_thread_is_always_between_batches():
    options = {"sizes": [7] * 30, "batch_size": 3, "preloaders": 3}
    data, states, done = dataset(**options), {}, threading.Event()

    def watch():
        while not done.wait(0.0001):
            state = data.state_dict()
            states[state["epoch"], state["batches"]] = state

    watcher = threading.Thread(target=watch)
    watcher.start()
    unbroken = []
    while len(states) < 10:
        unbroken.append(list(data))
    done.set()
    watcher.join()
    unbroken.append(list(data))
    for (epoch, batches), state in states.items():
        resumed = dataset(**options)
        resumed.load_state_dict(state)
        assert list(resumed) == unbroken[epoch][batches:]


def test_the_epoch_goes_up_when_a_loop_ends():
    data = dataset()
    assert {data.epoch for _ in data} == {0}
    assert data.epoch == 1


def test_set_epoch_gives_that_whole_epoch():
    data, expected = dataset(), epochs(3)
    for epoch in (2, 2, 0):
        data.set_epoch(epoch)
        assert next(iter(data)) == expected[epoch][0]
        data.set_epoch(epoch)
        assert list(data) == expected[epoch]


@pytest.mark.parametrize(("epoch", "skipped"), [(1, 2), (2, 0), (0, 0)])
def test_set_epoch_keeps_a_loaded_position_in_that_epoch(epoch, skipped):
    stopped, resumed = dataset(), dataset()
    stopped.set_epoch(1)
    list(islice(stopped, 2))
    resumed.load_state_dict(stopped.state_dict())
    resumed.set_epoch(epoch)
    assert list(resumed) == epochs(3)[epoch][skipped:]


def test_set_epoch_of_the_running_epoch_does_not_disturb_the_loop():
    data, seen = dataset(), []
    for batch in islice(data, 50):
        seen.append(batch)
        data.set_epoch(0)
    assert [seen] == epochs(1)


@pytest.mark.parametrize(("epoch", "error"), [(-1, ValueError), (1.0, TypeError)])
def test_a_bad_epoch_is_refused(epoch, error):
    with pytest.raises(error, match="epoch"):
        dataset().set_epoch(epoch)


def test_a_running_loop_follows_a_load():
    data, [expected] = dataset(preloaders=3), epochs(1)
    loop = iter(data)
    next(loop)
    state = data.state_dict()
    next(loop), next(loop)
    data.load_state_dict(state)
    assert list(loop) == expected[1:]


def test_loops_share_the_position_and_end_with_their_epoch():
    data, [expected] = dataset(), epochs(1)
    one, other = iter(data), iter(data)
    assert [next(one), next(other), *one, *other] == expected
    assert data.epoch == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sizes": [1]}, "chunk_count is 6 in the state and 1 here"),
        ({"seed": 5, "shuffle": False}, "seed is 0 in the state and 5 here; shuffle is True"),
        ({"rank": 1, "world_size": 2}, "rank is 0 .* world_size is 1 in the state and 2 here"),
        ({"batches_per_epoch": 3}, "batches_per_epoch is None"),
        ({"chunk_sampler": range}, "chunk_sampler"),
    ],
)
def test_the_state_of_another_dataset_is_refused_naming_the_difference(options, message):
    data = dataset(**options)
    before = data.state_dict()
    with pytest.raises(ValueError, match=message):
        data.load_state_dict(dataset().state_dict())
    assert data.state_dict() == before


@pytest.mark.parametrize(
    "damage", [{"slot": 7}, {"offset": -1}, {"epoch": "1"}, {"format": 4}, {"lap": 1}]
)
def test_a_damaged_state_is_refused(damage):
    with pytest.raises((TypeError, ValueError), match=next(iter(damage))):
        dataset().load_state_dict({**dataset().state_dict(), **damage})


@pytest.mark.parametrize("state", [None, {}, {"epoch": 1}])
def test_what_is_no_state_is_refused(state):
    with pytest.raises((TypeError, ValueError), match="ChunkDataset state"):
        dataset().load_state_dict(state)


def test_a_chunk_that_changed_under_a_resume_is_refused():
    stopped, resumed = dataset([9]), dataset([10])
    next(iter(stopped))
    resumed.load_state_dict(stopped.state_dict())
    with pytest.raises(ValueError, match="chunk 0: it had 9 examples and now has 10"):
        list(resumed)


def test_a_stored_state_keeps_its_meaning():
    stored = json.loads(
        '{"format": 1, "chunk_count": 3, "seed": 0, "shuffle": false, "rank": 0, "world_size": 1,'
        '"batches_per_epoch": null, "has_chunk_sampler": false, "has_example_sampler": false,'
        '"epoch": 2, "batches": 1, "lap": 0, "borrowing": 0, "slot": 1, "offset": 2,'
        '"chunk_size": 3, "worker": 0, "num_workers": 0}'
    )
    data = dataset([2, 3, 1], shuffle=False)
    data.load_state_dict(stored)
    assert (data.state_dict(), data.epoch, list(data)) == (stored, 2, [[(1, 2), (2, 0)]])
