"""What a sealed payload says about its writer and its needs, as msgpack."""

from __future__ import annotations

from functools import cache

import msgpack

from .._errors import SerializeError
from .._python.versions import MINORS, PYTHON
from .._types import Any
from .._version import __version__
from .layout import MOST_MANIFEST_BYTES, MOST_MANIFEST_DEPTH, damaged

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .._pickler.written import Written


_TYPES = {
    "python": str,
    "funcser": str,
    "strategies": tuple,
    "imports": tuple,
    "distributions": dict,
    "not_portable": tuple,
    "recovered": tuple,
    "left_out": dict,
    "roots": dict,
    "oldest": int,
    "stateful": tuple,
    "has_check": bool,
}
_MOST_NAMED, _MOST_VARIABLES, _LONGEST_TEXT = 100, 2000, 200
_NO_NEEDS: tuple[Any, ...] = MINORS[0], frozenset(), frozenset()
_KEPT, _LARGEST_KEPT = 256, 4096

# Small payloads repeat a few manifests, and would spend much of their time on them.
_encoded: dict[tuple[Any, ...], bytes] = {}
_decoded: dict[bytes, dict[str, Any]] = {}


def encode(written: Written) -> bytes:
    summary = written.summary()
    # Plain data is saved by no strategy, and needs nothing.
    key = summary, _libraries().needs_of(written.session) if summary[1] else _NO_NEEDS
    data = _encoded.get(key)
    if data is None:
        data = _pack(*key[0], *key[1])
        _remember(_encoded, key, data, len(data))
    return data


@cache
def _libraries() -> Any:
    from .._pickler import libraries  # It reads the table of the standard library.

    return libraries


def _pack(
    named: frozenset[str],
    strategies: frozenset[str],
    not_portable: tuple[str, ...],
    recovered: tuple[str, ...],
    oldest: int,
    imported_inside: frozenset[str],
    stateful: frozenset[str],
) -> bytes:
    imports, distributions = sorted(named | imported_inside), {}
    if imports:
        from .distributions import distributions_of

        distributions = distributions_of(imports)
    values = {
        "python": PYTHON,
        "funcser": __version__,
        "strategies": sorted(strategies),
        "imports": imports,
        "distributions": distributions,
        "not_portable": not_portable[:_MOST_NAMED],
        "recovered": recovered[:_MOST_NAMED],
        "oldest": oldest,
        "stateful": sorted(stateful.intersection(distributions) - {"funcser"}),
    }
    fields = {name: value for name, value in values.items() if value}
    data: bytes = msgpack.packb(fields, unicode_errors="backslashreplace")
    if len(data) > MOST_MANIFEST_BYTES:
        raise SerializeError(f"the names of its {len(imports)} imports overflow the manifest.")
    return data


def with_variables(
    data: bytes, variables: dict[str, tuple[str, int]], left_out: dict[str, str]
) -> bytes:
    """The manifest of a namespace: each variable's type and size, and why others are not there."""
    fields, most = msgpack.unpackb(data), _MOST_VARIABLES
    largest = {*sorted(variables, key=lambda name: -variables[name][1])[:most]}
    fields["variables"] = {name: each for name, each in variables.items() if name in largest}
    fields["left_out"] = {name: left_out[name][:_LONGEST_TEXT] for name in [*left_out][:most]}
    full: bytes = msgpack.packb(fields, unicode_errors="backslashreplace")
    return full if len(full) <= MOST_MANIFEST_BYTES else data


def with_roots(data: bytes, roots: dict[str, str]) -> bytes:
    """The manifest of a checkpoint: what each root is, and the arrays within."""
    listed = {k[:_LONGEST_TEXT]: v[:_LONGEST_TEXT] for k, v in [*roots.items()][:_MOST_VARIABLES]}
    fields = {**msgpack.unpackb(data), "roots": listed}
    full: bytes = msgpack.packb(fields, unicode_errors="backslashreplace")
    return full if len(full) <= MOST_MANIFEST_BYTES else data


def with_check(data: bytes) -> bytes:
    marked: bytes = msgpack.packb({**msgpack.unpackb(data), "has_check": True})
    return marked


def decode(data: bytes) -> dict[str, Any]:
    """The known fields, each of the right type. The result is shared: do not change it."""
    fields = _decoded.get(data)
    if fields is None:
        fields = _unpack(data)
        _remember(_decoded, data, fields, len(data))
    return fields


def _unpack(data: bytes) -> dict[str, Any]:
    try:
        # Skipping builds nothing, and proves that every declared length is really there.
        scanner = msgpack.Unpacker(max_buffer_size=len(data) + 1)
        scanner.feed(data)
        scanner.skip()
        found = msgpack.unpackb(data, use_list=False)
    except (ValueError, TypeError, RecursionError, msgpack.UnpackException) as error:
        raise damaged(f"its manifest is malformed ({error!r})") from None
    if type(found) is not dict or "python" not in found or "funcser" not in found:
        raise damaged("its manifest does not name a writer")
    _check_depth(found)
    fields: dict[str, Any] = {name: found.get(name, kind()) for name, kind in _TYPES.items()}
    for name, value in fields.items():
        if type(value) is not _TYPES[name] or any(type(x) is not str for x in _children(value)):
            raise damaged(f"its manifest's {name!r} is of the wrong type")
    variables = fields["variables"] = found.get("variables", {})
    if type(variables) is not dict or not all(map(_is_variable, variables.items())):
        raise damaged("its manifest's 'variables' is of the wrong type")
    return fields


def _is_variable(entry: tuple[Any, Any]) -> bool:
    name, about = entry
    return type(about) is tuple and [*map(type, (name, *about))] == [str, str, int]


def _check_depth(root: object) -> None:
    level = [root]
    for _ in range(MOST_MANIFEST_DEPTH):
        level = [child for each in level for child in _children(each)]
    if any(type(each) in (tuple, dict) for each in level):
        raise damaged(f"its manifest nests more than {MOST_MANIFEST_DEPTH} deep")


def _children(value: Any) -> tuple[Any, ...]:
    if type(value) is dict:
        return (*value, *value.values())
    return value if type(value) is tuple else ()


def _remember(cache: dict[Any, Any], key: object, value: object, size: int) -> None:
    if size <= _LARGEST_KEPT:
        if len(cache) >= _KEPT:
            cache.clear()
        cache[key] = value
