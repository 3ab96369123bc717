"""A restore of large arrays, which stay in the file until they are copied or kept."""

import importlib.util
import os
import pathlib
import sys
import threading

import pytest

import funcser
from funcser import Checkpoint, CheckpointManager
from funcser._envelope import mapping, staging
from funcser._kinds import pieces

np = pytest.importorskip("numpy")
pytestmark = pytest.mark.skipif(not mapping.IS_AVAILABLE, reason="files are read whole here")
HAS_ZSTD = sys.version_info >= (3, 14) or importlib.util.find_spec("zstandard") is not None
LARGE = 3 << 20  # Items, of 8 bytes.


@pytest.fixture
def small_is_large(monkeypatch):
    monkeypatch.setattr(staging, "SMALLEST_STAGED", 1)
    monkeypatch.setattr(pieces, "_LARGEST", 500)


def resume(folder, **roots):
    state = Checkpoint(**roots)
    CheckpointManager(state, folder).restore_latest().expect_partial()
    return state


def holds_on_to(folder):
    links = [os.path.realpath(each) for each in pathlib.Path("/proc/self/fd").iterdir()]
    return str(folder) in pathlib.Path("/proc/self/maps").read_text() + "".join(links)


@pytest.mark.parametrize("compress", [False, *[True] * HAS_ZSTD])
def test_arrays_that_the_program_keeps_do_not_depend_on_the_file(tmp_path, compress):
    values = np.arange(float(LARGE))
    roots = {"filled": values + 1, "kept": [values, values[5::2]], "late": -values}
    path = CheckpointManager(Checkpoint(**roots), tmp_path, compress=compress).save()
    state = resume(tmp_path, filled=(live := np.zeros(LARGE)), kept=[])
    assert not holds_on_to(tmp_path)
    os.truncate(path, 0)
    assert (live == values + 1).all()
    assert (state.kept[0] == values).all()
    state.kept[1][0] = -1
    assert state.kept[0][5] == -1
    assert (state.late == -values).all()


def test_any_layout_is_copied_whole_in_pieces(tmp_path, small_is_large):
    cube = np.arange(9 * 11 * 13.0).reshape(9, 11, 13)
    windows = np.lib.stride_tricks.sliding_window_view(np.arange(400.0), 200)
    saved = [cube.copy(), cube.copy().T, cube.copy()[::-1, :, ::-2], windows, np.array("x" * 900)]
    CheckpointManager(Checkpoint(arrays=saved), tmp_path).save()
    live = [np.zeros(each.shape, each.dtype) for each in saved]
    resume(tmp_path, arrays=list(live))
    assert [each.tolist() for each in live] == [each.tolist() for each in saved]


class Scaled:
    """Its load hook reads its array, and changes it."""

    def __init__(self, data):
        self.data, self.total = data, 0

    def __setstate__(self, state):
        vars(self).update(state, total=state["data"].sum())
        self.data *= 2


def test_a_load_hook_has_an_ordinary_array(tmp_path):
    saved = Scaled(np.ones(LARGE))
    CheckpointManager(Checkpoint(first=saved, second=saved), tmp_path).save()
    first, second = Scaled(np.zeros(LARGE)), Scaled(np.zeros(LARGE))
    state = resume(tmp_path, first=first)
    assert (first.total, first.data.min(), first.data.max()) == (LARGE, 2, 2)
    state.second = second
    assert (second.data.min(), second.data.max()) == (2, 2)


def start_truncating(path):
    writer = threading.Thread(target=os.truncate, args=(path, 100))
    writer.start()
    writer.join(0.2)


class Truncating:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return start_truncating, (self.path,)


@pytest.mark.parametrize("is_open_to_write", [False, True])
def test_cutting_the_file_short_during_a_restore_does_it_no_harm(tmp_path, is_open_to_write):
    roots = {"field": np.ones(LARGE), "last": Truncating(str(tmp_path / "ckpt-1"))}
    path = CheckpointManager(Checkpoint(**roots), tmp_path).save()
    with open(path, "r+b" if is_open_to_write else "rb"):
        resume(tmp_path, field=(live := np.zeros(LARGE)), last=None)
    for thread in threading.enumerate():
        if "truncate" in thread.name:
            thread.join()
    assert live.all()
    assert os.path.getsize(path) == 100


def test_damage_to_the_last_array_changes_none(tmp_path):
    path = CheckpointManager(Checkpoint(fields=[np.ones(LARGE), np.ones(LARGE)]), tmp_path).save()
    with open(path, "r+b") as file:
        file.seek(-100, 2)
        file.write(b"?")
    live = [np.zeros(LARGE), np.zeros(LARGE)]
    with pytest.raises(funcser.CorruptError):
        resume(tmp_path, fields=live)
    assert not np.any(live)


def test_background_saves_each_hold_their_own_moment(tmp_path):
    state = Checkpoint(fields=[np.zeros(50_000), np.zeros(50_000)])
    with CheckpointManager(state, tmp_path, background=True) as manager:
        for step in range(1, 4):
            for number, field in enumerate(state.fields):
                field[:] = step + number / 10
            manager.save()
            state.fields.append(np.zeros(10_000 * step))
    found = [[set(each) for each in funcser.restore(p)["fields"]] for p in manager.checkpoints]
    assert found == [[{step + n / 10} for n in range(step + 1)] for step in range(1, 4)]


@pytest.fixture
def moved(monkeypatch, small_is_large):
    """Treat the CPU as a device. The list has the size of each storage that is put on it."""
    torch = pytest.importorskip("torch")
    from funcser._kinds.torch_staging import Waiting
    from funcser._rebuild import tensors

    sizes, move = [], Waiting._move

    def note(self, held, storage):
        sizes.append(held[0].untyped_storage().nbytes())
        move(self, held, storage)
        assert all(each.untyped_storage().resizable() for each in held)

    monkeypatch.setattr(tensors, "is_host", lambda device: False)
    monkeypatch.setattr(Waiting, "_move", note)
    return torch, sizes


def trained(torch, seed):
    torch.manual_seed(seed)
    model = torch.nn.Linear(50, 40)
    optimizer = torch.optim.SGD(model.parameters(), momentum=0.9)
    model(torch.randn(50)).sum().backward()
    optimizer.step()
    optimizer.zero_grad()
    return {"model": model, "optimizer": optimizer}


def values_of(model, optimizer):
    return [
        (p.tolist(), optimizer.state[p]["momentum_buffer"].tolist()) for p in model.parameters()
    ]


@pytest.mark.once
def test_tensors_that_fill_live_ones_never_go_to_the_device(tmp_path, moved):
    torch, sizes = moved
    saved, live = trained(torch, 1), trained(torch, 2)
    CheckpointManager(Checkpoint(**saved), tmp_path).save()
    resume(tmp_path, **live)
    assert values_of(**live) == values_of(**saved)
    assert sizes == []


@pytest.mark.once
def test_a_root_that_waits_stays_off_the_device_until_it_is_wanted(tmp_path, moved):
    torch, sizes = moved
    base = torch.arange(1000.0) * 1j
    roots = {"now": [base, base[1:].conj()], "later": torch.nn.Parameter(torch.ones(300))}
    CheckpointManager(Checkpoint(**roots), tmp_path).save()
    state = resume(tmp_path, now=None)
    assert sizes == [8000]
    state.now[0][1] = 5j
    assert state.now[1][0] == -5j
    assert (state.later.sum(), state.later.requires_grad) == (300, True)
    assert sizes == [8000, 1200]


@pytest.mark.once
def test_a_tensor_is_on_its_device_before_a_hook_computes_with_it(tmp_path, moved):
    torch, sizes = moved
    CheckpointManager(Checkpoint(root=Scaled(torch.ones(300))), tmp_path).save()
    live = resume(tmp_path, root=Scaled(torch.zeros(300))).root
    assert (live.total, live.data.sum()) == (300, 600)
    assert sizes == [1200]
