"""statsmodels evaluates a formula again as it loads, among the globals of whoever calls it."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

from .._code.quotes import all_names
from .._policy.locating import namespace_of
from .._rebuild.instances import set_state_among
from .instances import InstanceKind
from .kind import Reduction, Session, by_base


def _scopes_of(data: Any) -> Iterator[Any]:
    """Where the formula's names were looked up. Only patsy remembers; formulaic does not."""
    spec = vars(data).get("model_spec") or vars(data).get("design_info")
    for factor in getattr(spec, "factor_infos", {}).values():
        if "eval_env" in factor.state:
            yield factor.state["eval_env"].namespace
    yield namespace_of(sys.modules.get("__main__"))


def _data_reduce(session: Session, data: Any) -> Reduction:
    value, formula = session.own_reduction(data), vars(data).get("formula")
    if type(formula) is not str:
        return value
    columns, names = getattr(vars(data).get("frame"), "columns", ()), {}
    for scope in _scopes_of(data):
        for name in all_names(formula):
            if name not in columns and name not in names and scope.get(name) is not None:
                names[name] = scope[name]
    names = {name: found for name, found in names.items() if session.can_save(found)}
    return (*value[:2], (value[2], names), None, None, set_state_among) if names else value


MODEL_DATA = InstanceKind(_data_reduce)
kind_for = by_base({"statsmodels.base.data.ModelData": MODEL_DATA})
