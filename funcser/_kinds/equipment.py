"""What a program makes for itself at its start, and a checkpoint has no need to bring back."""

from __future__ import annotations

from types import FunctionType
from typing import Any

from .._policy.locating import is_local
from .._python import referents
from .._python.classes import functions_in
from .storage import Role, own_dict

# The package and the name of a base. None of these has state that a run depends on.
_WORKERS = frozenset(
    (
        ("_thread", "RLock"),
        ("_thread", "lock"),
        ("concurrent", "Executor"),
        ("distributed", "Client"),
        ("joblib", "Parallel"),
        ("multiprocessing", "BaseProcess"),
        ("multiprocessing", "Lock"),
        ("multiprocessing", "Pool"),
        ("threading", "Condition"),
        ("threading", "Thread"),
        ("torch", "ProcessGroup"),
    )
)
_LOADER, _LOADER_PARTS = (
    ("torch", "DataLoader"),
    ("_iterator", "dataset", "multiprocessing_context"),
)
_JAX_WRAPPERS = ("PjitFunction", "PmapFunction")
_JITTED = frozenset(
    (
        *((package, name) for package in ("jax", "jaxlib") for name in _JAX_WRAPPERS),
        ("numba", "Dispatcher"),
        ("numba", "DUFunc"),
    )
)
_COMPILERS = ("torch._dynamo", "torch._inductor", "torch._compile")
_MOST_WRAPPERS = 20


def _base_names(cls: type) -> set[tuple[str, str]]:
    return {(str(base.__module__).partition(".")[0], base.__name__) for base in cls.__mro__}


def is_worker(cls: type) -> bool:
    """A pool, thread or lock."""
    return not _WORKERS.isdisjoint(_base_names(cls))


def is_jitted(cls: type) -> bool:
    """A compiler's wrapper, which is as much code as the function in it."""
    return not _JITTED.isdisjoint(_base_names(cls))


def is_loader(cls: type) -> bool:
    return _LOADER in _base_names(cls)


def loader_parts(loader: object) -> list[Any]:
    """Its workers, which start again with each pass, and the data that it was made with."""
    return [part for name in _LOADER_PARTS if (part := vars(loader).get(name)) is not None]


def is_users_code(function: FunctionType) -> bool:
    """By where it was written. A library's wrapper takes the `__module__` of what it wraps."""
    return is_local(str(function.__globals__.get("__name__")))


def is_compiled(obj: object) -> bool:
    """Whether `torch.compile` made it. Its cells hold the compiler."""
    is_function = type(obj) is FunctionType and "__wrapped__" in vars(obj)
    return is_function and str(obj.__globals__.get("__name__")).startswith(_COMPILERS)  # type: ignore[attr-defined]


def is_machine_code(obj: object, role: str) -> bool:
    """A callable that a library made: compiled, or wrapped around a function."""
    if type(obj) is FunctionType:
        return "__wrapped__" in vars(obj) and not is_users_code(obj)
    return role in (Role.ROUTINE, Role.OPAQUE) and callable(obj)


def function_in(obj: Any) -> FunctionType | None:
    """The function itself, or the one that a cache or a compiler wraps."""
    for _ in range(_MOST_WRAPPERS):
        if not is_compiled(obj) and (found := functions_in(obj).get("")):
            return found
        if (obj := wrapped_by(obj)) is None:
            break
    return None


def wrapped_by(wrapper: object) -> Any:
    found = (own_dict(wrapper) or {}).get("__wrapped__") if callable(wrapper) else None
    if found is None and type(wrapper).__name__ in _JAX_WRAPPERS:  # A loaded one has no attributes.
        return wrapper.__getstate__().get("fun")  # type: ignore[attr-defined]
    return found


def function_within(wrapper: Any) -> FunctionType | None:
    """Like `function_in`, but a library's wrapper is not taken for the function itself."""
    is_wrapper = type(wrapper) is FunctionType and is_machine_code(wrapper, Role.FUNCTION)
    return function_in(wrapper.__wrapped__ if is_wrapper else wrapper)


def cache_clearer(wrapper: object) -> Any:
    """What makes an `lru_cache` or a `jax.jit` forget the results of earlier calls, or None."""
    names = [name for name in ("cache_clear", "clear_cache") if hasattr(type(wrapper), name)]
    return getattr(wrapper, names[0]) if names else None


def cached_results(wrapper: object) -> list[Any]:
    held = [each for each in referents(wrapper) if each is not own_dict(wrapper)]
    return held + [value for each in held if type(each) is dict for value in each.values()]
