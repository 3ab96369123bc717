"""wrapt's proxies and function wrappers, which refuse to be pickled unless a subclass says how."""

from __future__ import annotations

from typing import Any

from .._rebuild.stdlib import new_as_base
from .._rebuild.steps import last
from .kind import Kind, Reduction, Session
from .lookup import families
from .steps import Step
from .storage import Role

_FUNCTIONS = ("FunctionWrapper", "BoundFunctionWrapper")


def _is_wrapts(cls: type) -> bool:
    # Its classes answer `__module__` with a property, for their instances' sake.
    home = vars(cls).get("__module__", cls.__module__)
    return not isinstance(home, str) or home.partition(".")[0] in ("wrapt", "_wrappers")


def _base(cls: type, *names: str) -> Any:
    return next((b for b in reversed(cls.__mro__) if b.__name__ in names and _is_wrapts(b)), None)


def _proxy_reduce(session: Session, proxy: Any) -> Reduction:
    cls, wrapped = type(proxy), proxy.__wrapped__
    base = _base(cls, *_FUNCTIONS)
    if base is None:
        arguments = cls, _base(cls, "ObjectProxy"), wrapped
    elif proxy._self_parent is not None:
        bind = Step(getattr, (proxy._self_parent, "__get__"))
        return bind, (proxy._self_instance, getattr(proxy, "_self_owner", None))
    elif named := session.own_name(proxy):
        return named
    else:
        arguments = cls, base, wrapped, proxy._self_wrapper, proxy._self_enabled  # type: ignore[assignment]
    # Its `__dict__` is that of what it wraps, and only names like these are its own.
    own = getattr(proxy, "__self_dict__", {})
    steps = [Step(setattr, (proxy, *item)) for item in own.items() if item[0].startswith("_self_")]
    return new_as_base, arguments, steps or None, None, None, last


def _has_no_way_of_its_own(cls: type) -> bool:
    hooks = ("__reduce__", "__reduce_ex__")
    return all(_is_wrapts(b) for b in cls.__mro__[:-1] if any(hook in vars(b) for hook in hooks))


_PROXY = Kind(
    _proxy_reduce,
    covers=_has_no_way_of_its_own,
    copier=lambda cls: (
        families.instances.copy_instance if not _has_no_way_of_its_own(cls) else _copy
    ),
    role=Role.OPAQUE,
)


def _copy(copier: Any, proxy: Any) -> Any:
    return copier.rebuild(proxy, copier.reduction(proxy))


def kind_for(cls: type) -> Kind | None:
    # The others take more to make, or wrap nothing yet.
    special = ("PartialCallableObjectProxy", "WeakFunctionProxy", "AutoObjectProxy")
    return _PROXY if _base(cls, "ObjectProxy") and not _base(cls, *special) else None
