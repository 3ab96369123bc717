"""Checkpoints under a real process group."""

import os
import shutil
import signal
import sys
import warnings

import pytest

import funcser
from funcser import Checkpoint, CheckpointManager
from funcser._checkpoint import rounds
from funcser.data import ChunkDataset

torch = pytest.importorskip("torch")
if sys.platform != "linux":
    pytest.skip("the ranks meet on Linux's loopback interface", allow_module_level=True)

import torch.distributed as dist  # noqa: E402
from rank_jobs import Training, kill_trials, on_ranks  # noqa: E402
from torch.distributed import tensor as dtensor  # noqa: E402

pytestmark = pytest.mark.once


def train(rank, folder, wrapping, steps, options=None):
    run = Training(rank, wrapping)
    with CheckpointManager(run.checkpoint, folder, **options or {}) as manager:
        if status := manager.restore_latest():
            status.assert_consumed()
        while run.checkpoint.step < steps:
            run.step()
            manager.save()
    return run.whole()


@pytest.mark.parametrize("wrapping", ["ddp", "fsdp"])
def test_training_resumes_bit_for_bit(tmp_path, wrapping):
    options = {"background": wrapping == "fsdp", "key": "k", "max_to_keep": 2}
    on_ranks(2, train, tmp_path / "cut", wrapping, 3, options)
    resumed = on_ranks(2, train, tmp_path / "cut", wrapping, 6, options)
    assert resumed == on_ranks(2, train, tmp_path / "whole", wrapping, 6)
    assert len([name for name in os.listdir(tmp_path / "cut") if name[0] != "."]) == 2 * 3


def resume_and_step(rank, folder, wrapping):
    run = Training(rank, wrapping)
    CheckpointManager(run.checkpoint, folder).restore_latest().assert_consumed()
    found = run.whole()
    run.step()
    return found


@pytest.mark.parametrize("wrapping", ["ddp", "fsdp"])
def test_a_checkpoint_of_two_ranks_loads_on_one_and_on_three(tmp_path, wrapping):
    saved = on_ranks(2, train, tmp_path, wrapping, 2)[0]
    assert on_ranks(1, resume_and_step, tmp_path, wrapping) == [saved]
    assert on_ranks(3, resume_and_step, tmp_path, wrapping) == [saved] * 3
    assert resume_and_step(0, tmp_path, None) == saved


def test_a_checkpoint_of_one_process_is_sharded_on_two(tmp_path):
    saved = train(0, tmp_path, None, 2)
    assert on_ranks(2, resume_and_step, tmp_path, "fsdp") == [saved] * 2


def spread(rank, folder, mesh_shape, dims, saves):
    mesh = dtensor.init_device_mesh("cpu", mesh_shape)
    placements = [dtensor.Replicate() if dim is None else dtensor.Shard(dim) for dim in dims]
    wholes = [torch.arange(35.0).reshape(5, 7) * n * saves for n in (1, 2)] + [torch.ones(1, 2)]
    live = [dtensor.distribute_tensor(each, mesh, placements) for each in wholes]
    # Ranks need not hold them in the same order.
    state = Checkpoint(mesh=mesh, by_name=dict(list(enumerate(live))[:: -1 if rank else 1]))
    if saves:
        return state.save(folder / "run")
    state.restore(folder / "run-1").assert_consumed()
    assert state.mesh is mesh
    return [each.full_tensor().sum(0).tolist() for each in live]


def test_shards_are_cut_again_for_any_mesh(tmp_path):
    assert on_ranks(3, spread, tmp_path, (3,), [0], True) == [str(tmp_path / "run-1")] * 3
    sums = [[n * (70.0 + 5 * column) for column in range(7)] for n in (1, 2)] + [[1.0, 1.0]]
    for size, shape, dims in [(3, (3,), [1]), (2, (2,), [None]), (4, (2, 2), [0, 1])]:
        assert on_ranks(size, spread, tmp_path, shape, dims, False) == [sums] * size


def same_and_own(rank, folder, saves):
    same = [torch.full((100_000,), 7.0 * saves) for _ in range(2)]
    state = Checkpoint(same=same if saves else None, own=torch.full((1000,), rank * saves))
    if saves:
        return state.save(folder / "run", compress=False)
    state.restore(folder / "run-1")
    state.same[0] += 1
    return [each.unique().item() for each in (*state.same, state.own)]


def test_what_ranks_have_alike_is_stored_once(tmp_path):
    on_ranks(3, same_and_own, tmp_path, True)
    assert sum(each.stat().st_size for each in tmp_path.iterdir()) < 850_000
    assert on_ranks(3, same_and_own, tmp_path, False) == [[8, 7, rank] for rank in range(3)]
    assert funcser.restore(tmp_path / "run-1")["same"][1][0] == 7
    part = next(tmp_path.glob("run-1.rank-*"))
    with pytest.raises(funcser.DeserializeError, match="one rank's part"):
        funcser.restore(part)
    part.unlink()
    with pytest.raises(funcser.CorruptError, match="1 of its ranks did not save"):
        Checkpoint(same=None, own=None).restore(tmp_path / "run-1")


def test_a_prefix_can_be_saved_over_by_fewer_ranks(tmp_path):
    for size in (3, 2):
        on_ranks(size, same_and_own, tmp_path, True)
    assert len(list(tmp_path.glob("run-1*"))) == 3
    assert on_ranks(2, same_and_own, tmp_path, False) == [[8, 7, 0], [8, 7, 1]]


def counting(rank, folder, savers, own_folders=False, **options):
    """Resume, and then save once for each set of ranks."""
    state = Checkpoint(own=[rank, 0])
    manager = CheckpointManager(state, folder / str(rank) if own_folders else folder, **options)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        manager.restore_latest()
        found = list(state.own)
        for ranks in savers:
            dist.barrier()
            state.own[1] += 1
            rounds.PATIENCE = rounds.GRACE = 60 if len(ranks) > 1 else 0.2
            if rank in ranks:
                manager.save(metric=state.own[1] * (-1 if rank else 1))
        dist.barrier()
    return found, list(map(os.path.basename, manager.checkpoints)), [str(w.message) for w in caught]


def test_rank_zero_may_save_alone(tmp_path):
    on_ranks(2, counting, tmp_path, [{0}, {0}])
    assert funcser.restore(tmp_path / "ckpt-2")["own"] == [0, 2]
    first, second = on_ranks(2, counting, tmp_path, [{0}])
    assert first == ([0, 2], ["ckpt-1", "ckpt-2", "ckpt-3"], [])
    assert second[:2] == first[:2]
    assert "own[0]" in second[2][0]  # It started otherwise than the rank whose state it took.


def test_each_rank_may_have_a_folder(tmp_path):
    on_ranks(2, counting, tmp_path, [{0, 1}] * 2, True)
    assert [funcser.restore(tmp_path / f"{r}/ckpt-2")["own"] for r in (0, 1)] == [[0, 2], [1, 2]]
    assert [each[0] for each in on_ranks(2, counting, tmp_path, [], True)] == [[0, 2], [1, 2]]


def test_all_ranks_may_join_a_save_after_rank_zero_saved_alone(tmp_path):
    on_ranks(2, counting, tmp_path, [{0}, {0}, {0}, {0, 1}])
    assert [each[0] for each in on_ranks(2, counting, tmp_path, [])] == [[0, 4], [1, 4]]


def keeping_one(rank, folder, savers):
    return counting(rank, folder, savers, max_to_keep=1, keep_best="max")


def test_a_checkpoint_counts_only_once_every_rank_has_saved_it(tmp_path):
    (_, kept, said), _ = on_ranks(2, keeping_one, tmp_path, [{0, 1}, {0, 1}, {0}, {0}])
    assert kept == ["ckpt-2"]
    assert ["until the ranks [1] have saved it" in each for each in said] == [True, True]
    resumed = on_ranks(2, keeping_one, tmp_path, [{0, 1}])
    assert resumed == [([rank, 2], ["ckpt-5"], []) for rank in range(2)]
    assert {each.name[:6] for each in tmp_path.glob("ckpt*")} == {"ckpt-5"}


def test_damage_to_one_ranks_file_sends_all_ranks_back(tmp_path):
    on_ranks(2, counting, tmp_path, [{0, 1}] * 2)
    (part,) = tmp_path.glob("ckpt-2.rank-*")
    part.write_bytes(part.read_bytes()[:-1] + b"?")
    for rank, (found, _, said) in enumerate(on_ranks(2, counting, tmp_path, [])):
        assert found == [rank, 1]
        assert "skipped the damaged checkpoint" in said[0]


def test_one_ranks_shards_are_never_given_to_another(tmp_path):
    on_ranks(2, train, tmp_path / "both", "fsdp", 1)
    (tmp_path / "one").mkdir()
    shutil.copy(tmp_path / "both/ckpt-1", tmp_path / "one")
    with pytest.raises(funcser.DeserializeError, match="lacks the shards"):
        resume_and_step(0, tmp_path / "one", None)


def preempted(rank, folder):
    state = Checkpoint(step=0)
    with CheckpointManager(
        state, folder, max_to_keep=None, save_every_seconds=0.02 + rank
    ) as manager:
        while True:
            dist.barrier()
            state.step += 1
            if rank == 1 and state.step == 100:
                signal.raise_signal(signal.SIGTERM)
            if rank == 0:
                str(manager.preempted)  # As a line in a log would.
            is_last = manager.preempted
            manager.maybe_save()
            if is_last:
                break
    steps = [Checkpoint(step=0) for _ in manager.checkpoints]
    for each, path in zip(steps, manager.checkpoints, strict=True):
        each.restore(path)
    return state.step, [each.step for each in steps]


def test_ranks_agree_on_when_to_save_and_when_to_stop(tmp_path):
    first, second = on_ranks(2, preempted, tmp_path)
    assert first == second
    assert first[0] in (100, 101)
    assert first[1][-1] >= 100


def reading(rank, folder, batches, workers):
    size = dist.get_world_size()
    data = ChunkDataset(
        lambda i: range(10 * i, 10 * i + 10),
        12,
        batch_size=3,
        shuffle=True,
        rank=rank,
        world_size=size,
    )
    if workers is not None:
        from torchdata.stateful_dataloader import StatefulDataLoader

        data = StatefulDataLoader(
            data, batch_size=None, num_workers=workers, multiprocessing_context="fork"
        )
    manager = CheckpointManager(Checkpoint(data=data), folder)
    manager.restore_latest()
    seen = [x for _, batch in zip(range(batches), data, strict=False) for x in batch]
    manager.save()
    return seen


@pytest.mark.parametrize("workers", [None, 2])
def test_the_loader_goes_on_with_another_number_of_ranks(tmp_path, workers):
    if workers:
        pytest.importorskip("torchdata")
    runs = [
        on_ranks(size, reading, tmp_path, count, workers)
        for size, count in [(2, 4), (3, 5), (1, 99)]
    ]
    assert sorted(x for run in runs for seen in run for x in seen) == list(range(120))


def test_killing_a_rank_never_loses_the_last_checkpoint_or_splits_the_ranks(tmp_path):
    assert kill_trials(tmp_path, 5)[1:] == (0, 0)


def adopting(rank, folder):
    run, state = Training(rank, "ddp"), Checkpoint(model=None)
    state.restore(Checkpoint(model=run.model).save(folder / "run"))
    state.model(torch.full((4, 7), float(rank))).sum().backward()
    return state.model.module[0].weight.grad.tolist()


def test_a_wrapper_that_fills_an_empty_place_still_averages_gradients(tmp_path):
    first, second = on_ranks(2, adopting, tmp_path)
    assert first == second
    assert any(map(any, first))
    with pytest.warns(funcser.FidelityWarning, match="no process group"):
        assert funcser.restore(tmp_path / "run-1")["model"].module[0].in_features == 7


def accumulating(rank, folder):
    run = Training(rank, "fsdp")
    run.model.set_requires_gradient_sync(False)
    run.model(torch.ones(4, 7)).sum().backward()
    with pytest.warns(funcser.FidelityWarning, match="not yet reduced") as caught:
        run.checkpoint.save(folder / "run")
    run.model.set_requires_gradient_sync(True)
    run.step()
    run.checkpoint.save(folder / "run")  # A warning would be an error here.
    return [each.message.path for each in caught]


def test_gradients_that_fsdp_keeps_to_itself_are_warned_of(tmp_path):
    assert on_ranks(2, accumulating, tmp_path) == [["model"]] * 2


def test_a_copy_of_the_first_file_alone_warns_the_other_rank(tmp_path):
    on_ranks(2, counting, tmp_path / "both", [{0, 1}])
    (tmp_path / "one").mkdir()
    shutil.copy(tmp_path / "both/ckpt-1", tmp_path / "one")
    for rank, (found, _, said) in enumerate(on_ranks(2, counting, tmp_path / "one", [])):
        assert any("are not beside it" in each for each in said) == (found[0] != rank)
