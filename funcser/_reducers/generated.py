"""Objects of libraries that generate code, and hide it from pickle or pickle it privately."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

from .._policy.imports import ImportStrategy
from .._policy.protocol import Plan
from .._rebuild.generated import fx_module, fx_state, numba_object
from .._rebuild.steps import set_attributes

if TYPE_CHECKING:
    from .session import Handler, Reduction, Session

# What a graph module makes again from its graph.
_FX_DERIVED = ("_graph", "_code", "_lineno_map", "_prologue_start")


def handler_for(session: Session, cls: type) -> Handler | None:
    bases = {f"{base.__module__}.{base.__name__}" for base in cls.__mro__}
    return next((handler for name, handler in _HANDLERS.items() if name in bases), None)


def _template_reduce(session: Session, template: Any) -> Reduction:
    # Its __new__ compiles a text, which it does not keep.
    state = {**vars(template), "_module": None, "_uptodate": None}
    return object.__new__, (type(template),), state, None, None, set_attributes


def _numba_reduce(session: Session, compiled: Any) -> Reduction:
    plan = ImportStrategy().plan(compiled, session.engine.context)
    if isinstance(plan, Plan):
        return session.follow(plan)
    session.imports.add("numba")
    state = dict(compiled._reduce_states())
    if "uuid" in state:
        state["uuid"] = None  # numba would hand back an earlier load, with that one's captures.
    return numba_object, (compiled._reduce_class(), state)


def _graph_module_reduce(session: Session, module: Any) -> Reduction:
    """Its own way traces the generated code again, and needs every target to be importable."""
    session.imports.add("torch")
    graph, fx = module.graph, sys.modules["torch.fx"]

    def marked(arguments: Any) -> Any:
        # No argument of a node is a set, so one can stand for a node.
        return _plain(fx.node.map_arg(arguments, lambda node: frozenset([node.name])))

    nodes = [
        (node.name, node.op, node.target, marked(node.args), marked(node.kwargs), node.type)
        for node in graph.nodes
    ]
    # Each graph module has a class of its own, made for it.
    cls = next(b for b in type(module).__mro__ if not b.__qualname__.endswith("GraphModuleImpl"))
    attributes = {key: value for key, value in vars(module).items() if key not in _FX_DERIVED}
    state = attributes, nodes, graph._codegen, graph._tracer_cls
    return fx_module, (cls, type(module).__name__), state, None, None, fx_state


def _plain(value: Any) -> Any:
    """fx's immutable lists and dicts, as ordinary ones."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list) or type(value) is tuple:
        return (tuple if type(value) is tuple else list)(map(_plain, value))
    return value


_HANDLERS: dict[str, Handler] = {
    "jinja2.environment.Template": _template_reduce,
    "numba.core.serialize.ReduceMixin": _numba_reduce,
    "torch.fx.graph_module.GraphModule": _graph_module_reduce,
}
