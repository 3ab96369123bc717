"""Weak references and views, which lead to an object that they do not own."""

import array
import decimal
import logging
import weakref

import pytest

import funcser

pytestmark = pytest.mark.filterwarnings("error::funcser.FidelityWarning")


class Thing:
    rate = 1


class Samples(array.array):
    pass


@pytest.mark.parametrize("link", [weakref.ref, weakref.proxy])
def test_a_restore_keeps_a_live_link_that_leads_out_of_the_checkpoint(link, tmp_path):
    old, new = Thing(), Thing()
    path = funcser.Checkpoint(held=[link(old), link(old)]).save(tmp_path / "ckpt")
    live = funcser.Checkpoint(held=[link(new)])
    live.restore(path).assert_consumed()
    assert [each is link(new) for each in live.held] == [True, True]


def test_such_a_link_without_a_live_one_comes_back_dead_with_a_warning(tmp_path):
    target, live = Thing(), funcser.Checkpoint(held=[])
    path = funcser.Checkpoint(held=[weakref.ref(target)]).save(tmp_path / "ckpt")
    with pytest.warns(funcser.FidelityWarning, match=r"held\[0\]"):
        live.restore(path)
    assert live.held[0]() is None


def test_a_restore_gives_back_a_reference_that_was_dead(tmp_path):
    target = Thing()
    live = funcser.Checkpoint(held=[weakref.ref(target)])
    live.restore(funcser.Checkpoint(held=[weakref.ref(Thing())]).save(tmp_path / "ckpt"))
    assert live.held[0]() is None


def test_a_reference_to_a_logger_lives_without_a_warning():
    log = logging.getLogger("funcser.tests.links")
    reference, proxy = funcser.deserialize(
        funcser.serialize([weakref.ref(log), weakref.proxy(log)])
    )
    assert reference() is log and proxy is weakref.proxy(log)


def test_a_reference_to_a_set_warns_only_if_nothing_holds_it():
    members = {1}
    loaded = funcser.deserialize(funcser.serialize([weakref.ref(members), members]))
    assert loaded[0]() is loaded[1]
    with pytest.warns(funcser.FidelityWarning, match="will be dead"):
        funcser.serialize([weakref.ref(members)])


def test_a_reference_in_a_function_that_is_saved_on_trial():
    numpy = pytest.importorskip("numpy")
    numbers, target = numpy.arange(1000.0), Thing()
    data = [weakref.ref(target), target, numbers, numbers[2:]]
    policy = funcser.Policy(order=("import", "bytecode", "source", "cloudpickle"))
    loaded = funcser.deserialize(funcser.serialize(lambda: data, policy))()
    assert loaded[0]() is loaded[1] and numpy.shares_memory(loaded[2], loaded[3])


def test_a_restored_view_shows_its_live_owner(tmp_path):
    def build(value):
        owner = array.array("d", [value])
        return funcser.Checkpoint(held=[owner, memoryview(owner)])

    live = build(0)
    live.restore(build(1.5).save(tmp_path / "ckpt"))
    assert live.held[1].tolist() == [1.5] and live.held[1].obj is live.held[0]


def test_the_hidden_parts_of_a_compiled_object_do_not_block_a_checkpoint(tmp_path):
    live = funcser.Checkpoint(context=decimal.Context(prec=9))
    live.restore(funcser.Checkpoint(context=decimal.Context(prec=3)).save(tmp_path / "ckpt"))
    assert live.context.prec == 3


def test_a_copy_of_an_array_subclass_keeps_its_class_and_attributes():
    samples = Samples("d", [1.5])
    samples.unit = ["m"]
    made = funcser.deepcopy(samples)
    assert (type(made), made.tolist(), made.unit) == (Samples, [1.5], ["m"])
    assert made.unit is not samples.unit
