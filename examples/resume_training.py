"""Train a small network on files, surviving a kill at any moment.

    python examples/resume_training.py run                # unbroken
    python examples/resume_training.py other --kill-at 47 # dies in the middle of epoch 1
    python examples/resume_training.py other              # resumes, and ends with the same weights

Needs torch and numpy.
"""

import argparse
import hashlib
import os
import signal
from pathlib import Path

import numpy
import torch

import funcser
from funcser.data import ChunkDataset

FEATURES = 8
FILES = 12
EPOCHS = 3
SAVE_EVERY = 5


def write_files(folder):
    """Files of uneven length. Each row is the features and then the target."""
    folder.mkdir(parents=True, exist_ok=True)
    rng = numpy.random.default_rng(0)
    paths = [folder / f"part-{index:02}.npy" for index in range(FILES)]
    for path in paths:
        features = rng.normal(size=(rng.integers(10, 70), FEATURES))
        target = numpy.sin(features).sum(axis=1, keepdims=True)
        numpy.save(path, numpy.hstack([features, target]).astype("float32"))
    return paths


def make_dataset(paths):
    def add_noise(row, rng):
        noise = [rng.uniform(-0.05, 0.05) for _ in range(FEATURES)]
        return row + numpy.array([*noise, 0], "float32")

    return ChunkDataset(
        lambda index: numpy.load(paths[index]),
        len(paths),
        batch_size=16,
        shuffle=True,
        seed=1,
        preloaders=3,
        transform=add_noise,
        collate=lambda rows: torch.tensor(numpy.stack(rows)),
    )


def make_model():
    return torch.nn.Sequential(
        torch.nn.Linear(FEATURES, 32),
        torch.nn.Tanh(),
        torch.nn.Dropout(0.1),
        torch.nn.Linear(32, 1),
    )


def train(folder, kill_at=None):
    torch.manual_seed(0)
    torch.set_num_threads(1)
    data = make_dataset(write_files(folder / "data"))
    model = make_model()
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    # Dropout draws from torch's default generator, so that is part of the state too.
    checkpoint = funcser.Checkpoint(
        model=model, optimizer=optimizer, data=data, rng=torch.default_generator, step=0
    )
    manager = funcser.CheckpointManager(checkpoint, folder / "checkpoints", max_to_keep=2)
    manager.restore_latest()
    print(f"starting at step {checkpoint.step}, in epoch {data.epoch}", flush=True)

    for epoch in range(data.epoch, EPOCHS):
        data.set_epoch(epoch)
        for batch in data:
            loss = torch.nn.functional.mse_loss(model(batch[:, :-1]), batch[:, -1:])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            checkpoint.step += 1
            if checkpoint.step % SAVE_EVERY == 0:
                manager.save()
            if checkpoint.step == kill_at:
                os.kill(os.getpid(), signal.SIGKILL)
    return model, checkpoint.step


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="holds the data and the checkpoints")
    parser.add_argument("--kill-at", type=int, metavar="STEP", help="die by SIGKILL at this step")
    arguments = parser.parse_args()
    model, steps = train(arguments.folder, arguments.kill_at)
    weights = b"".join(weight.detach().numpy().tobytes() for weight in model.parameters())
    print(f"{steps} steps, weights {hashlib.sha256(weights).hexdigest()}")


if __name__ == "__main__":
    main()
