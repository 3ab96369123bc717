"""Each row of the table of changes, over every pair of Pythons on which the program is valid."""

import os
import re
import subprocess
import textwrap
from pathlib import Path

import pytest

from funcser._python.changes import KEPT, MEANINGS, REFUSED, REWRITTEN, SYNTAX, WARNED

pytestmark = pytest.mark.once


def inside(text):
    """The same definitions, made when the loaded function is called."""
    imports, _, rest = textwrap.dedent(text).strip().partition("\n")
    body = textwrap.indent(rest.replace("value = lambda:", "return"), "    ")
    return f"{imports}\ndef value():\n{body}"


ENUM_TEXT = """
    import enum
    class Split(str, enum.Enum):
        TRAIN = "train"
    class Level(enum.IntEnum):
        LOW = 1
    class Rate(float, enum.Enum):
        HALF = 0.5
    class Bare(str, enum.Enum):
        A = "a"
        __str__ = str.__str__
    class Loud(enum.IntEnum):
        A = 1
        def __str__(self): return "loud"
    class Base(str, enum.Enum): pass
    class Child(Base):
        A = "a"
        def __str__(self): return "child"
    class Own(int, enum.Enum):
        A = 1
        def __format__(self, spec): return "own"
    Made = enum.IntEnum("Made", "A B")
    all = Split.TRAIN, Level.LOW, Rate.HALF, Bare.A, Loud.A, Child.A, Own.A, Made.B
    value = lambda: [(f"{m} {m:>14} {m!s} {m!r}", "%s" % m, m.name) for m in all]
"""
FLAGS = """
    import enum
    class Mode(enum.Flag):
        NONE = 0
        W = 2
        R = 1
        X = 4
        RW = 3
    class Bits(enum.IntFlag):
        A = 1
        B = 2
        C = 4
    all = [*map(Mode, range(8)), *map(Bits, range(8))]
    value = lambda: [list(Mode), len(Mode), [(f"{m} {m!s} {m!r} {~m!r}", m.name) for m in all]]
"""
CHAINED = """
    import functools
    class Job:
        @classmethod
        @property
        def is_urgent(cls): return cls.__name__
    class Child(Job): pass
    value = lambda: [type(each).__name__ for each in (Job.is_urgent, Child().is_urgent)]
"""
PARTIAL = """
    import functools
    def count(*arguments): return len(arguments)
    class Task:
        run = functools.partial(count, 1)
    value = lambda: (Task().run(), Task.run(), Task.run.args)
"""
TRUNCATION = """
    import math
    class Size:
        def __trunc__(self): return 3
    value = lambda: int(Size())
"""
DEFAULTS = """
    from dataclasses import dataclass, field
    @dataclass
    class Optimizer:
        rate: float = 0.1
    @dataclass(slots=True)
    class Training:
        first: Optimizer = Optimizer()
        second: Optimizer = field(default=Optimizer(2), kw_only=True)
        third: Optimizer = field(default=Optimizer(3), init=False)
    new = Training
    value = lambda: (new().first is new().first, new().second.rate, new().third.rate)
"""
EQUALITY = """
    import dataclasses, math
    @dataclasses.dataclass(slots=True)
    class Row:
        loss: float
        note: str = dataclasses.field(default="", compare=False)
    row = Row(math.nan)
    value = lambda: (row == row, row == Row(row.loss), Row(1, "a") == Row(1), row == 1)
"""
DECORATED = """
    import functools
    class Counted:
        def __init__(self, function): functools.update_wrapper(self, function)
    class Job:
        @Counted
        def run(self, other: Job, steps: int): pass
    @Counted
    def start(job: Missing): return 1
    value = lambda: (Job.run.__annotate__(1) == {"other": Job, "steps": int}, start.__wrapped__(0))
"""
# For each row: programs, each with the oldest and the newest Python that can run it.
PROGRAMS = {
    "enum text": [(ENUM_TEXT, 10, 15), (inside(ENUM_TEXT), 10, 15)],
    "flags": [
        (FLAGS, 10, 15),
        (inside(FLAGS), 10, 15),
        (FLAGS + "    value = lambda: [(list(m), len(m)) for m in all]", 11, 15),
    ],
    "chained classmethod": [
        (
            "import abc\nclass A:\n f = abc.abstractclassmethod(lambda c: 1)\nvalue = A.f",
            10,
            15,
        ),
        (CHAINED, 10, 15),
        (inside(CHAINED), 10, 15),
    ],
    "partial as a method": [(PARTIAL, 10, 15), (inside(PARTIAL), 10, 15)],
    "truncation": [(TRUNCATION, 10, 13), (inside(TRUNCATION), 10, 13)],
    "dataclass defaults": [(DEFAULTS, 10, 10), (inside(DEFAULTS), 10, 10)],
    "dataclass equality": [(EQUALITY, 10, 15), (inside(EQUALITY), 10, 15)],
    "sums of floats": [("value = lambda: sum([0.1] * 10) == 1.0", 10, 15)],
    "unions": [
        ("import typing as t\nvalue = lambda: t.get_origin(int | None) is t.Union", 10, 15),
    ],
    "timeout aliases": [
        (
            """
            import asyncio, contextlib
            from concurrent.futures import Future, TimeoutError as Late
            RETRIED = (KeyError, asyncio.TimeoutError)
            def value():
                with contextlib.suppress(Late):
                    Future().result(0)
                try: asyncio.run(asyncio.wait_for(asyncio.sleep(9), 0))
                except RETRIED: pass
                try: Future().result(0)
                except ValueError: return "wrong"
                except Late as error: return isinstance(error, TimeoutError)
            """,
            11,
            15,
        )
    ],
    "super in comprehensions": [
        (
            "class A(int):\n def f(self): return [super().conjugate() for _ in 'a']\nvalue = A().f",
            12,
            15,
        )
    ],
    "docstrings": [("def value():\n def f():\n  '''a\n  b'''\n return f.__doc__", 10, 15)],
    "lazy annotations": [
        (DECORATED, 14, 15),
        ("def value():\n def f(x: Missing): return 1\n return f(0)", 14, 15),
    ],
    "class annotations": [
        ("class A:\n x: int\nvalue = lambda: vars(A)['__annotations__']", 10, 13)
    ],
    "truth of NotImplemented": [("value = lambda: not (1).__eq__('a')", 10, 13)],
    "imported enum text": [
        (f"from http import HTTPStatus as S\nALL = [S.OK]\nvalue = lambda: {shown}", 10, 15)
        for shown in (
            "str(S.OK)",
            "'%d %s' % (1, S['OK'])",
            "[str(s) for s in ALL]",
            "[*map(str, S)][0]",
        )
    ],
    "timeouts as OSError": [
        (
            """
            from concurrent.futures import Future
            def value():
                try: Future().result(0)
                except OSError: return "caught"
            """,
            10,
            10,
        )
    ],
    "enum membership": [("import enum\nA = enum.Enum('A', 'B')\nvalue = lambda: 1 in A", 12, 15)],
    "locals in comprehensions": [("value = lambda x=1: [eval('x') for _ in 'a']", 10, 15)],
    "locals snapshots": [("def value():\n exec('y = 1')\n return locals().get('y')", 10, 15)],
    "frame locals": [
        ("import sys\ndef value(x=1):\n sys._getframe().f_locals['x'] = 2\n return x", 10, 15)
    ],
    "closed generators": [
        (
            """
            def total():
                try: yield
                except GeneratorExit: return 7
            def value():
                running = total()
                next(running)
                return running.close()
            """,
            13,
            15,
        )
    ],
    "classes in enums": [
        ("import enum\ndef value():\n class A(enum.Enum):\n  class B: pass\n return len(A)", 10, 15)
    ],
}
TEXTS = {
    "starred subscripts": ["value = lambda keys=(1, 2): {(1, 2, 3): 4}[*keys, 3]"],
    "nested async comprehensions": [
        """
        import asyncio
        async def count(n):
            for i in range(n): yield i
        async def nested():
            lazy = ([x async for x in count(n)] for n in (1, 2))
            return [{n: [await asyncio.sleep(0, n) for _ in "a"] for n in [1]} for _ in "a"], [
                each async for each in lazy]
        value = lambda: asyncio.run(nested())
        """
    ],
    "except*": ["def value():\n try: pass\n except* OSError: pass"],
    "variadic generics": [
        "from typing import TypeVarTuple\nT = TypeVarTuple('T')\nvalue = lambda: T.__name__"
    ],
    "generic named tuples and typed dicts": [
        "from typing import NamedTuple\ndef value():\n class P[T](NamedTuple): x: T\n return P(1)",
        "import typing as t\ndef value():\n class P(t.NamedTuple, t.Generic[t.AnyStr]): x: int",
    ],
    "flag boundaries": [
        "import enum\nclass A(enum.Flag, boundary=enum.KEEP):\n B = 1\nvalue = lambda: A(6).value"
    ],
    "possessive patterns": [
        "import re\nP = re.compile('a++')\nvalue = lambda: P.match('aa')[0]",
        "from re import sub\nvalue = lambda: sub('(?>a)', '', 'ab')",
    ],
    "\\z in patterns": ["import re\nvalue = lambda: re.findall(r'a\\z', 'aa')"],
    "separators in fractions": ["value = lambda x=0.123456: f'{x:.6_f}'"],
    "static attributes": ["class A: pass\nvalue = lambda: A.__static_attributes__"],
    "the z format": ["value = lambda x=-0.01: f'{x:z.1f}'"],
    "f-strings": [
        'value = lambda row={"a": 1}: f"{row["a"]} {"\\n" * 2!r } {f"{row["a"]=}":>{9:{1}}}"',
        'def value(x=2):\n return f"{x # twice\n * 2} {1j} {...} {10**30} {b"a"} {1e999}"',
        'def value(row={"a": 1}):\n return (lambda: f"{row["a"]}")()',
    ],
    "type parameters": [
        """
        import dataclasses, typing
        def value(T=5):
            def first[T: (int, str), **P](items: list[T], start=T) -> T:
                return items[0], start, T.__constraints__, P.__name__
            @dataclasses.dataclass
            class Box[T: Box]:
                item: T
                def map[U](self, f: typing.Callable[[T], U]) -> "Box[U]":
                    return Box[U](f(self.item)).item, T is Box.__type_params__[0]
            return first([1]), Box[int](1).map(str), T, first.__qualname__
        """
    ],
    "the type statement": [
        "def value():\n type A = int",
        "type A = int\nvalue = lambda: A.__value__",
    ],
    "rebinding in comprehensions": ["def value():\n b = value\n return [(b := 1) for b.x in [1]]"],
    "buffers written in Python": [
        "class A:\n def __buffer__(self, flags): return memoryview(b'a')\n"
        "value = lambda: bytes(A())"
    ],
    "subclasses of Path": [
        "import pathlib\nclass Folder(pathlib.Path): pass\nvalue = lambda: Folder('a').name",
        "from pathlib import Path\ndef value():\n class Folder(Path): pass\n return Folder().name",
    ],
    "type parameter defaults": [
        "def value():\n def f[T = int](): pass\n return f.__type_params__[0].__default__"
    ],
    "global in a handler": [
        "def value():\n try: pass\n except OSError:\n  global x\n else:\n  x = 1\n return x"
    ],
    "bare exception lists": [
        "def value():\n try: int(None)\n except ValueError, TypeError: return 0"
    ],
    "template strings": ["value = lambda: t'{1}'.values"],
    "lazy imports": [
        "lazy import xml.dom\nlazy from math import pi\n"
        "value = lambda: (xml.dom.Node.TEXT_NODE, pi)",
    ],
    "slots on tuples": ["class A(tuple):\n __slots__ = ('x',)\nvalue = lambda: A((1,))"],
    "unpacking in comprehensions": [
        "def value(rows=([1], [2, 3])):\n"
        " return [*r for r in rows], {*r for r in rows}, list(*r for r in rows if r[0] > 1), {\n"
        "  **{n: r} for n, r in enumerate(rows)}"
    ],
    "plus signs in patterns": [
        "def value(x={1: 1 - 2j}):\n match x:\n  case {+1: +1 - 2j}: return 'yes'"
    ],
}


READ = "import funcser\nvalue = funcser.deserialize({!r})"


def rows(table, outcome):
    return [name for name, change in table.items() if change.outcome == outcome]


def saves(servers, name):
    for text, oldest, newest in PROGRAMS[name]:
        for writer in servers.between(oldest, newest):
            saved = writer.save(text)
            assert saved.payload and saved.warnings == [], (writer, saved.result)
            yield writer, text, saved


def test_a_harmless_use_of_locals_gives_no_warning(servers):
    saved = servers[0].save("""
        def value(x=1):
            own = {}
            exec("y = 1", own)
            return own["y"], [eval("n + 1") for n in [x]], "{x}".format(**locals())
    """)
    loaded = servers[-1].load(saved)
    assert (loaded.result, loaded.warnings) == (saved.result, [])


def test_what_only_looks_like_a_change_is_accepted(servers):
    text = """
        import re, types, typing
        from http import HTTPStatus
        def value(x=1):
            found = re.findall(r"[*+]+|\\++|\\\\z|a+?", "a+"), re.escape("a++"), sum([x]) == 1
            both = typing.get_origin(int | None) in (typing.Union, types.UnionType)
            return found, both, "%d %s" % (HTTPStatus.OK, x), f"{x:,.2f}"
    """
    saved = servers[-1].save(text, target="3.10")
    loaded = servers[0].load(saved)
    assert (loaded.result, loaded.warnings + saved.warnings) == (saved.result, [])


@pytest.mark.parametrize(
    ("shown", "is_warned"),
    [("data_split", True), ("job.stage", True), ("job.name", False), ("data_split.value", False)],
)
def test_an_imported_enum_that_arrives_as_an_argument(servers, tmp_path, shown, is_warned):
    (tmp_path / "job_settings.py").write_text(
        "import dataclasses, enum\nclass Split(str, enum.Enum):\n TRAIN = 'train'\n"
        "@dataclasses.dataclass\nclass Job:\n stage: Split\n name: str"
    )
    text = f"""
        import sys
        sys.path.append({str(tmp_path)!r})
        from job_settings import Job
        value = lambda data_split, job: f"{{{shown}}}.csv"
    """
    saved = servers.on(10).save(text, "1")
    assert len(servers.between(11)[0].load(saved).warnings) == is_warned


def test_the_docs_show_both_tables():
    page = (Path(__file__).parents[2] / "docs/versions.md").read_text("utf-8")
    lines = [
        f"| 3.{c.since} | {c.text} | {c.outcome} |" for c in [*SYNTAX.values(), *MEANINGS.values()]
    ]
    assert [line for line in page.splitlines() if re.match(r"\| 3\.\d+ \|", line)] == lines


def test_a_reader_whose_locale_is_not_utf_8_is_warned(servers):
    saved = servers.on(15).save("value = lambda: open('a.txt')", "1")
    explicit = servers.on(15).save(
        "value = lambda: (open('a', 'rb'), open('a', encoding='u8'))", "1"
    )
    read = "import funcser, sys; funcser.deserialize(sys.stdin.buffer.read())"
    command = [servers.between(11, 14)[0].executable, "-c", read]
    ascii_only = {**os.environ, "LC_ALL": "C"}

    def said(payload):
        return subprocess.run(command, input=payload, env=ascii_only, capture_output=True).stderr

    assert b"UTF-8 whatever the locale" in said(saved.payload) and said(explicit.payload) == b""


@pytest.mark.parametrize("name", rows(MEANINGS, KEPT))
def test_the_writers_meaning_is_kept_even_after_a_second_save(name, servers):
    for writer, _, saved in saves(servers, name):
        assert not saved.result.startswith("raises"), writer
        for reader in servers:
            loaded = reader.load(saved)
            assert (loaded.result, loaded.warnings) == (saved.result, []), (writer, reader)
            for third in (servers[0], servers[-1]):
                assert third.load(loaded).result == saved.result, (writer, reader, third)


@pytest.mark.parametrize("name", sorted({*rows(MEANINGS, WARNED)} - {"default encoding"}))
def test_just_the_readers_that_differ_are_warned(name, servers):
    for writer, text, saved in saves(servers, name):
        for reader in servers:
            loaded = reader.load(saved)
            differs = loaded.result != saved.result
            assert len(loaded.warnings) == differs, (writer, reader, loaded.result)
            assert all(MEANINGS[name].text in each for each in loaded.warnings)
            assert len(writer.save(text, target=repr(reader)).warnings) == differs


@pytest.mark.parametrize("name", rows(SYNTAX, REWRITTEN))
def test_new_syntax_runs_on_every_reader(name, servers):
    for text in TEXTS[name]:
        for writer in servers.between(SYNTAX[name].since):
            saved = writer.save(text, target="3.10")
            assert not saved.result.startswith("raises"), writer
            for reader in servers:
                loaded = reader.load(saved)
                assert (loaded.result, loaded.warnings) == (saved.result, []), (writer, reader)
            passed_on = servers[0].load(saved)
            assert servers[-1].load(passed_on).result == saved.result
            assert (
                servers[1 % len(servers)]
                .save(READ.format(passed_on.payload), target="3.11")
                .payload
            )


@pytest.mark.parametrize("name", rows(SYNTAX, REFUSED))
def test_a_target_refuses_what_has_no_older_spelling(name, servers):
    since = SYNTAX[name].since
    assert TEXTS[name]
    for text in TEXTS[name]:
        for writer in servers.between(max(since, 12 * ("[T]" in text))):
            refused = writer.save(text, target=f"3.{since - 1}")
            assert refused.payload is None and f"Python 3.{since} and later" in refused.result
            saved = writer.save(text, target=f"3.{since}")
            assert servers.between(since)[0].load(saved).result == saved.result


def test_an_enum_that_the_first_release_saved_keeps_its_text(servers):
    # Split(str, Enum).TRAIN, as funcser 0.1.0 serialized it on Python 3.10.
    saved = servers[0].save("value = 0", "f'{v}'")
    saved.payload = (Path(__file__).parent / "first_release_enum.fs").read_bytes()
    assert {reader.load(saved).result for reader in servers} == {"'train'"}


def test_a_collection_during_a_load_takes_no_methods_from_a_class(servers):
    saved = servers[0].save("""
        import enum, typing
        class Pair(typing.NamedTuple):
            x: int
        value = Pair, enum.IntEnum("Level", "LOW"), typing.TypedDict("Row", {"x": int})
    """)
    read = """
import gc, sys, funcser
def collect(frame, event, argument):
    if "_rebuild" in frame.f_code.co_filename and event == "call": gc.collect()
payload = sys.stdin.buffer.read()
gc.freeze()
sys.setprofile(collect)
pair, level, row = funcser.deserialize(payload)
assert pair(1)._replace(x=2).x == level(1) + 1
"""
    subprocess.run([servers[0].executable, "-c", read], input=saved.payload, check=True)


def test_type_parameters_are_saved_by_a_script_that_never_imports_typing(servers):
    text = "import funcser\ntype Row = list[Row]\ndef f[T](): return T\nfuncser.dumps((Row, f))"
    subprocess.run([servers.between(12)[0].executable, "-c", text], check=True)
