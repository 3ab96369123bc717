import errno
import gzip
import hashlib
import io
import os
import stat
import subprocess
import sys
import threading
import tracemalloc

import pytest

import funcser
from funcser._envelope import atomic, progress

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")

STALLED_SAVE = """
import sys, funcser
def stall(done, total):
    if done > 1 << 20:
        print("writing", flush=True)
        sys.stdin.read()
funcser.save(bytes(4 << 20), sys.argv[1], progress=stall)
"""


@pytest.fixture
def path(tmp_path):
    funcser.save("old", tmp_path / "state")
    return tmp_path / "state"


def assert_untouched(path):
    assert os.listdir(path.parent) == [path.name]
    assert funcser.restore(path) == "old"


def test_an_unsavable_member_leaves_the_old_file(path):
    with pytest.raises(funcser.SerializeError, match="HASH"):
        funcser.save([bytes(100_000), hashlib.sha256()], path)
    assert_untouched(path)


@posix_only
def test_a_write_that_the_system_refuses_leaves_the_old_file(path):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, limits[1]))
    try:
        with pytest.raises(funcser.SerializeError, match="File too large"):
            funcser.save(bytes(2 << 20), path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert_untouched(path)


def test_a_full_disk_is_both_our_error_and_the_systems(path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"(?s)state: No space left.*unchanged") as caught:
        funcser.save("new", path)
    assert isinstance(caught.value, funcser.SerializeError)
    assert caught.value.errno == errno.ENOSPC
    assert_untouched(path)


def test_an_interrupt_leaves_the_old_file(path):
    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        funcser.save("new", path, progress=interrupt)
    assert_untouched(path)


def test_a_killed_saves_leftover_is_cleared_but_a_live_ones_is_not(path):
    command = [sys.executable, "-c", STALLED_SAVE, path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert child.stdout.readline().strip() == b"writing"
        funcser.save("old", path)
        assert len(os.listdir(path.parent)) == 2
        child.kill()
    assert funcser.restore(path) == "old"
    funcser.save("old", path)
    assert_untouched(path)


@posix_only
def test_the_file_is_synced_then_renamed_then_its_folder_synced(path, monkeypatch):
    events, replace = [], os.replace
    monkeypatch.setattr(os, "fsync", lambda fd: events.append(stat.S_ISDIR(os.fstat(fd).st_mode)))
    monkeypatch.setattr(os, "replace", lambda *names: events.append("rename") or replace(*names))
    funcser.save("new", path)
    assert events == [False, "rename", True]


def test_writers_of_one_path_never_mix(path):
    def keep_saving(number):
        for _ in range(10):
            funcser.save(bytes([number]) * 200_000, path)
            seen.append(len(set(funcser.restore(path))))

    seen = []
    threads = [threading.Thread(target=keep_saving, args=(n,)) for n in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert seen == [1] * 30
    assert os.listdir(path.parent) == [path.name]


def test_data_that_changes_during_a_save_does_not_damage_the_file(path):
    class Meddler(io.BytesIO):
        def write(self, data):
            live[:] = bytes([self.tell() % 251]) * len(live)
            return super().write(data)

    live, file = bytearray(3 << 20), Meddler()
    funcser.save(live, file)
    assert len(funcser.deserialize(file.getvalue())) == len(live)


def test_a_file_can_be_made_only_if_its_name_is_free(path):
    with pytest.raises(FileExistsError), atomic.atomic_file(path, overwrite=False) as file:
        file.write(b"new")
    assert_untouched(path)
    with atomic.atomic_file(path.with_name("next"), overwrite=False) as file:
        file.write(b"new")
    assert sorted(os.listdir(path.parent)) == ["next", "state"]


@posix_only
def test_links_and_permissions_survive(path):
    link = path.with_name("link")
    link.symlink_to(path)
    path.chmod(0o640)
    funcser.save("new", link)
    assert link.is_symlink()
    assert (funcser.restore(path), stat.S_IMODE(path.stat().st_mode)) == ("new", 0o640)


def test_odd_names_work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a b é", "n" * 255, "a::b" if os.name == "posix" else "b"):
        funcser.save(name, name)
        assert funcser.restore(name) == name


def test_a_wrong_place_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent.state'"):
        funcser.save(1, tmp_path / "absent" / "state")
    with pytest.raises(FileNotFoundError):
        funcser.restore(tmp_path / "absent")
    with pytest.raises(OSError, match=tmp_path.name):
        funcser.save(1, tmp_path)
    with pytest.raises(TypeError, match="text mode"):
        funcser.save(1, io.StringIO())
    with pytest.raises(TypeError, match="expected a path"):
        funcser.save("state", {"arguments": "swapped"})
    with pytest.raises(TypeError, match="deserialize"):
        funcser.restore(funcser.serialize(1))


@posix_only
def test_a_pipe_is_written_and_read_in_place(tmp_path):
    pipe, value = tmp_path / "pipe", [1, bytes(300_000)]
    os.mkfifo(pipe)
    writer = threading.Thread(target=funcser.save, args=(value, pipe))
    writer.start()
    assert funcser.restore(pipe) == value
    writer.join()
    assert pipe.is_fifo()


def test_file_objects_may_be_slow_offset_or_compressing(tmp_path):
    class Trickle(io.RawIOBase):
        def write(self, data):
            return inner.write(data[:999])

        def readinto(self, target):
            return inner.readinto(memoryview(target)[:7777])

    value, inner = [bytearray(b"x" * 100_000)], io.BytesIO()
    inner.write(b"prefix")
    funcser.save(value, Trickle())
    for source in (inner, Trickle()):
        inner.seek(6)
        assert funcser.restore(source) == value
    with gzip.open(tmp_path / "state.gz", "wb") as file:
        funcser.save(value, file)
    with gzip.open(tmp_path / "state.gz") as file:
        assert funcser.restore(file) == value


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="descriptors have no paths here")
def test_a_descriptors_path_reaches_the_file_that_is_open_there(tmp_path):
    with open(tmp_path / "log", "w+b", 0) as file:
        file.write(b"before")
        (tmp_path / "link").symlink_to(f"/dev/fd/{file.fileno()}")
        funcser.save([1, 2], tmp_path / "link")
        file.seek(0)
        assert file.read(6) == b"before"
        assert funcser.restore(file) == [1, 2]
    assert sorted(os.listdir(tmp_path)) == ["link", "log"]


def test_urls_go_through_fsspec(tmp_path):
    memory = pytest.importorskip("fsspec").filesystem("memory")
    for url in (f"memory://{tmp_path.name}/state", f"file://{tmp_path}/state"):
        funcser.save("old", url)
        funcser.save([bytearray(100_000)], url)
        with pytest.raises(ZeroDivisionError):
            funcser.save("broken", url, progress=lambda done, total: 1 / 0)
        assert funcser.restore(url) == [bytearray(100_000)]
        assert funcser.inspect(url).buffer_sizes == (100_000,)
    assert len(memory.ls(tmp_path.name)) == len(os.listdir(tmp_path)) == 1
    memory.rm(tmp_path.name, recursive=True)


def test_a_save_that_only_this_python_can_load_warns(path):
    with pytest.warns(UserWarning, match="only Python 3.*<lambda>") as caught:
        funcser.save(lambda: 1, path, funcser.Policy(order=("bytecode",)))
    assert caught[0].filename == __file__
    assert not funcser.inspect(path).portable


@pytest.mark.parametrize("has_tqdm", [False, True])
def test_progress_shows_a_bar(path, capsys, monkeypatch, has_tqdm):
    if has_tqdm:
        pytest.importorskip("tqdm")
    else:
        monkeypatch.setattr(progress, "_tqdm", lambda: None)
    funcser.save(bytes(3 << 20), path, progress=True)
    funcser.restore(path, progress=True)
    shown = capsys.readouterr().err
    assert "saving: 100%" in shown
    assert "restoring: 100%" in shown


def test_progress_can_be_a_function(path):
    calls = []
    funcser.save(bytearray(3 << 20), path, progress=lambda *call: calls.append(call))
    assert len(calls) == 4
    assert calls[-1][0] == calls[-1][1] > 3 << 20


def test_large_values_are_not_copied(path):
    np = pytest.importorskip("numpy")
    value = [np.ones(2 << 20), np.ones((2 << 10, 1 << 10), "M8[s]", "F"), bytes(16 << 20)]
    funcser.save([each[:1] for each in value], path)
    tracemalloc.start()
    try:
        funcser.save(value, path)
        assert tracemalloc.get_traced_memory()[1] < 4 << 20
        loaded = funcser.restore(path, mmap=True)
        assert tracemalloc.get_traced_memory()[1] < 20 << 20
    finally:
        tracemalloc.stop()
    assert loaded[0].sum() == 2 << 20


@pytest.mark.parametrize("mmap", [False, True])
def test_arrays_are_aligned_writeable_and_apart_from_the_file(path, mmap):
    np = pytest.importorskip("numpy")
    base = np.ones(600_001)
    funcser.save([np.ones(1025, "u1"), np.ones(131), base, base[1:]], path)
    *arrays, view = funcser.restore(path, mmap=mmap)
    assert [each.ctypes.data % 64 for each in arrays] == [0, 0, 0]
    view[0] = 5
    assert arrays[2][1] == 5
    assert funcser.restore(path)[2][1] == 1
    funcser.save("replaced", path)
    assert view[-1] == 1


def test_a_map_is_verified_unless_told_otherwise(path):
    np = pytest.importorskip("numpy")
    funcser.save([np.zeros(5000, "u1"), "label"], path)
    intact = path.read_bytes()
    path.write_bytes(intact[:-9] + b"\1" + intact[-8:])
    with pytest.raises(funcser.CorruptError):
        funcser.restore(path, mmap=True)
    assert funcser.restore(path, mmap=True, verify=False)[0][-1] == 1
    for damaged in (intact.replace(b"label", b"libel"), intact[:-1]):
        path.write_bytes(damaged)
        with pytest.raises(funcser.CorruptError):
            funcser.restore(path, mmap=True, verify=False)
    for options in ({}, {"mmap": True, "key": b"key"}):
        with pytest.raises(ValueError, match="verify=False"):
            funcser.restore(path, verify=False, **options)


def test_what_cannot_be_mapped_is_read_with_a_warning():
    data = funcser.serialize(bytearray(100_000))
    with pytest.warns(UserWarning, match="mmap=True has no effect"):
        assert funcser.restore(io.BytesIO(data), mmap=True) == bytearray(100_000)
