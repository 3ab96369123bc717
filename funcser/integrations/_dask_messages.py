"""What a Dask client sends: its project's modules by value, unless the reader has the same ones."""

from __future__ import annotations

import pickle
import weakref
from collections.abc import Callable, Container
from functools import partial
from types import CodeType, FunctionType
from typing import Any

from distributed.protocol import pickle as dask_pickle

from .._errors import DeserializeError, SerializeError
from .._kinds.borrowed import changed_settings
from .._pickler.writing import write
from .._pickler.written import Written
from .._policy.locating import resolve
from .._policy.policy import Policy
from .._rebuild import names
from . import _payloads, _project
from ._dask_warnings import check_settings
from ._pieces import Cutter
from ._project import Needs, Place

# A stream and its buffers.
Stream = tuple[bytes, list[Any]]
Write = Callable[..., Written]

_cutter = Cutter()
# On a scheduler, by id: a watch on each shipped definition, its place, and what that needs.
_shipped: dict[int, tuple[object, Place, Needs | None]] = {}


class Parcel:
    """Pickles as a call, for plain pickle."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self._value = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self._value

    def pickled(self, protocol: int, buffers: list[Any] | None) -> bytes:
        collect = None if buffers is None else buffers.append
        return pickle.dumps(self, protocol, buffer_callback=collect)


def write_for_dask(
    write: Write, obj: object, policy: Policy, intercept: Callable[[Any], Any], **options: Any
) -> Written:
    """Dask has its own serializers for some types that cannot be pickled, such as h5py's."""
    try:
        return write(obj, policy, intercept=intercept, signs=True, **options)
    except SerializeError as error:
        failure = error

    def with_theirs(part: Any) -> Any:
        value = intercept(part) or dask_pickle._DaskPickler.reducer_override(None, part)
        return None if value is NotImplemented else value

    try:
        return write(obj, policy, intercept=with_theirs, signs=True, **options)
    except SerializeError:
        raise failure from failure.__cause__


def by_name(place: Place) -> tuple[Any, ...]:
    return (names.lookup, place) if place[1] else (names.module, place[:1])


def save(
    obj: object, policy: Policy, protocol: int, buffers: list[Any] | None, is_graph: bool
) -> bytes:
    """A graph is for a scheduler, which later asks each worker what it has."""
    places: list[tuple[object, Place]] = []
    met: set[int] = set()
    codes: list[CodeType] = []
    settings: list[Place] = []
    may_be_own = policy is _payloads.FOR_CLUSTERS

    def stream(root: object, intercept: Callable[[Any], Any]) -> Stream:
        options: dict[str, Any] = {"protocol": protocol, "roots": [(type(obj).__name__, obj)]}
        options["out_of_band"] = None if buffers is None else _all
        written = write_for_dask(
            _cutter.write if is_graph else write, root, policy, intercept, **options
        )
        if places and intercept is note:
            settings[:] = changed_settings(written.session, {p[0] for _, p in places}, codes)
        return written.joined(), getattr(written, "buffers", [])

    def note(part: object) -> None:
        if type(part) is FunctionType:
            codes.append(part.__code__)
        if may_be_own and id(part) not in met and (place := _project.place_of(part)):
            met.add(id(part))
            places.append((part, place))

    def name(part: object) -> Any:
        note(part)
        return by_name(_project.place_of(part) or ("", "")) if id(part) in met else None

    shipped: Stream | str
    try:
        # The list is full by the time that it is written.
        shipped = stream((obj, places) if is_graph else obj, note)
    except SerializeError as error:
        if not places:
            raise
        shipped = str(error)
    else:
        if not places and not is_graph:
            (buffers if buffers is not None else []).extend(shipped[1])
            return shipped[0]
    named = stream(obj, name) if isinstance(shipped, str) or not is_graph else None
    needs = {home: _project.needs_of(home) for _, (home, _) in places}
    for home, setting in settings:
        digest = _project.digest_of(resolve(home, setting))
        # A task may name only a module that imports this one.
        for listed in (each for each in needs.values() if each and home in each):
            listed[f"{home}:{setting}"] = digest
    return Parcel(load, needs, named, shipped, is_graph).pickled(protocol, buffers)


def _all(buffer: object) -> bool:
    return True


def load(
    needs: dict[str, Needs | None], named: Stream | None, shipped: Stream | str, is_graph: bool
) -> Any:
    lacking = [name for name, each in needs.items() if not (named and _project.has_same(each))]
    # A scheduler only passes classes on, each as it was when its graph was submitted.
    options = {"isolate": True, "relay": True} if is_graph else {}
    if named is not None and not lacking:
        loaded = _payloads.load(named[0], "a message", buffers=named[1], current=options)[0]
        for each in () if is_graph else needs.values():
            check_settings(each)
        return loaded
    if isinstance(shipped, str):
        raise DeserializeError(
            f"the module {lacking[0]!r} differs or is missing, and was not shipped: {shipped}"
        )
    loaded = _payloads.load(shipped[0], "a message", buffers=shipped[1], current=options)[0]
    if not is_graph:
        return loaded
    for obj, place in loaded[1]:
        watch = weakref.ref(obj, partial(_shipped.pop, id(obj)))
        _shipped[id(obj)] = watch, place, needs[place[0]]
    return loaded[0]


class Naming:
    """An `intercept` for a scheduler's task: a worker's `own` modules go by name."""

    def __init__(self, own: Container[str]) -> None:
        self._own = own
        # Those of the modules that the task uses.
        self.needs: dict[str, Needs | None] = {}

    def __call__(self, obj: object) -> Any:
        if id(obj) not in _shipped:
            return None
        _, place, needs = _shipped[id(obj)]
        self.needs[place[0]] = needs
        return by_name(place) if place[0] in self._own else None
