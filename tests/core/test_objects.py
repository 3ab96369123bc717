import collections
import contextvars
import dataclasses
import hashlib
import io
import itertools
import pathlib
import pickle
import struct
import sys
import threading
import types
import weakref

import pytest

import funcser

HASHED = """
    import collections, dataclasses
    class Town:
        def __init__(self, name, kind):
            self.roads, self.name = kind(), name
        def __hash__(self):
            return hash(self.name)
        def __eq__(self, other):
            return self.name == other.name
    class Bag(set):
        pass
    def pair(kind, add):
        east, west = Town("east", kind), Town("west", kind)
        add(east, west), add(west, east)
        return east
    def put(a, b):
        a.roads[b] = 1
    cases = {
        "set": pair(set, lambda a, b: a.roads.add(b)),
        "set subclass": pair(Bag, lambda a, b: a.roads.add(b)),
        "frozenset": pair(set, lambda a, b: setattr(a, "roads", frozenset([b]))),
        "dict": pair(dict, put),
        "OrderedDict": pair(collections.OrderedDict, put),
        "Counter": pair(collections.Counter, put),
    }
"""


@pytest.mark.parametrize(
    "kind", ["set", "set subclass", "frozenset", "dict", "OrderedDict", "Counter"]
)
def test_hashed_instances_in_a_cycle(ship, script, kind):
    probe = "(w,) = v.roads; result = v in w.roads, w in v.roads, list(vars(v))"
    east = script(HASHED)["cases"][kind]
    assert ship(probe, east, without=["Reducer"]) == (True, True, ["roads", "name"])


def test_keys_that_are_hashed_through_other_instances(ship, script):
    space = script("""
        import dataclasses
        class Node:
            def __init__(self):
                self.edges = set()
        @dataclasses.dataclass(frozen=True)
        class Edge:
            source: Node
            target: Node
        edge = Edge(Node(), Node())
        edge.source.edges.add(edge)
        edge.target.edges.add((edge, 1))
    """)
    probe = "result = v in v.source.edges, (v, 1) in v.target.edges"
    assert ship(probe, space["edge"], without=["Reducer"]) == (True, True)


def test_container_subclasses_get_their_items_untouched(ship, script):
    space = script("""
        import collections
        class Upper(dict):
            def __setitem__(self, key, value):
                super().__setitem__(key + "!", value)
        class Recent(collections.OrderedDict):
            def __init__(self, limit):
                super().__init__()
                self.limit = limit
        class Window(collections.deque):
            def append(self, item):
                super().append(-item)
        upper, recent, window = Upper(), Recent(2), Window([1], 3)
        upper["a"] = recent["b"] = 1
    """)
    probe = "a, b, c = v; result = dict(a), dict(b), b.limit, list(c), c.maxlen"
    value = space["upper"], space["recent"], space["window"]
    assert ship(probe, value) == ({"a!": 1}, {"b": 1}, 2, [1], 3)


def test_a_subclass_of_a_compiled_type_may_have_its_own_constructor(ship, script):
    space = script("""
        import datetime
        class Zone(datetime.tzinfo):
            def __init__(self, hours):
                self.offset = datetime.timedelta(hours=hours)
            def utcoffset(self, moment):
                return self.offset
        class Holiday(datetime.date):
            def __new__(cls, name, year):
                made = super().__new__(cls, year, 1, 1)
                made.name = name
                return made
    """)
    probe = "result = v[0].utcoffset(None).seconds, v[1].name, v[1].year"
    assert ship(probe, [space["Zone"](2), space["Holiday"]("new", 2020)]) == (7200, "new", 2020)


def test_a_thread_local_is_saved_only_while_it_is_empty(ship):
    local = threading.local()
    assert ship("v.x = 1; result = vars(v)", local) == {"x": 1}
    local.x = 2
    with pytest.raises(funcser.SerializeError, match="threads"):
        funcser.dumps(local)


def test_exceptions_keep_their_fields_and_chains(ship, script):
    space = script("""
        class Gone(FileNotFoundError):
            __slots__ = ("hint",)
            def __init__(self, path):
                super().__init__(2, "gone", path)
                self.hint = "look"
        class Own(Exception):
            def __reduce__(self):
                return Own, ("rebuilt",), {"seen": True}
        own = Own()
        own.__cause__ = gone = Gone("a.txt")
        gone.__context__ = own
    """)
    probe = """
    gone = v.__cause__
    result = v.args, v.seen, str(gone), gone.errno, gone.hint, gone.__context__ is v
    """
    expected = (("rebuilt",), True, "[Errno 2] gone: 'a.txt'", 2, "look", True)
    assert ship(probe, space["own"]) == expected


@pytest.mark.parametrize(
    ("error", "field", "value"),
    [
        (SyntaxError("bad"), "lineno", 3),
        (OSError("bad"), "filename", "a.txt"),
        (OSError(2, "gone"), "strerror", "long gone"),
        (BlockingIOError(11, "full"), "characters_written", 4),
        (ImportError("bad"), "msg", "worse"),
        (SystemExit(1), "code", None),
        (StopIteration(1), "value", True),
        (UnicodeDecodeError("ascii", b"abc", 0, 1, "bad"), "reason", "bad, in a.txt"),
        (UnicodeEncodeError("ascii", "abc", 0, 1, "bad"), "args", ("in a.txt",)),
    ],
)
def test_what_was_assigned_to_a_built_in_exception_is_kept(error, field, value):
    setattr(error, field, value)
    for copy in (funcser.loads(funcser.dumps(error)), funcser.deepcopy(error)):
        assert repr(getattr(copy, field)) == repr(value)
        assert (type(copy), copy.args, str(copy)) == (type(error), error.args, str(error))


@pytest.mark.skipif(sys.version_info < (3, 11), reason="needs exception groups")
def test_an_exception_group_subclass(this_python, script):
    space = script("""
        class Errors(ExceptionGroup):
            def __new__(cls, errors):
                return super().__new__(cls, "many", errors)
        errors = Errors([KeyError(1)])
    """)
    probe = "result = v.message, repr(v.exceptions)"
    assert this_python.run(probe, space["errors"]) == ("many", "(KeyError(1),)")


def test_weak_references_of_every_kind(ship, script):
    owner = script("class Owner:\n    def f(self): return 3")["Owner"]()
    dead = weakref.ref(type(owner)())
    weak = weakref.ref(owner), weakref.proxy(owner), weakref.WeakMethod(owner.f), dead
    value = [*weak, weakref.WeakSet([owner]), weakref.WeakKeyDictionary({owner: 1}), owner]
    probe = """
    ref, proxy, method, dead, members, table, owner = v
    result = [ref() is owner, proxy.f(), method()(), dead(), owner in members, table[owner]]
    del owner, v[-1]
    result += [ref(), len(members), len(table)]
    """
    assert ship(probe, value) == [True, 3, 3, None, True, 1, None, 0, 0]


def test_views_and_proxies_stay_linked(ship):
    table = collections.OrderedDict(a=1)
    value = table, table.items(), types.MappingProxyType(table)
    assert ship("v[0]['b'] = 2; result = list(v[1]), v[2]['b']", value) == ([("a", 1), ("b", 2)], 2)


def test_other_standard_objects(ship):
    variable = contextvars.ContextVar("level", default=1)
    variable.set(2)
    value = [variable, struct.Struct("<h"), itertools.count(5, 2), itertools.repeat("x", 2)]
    value += [pathlib.Path("a/b"), type({}.keys()), types.FunctionType, threading.Event()]
    probe = """
    import pathlib
    v[7].set()
    result = v[0].get(), v[1].size, next(v[2]), list(v[3]), v[4] == pathlib.Path("a/b")
    result += isinstance({}.keys(), v[5]), isinstance(lambda: 0, v[6]), v[7].wait()
    """
    assert ship(probe, value) == (2, 2, 5, ["x", "x"], True, True, True, True)


def test_library_sentinels_keep_their_identity(ship):
    probe = "import dataclasses as d, sys; result = v[0] is d.MISSING, v[1] is sys.stderr"
    assert ship(probe, [dataclasses.MISSING, sys.__stderr__]) == (True, True)


def test_a_modules_object_with_state_goes_by_value(package):
    module = package("conf", {"conf.py": "class C: pass\nEMPTY, FULL = C(), C()\nFULL.x = 1"})
    empty, full = funcser.loads(funcser.dumps([module.EMPTY, module.FULL]))
    assert empty is module.EMPTY
    assert full is not module.FULL
    assert full.x == 1


def test_a_script_singleton_that_pickles_as_its_name(ship, script):
    space = script("class Unset:\n    def __reduce__(self): return 'UNSET'\nUNSET = Unset()")
    assert ship("result = type(v[0]).__name__, v[0] is v[1]", [space["UNSET"]] * 2) == (
        "Unset",
        True,
    )


@pytest.mark.parametrize("make", [threading.Lock, threading.RLock])
def test_a_held_lock_is_refused(make):
    with (lock := make()), pytest.raises(funcser.SerializeError, match="held") as caught:
        funcser.dumps({"guard": lock})
    assert caught.value.path.endswith("['guard']")


def test_a_text_file_is_saved_as_its_text_and_left_where_it_was(tmp_path):
    (tmp_path / "notes").write_text("één\ntwee\n", encoding="utf-8")
    with open(tmp_path / "notes", encoding="utf-8") as file:
        file.readline()
        copy = funcser.loads(funcser.dumps(file))
        assert (type(copy), copy.read(), file.read()) == (io.StringIO, "twee\n", "twee\n")


def test_plain_data_gives_pickles_own_bytes():
    data = {"rows": [(1, 2.5, "a", b"b", {3}), collections.OrderedDict(a=None)], "e": KeyError(1)}
    assert funcser.dumps(data) == pickle.dumps(data, 5)


def test_an_error_from_pickle_or_user_code_keeps_its_type_and_gains_a_path():
    class Broken:
        def __getstate__(self):
            raise KeyError("state")

    with pytest.raises(KeyError) as own:
        funcser.dumps([0, Broken()])
    with pytest.raises(TypeError) as standard:
        funcser.dumps({"rows": hashlib.sha256()})
    assert own.value.path.endswith("[1]")
    assert standard.value.path.endswith("['rows']")
