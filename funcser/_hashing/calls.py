"""The key of one call: its function, its arguments, and what these reach in the user's modules."""

from __future__ import annotations

import dis
import os
import threading
from collections.abc import Iterable
from functools import lru_cache, partial
from importlib.machinery import PathFinder
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from xxhash import xxh3_128_digest

from .._code.names import nested_codes
from .._code.records import describe_code
from .._kinds.lookup import families
from .._kinds.shapes import Shape, pairs, table
from .._kinds.storage import is_users, stored_attributes
from .._kinds.variables import cell_values, identifiers
from .._policy.by_value import ValuePlan
from .._policy.locating import namespace_of
from .._policy.policy import Policy
from .._python.frames import raise_if_interruption
from . import described
from .describer import Describer
from .outlines import Outline, outline_of
from .sides import Side
from .wrappers import is_users_code


class Call:
    """`ignored` names the globals and closure variables that do not count."""

    def __init__(
        self, function: Any, arguments: dict[str, Any], ignored: Iterable[str], policy: Policy
    ) -> None:
        self.function, self.arguments, self.policy = function, arguments, policy
        self.ignored = frozenset(ignored)
        # Those of them that were met.
        self.met: set[str] = set()

    def key(self) -> str:
        describer, key = self._described(_Following, self.policy, is_lenient=True)
        if describer.has_gaps:
            # An imported module may hold what cannot be saved. A script or an argument may not.
            self._described(_Following, self.policy.replace(by_value=()), is_lenient=False)
        return key

    def classes_named(self, qualname: str) -> list[type]:
        """Among those that the call reaches, and that count by value."""
        found = self._described(_Following, self.policy, True)[0].classes
        return [cls for cls in found if cls.__qualname__ == qualname]

    def reads(self, name: str, value: object) -> bool:
        """Whether the call's code has a global of this name and value, which is then in its key."""
        functions = self._described(_Following, self.policy, True)[0].functions
        return name not in self.ignored and any(
            name in describe_code(each.__code__, each).globals
            and each.__globals__.get(name) is value
            for each in functions
        )

    def outlines(self) -> tuple[Outline, Outline]:
        """Those of the function and of the arguments."""
        side, (function, *arguments) = self._described(_Kept, self.policy, True)[0], self._roots()
        return outline_of(side, [function]), outline_of(side, arguments)

    def _roots(self) -> list[tuple[str, Any]]:
        name = getattr(self.function, "__name__", None) or type(self.function).__name__
        given = sorted(self.arguments.items())
        return [(str(name), self.function), *((f"argument {k!r}", value) for k, value in given)]

    def _described(self, cls: type, policy: Policy, is_lenient: bool) -> tuple[Any, str]:
        whole, new = (self.function, sorted(self.arguments.items())), partial(cls, self, is_lenient)
        return described(whole, policy, new, "fingerprint", self.function, self._roots())


class _Following(Describer):
    """If lenient, it lets what cannot be saved count by as much of it as can."""

    def __init__(self, call: Call, is_lenient: bool, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._call, self._is_lenient = call, is_lenient
        self.has_gaps = False
        self.classes: list[type] = []
        # The strings of the code met so far, which it may pass to a helper as names.
        self._spoken: dict[str, None] = {}

    def shape(self, obj: Any) -> Shape:
        try:
            shape = super().shape(obj)
        except Exception as error:
            raise_if_interruption(error)
            if not self._is_lenient or isinstance(error, RecursionError):
                raise
            self.has_gaps = True
            return self._stand_in(obj)
        if unsaved := families.derived.unsaved_parts(obj, shape):
            shape.parts = (*shape.parts, *unsaved)
        elif shape.tag == "class":
            self.classes.append(obj)
        elif shape.tag == "module":
            names, count = shape.parts[0].parts, len(shape.parts[0].parts) // 2
            entries = dict(zip(names[:count], names[count:], strict=True))
            shape.parts = (table(self._without_ignored(entries)),)
        return shape

    def _stand_in(self, obj: Any) -> Shape:
        cls = type(obj)
        if cls is FunctionType:
            return Shape("unsavable", (self.code_facts(obj.__code__, obj).digest,), True)
        if issubclass(cls, threading.local):
            return Shape("unsavable", (cls, pairs(self._without_ignored(vars(obj)))), True)
        own = (cls, pairs(stored_attributes(obj))) if is_users(cls) else ()
        return Shape("unsavable", (cls.__name__, *own), True)

    def variables(self, function: FunctionType, entries: dict[str, Any]) -> dict[str, Any]:
        info = describe_code(function.__code__, function)
        if is_users_code(function):
            self._spoken.update(dict.fromkeys(info.strings))
            entries = {**entries, **self._found_at_run_time(info, entries)}
        if "modules" in info.words and "__name__" in info.globals:  # `sys.modules[__name__].x`
            words = [*info.words, *self._words_given()]
            entries = {**self._globals_named(function, words), **entries}
        if info.evaluates or info.reaches_globals:
            return self._without_ignored({**self._named_by_arguments(function, info), **entries})
        entries = self._without_ignored(entries)
        for key, held in entries.items():
            value = next(iter(cell_values(held)), None) if key[0] == "^" else held
            if key[0] != "." and self._is_followed(value) and not info.quotes:
                entries[key] = self._used_part(value, function.__code__, key.lstrip("^")) or held
        return entries

    def _found_at_run_time(self, info: Any, entries: dict[str, Any]) -> dict[str, Any]:
        """What code can ask the process for, and a save leaves to the reader."""
        found: dict[str, Any] = {}
        if "environ" in info.words or "getenv" in info.words:
            # As digests, since a verbose cache keeps short strings.
            named = {text: os.environ.get(text) for text in self._texts() if text.isidentifier()}
            held = {k: xxh3_128_digest(os.fsencode(v)) for k, v in named.items() if v is not None}
            found[".environ"] = table(self._without_ignored(held))
        if "import_module" in info.words or "__import__" in info.words:
            texts = self._texts()
            texts += [start + text for start in info.strings if start[-1:] == "." for text in texts]
            covers = self.session.engine.context.by_value_covers
            files = {name: _file_of(name) for name in texts}
            found[".modules"] = table(
                {k: xxh3_128_digest(v.read_bytes()) for k, v in files.items() if v and covers(k)}
            )
        if "__subclasses__" in info.words:
            values = [*self.classes, *entries.values()]
            values += [x for m in values if self._is_followed(m) for x in namespace_of(m).values()]
            found[".subclasses"] = Shape("subclasses", _users_subclasses(values))
        return found

    def _without_ignored(self, entries: dict[str, Any]) -> dict[str, Any]:
        ignored = self._call.ignored
        if not ignored:
            return entries
        self._call.met.update(ignored.intersection(key.lstrip("^") for key in entries))
        return {key: value for key, value in entries.items() if key.lstrip("^") not in ignored}

    def _named_by_arguments(self, function: FunctionType, info: Any) -> dict[str, Any]:
        """As in `globals()[model_name]`, or a query that the caller gives."""
        given = [*self._call.arguments.values()]
        words = [*families.quoted.quoted_globals(function, info, given)] if info.evaluates else []
        return self._globals_named(
            function, words + self._words_given() if info.reaches_globals else words
        )

    def _texts(self) -> list[str]:
        """The strings among the arguments, and in the code so far."""
        named = self._call.arguments
        given = [*named.values(), *named.get("*", ()), *named.get("**", {}).values()]
        return [*(each for each in given if type(each) is str), *self._spoken]

    def _words_given(self) -> list[str]:
        return [word for each in self._texts() for word in identifiers(each)]

    def _globals_named(self, function: FunctionType, words: list[str]) -> dict[str, Any]:
        """A word may only happen to be a global's name, so one that cannot be saved is no error."""
        space = function.__globals__
        found = {word: space[word] for word in words if word in space and word[:2] != "__"}
        return {name: value for name, value in found.items() if self.session.can_save(value)}

    def _is_followed(self, value: Any) -> bool:
        return type(value) is ModuleType and type(self.session.choose(value).plan) is ValuePlan

    def _used_part(self, module: object, code: CodeType, name: str) -> Shape | None:
        """Code that only ever says `module.this` and `module.that` depends on no more of it."""
        used = {}
        for chain in _attribute_chains(code).get(name, [()]):
            value: Any = module
            steps: list[str] = []
            for word in chain:
                if not self._is_followed(value) or word not in namespace_of(value):
                    break
                value = namespace_of(value)[word]
                steps.append(word)
            if not steps:
                return None
            if self._without_ignored({steps[-1]: value}):
                used[".".join(steps)] = value
        return Shape("part of a module", (table(used),))


class _Kept(Side, _Following):
    pass


def _file_of(name: str) -> Path | None:
    """That of a module, without importing it: the text may only happen to be its name."""
    spec, places = None, None
    for part in name.split("."):
        spec = PathFinder.find_spec(part, places) if part.isidentifier() else None
        if spec is None:
            return None
        places = list(spec.submodule_search_locations or ())
    return Path(spec.origin) if spec and spec.origin and os.path.isfile(spec.origin) else None


def _users_subclasses(values: list[Any]) -> list[type]:
    classes = [each for each in values if issubclass(type(each), type) and is_users(each)]
    found: dict[int, type] = {}
    for cls in classes:
        direct: list[type] = type.__subclasses__(cls)
        fresh = {id(each): each for each in direct if id(each) not in found}
        found.update(fresh)
        classes += fresh.values()
    return list(found.values())


@lru_cache(maxsize=4096)
def _attribute_chains(code: CodeType) -> dict[str, list[tuple[str, ...]]]:
    """For each outer name, the attributes that follow it at each place where it is read."""
    chains: dict[str, list[tuple[str, ...]]] = {}
    for each in nested_codes(code):
        current = None
        for step in dis.get_instructions(each):
            if step.opname in ("LOAD_ATTR", "LOAD_METHOD") and current:
                current[-1] += (step.argval,)
            elif step.opname.endswith(("GLOBAL", "GLOBALS", "DEREF", "LOAD_NAME")):
                current = chains.setdefault(step.argval, [])
                current.append(())
            elif step.opname != "EXTENDED_ARG":
                current = None
    return chains
