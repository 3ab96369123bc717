"""What a manager keeps, and what it falls back to."""

import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import funcser
from funcser import Checkpoint, CheckpointManager


def manage(folder, **options):
    return CheckpointManager(Checkpoint(step=0, data=bytearray(4096)), folder, **options)


def fill(manager, count):
    for _ in range(count):
        manager.checkpoint.step += 1
        manager.save()
    return manager


def numbers(manager):
    return [int(path.rpartition("-")[2]) for path in manager.checkpoints]


def damage(path):
    data = bytearray(Path(path).read_bytes())
    data[len(data) // 2] ^= 1
    Path(path).write_bytes(data)


def test_it_keeps_the_last_and_every_kth(tmp_path):
    (tmp_path / "ckpt-notes").write_text("mine")
    manager = fill(manage(tmp_path, max_to_keep=2, keep_every=3), 8)
    assert sorted(os.listdir(tmp_path)) == ["ckpt-3", "ckpt-6", "ckpt-7", "ckpt-8", "ckpt-notes"]
    assert manager.latest == str(tmp_path / "ckpt-8")


@pytest.mark.parametrize(("mode", "best"), [("min", 3), ("max", 2)])
def test_it_keeps_the_best_across_restarts(tmp_path, mode, best):
    for metric in (float("nan"), 9, 1, 5, None):
        manager = manage(tmp_path, max_to_keep=1, keep_best=mode)
        manager.save(metric=metric)
    assert numbers(manager) == [best, 5] and manager.best == str(tmp_path / f"ckpt-{best}")


def test_an_empty_or_absent_folder_is_a_first_run(tmp_path):
    for manager in (manage(tmp_path), manage(tmp_path / "absent")):
        assert (manager.latest, manager.best, manager.restore_latest()) == (None, None, None)


def test_it_falls_back_past_damage_and_keeps_the_good_one(tmp_path):
    paths = fill(manage(tmp_path), 3).checkpoints
    damage(paths[1])
    Path(paths[2]).write_bytes(b"")
    manager = manage(tmp_path, max_to_keep=2)
    with pytest.warns(UserWarning, match="damaged checkpoint .*ckpt-[23]"):
        assert manager.restore_latest().path == manager.latest == paths[0]
    assert manager.checkpoint.step == 1
    assert numbers(fill(manager, 1)) == [1, 4]


def test_it_raises_if_all_are_damaged(tmp_path):
    for path in fill(manage(tmp_path), 2).checkpoints:
        damage(path)
    with pytest.raises(funcser.CorruptError, match=r"(?s)ckpt-2.*ckpt-1"):
        manage(tmp_path).restore_latest()


def test_a_mismatch_is_not_taken_for_damage(tmp_path):
    CheckpointManager(Checkpoint(log=[]), tmp_path).save()
    CheckpointManager(Checkpoint(log={}), tmp_path).save()
    with pytest.raises(ValueError, match="log"):
        CheckpointManager(Checkpoint(log=[]), tmp_path).restore_latest()


def test_it_uses_its_key_and_policy(tmp_path):
    writer = manage(tmp_path, key=b"open sesame")
    writer.checkpoint.manager = writer
    assert b"open sesame" not in Path(writer.save()).read_bytes()
    with pytest.raises(funcser.CorruptError, match="signature"):
        manage(tmp_path, key=b"other").restore_latest()
    reader = manage(tmp_path, key=b"open sesame")
    reader.checkpoint.manager = reader
    assert reader.restore_latest().assert_consumed()
    strict = CheckpointManager(Checkpoint(f=lambda: 1), tmp_path, policy=funcser.Policy("import"))
    with pytest.raises(funcser.SerializeError, match="import"):
        strict.save()


def test_a_policy_that_refuses_code_still_restores_data(tmp_path):
    fill(manage(tmp_path), 1)
    manager = manage(tmp_path, policy=funcser.Policy(allow_code=False))
    manager.restore_latest()
    assert manager.checkpoint.step == 1


def test_a_background_save_holds_the_moment_of_the_call(tmp_path, monkeypatch):
    manager, changed, fsync = manage(tmp_path, background=True), threading.Event(), os.fsync
    # The metric is written first, so this holds the thread back from the checkpoint itself.
    monkeypatch.setattr(os, "fsync", lambda descriptor: changed.wait(60) and fsync(descriptor))
    path = manager.save(metric=1)
    manager.checkpoint.data[0] = manager.checkpoint.step = 1
    assert manager.latest is None
    changed.set()
    manager.wait()
    assert funcser.restore(path) == {"step": 0, "data": bytearray(4096), "save_counter": 1}


@pytest.mark.parametrize("next_call", ["wait", "save", "close"])
def test_a_background_error_surfaces_once(tmp_path, monkeypatch, next_call):
    def fail(descriptor):
        raise OSError(28, "No space left on device")

    manager = manage(tmp_path)
    good = manager.save()
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail)
        manager.save(background=True)
        with pytest.raises(OSError, match="No space"):
            getattr(manager, next_call)()
    manager.wait()
    assert manager.checkpoints == [good]


def test_a_save_within_a_save_is_refused_rather_than_stuck(tmp_path):
    class Eager:
        state_dict = load_state_dict = staticmethod(lambda: manager.save())

    manager = CheckpointManager(Checkpoint(eager=Eager()), tmp_path)
    with pytest.raises(funcser.SerializeError, match="already saving"):
        manager.save()


def test_maybe_save_saves_when_it_is_due(tmp_path):
    manager = manage(tmp_path, save_every=2)
    assert [bool(manager.maybe_save()) for _ in range(4)] == [False, True, False, True]
    assert manage(tmp_path, save_every_seconds=0).maybe_save()
    assert not manage(tmp_path, save_every_seconds=1e6).maybe_save()


def test_sigterm_only_sets_a_flag(tmp_path):
    before = signal.getsignal(signal.SIGTERM)
    with manage(tmp_path, background=True) as manager:
        assert manager.maybe_save() is None and not manager.preempted
        signal.raise_signal(signal.SIGTERM)
        assert manager.preempted and manager.latest is None
        manager.checkpoint.step = 1
        assert funcser.restore(manager.maybe_save())["step"] == 1
        assert manager.maybe_save() is None
    assert signal.getsignal(signal.SIGTERM) == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(
    ("lines", "files"), [("terminate(); manager.save()", 1), ("del manager; terminate()", 0)]
)
def test_sigterm_still_ends_a_program_that_never_asks(tmp_path, lines, files):
    program = (
        "import funcser, signal, sys\n"
        "terminate = lambda: signal.raise_signal(signal.SIGTERM)\n"
        f"manager = funcser.CheckpointManager(funcser.Checkpoint(), sys.argv[1])\n{lines}"
    )
    done = subprocess.run([sys.executable, "-c", program, tmp_path], timeout=300)
    assert (done.returncode, len(os.listdir(tmp_path))) == (-signal.SIGTERM, files)


@pytest.mark.parametrize("options", [{"max_to_keep": 0}, {"keep_every": -1}, {"keep_best": "top"}])
def test_bad_options_are_named(tmp_path, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        manage(tmp_path, **options)
