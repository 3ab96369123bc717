"""What a restore reports, and roots that are attached later."""

import gc
import types
import warnings

import pytest

from funcser import Checkpoint

Box = types.SimpleNamespace
ASSERTIONS = ("assert_consumed", "assert_existing_objects_matched", "assert_nontrivial_match")


def passing(status):
    found = []
    for name in ASSERTIONS:
        try:
            found.append(getattr(status, name)() is status)
        except AssertionError:
            found.append(False)
    return found


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("ab", [True, True, True]),
        ("a", [False, True, True]),
        ("abc", [False, False, True]),
        ("c", [False, False, False]),
        ("", [False, True, False]),
    ],
)
def test_the_three_assertions(saved, names, expected):
    live = Checkpoint(**{name: [] for name in names})
    assert passing(live.restore(saved(a=[1], b=[2]))) == expected


def test_the_lists_of_paths(saved):
    live = Checkpoint(model=Box(w=0, added=1), new=0)
    status = live.restore(saved(model=Box(w=5), old=1)).expect_partial()
    assert (status.matched, status.unused) == (["model", "model.w"], ["old"])
    assert (status.missing, live.model) == (["new", "model.added"], Box(w=5, added=1))


def test_a_first_run_restores_nothing_and_says_so():
    status = Checkpoint(step=0).restore(None)
    assert (bool(status), status.path, status.matched) == (False, None, [])
    assert passing(status) == [False] * 3 and "first run" in repr(status)


def test_a_partial_restore_warns_once_nobody_can_acknowledge_it(saved, tmp_path):
    path = saved(a=1, b=2)
    live = Checkpoint(a=0, c=0)
    with pytest.warns(UserWarning, match="not in the checkpoint: c"):
        live.restore(path)
    with pytest.warns(UserWarning, match="saved but not restored: b"):
        Checkpoint(a=0).restore(path)
    live = Checkpoint(a=0)
    live.restore(path)
    with pytest.warns(UserWarning, match="saved but not restored: b"):
        live.save(tmp_path / "next")


def test_an_acknowledged_or_completed_restore_is_silent(saved):
    path = saved(a=1, b=2)
    gc.collect()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        Checkpoint(c=0).restore(path).expect_partial()
        live = Checkpoint(a=0)
        live.restore(path)
        live.b = 0
        del live
        gc.collect()
    assert caught == []


def test_a_root_attached_later_is_restored_then_and_only_once(saved):
    shared = [1]
    live = Checkpoint(model=[])
    status = live.restore(saved(model=shared, optimizer=Box(model=shared, rate=3), step=7))
    live.optimizer = optimizer = Box(model=None, rate=0)
    assert optimizer.rate == 3 and optimizer.model is live.model
    assert status.unused == ["step"]
    live.step += 1
    live.optimizer = Box(rate=0)
    assert (live.step, live.optimizer.rate) == (8, 0)
    status.assert_consumed()


def test_a_late_root_does_not_rewind_what_was_restored_before(saved):
    log = [1]
    live = Checkpoint(log=[])
    live.restore(saved(log=log, late=Box(log=log)))
    live.log.append(2)
    live.late = Box(log=live.log)
    assert live.late.log == [1, 2]


def test_a_saved_function_sees_a_root_that_is_attached_after_it(saved):
    late = Box(rate=3)
    live = Checkpoint(box=Box(hook=None, direct=None))
    live.restore(saved(box=Box(hook=lambda: late, direct=(late,)), late=late))
    live.late = Box(rate=0)
    assert live.box.hook() is live.box.direct[0] is live.late


def test_a_late_root_that_does_not_fit_is_not_attached(saved):
    live = Checkpoint()
    status = live.restore(saved(late=[1]))
    with pytest.raises(ValueError, match="late"):
        live.late = {}
    live.late = []
    assert (live.late, status.unused) == ([1], [])
