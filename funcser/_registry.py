"""The process-wide registries: objects by name, modules by value, and rebuild recipes."""

from __future__ import annotations

import sys
from _thread import RLock
from collections.abc import Callable, Iterable
from types import CodeType, FunctionType, ModuleType

from ._python.runtime import free_after_fork

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeVar, overload

    T = TypeVar("T")

_CONTAINERS = (tuple, list, dict, set, frozenset, bytearray)
_SCALARS = (bool, int, float, str, bytes)
_lock = RLock()
free_after_fork(_lock)


class Registration:
    __slots__ = ("name", "obj", "pin")

    def __init__(self, name: str, obj: object, pin: bool) -> None:
        self.name, self.obj, self.pin = name, obj, pin


objects: dict[str, object] = {}
registrations: dict[int, Registration] = {}
registered_containers: set[int] = set()
recipes: dict[int, tuple[type, Callable[[Any], Any]]] = {}
# Tables of what to do with each class, which a new recipe outdates.
class_caches: list[dict[Any, Any]] = []
by_value_modules: set[str] = set()


if TYPE_CHECKING:

    @overload
    def register(
        name: str, obj: None = None, *, pin: bool = True, aliases: Iterable[str] = ()
    ) -> Callable[[T], T]: ...
    @overload
    def register(name: str, obj: T, *, pin: bool = True, aliases: Iterable[str] = ()) -> T: ...


def register(name: str, obj: Any = None, *, pin: bool = True, aliases: Iterable[str] = ()) -> Any:
    """Save `obj` as `name`; the reader supplies its own object under that name.

    Without `obj`, returns a decorator. A pinned name is always used; an unpinned one only
    where the strategies before "registry" cannot save the object. `aliases` are older names
    that payloads may still carry. Registering a name again replaces its object.
    """
    names = [name, *([aliases] if isinstance(aliases, str) else aliases)]
    for each in names:
        if not isinstance(each, str):
            raise TypeError(f"a registry name is a string, not {each!r}: use register(name, obj)")
        if not each:
            raise ValueError("a registry name cannot be empty")
    if obj is None:
        return lambda target: register(name, target, pin=pin, aliases=names[1:])
    with _lock:
        for each in names:
            _release(each)
            objects[each] = obj
        # Equal numbers and strings may be one object, so their identity names nothing.
        if type(obj) not in _SCALARS and not (type(obj) is tuple and not obj):
            registrations[id(obj)] = Registration(name, obj, pin)
            if is_unseen_by_hooks(obj):
                registered_containers.add(id(obj))
    return obj


def is_unseen_by_hooks(obj: object) -> bool:
    return any(type(obj) is kind for kind in _CONTAINERS)


def unregister(name: str) -> None:
    """Forget a name or alias given to `register`."""
    with _lock:
        if name not in objects:
            raise ValueError(f"{name!r} is not registered")
        _release(name)


def _release(name: str) -> None:
    if name in objects:
        key = id(objects.pop(name))
        if key in registrations and registrations[key].name == name:
            del registrations[key]
            registered_containers.discard(key)


def register_recipe(cls: type, recipe: Callable[[Any], Any] | None = None) -> Any:
    """Say how instances of `cls` and its subclasses are made again, rather than stored.

    `recipe(obj)` returns a `Plan`, or a tuple such as `__reduce__` would. Without `recipe`,
    returns a decorator. The reader needs no registration.
    """
    if not isinstance(cls, type):
        raise TypeError(f"a recipe is for a class, not for {cls!r}")
    if cls in (object, *_CONTAINERS, *_SCALARS) or issubclass(
        cls, (type, ModuleType, CodeType, FunctionType)
    ):
        raise TypeError(f"{cls.__name__} takes no recipe: use register(), or a Policy's rules")
    if recipe is None:
        return lambda function: register_recipe(cls, function)
    if not callable(recipe):
        raise TypeError(f"a recipe is a function of the object, not {recipe!r}")
    recipes[id(cls)] = cls, recipe
    for cache in class_caches:
        cache.clear()
    return recipe


def recipe_for(cls: type) -> Callable[[Any], Any] | None:
    return next((recipes[id(base)][1] for base in cls.__mro__ if id(base) in recipes), None)


def register_pickle_by_value(module: ModuleType) -> None:
    """Save `module`, its submodules and all they define by value, under every policy."""
    name = _module_name(module)
    if name not in sys.modules:
        raise ValueError(
            f"{module} was not imported correctly, have you used an `import` statement to "
            "access it?"
        )
    by_value_modules.add(name)


def unregister_pickle_by_value(module: ModuleType) -> None:
    """Undo `register_pickle_by_value`."""
    name = _module_name(module)
    if name not in by_value_modules:
        raise ValueError(f"{module} is not registered for pickle by value")
    by_value_modules.discard(name)


def list_registry_pickle_by_value() -> set[str]:
    """The names of the modules given to `register_pickle_by_value`."""
    return set(by_value_modules)


def _module_name(module: ModuleType) -> str:
    if not isinstance(module, ModuleType):
        raise ValueError(f"Input should be a module object, got {module} instead")
    return module.__name__
