"""Classes: hierarchies with their hooks and descriptors, dataclasses, enums and exceptions."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from .expressions import atom, number
from .functions import define
from .scope import Lines, Scope, indent


@dataclass
class _Draft:
    """A class being written. Its instances have the int attributes `x` and `__hidden`."""

    name: str
    scope: Scope
    before: Lines = field(default_factory=list)
    body: Lines = field(default_factory=list)
    heading: list[str] = field(default_factory=list)
    keywords: list[str] = field(default_factory=list)
    uses: list[tuple[str, int]] = field(default_factory=list)
    slotted: bool = False

    def lines(self) -> Lines:
        bases = ", ".join(self.heading + self.keywords)
        header = f"class {self.name}({bases}):" if bases else f"class {self.name}:"
        return [*self.before, header, *indent(self.body or ["pass"])]


def _method(draft: _Draft) -> None:
    author, name = draft.scope.author, draft.scope.author.name("method")
    kind, first, extra = author.pick(
        (
            ("", ["self"], "self.step(1)"),
            ("", ["self"], "self.x"),
            ("@classmethod", ["cls"], "len(cls.__name__)"),
            ("@staticmethod", [], ""),
        )
    )
    lines, found, cost = define(draft.scope, name, first=first, extra=extra)
    decorators = [kind] if kind else [f"@{each}" for each in draft.scope.decorators[-1:]]
    draft.body += decorators + lines
    draft.uses += [(call, cost + 3) for call in found.calls(f"$.{name}")]


def _property(draft: _Draft) -> None:
    name, inner = draft.scope.author.name("prop"), draft.scope.function([])
    cached = not draft.slotted and draft.scope.author.chance(30)
    draft.body += ["@functools.cached_property" if cached else "@property", f"def {name}(self):"]
    draft.body.append(f"    return self.x + {number(inner, 1)}")
    draft.uses.append((f"$.{name}", inner.cost))
    if not cached:
        draft.body += [f"@{name}.setter", f"def {name}(self, value):", "    self.x = value % 97"]
        draft.uses.append((f"(setattr($, '{name}', ?) or 0)", 1))


def _class_state(draft: _Draft) -> None:
    count, bump = map(draft.scope.author.name, ("count", "bump"))
    owner = draft.scope.author.pick(("type(self)", "__class__", draft.name))
    draft.body += [f"{count}: int = {atom(draft.scope)}", f"def {bump}(self):"]
    draft.body += [f"    {owner}.{count} += 1", f"    return self.{count}"]
    draft.uses.append((f"$.{bump}()", 1))


def _operator(draft: _Draft) -> None:
    name, template = draft.scope.author.pick(
        (("__call__", "$(?)"), ("__getitem__", "$[?]"), ("__add__", "($ + ?)"))
    )
    inner = draft.scope.function(["y"])
    draft.body += [f"def {name}(self, y):", f"    return self.x + {number(inner, 0)}"]
    draft.uses.append((template, 1))


def _class_lambda(draft: _Draft) -> None:
    name, other = map(draft.scope.author.name, ("table", "short"))
    draft.body.append(f"{name} = [n * {atom(draft.scope)} for n in range(2)]")
    draft.body.append(f"{other} = lambda self, y=len({name}): sum(self.{name}) + y")
    draft.uses.append((f"$.{other}()", 1))


def _descriptor(draft: _Draft) -> None:
    kind, name = map(draft.scope.author.name, ("Field", "field"))
    draft.before += [
        f"class {kind}:",
        "    named = 0",
        "    def __set_name__(self, owner, name):",
        "        self.named += len(name)",
        "    def __get__(self, instance, owner=None):",
        "        return self if instance is None else instance.x + self.named",
    ]
    draft.body.append(f"{name} = {kind}()")
    draft.uses.append((f"$.{name}", 1))


def _nested_class(draft: _Draft) -> None:
    name = draft.scope.author.name("Inner")
    draft.body += [f"class {name}:", "    def outer(self):", f"        return {draft.name}"]
    draft.uses.append((f"int(isinstance($, $.{name}().outer()))", 1))


def _metaclass(draft: _Draft) -> None:
    name = draft.scope.author.name("Meta")
    draft.before += [
        f"class {name}(type):",
        "    made = 0",
        "    def __new__(meta, name, bases, body):",
        f"        {name}.made += 1",
        f"        return super().__new__(meta, name, bases, {{**body, 'serial': {name}.made}})",
    ]
    draft.keywords.append(f"metaclass={name}")
    draft.uses.append(("($.serial + type($).made)", 1))


def _subclass_hook(draft: _Draft) -> None:
    draft.body += [
        "children = []",
        "def __init_subclass__(cls, **options):",
        "    super().__init_subclass__(**options)",
        "    cls.children.append(cls)",
    ]
    draft.uses.append(("len($.children)", 1))


def _abstract(draft: _Draft) -> None:
    name = draft.scope.author.name("Abstract")
    draft.before += [f"class {name}(abc.ABC):", "    __slots__ = ()", "    @abc.abstractmethod"]
    draft.before += ["    def step(self, y): ...", f"{name}.register(range)"]
    draft.heading.append(name)
    draft.body += ["def admits(self):", f"    return isinstance(range(0), {name}) + 0"]
    draft.uses.append(("$.admits()", 1))


def _generic(draft: _Draft) -> None:
    name = draft.scope.author.name("T")
    draft.before.append(f"{name} = typing.TypeVar('{name}', bound=int)")
    draft.heading.append(f"typing.Generic[{name}]")


def _container(draft: _Draft) -> None:
    draft.heading.append("list")
    draft.uses.append(("($.append(? % 97) or len($))", 1))


_Trait = Callable[[_Draft], None]
_MEMBERS: tuple[_Trait, ...] = (
    *(_method, _method, _property, _class_state),
    *(_operator, _class_lambda, _descriptor, _nested_class),
)
_FOUNDATIONS: tuple[_Trait, ...] = (_metaclass, _subclass_hook, _abstract, _generic, _container)


def _root(scope: Scope) -> _Draft:
    author = scope.author
    draft = _Draft(author.name("Base"), scope, slotted=author.chance(20))
    draft.body += [f'"""About {draft.name}."""'] if author.chance(25) else []
    draft.body += ["__slots__ = ('x', '__hidden', 'link')"] if draft.slotted else []
    draft.body += ["def __init__(self, x):", "    self.x, self.__hidden = x, 0"]
    draft.body += ["def step(self, y):", "    self.__hidden += 1"]
    draft.body += ["    self.x = (self.x + y) % 97", "    return self.x + self.__hidden"]
    draft.uses.append(("$.step(?)", 4))
    if author.chance(55):
        author.pick(_FOUNDATIONS)(draft)
    return draft


def _child(parents: list[_Draft]) -> _Draft:
    scope = parents[0].scope
    draft = _Draft(scope.author.name("Child"), scope, heading=[each.name for each in parents])
    draft.uses = [use for parent in parents for use in parent.uses]
    if scope.author.chance(80):
        parent = scope.author.pick(("super()", "super()", f"super({draft.name}, self)"))
        draft.body += ["def step(self, y):", f"    return {parent}.step(y) * 2 + {atom(scope)}"]
    return draft


def hierarchy(scope: Scope) -> Lines:
    """A class, a chain or a diamond, and an instance of the last."""
    author = scope.author
    drafts: list[_Draft] = []
    shape: tuple[tuple[int, ...], ...] = author.pick(((), ((0,),), ((0,), (0,), (1, 2))))
    for parents in ((), *shape):
        draft = _child([drafts[n] for n in parents]) if parents else _root(scope.class_body())
        for _ in range(author.between(0, 1 if parents else 2)):
            author.pick(_MEMBERS)(draft)
        drafts.append(draft)
    last, instance = drafts[-1], author.name("obj")
    lines = [line for draft in drafts for line in draft.lines()]
    lines.append(f"{instance} = {last.name}({atom(scope)})")
    scope.offer(last.name, "$(?).step(?)", 5)
    for template, cost in dict.fromkeys(last.uses):
        scope.offer(instance, template, cost)
    if author.chance(30):
        bound = author.name("bound")
        lines.append(f"{bound} = {instance}.step")
        scope.offer(bound, "$(?)", 4)
    if author.chance(30):
        lines.append(f"{instance}.link = {author.pick([use.root for use in scope.uses])}")
    if not author.copyable and author.chance(15):
        lines.append(f"{drafts[0].name}.default = {instance}")
    return lines


def record(scope: Scope) -> Lines:
    """A dataclass."""
    author, inside = scope.author, scope.class_body()
    name, instance = author.name("Record"), author.name("record")
    options = author.some(("frozen=True", "order=True", "slots=True", "kw_only=True"), 25)
    body = ["x: int", f"y: int = {atom(inside)}"]
    if author.chance(50):
        factory = author.pick(("list", f"lambda: [{atom(inside)}]"))
        body.append(f"items: list = dataclasses.field(default_factory={factory}, repr=False)")
        scope.offer(instance, "($.items.append(? % 97) or sum($.items))")
    body += ["limit: typing.ClassVar[int] = 3"] if author.chance(20) else []
    if author.chance(25):
        body += ["def __post_init__(self):", "    object.__setattr__(self, 'y', self.y + 1)"]
    lines = [f"@dataclasses.dataclass({', '.join(options)})", f"class {name}:", *indent(body)]
    if author.chance(25):
        parent, name = name, author.name("Record")
        lines += [lines[0], f"class {name}({parent}):", "    z: int = 5"]
    scope.offer(name, "$(x=?).y", direct="repr($(x=?))")
    scope.offer(instance, "dataclasses.replace($, x=?).x", direct="$ == type($)(x=?)")
    scope.offer(instance, "$.x", direct="setattr($, 'x', ?)")
    return [*lines, f"{instance} = {name}(x={atom(scope)})"]


def enumeration(scope: Scope) -> Lines:
    author, name = scope.author, scope.author.name("Kind")
    base = author.pick(("Enum", "IntEnum", "Flag", "IntFlag"))
    body = ["A = 1", f"B = {author.pick(('2', 'enum.auto()'))}", "C = 4"]
    body += ["ALIAS = 1"] if author.chance(30) else []
    if author.chance(50):
        body += ["def scaled(self, y):", f"    return self.value * y + {atom(scope.class_body())}"]
        scope.offer(name, "$.B.scaled(? % 9)")
    member = author.name("member")
    value = f"{name}.A | {name}.C" if "Flag" in base and author.chance(50) else f"{name}.B"
    scope.offer(name, "$(2 ** (? % 3)).value", direct="$(2 ** (? % 3)).name")
    scope.offer(member, "int(type($)($.value) is $)")
    return [f"class {name}(enum.{base}):", *indent(body), f"{member} = {value}"]


def named_tuple(scope: Scope) -> Lines:
    name, instance = scope.author.name("Pair"), scope.author.name("pair")
    default = atom(scope.class_body())
    lines = [f"{name} = collections.namedtuple('{name}', 'x y', defaults=[{default}])"]
    if scope.author.chance(50):
        lines = [f"class {name}(typing.NamedTuple):", "    x: int", f"    y: int = {default}"]
        lines += ["    def both(self):", "        return self.x + self.y"]
        scope.offer(instance, "$.both()")
    lines.append(f"{instance} = {name}({atom(scope)})")
    scope.offer(name, "$(?).y", direct="repr($(?))")
    scope.offer(instance, "sum($._replace(x=?))")
    return lines


def exception(scope: Scope) -> Lines:
    author, name = scope.author, scope.author.name("Failure")
    parents = ["Exception", "ValueError", *([] if author.copyable else scope.errors)]
    body = ["pass"]
    if author.chance(50):
        body = [
            "def __init__(self, code):",
            "    super().__init__(code + 1)",
            "    self.code = code",
        ]
    lines = [f"class {name}({author.pick(parents)}):", *indent(body)]
    scope.errors.append(name)
    scope.offer(name, "$(?).args[0]")
    if author.chance(40):
        instance = author.name("failure")
        lines.append(f"{instance} = {name}({atom(scope)})")
        lines += [f"{instance}.__cause__ = KeyError(1)"] if author.chance(50) else []
        scope.offer(instance, "$.args[0]")
    return lines
