"""What a script set up for its whole process: settings are compared, and named things are added."""

from __future__ import annotations

import codecs
import re
import sys
from collections.abc import Callable, Mapping
from importlib import import_module
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from zlib import crc32

from .._python import referents
from .._python.classes import home_name
from .._python.frames import Tolerate
from .._types import Any
from .._wire import wire
from .options import warn_at_load


def _picked(owner: object, *names: str) -> dict[str, Any]:
    return {name: getattr(owner, name) for name in names}


def _flat(options: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    found = {}
    for name, value in options.items():
        found.update(
            _flat(value, f"{prefix}{name}.") if type(value) is dict else {prefix + name: value}
        )
    return found


def _of_numpy(numpy: Any) -> dict[str, Any]:
    """Whether an error is ignored, printed or warned of changes no result."""
    raises = {f"raise on {kind}": way == "raise" for kind, way in numpy.geterr().items()}
    return {**raises, **numpy.get_printoptions()}


# By package, what reads its settings. The keys, and the names of the settings, are in payloads.
SETTINGS: dict[str, Callable[[Any], Mapping[str, Any]]] = {
    "csv": lambda csv: {"field_size_limit": csv.field_size_limit()},
    "decimal": lambda decimal: _picked(decimal.getcontext(), "prec", "rounding"),
    "jax": lambda jax: _picked(jax.config, "jax_enable_x64", "jax_default_prng_impl"),
    "locale": lambda locale: {
        name: locale.setlocale(getattr(locale, name))  # Without a value, this only asks.
        for name in ("LC_COLLATE", "LC_MONETARY", "LC_NUMERIC", "LC_TIME")
    },
    "logging": lambda logging: {f"level {n}": name for n, name in logging._levelToName.items()},
    "matplotlib": lambda matplotlib: dict(dict.items(matplotlib.rcParams)),
    "mpmath": lambda mpmath: _picked(mpmath.mp, "dps"),
    "numpy": _of_numpy,
    # Only that it is there: a variable's value may be a secret.
    "os": lambda os: dict.fromkeys(os.environ, "set"),
    "pandas": lambda pandas: _flat(pandas._config.config._global_config),
    "sklearn": lambda sklearn: sklearn.get_config(),
    "time": lambda time: _picked(time, "timezone", "altzone"),
    "torch": lambda torch: {"default dtype": str(torch.get_default_dtype())},
    "warnings": lambda warnings: {
        f"raise on {each[2].__name__}": each[0] == "error"
        for each in reversed(warnings.filters)
        if each[1] is None and each[3] is None  # For any message, from any module.
    },
}


def shown(value: object) -> str:
    """The same text in any process."""
    if isinstance(value, (FunctionType, BuiltinFunctionType, MethodType)):
        return "a function"
    return value if type(value) is str else repr(value)


@wire
def compare_settings(path: str, home: str, wanted: dict[str, str]) -> None:
    """`wanted` has the settings of package `home` that the writer had changed, as `shown`."""
    own = None
    with Tolerate():  # Without the package, nothing here rests on its settings.
        own = SETTINGS[home](import_module(home))
    for name, value in wanted.items() if own is not None else ():
        if (here := shown(own.get(name, "not set"))) != value:  # type: ignore[union-attr]
            warn_at_load(
                path,
                f"it may rest on {home}'s setting {name!r}, which was {value} where it was saved "
                f"and is {here} here.",
                "Set it in the function, or in this process before loading.",
            )
            return


_SCRIPTS = ("__main__", "__mp_main__")
_SECRET = re.compile(r"auth|credential|key|passw|secret|token", re.IGNORECASE)
_MOST_PARTS = 2_000


def scripts_functions(value: object) -> list[str]:
    """The names of the script's functions that an object holds, at any depth."""
    pending, found = [value], set()
    seen: set[int] = set()
    for each in pending:
        kind = type(each)
        if id(each) in seen or issubclass(kind, (type, ModuleType)) or len(seen) > _MOST_PARTS:
            continue
        seen.add(id(each))
        if not isinstance(each, FunctionType):
            pending += referents(each)
        elif home_name(each) in _SCRIPTS:
            found.add(each.__qualname__)
        else:
            pending += each.__closure__ or ()
    return sorted(found)


def _outline(value: Any, depth: int = 4) -> object:
    """Plain data in full, and of the rest what is the same in any process."""
    kind = type(value)
    if value is None or kind in (bool, int, float, str, bytes):
        return value
    if kind is FunctionType or issubclass(kind, type):
        return value.__qualname__
    if not depth or not issubclass(kind, (dict, list, tuple, set, frozenset)):
        return kind.__qualname__, scripts_functions(value)
    if issubclass(kind, dict):
        value = {k: v for k, v in dict.items(value) if not _SECRET.search(str(k))}.items()
    parts = [repr(_outline(part, depth - 1)) for part in value]
    return parts if issubclass(kind, (list, tuple)) else sorted(parts)


def digest_at(home: str, path: str) -> int | None:
    """Of what module `home` has at `path`; None if it has nothing. It is in payloads.

    Of a password or the like, it tells only whether there is one.
    """
    with Tolerate():
        value: Any = import_module(home)
        for name in path.split("."):
            value = getattr(value, name)
        is_secret = type(value) in (str, bytes) and _SECRET.search(path)
        return crc32(ascii(bool(value) if is_secret else _outline(value)).encode())
    return None


@wire
def compare_places(path: str, wanted: dict[tuple[str, str], int | None]) -> None:
    """`wanted` has the writer's `digest_at` for each place that its script had set."""
    for (home, name), digest in wanted.items():
        with Tolerate():  # Without the package, nothing here rests on its settings.
            import_module(home)
        if home in sys.modules and digest_at(home, name) != digest:
            warn_at_load(
                path,
                f"it may rest on {home}.{name}, which the script had set where it was saved, and "
                "which differs here.",
                "Set it in the function, or in this process before loading.",
            )
            return


def named(table: str, name: str) -> Any:
    """What one of the interpreter's own tables has under this name, or None."""
    with Tolerate():
        if table == "codec":
            return {k: v for k, v in vars(codecs.lookup(name)).items() if k[0] != "_"}
        if table == "error handler":
            return codecs.lookup_error(name)
        dialect = import_module("csv").get_dialect(name)
        return _picked(dialect, *(each for each in dir(dialect) if each[0] != "_"))
    return None


# What loads have added.
_added: dict[tuple[str, str], Any] = {}


def _find_codec(name: str) -> codecs.CodecInfo | None:
    parts = _added.get(("codec", name))
    return parts and codecs.CodecInfo(**parts)


@wire
def add_named(table: str, name: str, value: Any) -> None:
    """`value` is as `named` gives it. One that the reader has registered itself stays."""
    if table == "codec":
        name = name.lower().replace("-", "_")
    if named(table, name) is not None and (table, name) not in _added:
        return
    _added[table, name] = value
    if table == "codec":
        _added[table, name.replace("_", "-")] = value  # Pythons differ in which they ask for.
        codecs.unregister(_find_codec)  # This forgets the codecs that were found before.
        codecs.register(_find_codec)
    elif table == "error handler":
        codecs.register_error(name, value)
    else:
        import_module("csv").register_dialect(name, **value)
