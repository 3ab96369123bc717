"""torch.fx's graph modules, whose code is generated again from their graphs."""

from __future__ import annotations

from typing import Any

from torch import fx

from .._rebuild.generated import fx_module, fx_state
from .kind import Copier, Kind, Reduction, Session, Task, by_base
from .torch_states import MODULE_STATE

# What a graph module makes again from its graph.
_FX_DERIVED = ("_graph", "_code", "_lineno_map", "_prologue_start")


def _graph_module_reduce(session: Session, module: Any) -> Reduction:
    """Its own way traces the generated code again, and needs every target to be importable."""
    session.imports.add("torch")
    graph = module.graph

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


def _graph_module_copy(copier: Copier, obj: Any) -> Task:
    """Its own hook drops forward and backward hooks, and attributes that the graph does not use."""
    yield from copier.call_hook(obj, obj.__deepcopy__) or ()
    made = copier.memo.get(id(obj), obj)
    if made is not obj and id(vars(obj)) in copier.memo:
        for name, part in copier.memo[id(vars(obj))].items():
            is_hook_table = "hook" in name and name.startswith(
                ("_forward", "_backward", "_is_full")
            )
            if is_hook_table or (name[0] != "_" and not hasattr(made, name)):
                vars(made)[name] = part


_GRAPH_MODULE = Kind(
    _graph_module_reduce, copy=_graph_module_copy, copies_first=True, saver=lambda obj: MODULE_STATE
)

kind_for = by_base({fx.GraphModule: _GRAPH_MODULE})
