"""A class's own pickling is followed, and what saves also loads."""

import datetime
import random
import re
import ssl
import sys
import threading
import weakref

import pytest

import funcser

pytestmark = pytest.mark.filterwarnings("error::funcser.FidelityWarning")


class Day(datetime.date):
    pass


def again(value):
    return funcser.deserialize(funcser.serialize(value))


def test_setstate_may_read_an_instance_of_its_own_class(script, ship):
    path = script("""
        class Path:
            def __getstate__(self): return {"steps": self.steps}
            def __setstate__(self, state): self.root, self.steps = root(), state["steps"]
        def root(): return ROOT
        ROOT, path = Path(), Path()
        ROOT.steps, path.steps = (), ("a",)
    """)["path"]
    assert ship("result = v.steps, v.root.root is v.root", path, ["Reducer"]) == (("a",), True)


@pytest.mark.parametrize(
    "hook",
    [
        "def __reduce__(self): return find, ()",
        "def __reduce__(self): return getattr, (Origin, 'ONE')",
        "def __getnewargs__(self): return ()",
    ],
)
def test_an_object_that_is_found_by_a_lookup_loads(script, ship, hook):
    made = script(f"""
        class Origin:
            known = {{}}
            def __new__(cls): return cls.known.setdefault("one", object.__new__(cls))
            {hook}
        Origin.ONE = ORIGIN = Origin()
        ORIGIN.name = "origin"
        def find(): return ORIGIN
    """)
    probe = "result = v[0].name, v[0] is v[1]() is type(v[0])() is type(v[0]).ONE"
    assert ship(probe, (made["ORIGIN"], made["find"]), ["Reducer"]) == ("origin", True)


def test_a_librarys_setstate_finds_its_class_whole(script, ship):
    made = script("""
        import dataclasses
        @dataclasses.dataclass(frozen=True, slots=True)
        class Limit:
            most: int
            def is_usual(self): return self == USUAL
        USUAL = Limit(3)
    """)
    assert ship("result = v(3).is_usual()", made["Limit"], ["Reducer"])


def test_a_reduce_that_names_the_script_is_followed_by_value(script, ship):
    made = script("""
        import pkgutil
        class Task:
            def __init__(self, function): self.function = function
            def __reduce__(self): return pkgutil.resolve_name, ("__main__:double",)
        @Task
        def double(n): return 2 * n
    """)
    assert ship("result = v.function(4)", made["double"]) == 8


def test_a_subclass_keeps_only_what_its_bases_reduce_cannot_know(package, script):
    base = """
        class Handle:
            def __init__(self, name): self.name, self.uses = name, 0
            def __reduce__(self): return type(self), (self.name,)
    """
    package("handles", {"handles.py": base})
    table = script("import handles\nclass Table(handles.Handle): pass")["Table"]("orders")
    table.uses, table.note = 5, "mine"
    assert vars(again(table)) == {"name": "orders", "uses": 0, "note": "mine"}
    day = Day(2020, 1, 1)
    day.note = "mine"
    assert again(day).note == "mine"


def caught(earlier, **how):
    try:
        try:
            raise earlier
        except Exception:
            if how:
                raise TimeoutError("late") from how["cause"]
            raise TimeoutError("late")  # noqa: B904
    except TimeoutError as error:
        return error


def test_a_context_that_cannot_be_saved_does_not_hold_its_error_back():
    unsaveable = KeyError(sys._getframe())
    assert again(caught(unsaveable, cause=None)).args == ("late",)
    with pytest.warns(funcser.FidelityWarning, match="its __context__, a KeyError, holds"):
        assert again(caught(unsaveable)).__context__ is None


def test_a_long_chain_of_errors_is_kept():
    error = KeyError([0])
    for number in range(1, 300):
        error, error.__cause__ = KeyError([number]), error
    error, count = again(error), 0
    while error is not None:
        error, count = error.__cause__, count + 1
    assert count == 300


def test_a_wrapper_around_a_generated_init_is_kept(package, script, other_python):
    text = """
        import functools
        def stripping(cls):
            plain = cls.__init__
            cls.__init__ = functools.wraps(plain)(lambda self, text: plain(self, text.strip()))
            return cls
    """
    package("my_dataclasses", {"my_dataclasses.py": text})
    cls = script("""
        import dataclasses, my_dataclasses
        @my_dataclasses.stripping
        @dataclasses.dataclass
        class Name:
            text: str
    """)["Name"]
    assert other_python.run("result = v(' a ').text", cls) == "a"


@pytest.mark.parametrize(
    ("text", "probe", "expected"),
    [
        (
            """
            class value:
                __slots__ = ("__hash__",)
                def __init__(self): self.__hash__ = lambda: 7
            """,
            "hash(v())",
            7,
        ),
        (
            """
            import dataclasses
            @dataclasses.dataclass(slots=True)
            class Meter:
                count: int = dataclasses.field(default=4, init=False)
            @dataclasses.dataclass(slots=True)
            class value(Meter): pass
            """,
            "v().count",
            4,
        ),
        (
            """
            import abc, functools
            class Shape(abc.ABC):
                sides = 4
            value = functools.wraps(Shape)(lambda: Shape())
            """,
            "v().sides",
            4,
        ),
        (
            """
            class Marker(type):
                def __repr__(self): return self.__name__
            class value(Marker, metaclass=Marker): pass
            value.__class__ = value
            """,
            "type(v) is v, repr(v)",
            (True, "value"),
        ),
        (
            """
            class value:
                __annotations__ = property(lambda self: {"x": "int"})
            """,
            "v().__annotations__",
            {"x": "int"},
        ),
        (
            """
            import datetime
            class Utc(datetime.tzinfo):
                def __reduce__(self): return find, ()
            value = UTC = Utc()
            def find(): return UTC
            """,
            "v.__reduce__()[0]() is v",
            True,
        ),
        (
            """
            import re
            value = re.Scanner([(r"\\d+", lambda _, text: int(text)), (" ", None)])
            """,
            "v.scan('1 22')[0]",
            [1, 22],
        ),
        (
            """
            import threading
            class Stack(threading.local):
                def __init__(self): self.items = []
            class Empty(threading.local): pass
            value = Stack(), Empty()
            """,
            "v[0].items, vars(v[1])",
            ([], {}),
        ),
    ],
)
def test_an_odd_definition_arrives(script, ship, text, probe, expected):
    assert ship(f"result = {probe}", script(text)["value"]) == expected


def test_a_thread_local_that_was_used_is_refused():
    local = type("Stack", (threading.local,), {"__init__": lambda self: vars(self).update(n=0)})()
    local.n = 1
    with pytest.raises(funcser.SerializeError, match="holds values"):
        funcser.serialize(local)


def test_a_member_with_an_odd_value_goes_by_name(other_python):
    assert other_python.run("result = v.name", ssl.Purpose.SERVER_AUTH) == "SERVER_AUTH"


def test_a_match_is_made_again():
    matches = [
        *re.finditer("|a", "ab"),
        re.fullmatch("a|ab", "ab"),
        re.compile("b").search("ab", 1),
    ]
    assert [each.span() for each in again(matches)] == [each.span() for each in matches]
    with pytest.raises(funcser.SerializeError, match="has no text"):
        funcser.serialize(re.Scanner([("a", None)]).scanner)


def test_what_a_library_holds_is_found_again():
    assert again(random.choice) is random.choice
    assert again(weakref.ref(random.choice.__self__))() is random.choice.__self__
