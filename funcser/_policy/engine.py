"""Try a policy's strategies on one object, in order."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from types import CodeType, FunctionType, ModuleType

from .._errors import NO_RULE, NOT_A_DEFINITION, NOT_PYTHON, NOT_REGISTERED, SerializeError
from .._python.versions import PYTHON
from .._registry import registrations
from .._types import Any
from .by_value import BytecodeStrategy, SourceStrategy, ValuePlan, is_native
from .imports import ImportPlan, ImportStrategy, RegistryStrategy, refuse_module
from .locating import is_local, namespace_of, resolve
from .protocol import Context, Plan, Refusal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .._policy.policy import Policy

    # Says why the object cannot be saved by that plan, or None if it can.
    Trial = Callable[[Any, "Choice"], str | None]

_IMPORT = ImportStrategy()
_REGISTRY = RegistryStrategy()
_BUILT_IN = {each.name: each for each in (_IMPORT, BytecodeStrategy(), SourceStrategy(), _REGISTRY)}


class Choice:
    """The strategy that accepted an object, and why those before it refused."""

    __slots__ = ("plan", "refusals", "strategy")

    def __init__(self, strategy: str, plan: Plan, refusals: dict[str, str]) -> None:
        self.strategy, self.plan, self.refusals = strategy, plan, refusals


class _Lineup:
    """An order, with its names resolved."""

    def __init__(self, policy: Policy, order: Iterable[Any]) -> None:
        self.strategies = [_strategy(each) for each in order]
        self.context = Context(policy, tuple(each.name for each in self.strategies))
        kept = [name for name in self.context.order if name in ("import", "bytecode", "source")]
        self.imports_first = kept[:1] == ["import"]
        self.last_outsider = max(
            (i for i, each in enumerate(self.strategies) if _BUILT_IN.get(each.name) is not each),
            default=-1,
        )


class Engine:
    """A policy, made ready to choose."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.usual = _Lineup(policy, policy.order)
        self.context = self.usual.context
        self.rules = [(target, _Lineup(policy, order)) for target, order in policy.rules]
        # Then a function that is neither importable nor registered needs no deliberation.
        self.plain = (
            policy.order[:3] == ("import", "bytecode", "source")
            and self.usual.last_outsider < 0
            and not self.rules
        )

    def choose(self, obj: Any, trial: Trial, is_root: bool = False) -> Choice | None:
        """Choose for a definition, or for any object that is registered or under a rule.

        None means that no strategy wants an ordinary object, so it is saved as usual.
        """
        registration = registrations.get(id(obj))
        if registration is not None and registration.pin:
            return Choice("registry", _planned(_REGISTRY.plan(obj, self.context)), {})
        target, lineup = self._rule_for(obj)
        if lineup is self.usual and not self.plain and not is_root:
            plan = self._library_plan(obj)
            if plan is not None:
                return Choice("import", plan, {})
        refusals: dict[str, str] = {}
        for position, strategy in enumerate(lineup.strategies):
            answer = self._ask(strategy, obj, lineup.context, trial)
            if isinstance(answer, Plan):
                choice = Choice(strategy.name, answer, refusals)
                has_fallback = position < lineup.last_outsider or (
                    registration is not None and "registry" in lineup.context.order[position + 1 :]
                )
                failure = trial(obj, choice) if has_fallback and type(answer) is ValuePlan else None
                if failure is None:
                    return choice
                answer = Refusal(failure)
            refusals[strategy.name] = answer.reason
        return self._last_resort(obj, refusals, named=target is obj)

    def reference(self, obj: object, home: str, name: str) -> Plan | None:
        """For an instance that module `home` holds as `name`: that name, if it is to go by it.

        A rule for the module covers all that it holds. The usual order is for code alone.
        """
        if self.refusal_of(home) is not None:
            return None
        lineup = self._rule_for(obj)[1]
        if lineup is self.usual:
            lineup = self._rule_for(sys.modules.get(home))[1]
        if lineup.imports_first or (lineup is self.usual and not _is_local_code(obj, home)):
            return ImportPlan(home, name)
        return None

    def own_name(self, obj: object) -> Plan | None:
        """`reference`, for an object that knows its name, as a cached function does."""
        plan = _IMPORT.plan(obj, self.context)
        return self.reference(obj, *plan.args) if type(plan) is ImportPlan else None

    def refusal_of(self, module: str) -> Refusal | None:
        return refuse_module(module, self.context)

    def _ask(self, strategy: Any, obj: Any, context: Context, trial: Trial) -> Plan | Refusal:
        answer = strategy.plan(obj, context)
        if isinstance(answer, tuple) and len(answer) == 2:
            answer = Plan(*answer)
        if isinstance(answer, Refusal):
            return answer
        if not isinstance(answer, Plan):
            raise TypeError(f"strategy {strategy.name!r} gave {answer!r}, not a Plan or a Refusal")
        if self.policy.portable and not answer.portable:
            record = answer.record if isinstance(answer, ValuePlan) else None
            why = f" ({record.why_no_source})" if record else ""
            return Refusal(f"portable=True, and only Python {PYTHON} could load it{why}")
        if type(answer) is ImportPlan and (self.rules or registrations):
            return self._refuse_with_owner(answer, trial) or answer
        if _BUILT_IN.get(strategy.name) is not strategy:
            rebuild = _IMPORT.plan(getattr(answer.rebuild, "__func__", answer.rebuild), context)
            if isinstance(rebuild, Refusal) and type(answer.rebuild) is FunctionType:
                return Refusal(f"its rebuild function is not importable: {rebuild.reason}")
        return answer

    def _refuse_with_owner(self, plan: ImportPlan, trial: Trial) -> Refusal | None:
        """A method cannot be found by name if its class is not."""
        owner_name = plan.args[-1].rpartition(".")[0] if len(plan.args) == 2 else ""
        owner = resolve(plan.module, owner_name) if owner_name else None
        if isinstance(owner, type) and self._rule_for(owner)[1] is not self.usual:
            choice = self.choose(owner, trial)
            if choice is not None and choice.strategy != "import":
                return Refusal(f"its class {owner_name} is saved by {choice.strategy}")
        return None

    def _library_plan(self, obj: Any) -> Plan | None:
        """Libraries are what code runs on: no order copies them unless it is asked to."""
        plan = _IMPORT.plan(obj, self.context)
        if isinstance(plan, Refusal) or (isinstance(plan, ImportPlan) and is_local(plan.module)):
            return None
        return plan

    def _last_resort(self, obj: Any, refusals: dict[str, str], named: bool) -> Choice | None:
        if not is_definition(obj) and not named:
            return None
        if is_native(obj):
            plan = _IMPORT.plan(obj, Context(self.policy.replace(by_value=()), ()))
            if isinstance(plan, Plan):
                return Choice("import", plan, refusals)
        raise SerializeError(
            f"no strategy can save {describe(obj)}.",
            reasons=refusals,
            remedy="Move it to a module that the reader imports, or save it by name with "
            "funcser.register(name, obj).",
        )

    def _rule_for(self, obj: object) -> tuple[object, _Lineup]:
        for target, lineup in self.rules:
            if _matches(target, obj):
                return target, lineup
        return None, self.usual

    def refusals_for(self, obj: object) -> dict[str, str]:
        """What each strategy has to say of an ordinary object that pickle cannot save."""
        reasons = {"import": NOT_A_DEFINITION, "registry": NOT_REGISTERED}
        reasons |= dict.fromkeys(("bytecode", "source"), NOT_PYTHON)
        order = self._rule_for(obj)[1].context.order
        return {name: reasons.get(name, NO_RULE) for name in order}

    def has_rule_for(self, obj: object) -> bool:
        return self._rule_for(obj)[1] is not self.usual


def engine_of(policy: Policy) -> Engine:
    if policy._engine is None:
        object.__setattr__(policy, "_engine", Engine(policy))
    return policy._engine  # type: ignore[no-any-return]


def is_definition(obj: object) -> bool:
    return issubclass(type(obj), (FunctionType, type, ModuleType, CodeType))


def describe(obj: Any) -> str:
    """Name an object for a message, without running its code."""
    kind = type(obj)
    if kind is FunctionType:
        return f"function {obj.__qualname__}"
    if kind is CodeType:
        return f"code {obj.co_name}"
    if issubclass(kind, ModuleType):
        return f"module {namespace_of(obj).get('__name__')}"
    if issubclass(kind, type):
        return f"class {obj.__qualname__}"
    prefix = "" if kind.__module__ in ("builtins", "__main__") else f"{kind.__module__}."
    return f"{prefix}{kind.__qualname__} object"


def _is_local_code(obj: object, home: str) -> bool:
    return is_local(home) and type(getattr(obj, "__wrapped__", None)) is FunctionType


def _planned(answer: Plan | Refusal) -> Plan:
    assert isinstance(answer, Plan)
    return answer


def _strategy(each: Any) -> Any:
    if not isinstance(each, str):
        return each
    if each in _BUILT_IN:
        return _BUILT_IN[each]
    from .delegates import DelegateStrategy

    return DelegateStrategy(each)


def _matches(target: Any, obj: Any) -> bool:
    kind = type(obj)
    if isinstance(target, str):
        from fnmatch import fnmatchcase

        home = _module_name(obj)
        return any(fnmatchcase(home, p) for p in (target, f"{target}.*", target.removesuffix(".*")))
    if target is obj:
        return True
    if isinstance(target, ModuleType):
        return _matches(target.__name__, obj)
    if not isinstance(target, type):
        return False
    if kind is FunctionType and obj.__module__ == target.__module__:
        return target is kind or bool(obj.__qualname__.startswith(f"{target.__qualname__}."))
    return issubclass(kind, target) or (issubclass(kind, type) and issubclass(obj, target))


def _module_name(obj: Any) -> str:
    if issubclass(type(obj), ModuleType):
        return str(namespace_of(obj).get("__name__"))
    return str(getattr(obj, "__module__", "")) if is_definition(obj) else ""
