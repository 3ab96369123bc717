"""A run goes on with another number of ranks, and no example is lost or repeated."""

import json
import os
import random
from collections import Counter
from itertools import chain, islice

import pytest

import funcser
from funcser.data import ChunkDataset

SEEDS = range(int(os.environ.get("FUNCSER_RESHARDINGS", 60)))


def ranks(world_size, sizes, states=None, reads=None, **options):
    def read(index):
        if reads is not None:
            reads.append(index)
        return [(index, at) for at in range(sizes[index])]

    options = {"batch_size": 2, "world_size": world_size, **options}
    made = [ChunkDataset(read, len(sizes), rank=rank, **options) for rank in range(world_size)]
    for each in made if states is not None else ():
        each.load_state_dict(json.loads(json.dumps(states)))
    return made


def take(data, count=None):
    return [example for batch in islice(data, count) for example in batch]


def states_of(datasets):
    return [each.state_dict() for each in datasets]


def everything(datasets):
    return Counter(chain.from_iterable(map(take, datasets)))


def with_replacement(count, rng):
    return rng.choices(range(count), k=rng.randint(0, 2 * count))


def any_options(rng):
    options = {"seed": rng.randrange(99), "shuffle": rng.random() < 0.7}
    options["shuffle_chunks"] = rng.choice([1, 2, 5]) if options["shuffle"] else 1
    options["transform"] = rng.choice([None, lambda example, rng: (*example, rng.random())])
    for sampler in ("chunk_sampler", "example_sampler"):
        options[sampler] = rng.choice([None, None, with_replacement])
    return options


@pytest.mark.parametrize("seed", SEEDS)
def test_every_example_comes_once_however_often_the_ranks_change(seed):
    rng = random.Random(seed)
    sizes = [rng.randint(0, 9) for _ in range(rng.choice([0, 1, 3, 8, 8, 20, 20, 30, 300]))]
    options, epoch = any_options(rng), rng.randrange(3)
    whole, *running = ranks(1, sizes, **options) + ranks(rng.randint(1, 5), sizes, **options)
    for each in (whole, *running):
        each.set_epoch(epoch)
    seen = Counter()
    for _ in range(rng.randint(1, 5)):
        for each in running:
            if each.epoch == epoch:
                seen.update(take(each, rng.choice([0, 1, 1, 2, 3, 5, 20, None])))
        changes = {"batch_size": rng.randint(1, 4), "preloaders": rng.randint(1, 2)}
        running = ranks(rng.randint(1, 7), sizes, states_of(running), **options, **changes)
    seen += everything(each for each in running if each.epoch == epoch)
    assert seen == everything([whole])

    ordinary = ranks(len(running), sizes, **options, **changes)
    for resumed, fresh in zip(running, ordinary, strict=True):
        fresh.set_epoch(epoch + 1)
        assert list(islice(resumed, 3)) == list(islice(fresh, 3))


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_chunks_of_one_size_are_shared_evenly_and_read_about_once(seed):
    rng = random.Random(seed)
    sizes, mixed = [rng.randint(1, 40)] * rng.randint(1, 60), rng.choice([1, 1, 3])
    options = {"shuffle": True, "shuffle_chunks": mixed, "batch_size": rng.randint(1, 7)}
    running = ranks(old := rng.randint(1, 6), sizes, **options)
    for each in running:
        take(each, rng.randint(1, 9))
    if all(each.epoch for each in running):
        return
    reads = []
    running = ranks(new := rng.randint(old + 1, 9), sizes, states_of(running), reads, **options)
    assert reads == []
    given = list(map(take, running))
    assert max(map(len, given)) - min(map(len, given)) <= 1
    assert len(reads) <= len({chunk for chunk, _ in chain(*given)}) + (new + old) * mixed


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_batches_per_epoch_loses_and_repeats_nothing_where_an_ordinary_epoch_does_not(seed):
    rng = random.Random(seed)
    sizes, options = [12] * 24, {"shuffle": True, "shuffle_chunks": rng.choice([1, 2, 3])}
    seen, states, steps = Counter(), None, 0
    for turn in range(4):
        # Twelve examples a step, however many ranks there are.
        count = rng.choice([1, 2, 3, 4, 6, 12])
        running = ranks(
            count, sizes, states, batch_size=12 // count, batches_per_epoch=24, **options
        )
        now = rng.randint(0, 7) if turn < 3 else None
        batches = [list(islice(each, now)) for each in running]
        assert {len(each) for each in batches} == {24 - steps if now is None else now}
        seen.update(chain(*chain(*batches)))
        states, steps = states_of(running), steps + (now or 0)
    assert seen == everything(ranks(1, sizes))


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_batches_per_epoch_gives_every_rank_the_same_count(seed):
    rng = random.Random(seed)
    sizes = [4] + [rng.randint(0, 9) for _ in range(rng.randrange(12))]
    options = {**any_options(rng), "chunk_sampler": None, "example_sampler": None}
    options["drop_last"] = rng.random() < 0.5
    old, limit, done = rng.randint(1, 4), rng.randint(1, 12), 0
    running = ranks(old, sizes, batches_per_epoch=limit, **options)
    for _ in range(2):
        steps = rng.randint(0, limit - done)
        for each in running:
            take(each, steps)
        left, before, limit = limit - done - steps, limit, rng.randint(1, 12)
        done = limit - -(-left * limit // before)
        states = states_of(running)
        running = ranks(rng.randint(1, 6), sizes, states, batches_per_epoch=limit, **options)
    assert {len(list(each)) for each in running} == {limit - done}
    assert {len(list(each)) for each in running} == {limit}


def begun(world_size=2, batches=1, sizes=(5,) * 7, **options):
    running = ranks(world_size, sizes, **options)
    for each in running:
        take(each, batches)
    return states_of(running)


def test_with_the_same_world_size_each_rank_takes_its_own_state():
    states = begun()
    states[1]["epoch"] = 5
    assert states_of(ranks(2, [5] * 7, states)) == states


def test_between_epochs_the_order_is_the_ordinary_one():
    resumed, fresh = ranks(3, [5] * 7, begun(batches=None)), ranks(3, [5] * 7)
    for each in fresh:
        each.set_epoch(1)
    assert states_of(resumed) == states_of(fresh)


def test_a_resharded_dataset_is_saved_and_resumed_like_any_other():
    data = ranks(3, [5] * 7, begun())[1]
    expected = take(funcser.deepcopy(data))
    data.set_epoch(0)
    head = take(data, 1)
    alone = ranks(3, [5] * 7)[1]
    alone.load_state_dict(data.state_dict())
    assert head + take(alone) == head + take(funcser.loads(funcser.dumps(data))) == expected


def test_a_stored_share_keeps_its_meaning():
    data, rest = (
        ranks(3, [5] * 7)[1],
        '["3339b59872fdf29c",3,1,5,5,7,[],[[[1],1,5,[[2,0,1,1],[0,7,9,9]]],[[2],0,0,[[0,0,14,15]]]]]',
    )
    data.load_state_dict({**data.state_dict(), "format": 3, "rest": rest})
    assert take(data) == [(1, 4), (2, 0), (2, 1), (2, 2), (2, 3), *((5, at) for at in range(5))]


def test_a_billion_chunks_cost_no_more():
    def make(rank, world_size):
        options = {"rank": rank, "world_size": world_size, "shuffle": True, "shuffle_chunks": 2}
        return ChunkDataset(lambda index: [index] * 3, 10**9, batch_size=2, **options)

    old = [make(rank, 4) for rank in range(4)]
    for rank, each in enumerate(old):
        take(each, 5 * rank)
    new = make(1, 3)
    new.load_state_dict(states_of(old))
    assert len(take(new, 50)) == 100
    assert len(json.dumps(new.state_dict())) < 600


def changed(number, **changes):
    return [{**each, **changes} if at == number else each for at, each in enumerate(begun())]


@pytest.mark.parametrize(
    ("states", "message"),
    [
        ([], "no states"),
        (begun()[::-1], "state 0 of the list's 2: .*rank is 1 in the state and 0 here"),
        (begun(3)[:2], "world_size is 3 in the state and 2 here"),
        (begun()[0], "load a list of the states of all ranks"),
        (begun(seed=1), "seed is 1"),
        (begun(batches_per_epoch=4), "batches_per_epoch is 4 in the state and None here"),
        (changed(1, epoch=1), "rank 0 is in epoch 0, and rank 1 has gone on into epoch 1"),
        (changed(1, num_workers=2), "state 1 .* the state of each"),
        ([begun()[0], ranks(2, [5] * 7, begun(3))[1].state_dict()], "different runs"),
        ([begun()[0], None], "state 1 .* not NoneType"),
        *(
            (changed(0, format=3, rest=rest), "damaged")
            for rest in ("", 5, "[]", '["a",0,1,0,0,7,[],[]]', '["a",2,1,0,0,7,[9],[]]')
        ),
    ],
)
def test_what_cannot_be_right_is_refused_and_changes_nothing(states, message):
    data = ranks(4, [5] * 7)[0]
    before = data.state_dict()
    with pytest.raises((ValueError, TypeError), match=message):
        data.load_state_dict(states)
    assert data.state_dict() == before


def test_a_begun_chunk_that_has_changed_is_noticed():
    with pytest.raises(ValueError, match="chunk 0: it had 5 examples and now has 6"):
        take(ranks(3, [6] * 7, begun())[0])


@pytest.mark.once
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("limit", [None, 40])
def test_the_states_of_loaders_with_workers_are_resharded(limit):
    loader_of = pytest.importorskip("torchdata.stateful_dataloader").StatefulDataLoader
    sizes, states, seen = [10] * 24, None, Counter()
    for count, workers, steps in [(2, 2, 5), (3, 0, 3), (1, 3, 4), (1, 2, 7), (2, 2, None)]:
        options = {"shuffle": True, "shuffle_chunks": 2, "batch_size": 6 // count}
        datasets = ranks(count, sizes, batches_per_epoch=limit, **options)
        for each in datasets if states else ():
            each.load_state_dict(states)
        loaders = [loader_of(each, batch_size=None, num_workers=workers) for each in datasets]
        batches = [list(islice(each, steps)) for each in loaders]
        seen.update(map(tuple, chain(*chain(*batches))))
        states = states_of(loaders)
    if limit is None:
        assert seen == everything(ranks(1, sizes))
    else:
        assert [len(each) for each in batches] == [21, 21]
        # Each worker has its own short batch, and a part of a batch cannot be made up.
        assert len(seen) >= 228 and seen.total() - len(seen) <= 12
    data = ranks(3, sizes, batches_per_epoch=limit, **options)[0]
    data.load_state_dict(states)
    assert (data.epoch, data.state_dict()["format"]) == (1, 2)


@pytest.mark.once
def test_a_loader_whose_snapshot_is_behind_is_refused():
    loader_of = pytest.importorskip("torchdata.stateful_dataloader").StatefulDataLoader
    data = ranks(1, [5] * 7)[0]
    loader = loader_of(data, batch_size=None, num_workers=1, snapshot_every_n_steps=2)
    take(loader, 3)
    with pytest.raises(ValueError, match="snapshot_every_n_steps"):
        ranks(2, [5] * 7)[0].load_state_dict([loader.state_dict()])
