"""The public function."""

from __future__ import annotations

from collections.abc import Iterable
from types import ModuleType
from typing import Any, TypeVar

from .dispatch import StandardCopier
from .engine import ATOMS, Copier, are_atoms
from .errors import refusal_for
from .hooks import HookMemo, copy_within, release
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
            if type(flat) in ATOMS:
                return obj
            if type(flat) is list and are_atoms(map(type, flat)):
                return flat.copy()  # type: ignore[return-value]
        copier = StandardCopier(obj, {}, [])
    else:
        if type(memo) is HookMemo:
            if memo.copier is not None and not has_options:
                return copy_within(memo.copier, obj)  # type: ignore[no-any-return]
            memo = memo.real
        elif not hasattr(memo, "setdefault"):
            raise TypeError(f"memo must be a dict, not {type(memo).__name__}")
        copier = StandardCopier(obj, memo, memo.setdefault(id(memo), []))
        copier.has_outer_memo = True
    if has_options:
        _apply(copier, Options(share, copy))
    try:
        made: T = copier.run(obj)
        if copier.last_actions is not None:
            for action in copier.last_actions:
                action()
        return made
    except MemoryError:
        raise
    except Exception as error:
        raise refusal_for(error, obj, copier.trail) from error
    finally:
        if copier.tables is not None:
            release(copier)
            copier.close()


def _apply(copier: Copier, options: Options) -> None:
    copier.options = options
    if options.types:
        copier.exact, copier.handlers = {}, {}
    copier.kept += options.objects
    copier.memo.update((id(each), each) for each in options.objects)
