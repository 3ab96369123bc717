"""Odd layouts and scoping, where finding a function's text or compiling it again can go wrong."""

from __future__ import annotations

import re

from .expressions import atom
from .scope import Lines, Scope

# Each binds `$`, a function of one int. `?` is an int, `%name` a fresh name, and `~` a line
# break inside a string or brackets, after which the line is not indented.
_TEMPLATES = (
    "def $(x): y = x + ?; return y * 2  # one line, with a lambda: 0 in its comment",
    'def $(x):\n    return x + len("""a~  b~""") + ?',
    'def $(x):\n    """Two~lines."""\n    return (x +~? + \\~1)',
    "$ = (lambda x: lambda y: lambda x: x + y + ?)(1)(?)",
    "$ = [lambda x: x + 1, lambda x: x + 1.0 > ?, lambda x: x + True][? % 3]",
    "$ = {0: lambda x: (~x~- ?), 1: lambda x: ? - x}[? % 2]",
    "def $(x, step=lambda y, z=lambda: ?: y + z()):\n    return step(x)",
    "@(lambda f: lambda x: f(x) + ?)\n# a comment\ndef $(x):\n    return x * 2",
    "def $(x):\n    return x + ?\n%old = $\ndef $(x):\n    return %old(x) * 2",
    "if ? % 2:\n    def $(x): return x + 1\nelse:\n    def $(x): return x + 2",
    "def $(x):\n    return x\ndef %other(x):\n    return x * 5\n$.__code__ = %other.__code__",
    "def $(x, y=1):\n    return x + y\n$.__defaults__ = (?,)",
    "def $(x):\n    len = abs\n    return (lambda: len(-x))() + ?",
    "def $(x):\n    assert x % 4 != 3, x\n    return eval('x + 1') + ?",
    "def $(x):\n    y = x\n    del x\n    return locals()['y'] + ?",
    "def $(x):\n    class Inner:\n        y = x\n        z = [x for _ in (y, ?)]\n"
    "    return sum(Inner.z)",
    "def $(x):\n    class Inner:\n        nonlocal x\n        x += ?\n    return x",
    "def $(x):\n    kind = int\n    def inner(y: kind = x) -> kind:\n        return y\n"
    "    return inner() + len(inner.__annotations__)",
    "def $(x):\n    def inner():\n        yield x\n    return len(inner().__qualname__) + ?",
    "class %Outer:\n    __secret = ?\n    def maker(self, __start):\n"
    "        return lambda x: self.__secret + __start + x\n$ = %Outer().maker(?)",
    "class %_Under:\n    def maker(self):\n        def __inner(x, *, __y=2):\n"
    "            return x + __y + (__class__ is type(self))\n        return __inner\n"
    "$ = %_Under().maker()",
    "class %Holder:\n    table = {n: lambda x, n=n: x * n for n in range(3)}\n"
    "$ = lambda x: %Holder.table[? % 3](x)",
    "class %Counted:\n    def __init__(self, function):\n"
    "        functools.update_wrapper(self, function)\n        self.calls = 0\n"
    "    def __call__(self, x):\n        self.calls += 1\n"
    "        return self.__wrapped__(x) + self.calls\n@%Counted\ndef $(x):\n    return x + ?",
    "%Made = type('Made', (), {'add': lambda self, x: x + self.y, 'y': ?})\n$ = %Made().add",
    "$ = types.MethodType(lambda self, x: self.append(x) or sum(self), [?])",
    "def %original(x):\n    return x + 1\n"
    "$ = types.FunctionType(%original.__code__, {'__name__': 'elsewhere'}, 'renamed')\n"
    "$.__qualname__ = 'renamed'",
)


def quirk(scope: Scope) -> Lines:
    name = scope.author.name("odd")
    return filled(scope, name, scope.author.pick(_TEMPLATES))


def filled(scope: Scope, name: str, text: str) -> Lines:
    author = scope.author
    for stem in dict.fromkeys(re.findall(r"%(\w+)", text)):
        text = text.replace(f"%{stem}", author.name(stem))
    text = re.sub(r"\?", lambda _: atom(scope.class_body()), text.replace("$", name))
    scope.offer(name, "int($(?))", 2, direct="$(?)")
    return [line.replace("~", "\n") for line in text.split("\n")]
