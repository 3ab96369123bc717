"""An object that a library made while it was imported goes by name, as the reader has its own.

`scipy.stats.norm` and the generator behind `random.shuffle` are such objects. The rule leaves out
what a name might not bring back: values, which a library may intern and hand to anyone; containers
and the objects of the user's modules, which a script fills; and a global that is set later. An
object of the user's modules does go by name if their code compares it with `is`.
"""

from __future__ import annotations

import sys
from itertools import repeat
from operator import is_

from .._code.names import identities_compared, nested_codes, sets_attributes
from .._policy.locating import INSTALLED, is_local, namespace_of, provenance
from .._python.classes import functions_in
from .._python.frames import Tolerate, script_calls
from .._types import Any
from .kind import Copy, Kind, Reduce, Reduction, Session, share
from .lookup import RECIPE, REGISTERED, families, kind_of
from .storage import Role, all_atoms, own_dict, stored_attributes

# These have their own ways to be found again.
_NAMED_ROLES = (Role.RESOURCE, Role.ROUTINE, Role.MEMBER)
_ABSENT = object()


class _Package:
    """The instances of a package's classes among the globals of its modules."""

    def __init__(self, top: str) -> None:
        self.top, self.module_count = top, 0
        # By the id of the class and then of the instance: each module and name that holds it.
        self.places: dict[int, dict[int, list[tuple[str, str]]]] = {}
        self.compared: dict[tuple[Any, ...], bool] = {}
        self._surveyed: dict[str, int] = {}

    def update(self) -> None:
        modules, prefix = sys.modules.copy(), f"{self.top}."
        # A module moves to the end when its import ends, so an owner precedes its importers.
        homes = [name for name in modules if name == self.top or name.startswith(prefix)]
        if self.top == "random":  # Any library may keep a generator, as Faker does.
            homes += [name for name in modules if name not in self._surveyed and name != self.top]
        for home in homes:
            space = namespace_of(modules[home])
            if self._surveyed.get(home) != len(space):
                self._surveyed[home] = len(space)
                if self.top == "random" and not _keeps_generator(home, space):
                    continue
                for name, value in space.copy().items():
                    if _top_of(type(value)) == self.top:
                        held = self.places.setdefault(id(type(value)), {})
                        held.setdefault(id(value), []).append((home, name))
        self.module_count = len(modules)


_packages: dict[str, _Package] = {}


def _package(top: str) -> _Package:
    package = _packages.get(top) or _packages.setdefault(top, _Package(top))
    if package.module_count != len(sys.modules):
        package.update()
    return package


def _keeps_generator(home: str, space: dict[str, Any]) -> bool:
    kind = namespace_of(sys.modules.get("random")).get("Random")
    is_held = any(map(is_, map(type, space.copy().values()), repeat(kind)))
    return is_held and (home == "random" or provenance(home) == INSTALLED)


def place_of(obj: object) -> tuple[str, str] | None:
    """The module of its own package that made it at import, and its name there."""
    places = _package(_top_of(type(obj))).places.get(id(type(obj)), {})
    return _place(obj, places.get(id(obj), []))


def _is_compared(holders: list[tuple[str, str]]) -> bool:
    """Whether the running script, or a module of the user's, compares such a name with `is`."""
    names, tops = [name for _, name in holders], families.registries.local_modules()
    homes = [home for home in sys.modules.copy() if home.partition(".")[0] in tops]
    codes = [code for home in homes for code in families.imported.imported(home).codes]
    codes += [code for frame in script_calls() for code in nested_codes(frame.f_code)]
    return any(path[-1] in names for path in identities_compared(codes, names))


def has_setters(cls: type) -> bool:
    return any(
        sets_attributes(method.__code__)
        for base in cls.__mro__[:-1]
        for name, value in list(vars(base).items())
        for method in functions_in(value).values()
        if name not in ("__init__", "__new__", "__post_init__")
    )


def _users_marker(session: Session, obj: object, holders: list[tuple[str, str]]) -> bool:
    """Whether its identity counts, and it has no state that anyone changes."""
    if not session.is_sent or session.wants_all_state or obj is session.root:
        return False
    if not all_atoms(stored_attributes(obj).values()) or has_setters(type(obj)):
        return False
    package, key = _package(_top_of(type(obj))), (*holders, len(sys.modules))
    if key not in package.compared:
        package.compared[key] = _is_compared(holders)
    if not package.compared[key] or id(obj) in session.memory[families.borrowed.Script].changed:
        return False
    return not any(name in families.imported.imported(home).changed for home, name in holders)


def by_owner(usual: Reduce, kind: Kind, cls: type) -> Reduce:
    """`usual`, or a reducer that first looks for an owner, if instances can have one."""
    top = _top_of(cls)
    if top == "builtins" or kind.copy is share or kind is RECIPE or kind is REGISTERED:
        return usual
    places = _package(top).places.get(id(cls), {})
    if places and (_is_data(cls) or kind.role_of(cls) in _NAMED_ROLES):
        places = {}
    if not (places or _may_wrap(cls)):
        return usual

    def reduce(session: Session, obj: Any) -> Reduction:
        place = _wrapper_place(obj)
        if place is None and id(obj) in places and not session.is_asked_for(obj):
            if not is_local(top) or _users_marker(session, obj, places[id(obj)]):
                place = _place(obj, places[id(obj)])
            if place and session.wants_all_state and place[0].partition(".")[0] != top:
                place = None  # A run that resumes draws from where it left off.
        plan = place and session.engine.reference(obj, *place)
        if not plan or _names_itself(session, obj):
            return usual(session, obj)
        return session.follow(plan)

    return reduce


def is_found_again(session: Session, obj: object) -> bool:
    """Whether a load gives an object that the reader holds by itself."""
    cls = type(obj)
    kind = kind_of(cls)
    return kind.copy is share or by_owner(lambda *_: None, kind, cls)(session, obj) is not None


def sharing_wrappers(usual: Copy, cls: type) -> Copy:
    """A deep copy shares a library's wrapped functions, as it does the plain ones."""
    if not _may_wrap(cls):
        return usual

    def copy(copier: Any, obj: Any) -> Any:
        place = _wrapper_place(obj)
        is_shared = place and not copier.options.covers(namespace_of(sys.modules[place[0]]))
        return None if is_shared else usual(copier, obj)

    return copy


def _top_of(cls: type) -> str:
    return str(cls.__module__).partition(".")[0]


def _is_data(cls: type) -> bool:
    return any(
        "__setitem__" in vars(base) or vars(base).get("__hash__") is not None
        for base in cls.__mro__[:-1]
    )


def _may_wrap(cls: type) -> bool:
    return _top_of(cls) != "builtins" and any("__call__" in vars(base) for base in cls.__mro__)


def _wrapper_place(obj: object) -> tuple[str, str] | None:
    """For a decorated function, such as `jax.nn.relu`, which knows the name of what it wraps."""
    own = own_dict(obj)
    if type(own) is not dict or "__module__" not in own:
        return None
    home, name = own["__module__"], own.get("__name__")
    if type(home) is not str or type(name) is not str or _global(home, name) is not obj:
        return None
    return None if is_local(home) else _nearest_the_top(obj, home, name)


def _place(obj: object, holders: list[tuple[str, str]]) -> tuple[str, str] | None:
    for home, name in holders:
        if _global(home, name) is obj and name in families.imported.imported(home).made:
            return _nearest_the_top(obj, home, name)
    return None


def _nearest_the_top(obj: object, home: str, name: str) -> tuple[str, str]:
    """A library is freer to move its inner modules than its outer ones."""
    parts = home.split(".")
    packages = (".".join(parts[:end]) for end in range(1, len(parts)))
    return next((each for each in packages if _global(each, name) is obj), home), name


def _global(home: str, name: str) -> object:
    return namespace_of(sys.modules.get(home)).get(name, _ABSENT)


def _names_itself(session: Session, obj: object) -> bool:
    """Whether its own hook gives a name, which restricted loads and renames know it by."""
    cls: Any = type(obj)
    if cls.__reduce__ is not object.__reduce__ or cls.__reduce_ex__ is not object.__reduce_ex__:
        with Tolerate():
            return isinstance(obj.__reduce_ex__(session.hook_protocol), str)
    return False
