"""State that no root plainly holds: it is restored, or a warning names it."""

import functools
import gc
import random
import weakref

import pytest

from funcser import Checkpoint, FidelityWarning

pytestmark = pytest.mark.filterwarnings("error")

SHOP = """
    import itertools, funcser
    fills, is_open = 0, False

    class Order:
        made, limit, tickets = 0, 5, itertools.count()
        def __init__(self):
            global fills, is_open
            Order.made += 1
            fills, is_open = fills + 2, True
            fills += 1
            Order.limit = 9
            self.id = Order.made, next(Order.tickets), fills

    run = funcser.Checkpoint(book=[])
    def step(): run.book.append(Order().id)
"""


def test_the_counters_of_a_class_that_no_root_reaches_are_restored(script, tmp_path):
    old = script(SHOP)
    old.step(), old.step()
    path = old.run.save(tmp_path / "run")
    new = script(SHOP)
    new.run.restore(path).assert_consumed()
    assert (new.Order.limit, new.is_open) == (5, False)
    new.step()
    assert new.run.book == [(1, 0, 3), (2, 1, 6), (3, 2, 9)]


def test_so_are_its_tallies_those_of_its_subclasses_and_those_of_its_fields(script, tmp_path):
    text = """
        import dataclasses, itertools, funcser

        @dataclasses.dataclass
        class Animal:
            id: int = dataclasses.field(default_factory=itertools.count().__next__)
            born, food, seen = 0, 0.0, {}
            def __post_init__(self):
                type(self).born += 1
                Animal.food += 0.5
                Animal.seen[self.id] = self.born

        class Fox(Animal): pass
        run = funcser.Checkpoint(day=0)
    """
    old = script(text)
    old.Fox(), old.Fox()
    old.run.day = 1
    path = old.run.save(tmp_path / "run")
    new = script(text)
    new.run.restore(path).assert_consumed()
    assert (new.Fox().id, new.Animal.food, new.Animal.seen) == (2, 1.5, {0: 1, 1: 2, 2: 3})


def test_going_back_does_not_rewind_a_counter_that_no_root_reaches(script, tmp_path):
    shop = script(SHOP)
    shop.step()
    path = shop.run.save(tmp_path / "run")
    shop.step()
    shop.run.restore(path)
    assert shop.Order().id == (3, 2, 9)


class Egg:
    pass


class Larva:
    pass


def test_an_object_gets_the_class_that_the_run_gave_it(tmp_path):
    old, new = Checkpoint(one=Egg(), rest=[Egg()]), Checkpoint(one=Egg(), rest=[Egg()])
    held = new.one, new.rest[0]
    old.one.__class__ = old.rest[0].__class__ = Larva
    new.restore(old.save(tmp_path / "run")).assert_consumed()
    assert list(map(type, held)) == [Larva, Larva]


def test_a_restored_object_dies_when_the_run_drops_it(tmp_path):
    old, new = Checkpoint(eggs=[]), Checkpoint(eggs=[])
    old.eggs.append(Egg())
    path = old.save(tmp_path / "run")
    gc.disable()
    try:
        new.restore(path)
        dropped = weakref.ref(new.eggs.pop())
        assert dropped() is None
    finally:
        gc.enable()


def test_a_local_variable_that_follows_a_root_is_filled(tmp_path):
    def simulate(path, stop):
        now, spare = [1], [0]
        run = Checkpoint(now=now, done=0)
        run.restore(path)
        while run.done < stop:
            spare[0] = now[0] * 2
            now, spare = spare, now
            run.now, run.done = now, run.done + 1
        return now[0], run.save(tmp_path / "run")

    _, path = simulate(None, 3)
    assert simulate(path, 6)[0] == 64


def test_a_table_keyed_by_id_is_warned_of(tmp_path):
    eggs = [Egg()]
    Checkpoint(eggs=eggs, by_time={1 << 44: 0}).save(tmp_path / "run")
    with pytest.warns(FidelityWarning, match=r"the id\(\) of objects") as caught:
        Checkpoint(eggs=eggs, ages={id(eggs[0]): 0}).save(tmp_path / "run")
    assert [each.message.path for each in caught] == ["ages"]


def test_a_cache_of_random_results_is_warned_of(tmp_path):
    rng = random.Random(0)
    noisy = functools.cache(lambda genome: rng.random())
    run = Checkpoint(fitness=noisy, exact=functools.cache(lambda genome: genome))
    run.exact(1)
    run.save(tmp_path / "run")
    noisy(1)
    with pytest.warns(FidelityWarning, match="its cache is not saved"):
        run.save(tmp_path / "run")
