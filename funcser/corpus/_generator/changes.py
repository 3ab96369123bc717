"""Definitions that rest on what differs between Pythons: meanings, syntax and library names."""

from __future__ import annotations

import re

from .quirks import filled
from .scope import Lines, Scope

# Each has the oldest and newest minor versions that can run it, and a template as in `quirks`.
# Besides, `«a¦b»` is one of several texts, and `#(e)` an int that differs with the repr of `e`.
_TEXT = r"""
== 10 15
class %Split(«str, enum.Enum¦int, enum.Enum¦enum.IntEnum¦enum.Enum¦float, enum.Enum»):
    A = '1'
    B = '2'
«¦¦    def __str__(self): return 'own'
¦    def __format__(self, spec): return 'own'
»def $(x):
    m = list(%Split)[x % 2]
    return #(«f'{m}'¦f'{m:>12}'¦str(m)¦'{}'.format(m)¦('%' + 's') % m¦repr(m)¦format(m)»)
== 10 15
class %Mode(«enum.Flag¦enum.IntFlag»):
    W = 2
    R = 1
    X = 4
«¦    RW = 3
»«¦    NONE = 0
»def $(x):
    m = %Mode(x % 8)
    return #(«f'{m}'¦str(m)¦m¦m.name¦m.__invert__()¦list(%Mode)¦m & %Mode.R.__invert__()»)
== 11 15
class %Mode(«enum.Flag¦enum.IntFlag»«¦¦¦, boundary=enum.KEEP»):
    W = 2
    R = 1
def $(x):
    return #(«list¦len»(%Mode(x % 4)))
== 11 15
class %Word(enum.StrEnum):
    A = 'a'
$ = lambda x: #(f'{%Word.A}') + x
== 12 15
class %Digit(enum.Enum):
    A = 1
    B = 2
$ = lambda x: x % 4 in %Digit
== 10 15
def $(x):
    class Outer(enum.Enum):
        A = 1
        class Inner: pass
    return len(Outer) + x
== 10 12
class %Job:
    @classmethod
    @«property¦staticmethod»
    def size(*a): return len(a)
def $(x):
    size = %Job«¦()».size
    return x + (size() if callable(size) else size)
== 10 15
class %Task:
    run = «¦staticmethod¦classmethod»(functools.partial(lambda *a: len(a), ?))
$ = lambda x: %Task«¦()».run(x)
== 10 13
class %Size:
    def __trunc__(self): return ?
$ = lambda x: int(%Size()) + x
== 10 13
class %Options:
    rate: float = 1
    steps: 'int'
$ = lambda x: x + #(list(«vars(%Options)¦%Options.__dict__».get('__annotations__', ())))
== 10 13
class %Same:
    def __eq__(self, other): return NotImplemented
    def __ne__(self, other): return not self.__eq__(other)
$ = lambda x: %Same() != x
== 10 10
@dataclasses.dataclass
class %Part:
    size: int = 2
@dataclasses.dataclass«¦(slots=True)¦(frozen=True)»
class %Whole:
    part: object = %Part()
$ = lambda x: x + %Whole().part.size + (%Whole().part is %Whole().part)
== 10 15
def $(x):
    try:
        return concurrent.futures.Future().result(0)
    except «concurrent.futures.TimeoutError¦OSError¦(KeyError, concurrent.futures.TimeoutError)»:
        return x
    except Exception:
        return -1
== 10 15
def $(x):
    «exec('y = x + 1')¦locals()['y'] = x¦exec('y = x', {}, locals())»
    return «locals()¦vars()».get('y', -1)
== 10 15
def $(x):
    own = {'x': x}
    exec('y = x + 1', own)
    return own['y']
== 10 15
def $(x):
    return sum([«'x' in locals()¦eval('n')» for n in (1, ?)])
== 10 15
def $(x):
    sys._getframe().f_locals['x'] = -1
    return x
== 13 15
def $(x):
    def total():
        try: yield
        except GeneratorExit: return x
    running = total()
    next(running)
    return running.close() or -1
== 10 15
if sys.version_info «>=¦<» (3, «11¦12¦13¦14¦15»):
    def $(x): return x + 1
else:
    def $(x): return x + 2
== 10 15
def $(x):
    def inner():
        'One,\n    two.'
    return #(inner.__doc__)
== 11 15
def $(x):
    keys = x, ?
    return #(type('T', (), {'__getitem__': lambda s, k: k})()[*keys, 1])
== 11 15
async def %gather(x):
    return [sum([n async for n in ticks(k)]) for k in (x % 3, 2)]
$ = lambda x: sum(finish(%gather(x)))
== 12 15
def $(x):
    row = {'a': x}
    return #(«f'{row['a']}'¦f'{'\n'.join('ab')}{x}'¦f'{x!r :>{x % 5:{1}}}'¦f'{f'{f'{x}'}'=}'¦f'{x~+ 1}'¦f'{'#'}{row['a']:{'>'}4}'»)
== 12 15
def $(x):
    def first[T«¦: int¦: (int, str)¦: Later», «U¦**P¦*Ts»](item: T) -> T:
        return item + len(T.__name__)
    return first(x) + len(first.__type_params__)
== 12 15
def $(x):
    «¦@dataclasses.dataclass
    »class Box[T«¦: Box»]:
        item: T = 1
        def both[U](self, other: U) -> list[T]: return [T.__name__, U.__name__]
    return #(Box[int]().both(x))
== 11 15
class %Pair(typing.NamedTuple, typing.Generic[typing.AnyStr]):
    a: int
$ = lambda x: %Pair[str](x).a
== 12 15
type %Row = list[int]
$ = lambda x: len(%Row.__value__([x]))
== 13 15
def $(x):
    class Box[T«¦, U» = int]: pass
    return x + len(Box.__type_params__)
== 14 15
def $(x):
    def inner(a: Missing, b: int = 2) -> Absent[int]: return a + b
    return inner(x)
== 15 15
def $(x):
    rows = [x, ?], [3]
    return #(«[*r for r in rows]¦sorted({*r for r in rows})¦list(*r for r in rows if len(r) > 1)¦{**{n: r} for n, r in enumerate(rows)}»)
== 15 15
def $(x):
    match x % 2:
        case +1: return ?
    return 0
== 11 15
$ = lambda x: #(«f'{-x / 99:z.1f}'¦math.cbrt(8)¦int.from_bytes(b'a')¦datetime.UTC¦operator.call(abs, x)»)
== 12 15
$ = lambda x: #(«list(itertools.batched('abc', 2))¦math.sumprod([x], [2])¦pathlib.Path('a').is_junction()»)
== 13 15
$ = lambda x: #(«copy.replace(datetime.date.min, day=2)¦'aa'.replace('a', 'b', count=1)¦math.fma(x, 2, 3)»)
== 14 15
$ = lambda x: #(«list(map(max, [x], [1], strict=True))¦float.from_number(x)¦operator.is_none(x)»)
== 15 15
%table = frozendict(a=?)
$ = lambda x: x + %table['a']
== 10 15
def $(x):
    if «sys.version_info >= (3, 12)¦hasattr(math, 'sumprod')»:
        return math.sumprod([x], [2])
    return x * 2
"""  # noqa: E501
_TEMPLATES = [
    (int(oldest), int(newest), text)
    for oldest, newest, text in re.findall(r"== (\d+) (\d+)\n(.*?)\n(?===|\Z)", _TEXT, re.DOTALL)
]


def change(scope: Scope) -> Lines:
    author = scope.author
    oldest, _, text = author.pick([t for t in _TEMPLATES if t[0] <= author.python[1] <= t[1]])
    author.may_use((3, oldest))
    text = re.sub("«(.*?)»", lambda found: author.pick(found[1].split("¦")), text, flags=re.DOTALL)
    if scope.depth and text.startswith("if sys.version_info"):
        text = text.replace("x + 2", "x + 1")  # In a function, the reader rightly chooses again.
    text = text.replace("#(", "(lambda shown: zlib.crc32(repr(shown).encode()) % 997)(")
    return filled(scope, author.name("changed"), text)
