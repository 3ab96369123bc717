"""What to try when saving, in which order, and what a load may do."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from types import MappingProxyType, ModuleType

from .._python.versions import MINORS
from .._registry import by_value_modules
from .._types import Any, NoReturn
from .locating import is_local

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .protocol import Strategy

    Order = tuple[str | Strategy, ...]

STRATEGY_NAMES = ("import", "bytecode", "source", "registry", "cloudpickle", "dill")
DEFAULT_ORDER = STRATEGY_NAMES[:4]
_FIELDS = (
    *("order", "by_value", "rules", "portable", "rename", "allow_code", "allow"),
    *("strict", "isolate", "target"),
)


class Policy:
    """How to save and load. Immutable: derive one from another with `replace`.

    order: strategies to try for each function, class and module, as names or `Strategy` objects.
    by_value: modules to ship rather than import; "local" is all that is not installed or stdlib.
    rules: `(object | type | module pattern, order)` pairs; the first match replaces `order`.
    portable: refuse to save code that only this Python could load.
    rename: at load, `{"old.pkg": "new.pkg", "old.pkg:Name": obj}`.
    allow_code, allow: what a load may do.
    strict: raise a `FidelityWarning` as an error, at save and at load.
    target: a version such as "3.10": refuse to save what that Python could not run.
    isolate: at load, make classes of its own, and neither reuse nor change those of earlier loads.
    """

    __module__ = "funcser"
    __slots__ = (*_FIELDS, "_engine")

    order: Order
    by_value: tuple[str, ...]
    rules: tuple[tuple[object, Order], ...]
    portable: bool
    rename: Mapping[str, object]
    allow_code: bool
    allow: tuple[object, ...] | None
    strict: bool
    target: str | None
    isolate: bool
    _engine: Any

    def __init__(
        self,
        order: Iterable[str | Strategy] | str = DEFAULT_ORDER,
        by_value: Iterable[str | ModuleType] | str | ModuleType = (),
        rules: Iterable[tuple[object, Iterable[str | Strategy] | str]] = (),
        portable: bool = False,
        rename: Mapping[str, object] = MappingProxyType({}),
        allow_code: bool = True,
        allow: Iterable[object] | None = None,
        strict: bool = False,
        isolate: bool = False,
        target: str | None = None,
    ) -> None:
        values = (
            _checked_order(order),
            tuple(map(_checked_module, _several(by_value))),
            tuple(map(_checked_rule, rules.items() if isinstance(rules, Mapping) else rules)),
            bool(portable),
            _checked_rename(rename),
            bool(allow_code),
            None if allow is None else _several(allow),
            bool(strict),
            bool(isolate),
            _checked_target(target),
        )
        for name, value in zip(self.__slots__, (*values, None), strict=True):
            object.__setattr__(self, name, value)

    def replace(self, **changes: Any) -> Policy:
        """A policy like this one, but for `changes`."""
        return Policy(**{**self._arguments(), **changes})

    __replace__ = replace

    def by_value_covers(self, module: str) -> bool:
        """Whether the module of this name is to be shipped rather than imported."""
        named = self.by_value
        if not (named or by_value_modules) or module.partition(".")[0] == "funcser":
            return False
        if "local" in named and is_local(module):
            return True
        while module:
            if module in by_value_modules or module in named:
                return True
            module = module.rpartition(".")[0]
        return False

    def _arguments(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _FIELDS} | {"rename": dict(self.rename)}

    def __setattr__(self, name: str, value: object = None) -> NoReturn:
        raise AttributeError(f"a Policy is immutable: use policy.replace({name}=...)")

    __delattr__ = __setattr__

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Policy) and self._arguments() == other._arguments()

    def __hash__(self) -> int:
        return hash((self.by_value, self.portable, self.allow_code, frozenset(self.rename)))

    def __reduce__(self) -> tuple[Any, ...]:
        # An older funcser can still load a policy that uses nothing new.
        values = list(self._arguments().values())
        while len(values) > _FIELDS.index("strict") and not values[-1]:
            values.pop()
        return Policy, tuple(values)

    def __repr__(self) -> str:
        usual = DEFAULT._arguments()
        shown = [f"{k}={v!r}" for k, v in self._arguments().items() if v != usual[k]]
        return f"Policy({', '.join(shown)})"


def checked(policy: Policy | None) -> Policy:
    """The policy that a public function was given, or the default."""
    if policy is None:
        return DEFAULT
    if not isinstance(policy, Policy):
        raise TypeError(f"policy must be a funcser.Policy or None, not {policy!r}")
    return policy


def _several(value: Any) -> tuple[Any, ...]:
    single = isinstance(value, str | type) or not isinstance(value, Iterable)
    return (value,) if single else tuple(value)


def _checked_order(order: object) -> Order:
    strategies = _several(order)
    if not strategies:
        raise ValueError("an order needs at least one strategy")
    for each in strategies:
        if isinstance(each, str):
            if each not in STRATEGY_NAMES:
                raise ValueError(f"unknown strategy {each!r}: choose from {STRATEGY_NAMES}")
        elif isinstance(each, type):
            raise TypeError(f"an order holds strategy objects: write {each.__name__}()")
        elif not (isinstance(getattr(each, "name", None), str) and hasattr(each, "plan")):
            raise TypeError(f"{each!r} is not a strategy: it needs a name and a plan method")
    return strategies


def _checked_module(module: object) -> str:
    if isinstance(module, ModuleType):
        return module.__name__
    if not isinstance(module, str) or not module:
        raise TypeError(f'by_value takes module names or "local", not {module!r}')
    return module


def _checked_rule(rule: Any) -> tuple[object, Order]:
    if not isinstance(rule, tuple | list) or len(rule) != 2:
        raise TypeError(f"a rule is a (target, order) pair, not {rule!r}")
    return rule[0], _checked_order(rule[1])


def _checked_target(target: object) -> str | None:
    if target is None:
        return None
    if not isinstance(target, str | tuple):
        raise TypeError(f'target must be a string such as "3.10", not {target!r}')
    parts = target.split(".") if isinstance(target, str) else map(str, target)
    version, known = ".".join([*parts][:2]), [f"3.{minor}" for minor in MINORS]
    if version not in known:
        raise ValueError(f'target must be from "{known[0]}" to "{known[-1]}", not {target!r}')
    return version


def _checked_rename(rename: Mapping[str, object]) -> Mapping[str, object]:
    copy = dict(rename or {})
    for old, new in copy.items():
        if not isinstance(old, str) or not old:
            raise TypeError(f'rename keys are "module" or "module:Name" strings, not {old!r}')
        if ":" not in old and not isinstance(new, str | ModuleType):
            raise TypeError(f"the module {old!r} must be renamed to a module name, not {new!r}")
    return MappingProxyType(copy)


DEFAULT = Policy()
