"""Many small objects are restored together, and must end up as they would one by one."""

import collections

import pytest

from funcser import Checkpoint

pytestmark = pytest.mark.filterwarnings("ignore:code has changed")

COUNT = 1500
PROGRAM = """
    import dataclasses, funcser

    @dataclasses.dataclass
    class Step:
        number: int
        seen: object
        def show(self): return "old"

    class Tag:
        def __init__(self, name): self.name = name

    shared, buffer = [0], []
    checkpoint = funcser.Checkpoint(shared=shared, buffer=buffer)
"""


@pytest.fixture
def resumed(script, tmp_path):
    """The script that has restored a buffer of `make(script, number)`."""

    def run(make, *edits):
        first = script(PROGRAM)
        first.buffer += [make(first, number) for number in range(COUNT)]
        path = first.checkpoint.save(tmp_path / "run")
        second = script(PROGRAM, *edits)
        second.status = second.checkpoint.restore(path).assert_consumed()
        assert len(second.buffer) == COUNT
        return second

    return run


def test_they_get_the_live_classes(resumed):
    live = resumed(lambda s, n: s.Step(n, {"tags": [s.Tag(n)]}), ('"old"', '"new"'))
    assert {(type(each), each.show()) for each in live.buffer} == {(live.Step, "new")}
    tags = [each.seen["tags"][0] for each in live.buffer]
    assert [(type(tag), tag.name) for tag in tags] == [(live.Tag, n) for n in range(COUNT)]
    assert any("Step" in name for name in live.status.code_changed)


def test_one_among_them_still_holds_a_live_object(resumed):
    live = resumed(lambda s, n: s.Step(n, s.shared if n == 1200 else [n]))
    assert live.buffer[1200].seen is live.shared and live.buffer[1201].seen == [1201]


def test_one_among_them_holds_its_own_class(resumed):
    live = resumed(lambda s, n: s.Step(n, s.Step if n == 1200 else None))
    assert live.buffer[1200].seen is live.Step


def test_they_gain_a_new_field(resumed):
    edit = "seen: object", "seen: object\n    log: list = dataclasses.field(default_factory=list)"
    live = resumed(lambda s, n: s.Step(n, None), edit)
    assert live.buffer[-1] == live.Step(COUNT - 1, None, [])


def test_they_take_new_slots(resumed):
    live = resumed(lambda s, n: s.Tag(n), ("class Tag:", "class Tag:\n    __slots__ = 'name',"))
    assert (type(live.buffer[-1]), live.buffer[-1].name) == (live.Tag, COUNT - 1)


def test_keys_among_them_are_found_under_a_new_hash(resumed):
    edit = "class Tag:", "class Tag:\n    def __hash__(self): return self.name"
    live = resumed(lambda s, n: {s.Tag(n)}, edit)
    assert all(next(iter(each)) in each for each in live.buffer)


def test_the_status_names_each_place_that_holds_an_atom(saved):
    path = saved(table={"a": 1, "b": 2})
    status = Checkpoint(table={"a": 0}).restore(path)
    assert status.matched[-2:] == ["table['a']", "table['b']"]


def test_a_plain_dict_takes_the_items_of_a_subclass_and_reports_its_attributes(saved):
    path, live = saved(table=collections.defaultdict(list, a=1)), {}
    assert Checkpoint(table=live).restore(path).expect_partial().unused == ["table.default_factory"]
    assert live == {"a": 1}


def test_the_status_lists_each_of_many_new_items(tmp_path):
    path = Checkpoint(rows=[{"n": n} for n in range(1500)]).save(tmp_path / "many")
    status = Checkpoint(rows=[]).restore(path)
    assert status.matched == ["rows", *(f"rows[{n}]" for n in range(1500))]
