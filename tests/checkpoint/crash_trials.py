"""Kill writers at random moments, starve them of disk, or run two at once.

python tests/checkpoint/crash_trials.py kills FOLDER 200
"""

import contextlib
import os
import random
import resource
import signal
import sys
import time
import traceback
import warnings

import funcser

SIZE = 1 << 20


def open_manager(folder, **options):
    checkpoint = funcser.Checkpoint(step=0, data=bytearray(SIZE))
    return funcser.CheckpointManager(checkpoint, folder, max_to_keep=1, **options)


def advance(manager):
    manager.checkpoint.step += 1
    manager.checkpoint.data[:] = bytes([manager.checkpoint.step % 256]) * SIZE
    return manager.save()


def last_good_step(folder):
    manager = open_manager(folder)
    manager.restore_latest().assert_consumed()
    assert manager.checkpoint.data == bytes([manager.checkpoint.step % 256]) * SIZE
    return manager.checkpoint.step


def fork(work, *arguments):
    """Returns the child's id, and a file of the lines that it reports."""
    reader, writer = os.pipe()
    child = os.fork()
    if child:
        os.close(writer)
        return child, open(reader)
    try:
        work(lambda line: os.write(writer, f"{line}\n".encode()), *arguments)
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def save_for_ever(report, folder, background):
    manager = open_manager(folder, background=background)
    manager.restore_latest()
    while True:
        report(manager.checkpoint.step)
        advance(manager)
        manager.wait()


def kills(folder, count):
    manager, rng, mid_write = open_manager(folder), random.Random(0), 0
    advance(manager)
    start = time.perf_counter()
    advance(manager)
    one_save = time.perf_counter() - start
    for trial in range(int(count)):
        child, lines = fork(save_for_ever, folder, trial % 2 == 1)
        with lines:
            first = lines.readline()
            time.sleep(rng.uniform(0, min(3 * one_save, 0.1)))
            os.kill(child, signal.SIGKILL)
            assert os.waitpid(child, 0)[1] == signal.SIGKILL
            acknowledged = int([first, *lines][-1])
        mid_write += any(name.startswith(".") for name in os.listdir(folder))
        assert last_good_step(folder) in (acknowledged, acknowledged + 1)
    newest = advance(manager)
    assert os.listdir(folder) == [os.path.basename(newest)]
    print(f"{count} kills, {mid_write} left a half-written file, 0 lost the last good checkpoint")


def full_disk(folder):
    manager = open_manager(folder)
    good = advance(manager)
    for room in (0, 100, SIZE // 2, SIZE):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
        with contextlib.suppress(funcser.SerializeError):
            advance(manager)
        assert os.listdir(folder) == [os.path.basename(good)] and last_good_step(folder) == 1
    resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    print(os.path.basename(advance(manager)))


def save_and_read(report, folder, count):
    manager = open_manager(folder)
    for _ in range(count):
        report(advance(manager))
        last_good_step(folder)


def two_writers(folder, count):
    paths = set()
    for child, lines in [fork(save_and_read, folder, int(count)) for _ in range(2)]:
        with lines:
            paths.update(lines)
        assert os.waitpid(child, 0)[1] == 0
    print(len(paths), *os.listdir(folder))


if __name__ == "__main__":
    warnings.simplefilter("error", UserWarning)  # Falling back past damage is a failure here.
    globals()[sys.argv[1]](*sys.argv[2:])
