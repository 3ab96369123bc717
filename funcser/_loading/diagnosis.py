"""After a load has failed on one name, report all the names that it would fail on."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._errors import (
    DeserializeError,
    MissingAttributeError,
    MissingModuleError,
    MissingNameError,
    NotAllowedError,
)
from .._policy.policy import DEFAULT
from .._python.versions import PYTHON
from .._rebuild.names import registered
from .._wire import MODULE as WIRE
from .resolver import Resolver
from .scan import HIDDEN, MODULE, REGISTRY, Name, Scan
from .source import Source

_USERS_SHOWN = 5
_REMEDY = (
    "Install what is missing, follow a move with Policy(rename=...), or pass placeholders=True "
    "to load the rest."
)


def diagnose(
    error: Exception,
    origin: Any,
    resolver: Resolver | None,
    writer: str | None,
    distributions: Mapping[str, str],
) -> Exception:
    """A fuller error than `error`, or that very one. `origin` is what `Source` takes."""
    resolver = resolver or Resolver(DEFAULT)
    with Source(origin).again() as file:
        scan = None if file is None else Scan(file).run()
    names = list(scan.names.values()) if scan else []
    if not isinstance(error, DeserializeError):
        lost = getattr(error, "name", None)
        if not any(each.is_attribute and each.qualname.endswith(f".{lost}") for each in names):
            return error
    problems = _problems(error, names, resolver)
    if isinstance(error, NotAllowedError):
        return _refusal(error, problems, scan if resolver.forbids_code else None)
    missing = {
        name: cause for name, cause in problems.items() if type(cause) is not NotAllowedError
    }
    if not missing and (scan is not None or not isinstance(error, MissingNameError)):
        return error
    writers = [writer] if writer else list(scan.pythons if scan else ())
    return _absence(error, missing, writers, distributions)


def resolve(name: Name, resolver: Resolver) -> Any:
    if name.is_implied:
        resolver = Resolver(DEFAULT)
    if name.kind == MODULE:
        return resolver.module(name.module)
    if name.kind == REGISTRY:
        return registered(name.qualname)
    if name.kind == HIDDEN:
        return resolver.hidden_type(name.qualname)
    return resolver.find(name.module, name.qualname)


def _problems(error: Exception, names: list[Name], resolver: Resolver) -> dict[Name, Exception]:
    problems: dict[Name, Exception] = {}
    # Importing a broken module again would run its first half again.
    broken: dict[str, Exception] = {}
    if isinstance(error, MissingModuleError):
        broken[error.missing[0].partition(":")[0]] = error
    for name in names:
        try:
            if name.module in broken and not resolver.redirects(name.module):
                problems[name] = broken[name.module]
            else:
                resolve(name, resolver)
        except Exception as failure:
            if name.module == WIRE and isinstance(failure, MissingModuleError):
                continue  # The library that it needs is among the names.
            problems[name] = failure
            if isinstance(failure, MissingModuleError) or not isinstance(failure, DeserializeError):
                broken[name.module] = failure
    return problems


def _absence(
    error: Exception,
    missing: dict[Name, Exception],
    writers: list[str],
    distributions: Mapping[str, str],
) -> Exception:
    saved = f", saved on Python {' and '.join(writers)}," if writers else ""
    lines = [f"cannot load this payload{saved} on Python {PYTHON}, which lacks what it names:"]
    for name, cause in missing.items():
        text = cause if isinstance(cause, DeserializeError) else f"importing it raised {cause!r}"
        had = distributions.get(name.module.partition(".")[0])
        lines.append(f"{name}{_users(name)}: {text}" + (f"; the writer had {had}" if had else ""))
    keys = list(map(str, missing))
    if isinstance(error, MissingNameError) and str(error) not in map(str, missing.values()):
        lines.append(str(error))
        keys = keys or list(error.missing)
    kind = type(error) if isinstance(error, MissingNameError) else MissingAttributeError
    report = kind("\n  ".join([*lines, _REMEDY]), keys)
    if isinstance(report, ImportError) and isinstance(error, ImportError):
        report.name = error.name
    return report


def _refusal(
    error: NotAllowedError, problems: dict[Name, Exception], scan: Scan | None
) -> Exception:
    code = [f"{each.label}, saved by value" for each in scan.definitions] if scan else []
    refused = [
        f"{item}{_users(name)}"
        for name, cause in problems.items()
        if isinstance(cause, NotAllowedError) and not (code and name.module == WIRE)
        for item in cause.refused
    ]
    listed = {item for each in problems.values() for item in getattr(each, "refused", ())}
    first = [item for item in error.refused if item not in listed]
    return NotAllowedError(*dict.fromkeys([*first, *code, *refused]))


def _users(name: Name) -> str:
    users = list(name.needed_by)
    if len(users) > _USERS_SHOWN:
        users[_USERS_SHOWN:] = [f"{len(users) - _USERS_SHOWN} more"]
    return f", needed by {', '.join(users)}" if users else ""
