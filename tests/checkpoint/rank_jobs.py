"""Run a function on several gloo ranks on loopback, and kill one of them at random.

python tests/checkpoint/rank_jobs.py FOLDER KILLS
"""

import contextlib
import datetime
import multiprocessing
import os
import pathlib
import pickle
import random
import sys
import tempfile
import time
import traceback
import warnings

import torch
import torch.distributed as dist
from torch.distributed.fsdp import fully_shard
from torch.distributed.tensor import DTensor, init_device_mesh

import funcser
from funcser._checkpoint import group, rounds

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(
    ["torch._dynamo", "torch.distributed.checkpoint", "torch.distributed.fsdp", "funcser"]
)


def as_rank(rank, size, meeting, job, arguments):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.set_num_threads(1)
    # On a busy machine, one rank may be far behind another.
    rounds.GRACE = rounds.PATIENCE = group.PATIENCE = 60
    timeout = datetime.timedelta(seconds=120)
    dist.init_process_group("gloo", f"file://{meeting}/store", timeout, size, rank)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("error", module="funcser|rank_jobs|test_")
            result = job(rank, *arguments)
    except Exception:
        result = AssertionError(f"on rank {rank}: {traceback.format_exc()}")
    pathlib.Path(meeting, str(rank)).write_bytes(pickle.dumps(result))
    os._exit(0)


@contextlib.contextmanager
def started(size, job, arguments):
    with tempfile.TemporaryDirectory() as meeting, contextlib.ExitStack() as stack:
        ranks = [
            CONTEXT.Process(target=as_rank, args=(rank, size, meeting, job, arguments))
            for rank in range(size)
        ]
        for each in ranks:
            each.start()
            stack.callback(each.join)
            stack.callback(each.kill)
        yield ranks, meeting


def on_ranks(size, job, *arguments):
    """What `job(rank, *arguments)` returned on each rank."""
    with started(size, job, arguments) as (ranks, meeting):
        for each in ranks:
            each.join(200)
        results = [pickle.loads(pathlib.Path(meeting, str(r)).read_bytes()) for r in range(size)]
    failures = [str(each) for each in results if isinstance(each, AssertionError)]
    assert not failures, "\n".join(failures)
    return results


class Training:
    """Each rank has random numbers of its own, for its data and its dropout."""

    def __init__(self, rank, wrapping, width=33):
        torch.manual_seed(0)
        layers = torch.nn.Linear(7, width), torch.nn.Dropout(0.2), torch.nn.Linear(width, 65)
        self.model = torch.nn.Sequential(*layers)
        if wrapping == "ddp":
            self.model = torch.nn.parallel.DistributedDataParallel(self.model)
        elif wrapping == "fsdp":
            mesh = init_device_mesh("cpu", (dist.get_world_size(),))
            for each in (layers[0], self.model):
                fully_shard(each, mesh=mesh)
        torch.manual_seed(100 + rank)
        self.optimizer = torch.optim.AdamW(self.model.parameters(), lr=0.01)
        self.checkpoint = funcser.Checkpoint(
            model=self.model, optimizer=self.optimizer, rng=torch, step=0
        )

    def step(self):
        self.model(torch.randn(4, 7)).square().mean().backward()
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.checkpoint.step += 1

    def whole(self):
        """The weights and the moments, as lists."""
        weights = list(self.model.parameters())
        moments = [self.optimizer.state[each][k] for each in weights for k in ("exp_avg", "step")]
        tensors = [x.full_tensor() if isinstance(x, DTensor) else x for x in weights + moments]
        return [each.tolist() for each in tensors]


def train_until_killed(rank, folder, background):
    """Notes where it resumed, whether that was whole, and each step that it knows to be saved."""
    mesh = init_device_mesh("cpu", (2,))
    shard = DTensor.from_local(torch.zeros(200_000), mesh, [dist.tensor.Shard(0)])
    state = funcser.Checkpoint(shard=shard, same=torch.zeros(200_000), own=[rank, 0], step=0)
    manager = funcser.CheckpointManager(state, folder / "run", max_to_keep=1, background=background)
    manager.restore_latest()
    found = state.own, shard.to_local().unique().tolist(), state.same.unique().tolist()
    is_whole = found == ([rank, state.step], [state.step * (rank + 1)], [state.step])
    with open(folder / f"log-{rank}", "w", buffering=1) as log:
        print(state.step, is_whole, file=log)
        while True:
            dist.barrier()
            state.step += 1
            state.own[1] += 1
            state.same += 1
            shard.to_local().add_(rank + 1)
            manager.save()
            print(state.step - background, file=log)


def kill_trials(folder, count, seed=0):
    """How many kills left a checkpoint half made, lost the last good one, or split the ranks."""
    draw, logs = random.Random(seed), [folder / f"log-{rank}" for rank in range(2)]
    saved = partial = lost = split = 0
    for trial in range(count + 1):
        for log in logs:
            log.write_text("")
        with started(2, train_until_killed, (folder, bool(trial % 2))) as (ranks, _):
            while not all("\n" in log.read_text() for log in logs):
                assert all(each.is_alive() for each in ranks), "a rank could not resume"
                time.sleep(0.005)
            time.sleep(draw.uniform(0, 0.3))
            draw.shuffle(ranks)
            ranks[0].kill()
            # What the other has saved by now, it saved knowing that both had.
            lines = [log.read_text().split("\n")[:-1] for log in logs]
            ranks[1].join(draw.choice([0, 0.3]))  # As a launcher would, sooner or later.
        resumed = int(lines[0][0].split()[0])
        lost += resumed < saved
        split += [each[0] for each in lines] != [f"{resumed} True"] * 2
        saved = max(int(each[-1].split()[0]) for each in lines)
        names = [name for name in os.listdir(folder / "run") if ".ranks-" in name]
        partial += trial < count and len(names) > 1
    return partial, lost, split


if __name__ == "__main__":
    os.makedirs(sys.argv[1])
    results = kill_trials(pathlib.Path(sys.argv[1]), int(sys.argv[2]))
    print(
        "{} kills, {} in the middle of a save, {} lost the last good checkpoint, "
        "{} split the ranks".format(sys.argv[2], *results)
    )
