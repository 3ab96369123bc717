"""Instances that pickle alone would rebuild wrongly, or not at all."""

import collections
import pickle
from unittest import mock

import funcser


def test_constructors_do_not_run_again(ship, script):
    space = script("""
        import datetime, decimal
        class Metres(int):
            def __new__(cls, size, unit):
                made = super().__new__(cls, size)
                made.unit = unit
                return made
        class Shout(str):
            def __new__(cls, text):
                return super().__new__(cls, text + "!")
        class Pair(tuple):
            def __new__(cls, a, b):
                return super().__new__(cls, (a, b))
        class Group(frozenset):
            def __new__(cls, *items):
                return super().__new__(cls, items)
        class Counted:
            made = 0
            def __new__(cls):
                cls.made += 1
                return super().__new__(cls)
        class Padding(bytearray):
            def __init__(self, size):
                super().__init__(b"x" * size)
        class Day(datetime.date):
            pass
        day = Day(2020, 1, 2)
        day.note = "off"
        value = Metres(3, "m"), Shout("a"), Pair(1, 2), Group(1, 2), Counted(), Padding(2), day
    """)
    probe = """
        result = v[0] + 0, v[0].unit, v[1], v[2], set(v[3]), v[4].made, bytes(v[5]), v[6].note
    """
    assert ship(probe, space["value"]) == (3, "m", "a!", (1, 2), {1, 2}, 1, b"xx", "off")


def test_a_singleton_stays_one_over_several_loads(other_python, script):
    space = script("""
        class Only:
            it = None
            def __new__(cls):
                if cls.it is None:
                    cls.it = super().__new__(cls)
                return cls.it
    """)
    probe = "import funcser; a, b = map(funcser.loads, v); result = a is b is type(a)()"
    assert other_python.run(probe, [funcser.dumps(space["Only"]())] * 2)


def test_attribute_hooks_are_not_asked_while_an_instance_is_empty(ship, script):
    space = script("""
        class Proxy:
            def __init__(self, target):
                self._target = target
            def __getattr__(self, name):
                return getattr(self._target, name)
        class Frozen:
            __slots__ = ("a",)
            def __init__(self):
                object.__setattr__(self, "a", 1)
            def __setattr__(self, name, value):
                raise AttributeError(name)
        class Dotted(dict):
            __getattr__ = dict.__getitem__
        value = Proxy([7, 7]), Frozen(), Dotted(a=3)
    """)
    assert ship("result = v[0].count(7), v[1].a, v[2].a", space["value"]) == (2, 1, 3)


def test_a_shared_instance_dict_stays_shared(ship, script):
    space = script("""
        class Borg:
            state = {}
            def __init__(self):
                self.__dict__ = self.state
        class Bunch(dict):
            def __init__(self):
                self.__dict__ = self
        value = Borg(), Borg(), Bunch()
    """)
    probe = "v[0].x = v[2].y = 2; result = v[1].x, type(v[0])().x, dict(v[2])"
    assert ship(probe, space["value"]) == (2, 2, {"y": 2})


def test_subclasses_of_library_classes_keep_their_attributes(ship, script):
    space = script("""
        import collections, random
        class Tally(collections.Counter):
            def __init__(self, name):
                self.name = name
        class Index(collections.defaultdict):
            pass
        class Dice(random.Random):
            pass
        tally, index, dice, plain = Tally("t"), Index(list), Dice(1), collections.Counter("aa")
        tally["a"] += 2
        index.name, dice.name, plain.name = "i", "d", "p"
        value = tally, index, dice, plain
    """)
    probe = "result = [each.name for each in v], dict(v[0]), v[1][0], v[2].randrange(100)"
    assert ship(probe, space["value"]) == (["t", "i", "d", "p"], {"a": 2}, [], 17)


def test_a_default_dict_may_be_its_own_factory(ship):
    ids = collections.defaultdict()
    ids.default_factory = ids.__len__
    assert ids["a"] == 0
    assert ship("result = v['b'], v['a']", ids) == (1, 0)


def test_enum_members_keep_their_items_and_slots(ship, script):
    space = script("""
        import enum
        class Limits(dict, enum.Enum):
            LOW = {"a": 1}
        class Extra:
            __slots__ = ("double",)
        class Size(Extra, enum.Enum):
            ONE = 1
            def __init__(self, number):
                self.double = 2 * number
    """)
    probe = "result = dict(v[0].LOW), v[1].ONE.double"
    assert ship(probe, (space["Limits"], space["Size"])) == ({"a": 1}, 2)


def test_saving_adds_nothing_to_a_class(script):
    space = script("""
        import typing
        class Slotted:
            __slots__ = ("a", "b")
        class Number(int):
            pass
        class Row(typing.NamedTuple):
            a: int
        value = Slotted(), Number(1), Row(2)
        value[0].a = 5
    """)
    before = [set(vars(type(each))) for each in space["value"]]
    slotted, *others = pickle.loads(funcser.dumps(space["value"]))
    assert [set(vars(type(each))) for each in space["value"]] == before
    assert (slotted.a, hasattr(slotted, "b"), others) == (5, False, [1, (2,)])


def test_mocks(other_python):
    plain, magic = mock.Mock(return_value=3), mock.MagicMock()
    plain(1)
    magic.__len__.return_value = 2
    probe = "result = v[0](2), [call.args for call in v[0].call_args_list], len(v[1])"
    assert other_python.run(probe, (plain, magic)) == (3, [(1,), (2,)], 2)
