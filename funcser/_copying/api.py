"""The public function."""

from __future__ import annotations

from collections.abc import Iterable
from types import ModuleType
from typing import Any, TypeVar

from .._kinds.storage import ATOM_TYPES, are_atom_types
from .._python.frames import raise_if_interruption
from .copier import Copier
from .errors import refusal_for
from .hooks import HookMemo, copy_within
from .options import Options

T = TypeVar("T")
_NOTHING = ()


def deepcopy(
    obj: T,
    memo: dict[Any, Any] | None = None,
    *,
    share: Iterable[object] = _NOTHING,
    copy: Iterable[ModuleType | str] = _NOTHING,
) -> T:
    """Like `copy.deepcopy`, but at any depth, and closures and run-time modules are copied too.

    `share` lists objects, and types whose instances, are left alone. `copy` lists imported
    pure-Python modules to copy after all. What cannot be copied raises a SerializeError with
    its path, which is also of the type that `copy.deepcopy` would raise.
    """
    has_options = share is not _NOTHING or copy is not _NOTHING
    if memo is None:
        if not has_options:
            flat: Any = obj
            if type(flat) in ATOM_TYPES:
                return obj
            if type(flat) is list and are_atom_types(map(type, flat)):
                return flat.copy()  # type: ignore[return-value]
        copier = Copier(obj, {}, [])
    else:
        if type(memo) is HookMemo:
            if memo.copier is not None and not has_options:
                return copy_within(memo.copier, obj)  # type: ignore[no-any-return]
            memo = memo.real
        elif not hasattr(memo, "setdefault"):
            raise TypeError(f"memo must be a dict, not {type(memo).__name__}")
        copier = Copier(obj, memo, memo.setdefault(id(memo), []))
        copier.has_outer_memo = True
    if has_options:
        _apply(copier, Options(share, copy))
    try:
        made: T = copier.run(obj)
        if copier.last_actions is not None:
            for action in copier.last_actions:
                action()
        return made
    except Exception as error:
        raise_if_interruption(error)
        raise refusal_for(error, obj, copier.trail) from error
    finally:
        if copier.hook_memo is not None or copier.last_actions or copier.has_paused_collector:
            copier.close()


def _apply(copier: Copier, options: Options) -> None:
    copier.options = options
    if options.types:
        copier.exact, copier.handlers = {}, {}
    copier.kept += options.objects
    copier.memo.update((id(each), each) for each in options.objects)
