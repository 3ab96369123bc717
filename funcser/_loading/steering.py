"""Choose how to run a load that has renames, restrictions or placeholders, or a subclass."""

from __future__ import annotations

import copyreg
import pickle
import sys
import weakref
from collections.abc import Callable
from typing import Any

from .engine import Engine
from .gates import Gate
from .guard import Guard
from .placeholders import Lenient
from .resolver import Resolver, Substitute


class _Renaming(Engine):
    """Methods and enum members are saved as attributes of their class, and may be renamed too."""

    resolver: Resolver

    def call(self, function: Any, arguments: tuple[Any, ...]) -> Any:
        if function is getattr and len(arguments) == 2:
            renamed = self.resolver.renamed_attribute(*arguments)
            if renamed is not None:
                return self.find(*renamed)
        return super().call(function, arguments)


class _LenientRenaming(Lenient, _Renaming):
    pass


class _LenientGuard(Lenient, Guard):
    pass


def needs_engine(resolver: Resolver, placeholders: bool) -> bool:
    """Whether `find_class` alone cannot do what is asked."""
    is_nested = resolver.renames is not None and resolver.renames.has_nested_names
    return placeholders or is_nested or resolver.allowed is not None or has_extensions()


def has_extensions() -> bool:
    """Whether the C unpickler could resolve a name without asking `find_class`."""
    return bool(vars(copyreg)["_inverted_registry"] or vars(copyreg)["_extension_cache"])


def engine_for(
    owner: Any, file: Any, resolver: Resolver, placeholders: bool, options: dict[str, Any]
) -> Engine:
    """An engine that does the work of the unpickler `owner`, through its hooks."""
    if resolver.forbids_code:
        kind: Any = _LenientGuard if placeholders else Guard
    else:
        kind = _LenientRenaming if placeholders else _Renaming
    held = weakref.proxy(owner)
    engine: Engine = kind(file, lambda module, name: held.find_class(module, name), **options)
    engine.resolver = resolver
    admit = weakref.WeakMethod(engine.admit) if resolver.forbids_code else None

    def persistent_load(identifier: Any) -> Any:
        if not hasattr(held, "persistent_load"):
            raise pickle.UnpicklingError("the stream has a persistent id: give it persistent_load")
        found = held.persistent_load(identifier)
        return admit()(found, may_call=False) if admit else found  # type: ignore[misc]

    engine.persistent_load = persistent_load
    return engine


def through_subclass(owner: Any, step: str, usual: Any) -> Any:
    """The wire function `lookup` or `module`, made to ask `owner.find_class` for each name."""
    if type(usual) is Gate:
        usual.function = through_subclass(owner, step, usual.function)
        return usual
    held = weakref.proxy(owner)

    def module(name: str) -> Any:
        # No name stands for a module itself. The answer to this one says which module is meant.
        answer = held.find_class(name, "__name__")
        if not isinstance(answer, str):
            return answer
        return usual(name if answer == getattr(sys.modules.get(name), "__name__", "") else answer)

    own: Callable[..., Any] = module if step == "module" else lambda *name: held.find_class(*name)
    return Substitute(own, getattr(usual, "stands_for", usual))
