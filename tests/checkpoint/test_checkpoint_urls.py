"""Saves and managers behind fsspec URLs. S3 is moto's server, on loopback."""

import os
import socket
import subprocess
import sys
import time
import uuid

import pytest

import funcser
from funcser import Checkpoint, CheckpointManager

fsspec = pytest.importorskip("fsspec")
pytestmark = pytest.mark.once


@pytest.fixture(scope="module")
def s3_options():
    pytest.importorskip("s3fs")
    pytest.importorskip("moto.server")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("no_proxy", "127.0.0.1")
        options = {"key": "dummy", "secret": "dummy", "endpoint_url": f"http://127.0.0.1:{port}"}
        patch.setitem(fsspec.config.conf, "s3", options)
        command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)]
        with subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as moto:
            try:
                while moto.poll() is None:
                    with socket.socket() as client:
                        if not client.connect_ex(("127.0.0.1", port)):
                            break
                    time.sleep(0.1)
                fsspec.filesystem("s3").mkdir("bucket")
                yield options
            finally:
                moto.kill()


class Renaming(fsspec.AbstractFileSystem):
    """A folder on disk, as SFTP shows one: files are written in place, and can be renamed."""

    protocol = "renaming"
    root_marker = "/"

    def ls(self, path, detail=True, **options):
        return fsspec.filesystem("file").ls(path, detail)

    def _open(self, path, mode="rb", **options):
        return open(path, mode)

    def makedirs(self, path, exist_ok=False):
        os.makedirs(path, exist_ok=exist_ok)

    def mv(self, old, new, **options):
        os.replace(old, new)

    def _rm(self, path):
        os.unlink(path)


fsspec.register_implementation("renaming", Renaming, clobber=True)
STORES = ["memory://", "s3://bucket/", "renaming://"]
STORES += ["simplecache::s3://bucket/", "filecache::memory://", "simplecache::file://"]


@pytest.fixture(params=STORES)
def url(request, tmp_path, monkeypatch):
    if "s3" in request.param:
        request.getfixturevalue("s3_options")
    for cache in ("simplecache", "filecache"):
        monkeypatch.setitem(fsspec.config.conf, cache, {"cache_storage": str(tmp_path / "cache")})
    is_on_disk = request.param.endswith(("renaming://", "file://"))
    (tmp_path / "run[1]").mkdir()
    # fsspec takes brackets for a pattern in many of its calls.
    name = "run" if "cache" in request.param else "run[1]"
    if is_on_disk:
        (tmp_path / name).mkdir(exist_ok=True)
    return f"{request.param}{tmp_path.as_posix() if is_on_disk else uuid.uuid4().hex}/{name}"


def store_of(url):
    system, path = fsspec.core.url_to_fs(url.rpartition("::")[2], skip_instance_cache=True)
    return system, path


def names_in(url):
    system, path = store_of(url)
    return sorted(each.rpartition("/")[2] for each in system.ls(path, detail=False))


def test_a_url_holds_the_last_save_that_was_finished(url):
    def fail(done, total):
        if done > total - (2 << 20):
            raise KeyboardInterrupt

    for value in ("first", ["second"] * 100):
        funcser.save(value, f"{url}/state")
        assert funcser.restore(f"{url}/state") == value
    for size in (10, 60 << 20):  # The larger has begun an upload in parts.
        with pytest.raises(KeyboardInterrupt):
            funcser.save(bytes(size), f"{url}/state", progress=fail)
        assert funcser.restore(f"{url}/state") == value
    assert names_in(url) == ["state"]


def test_a_name_that_is_also_a_prefix_is_refused(url):
    system, path = store_of(url)
    system.pipe_file(f"{path}/log", b"started")
    with pytest.raises(OSError, match="folder|directory"):
        funcser.save(5, url)
    assert system.cat_file(f"{path}/log") == b"started"
    assert not [each for each in system.find(path.rpartition("/")[0]) if "funcser-tmp" in each]


@pytest.mark.parametrize("background", [False, True])
def test_a_manager_keeps_the_newest_and_the_best(url, background):
    state = Checkpoint(step=0)
    with CheckpointManager(state, f"{url}/new", max_to_keep=2, background=background) as manager:
        assert manager.restore_latest() is None
        for state.step, loss in enumerate([3, 1, 4, 5, 9], 1):
            manager.save(metric=loss)
    assert names_in(f"{url}/new") == ["ckpt-2", "ckpt-4", "ckpt-5", "metrics.json"]
    again = CheckpointManager(Checkpoint(step=0), f"{url}/new/")
    assert again.restore_latest().path == again.latest == f"{url}/new/ckpt-5"
    assert (again.checkpoint.step, again.best) == (5, f"{url}/new/ckpt-2")


def test_a_manager_sees_what_another_machine_wrote_and_skips_what_is_damaged(url):
    manager = CheckpointManager(Checkpoint(step=1), url)
    manager.save()
    assert manager.checkpoints == [f"{url}/ckpt-1"]
    system, path = store_of(url)
    system.pipe_file(f"{path}/ckpt-2", system.cat_file(f"{path}/ckpt-1")[:-3])
    manager.checkpoint.step = 0
    with pytest.warns(UserWarning, match="skipped the damaged checkpoint .*ckpt-2"):
        manager.restore_latest()
    assert manager.checkpoint.step == 1
    assert manager.save() == f"{url}/ckpt-3"


def test_large_arrays_come_back_from_a_url(url):
    numpy = pytest.importorskip("numpy")
    values = numpy.arange(3_000_000.0)
    CheckpointManager(Checkpoint(filled=values, taken=values[:9] + 1), url).save()
    state = Checkpoint(filled=(live := numpy.zeros(3_000_000)), taken=None)
    CheckpointManager(state, url).restore_latest()
    assert (live == values).all()
    assert state.taken.tolist() == list(range(1, 10))


@pytest.mark.parametrize("bad", ["nowhere://run", "dir::memory://nowhere"])
def test_a_url_that_cannot_serve_is_refused_at_once(bad):
    with pytest.raises(ValueError, match="nowhere"):
        CheckpointManager(Checkpoint(), bad)


def test_a_relative_url_stays_one_folder_when_the_program_moves(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    manager = CheckpointManager(Checkpoint(step=0), "file://run")
    manager.save()
    monkeypatch.chdir(tmp_path / "run")
    manager.save()
    assert sorted(each.name for each in (tmp_path / "run").glob("ckpt-*")) == ["ckpt-1", "ckpt-2"]
