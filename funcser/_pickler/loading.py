"""`loads`, `load` and `Unpickler`: plain pickle streams, with pickle's arguments.

A load that needs no more than pickle does stays in this module. The rest is in `_loading`.
"""

from __future__ import annotations

import pickle
import sys
from collections.abc import Mapping
from importlib import import_module
from io import BytesIO

from .. import _wire
from .._errors import DeserializeError, FidelityWarning, MissingNameError, NotAllowedError
from .._python.versions import PYTHON
from .._rebuild import current
from .._types import Any, NoReturn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .._loading.resolver import Resolver
    from .._policy.policy import Policy

_WIRE = _wire.MODULE
_STACK_GLOBAL = pickle.STACK_GLOBAL[0]
_MODERN = (b"\x80\x04", b"\x80\x05")
_SHORT, _LONG = 4096, 1 << 16
_find_as_pickle = pickle.Unpickler.find_class
_steps: dict[str, Any] = {}


class _Whole:
    """A file that shows all its bytes at the first peek, so the unpickler reads them in place."""

    __slots__ = ("data",)
    data: Any

    def peek(self, size: int) -> Any:
        data, self.data = self.data, b""
        return data

    def read(self, size: int = -1) -> bytes:
        return b""

    readline = read


class _Reader(pickle.Unpickler):
    # `_origin` is what `_loading.source.Source` takes.
    __slots__ = ("_origin",)
    _origin: Any

    def find_class(self, module: str, name: str, /) -> Any:
        if module == _WIRE and name in _steps:
            return _steps[name]
        try:
            found = _find_as_pickle(self, module, name)
        except (ImportError, AttributeError) as error:
            if (module, name) == ("__builtin__", "__main__"):
                return vars(sys.modules["__main__"])  # dill's name for the script's globals.
            from .._rebuild.names import lookup_moved

            return lookup_moved(module, name, error)
        if module == _WIRE and name in _wire.HOMES:
            _steps[name] = found
        elif name == "_builtin_type" or name == "_create_code":
            return _watch_bytecode(self, name, found)
        return found


def _watch_bytecode(reader: _Reader, name: str, found: Any) -> Any:
    foreign = import_module("funcser._loading.foreign")
    if name == "_create_code":
        return foreign.checked_for_dill(found)
    foreign.check_cloudpickle(getattr(reader, "_origin", None))
    return found


class Unpickler(_Reader):
    """Subclass it as you would `pickle.Unpickler`.

    `find_class` sees every name in the stream, and a whole module as `(module, "__name__")`.
    """

    __module__ = "funcser"

    def __init__(
        self, file: Any, *, policy: Policy | None = None, placeholders: bool = False, **options: Any
    ) -> None:
        if options.get("buffers") is not None:
            options["buffers"] = iter(options["buffers"])
        super().__init__(file, **options)
        self.__file, self.__engine = file, None
        self.__resolver = resolver = _resolver_for(policy, placeholders)
        self.__options = _options_of(policy)
        if resolver is not None:
            from .._loading.steering import engine_for, needs_engine

            if needs_engine(resolver, placeholders):
                self.__engine = engine_for(self, file, resolver, placeholders, options)

    def find_class(self, module: str, name: str, /) -> Any:
        resolver = self.__resolver
        if resolver is None or (self.__engine is None and not resolver.touches(module, name)):
            found = super().find_class(module, name)
        else:
            found = resolver.find(module, name)
            if name in ("_builtin_type", "_create_code"):
                found = _watch_bytecode(self, name, found)
        is_hooked = type(self).find_class is not Unpickler.find_class
        if is_hooked and module == _WIRE and name in ("lookup", "module"):
            from .._loading.steering import through_subclass

            return through_subclass(self, name, found)
        return found

    def load(self) -> Any:
        return self._load(_position(self.__file), None, None)

    def _load(self, origin: Any, writer: str | None, distributions: Any) -> Any:
        self._origin, outer = origin, getattr(current, "options", None)
        if self.__options:
            current.options = {**(outer or {}), **self.__options}
        if self.__engine is not None and origin is not None and type(origin) is not tuple:
            self.__engine.data = self.__file.getvalue()  # The caller's own buffer could change.
        try:
            return super().load() if self.__engine is None else self.__engine.load()
        except BaseException as error:
            _fail(error, origin, self.__resolver, writer, distributions)
        finally:
            current.options = outer


def _options_of(policy: Policy | None) -> dict[str, bool]:
    return {name: True for name in ("strict", "isolate") if getattr(policy, name, False)}


def _resolver_for(policy: Policy | None, placeholders: bool) -> Resolver | None:
    """None if the load is an ordinary one."""
    if policy is None and not placeholders:
        return None
    from .._policy.policy import checked

    policy = checked(policy)
    if not placeholders and policy.allow_code and policy.allow is None and not policy.rename:
        return None
    from .._loading.resolver import Resolver

    return Resolver(policy)


def _position(file: Any) -> tuple[Any, int] | None:
    try:
        return file, file.tell()
    except (AttributeError, OSError, ValueError):
        return None


def _fail(
    error: Any,
    origin: Any,
    resolver: Resolver | None,
    writer: str | None = None,
    distributions: Mapping[str, str] | None = None,
) -> NoReturn:
    is_about_names = isinstance(error, MissingNameError | NotAllowedError)
    if is_about_names or (isinstance(error, AttributeError) and isinstance(error.obj, type)):
        from .._loading.diagnosis import diagnose

        fuller = diagnose(error, origin, resolver, writer, distributions or {})
        if fuller is not error:
            raise fuller from (error.__cause__ if is_about_names else error)
    raise error


def loads(
    data: Any, /, *, policy: Policy | None = None, placeholders: bool = False, **options: Any
) -> Any:
    """Load a pickle, ours or anyone's. Like `pickle.loads`, this runs the code that it names.

    With `placeholders`, what is missing here comes back as `Placeholder` objects.
    """
    if type(data) is not bytes:
        data = _as_buffer(data)
    if policy is not None or placeholders:
        return _read(data, policy, placeholders, options)
    if len(data) < _SHORT and _STACK_GLOBAL not in data and data[:2] in _MODERN and not options:
        return pickle.loads(data)
    try:
        return _reader(data, options).load()
    except BaseException as error:
        _fail(error, data, None)


def _reader(data: Any, options: dict[str, Any]) -> _Reader:
    """Hold it in no variable, so that its memo is gone before the collector next runs."""
    # BytesIO's methods are compiled, so they set off no collection either.
    file = BytesIO(data) if len(data) > _LONG and type(data) is bytes else _whole(data)
    reader = _Reader(file, **options) if options else _Reader(file)
    reader._origin = data
    return reader


def load(
    file: Any, *, policy: Policy | None = None, placeholders: bool = False, **options: Any
) -> Any:
    """Like `loads`, from a binary file."""
    return Unpickler(file, policy=policy, placeholders=placeholders, **options).load()


def _as_buffer(data: Any) -> Any:
    try:
        view = memoryview(data)
    except TypeError:
        raise TypeError(f"a bytes-like object is required, not {type(data).__name__!r}") from None
    return view.cast("B") if view.nbytes >= _SHORT and view.c_contiguous else view.tobytes()


def _read(
    data: Any,
    policy: Policy | None,
    placeholders: bool,
    options: dict[str, Any],
    writer: str | None = None,
    distributions: Mapping[str, str] | None = None,
) -> Any:
    resolver = _resolver_for(policy, placeholders)
    if resolver is None and not (policy and _options_of(policy)):
        try:
            return _reader(data, options).load()
        except BaseException as error:
            _fail(error, data, None, writer, distributions)
    is_slow = placeholders or (resolver is not None and resolver.allowed is not None)
    if is_slow and options.get("buffers") is None and not _has_extensions():
        try:
            return _DataReader(_whole(data), **options).load()
        except _Named:
            pass
    unpickler = Unpickler(BytesIO(data), policy=policy, placeholders=placeholders, **options)
    return unpickler._load(data, writer, distributions)


def _whole(data: Any) -> Any:
    file = _Whole()
    file.data = data
    return file


def _has_extensions() -> bool:
    from .._loading.steering import has_extensions

    return has_extensions()


class _Named(Exception):
    pass


class _DataReader(pickle.Unpickler):
    """Reads at full speed what names nothing. Until the first name, nothing has run."""

    def find_class(self, module: str, name: str, /) -> NoReturn:
        raise _Named


def read_stream(
    data: Any,
    policy: Policy | None,
    buffers: Any = None,
    *,
    writer_python: str | None = None,
    distributions: Mapping[str, str] | None = None,
    options: dict[str, Any] | None = None,
) -> Any:
    """Load the stream of a sealed payload, from bytes or a binary file. Raises only our errors."""
    placeholders = bool(options and options.get("placeholders"))
    if policy is not None:
        from .._policy.policy import checked

        checked(policy)
    arguments = {"buffers": buffers} if buffers else {}
    outer, current.options = getattr(current, "options", None), options or {}
    try:
        if type(data) is not bytes and hasattr(data, "readline"):
            unpickler = Unpickler(data, policy=policy, placeholders=placeholders, **arguments)
            return unpickler._load(_position(data), writer_python, distributions)
        return _read(data, policy, placeholders, arguments, writer_python, distributions)
    except (DeserializeError, FidelityWarning):
        raise
    except Exception as error:
        saved = f", saved on Python {writer_python}," if writer_python else ""
        raise DeserializeError(
            f"loading this payload{saved} on Python {PYTHON} raised {type(error).__name__}: {error}"
        ) from error
    finally:
        current.options = outer
