"""Objects whose own code runs while they are saved or loaded, and typing's objects."""

from __future__ import annotations

from .expressions import atom
from .scope import Lines, Scope, indent


def hashed_ring(scope: Scope) -> Lines:
    """Instances that hash by an attribute, through a helper, and are keys in each other."""
    author = scope.author
    name, salt, mix, first, second = map(author.name, ("Node", "salt", "mix", "node", "node"))
    lines = [f"{salt} = {author.pick(('[3]', '(3,)', 'bytes([3])'))}"]
    lines += [f"def {mix}(key):", f"    return key * {salt}[0]"]
    if author.copyable:
        lines, mix = [], "abs"
    lines.append(f"class {name}:")
    lines += ["    __slots__ = ('key', 'near')"] if author.chance(25) else []
    near = author.pick(("set()", "{}"))
    lines += ["    def __init__(self, key):", f"        self.key, self.near = key, {near}"]
    lines += ["    def __hash__(self):", f"        return {mix}(self.key)"]
    lines += ["    def __eq__(self, other):", "        return self.key == other.key"]
    lines.append(f"{first}, {second} = {name}(1), {name}(2)")
    link = "{}.near.add({})" if near == "set()" else "{}.near[{}] = 0"
    lines.append(link.format(first, second))
    lines += author.some((link.format(second, first), link.format(first, first)), 60)
    if not author.copyable and author.chance(40):
        lines.append(f"{name}.known = {author.pick(('set', 'frozenset'))}([{name}(3), {first}])")
        scope.offer(second, "int(type($)(3) in $.known)")
    scope.offer(first, "int(type($)(1 + ? % 2) in $.near)", 3)
    scope.offer(second, "sum($ in other.near for other in $.near)", 6)
    return lines


def self_saving(scope: Scope) -> Lines:
    """A class that takes part in pickle's protocol, or that could confuse it."""
    author, name, instance = scope.author, scope.author.name("Own"), scope.author.name("own")
    initial = ["def __init__(self, x):", "    self.x = x"]
    base, body = author.pick(
        (
            ("", [*initial, "def __reduce__(self):", "    return type(self), (self.x,)"]),
            (
                "",
                [
                    *(*initial, "def __getstate__(self):", "    return self.x, 1"),
                    *("def __setstate__(self, state):", "    self.__init__(state[0] * state[1])"),
                ],
            ),
            (
                "",
                [
                    *(*initial, "def __getattr__(self, name):", "    if name != 'anything':"),
                    *("        raise AttributeError(name)", "    return self.x"),
                ],
            ),
            ("(int)", initial),
            (
                "(dict)",
                [*initial, "    self[x] = self", "def __missing__(self, k):", "    return k"],
            ),
            (
                "(tuple)",
                [
                    *("def __new__(cls, x):", "    return super().__new__(cls, (x, 1))", *initial),
                    *("def __getnewargs__(self):", "    return self[:1]"),
                ],
            ),
        )
    )
    body = [*body, "def add(self, y):", "    self.x = (self.x + y) % 97", "    return self.x"]
    scope.offer(name, "$(?).x")
    scope.offer(instance, "$.add(?)")
    return [f"class {name}{base}:", *indent(body), f"{instance} = {name}({atom(scope)})"]


def typed(scope: Scope) -> Lines:
    author, name = scope.author, scope.author.name("Typed")
    if author.chance(25) and author.may_use((3, 12)):
        scope.offer(name, "len($.__type_params__)")
        return [f"class {name}[T: int]:", "    def same(self, x: T) -> T:", "        return x"]
    kind = author.below(3)
    if kind == 0:
        scope.offer(name, "$(?)", direct="$.__supertype__")
        return [f"{name} = typing.NewType('{name}', int)"]
    if kind == 1:
        scope.offer(name, "$(x=?)['x']", direct="sorted($.__optional_keys__)")
        return [f"class {name}(typing.TypedDict, total=False):", "    x: int"]
    scope.offer(name, "(isinstance([], $) + isinstance(?, $) * 2)")
    return [
        *("@typing.runtime_checkable", f"class {name}(typing.Protocol):"),
        *("    def bit_length(self):", "        return 0"),
    ]
