"""torch.fx's graph modules, whose code is generated again from their graphs."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from typing import Any

from torch import fx

from .._rebuild.generated import fx_module, fx_state
from .._rebuild.steps import last, set_attributes
from .instances import copy_instance
from .kind import Copier, Kind, Reduction, Session, Task, by_base
from .steps import Step
from .storage import ATOMS, UNNAMED, Edge, Role
from .torch_states import MODULE_STATE

# What a graph module makes again from its graph.
# Fake values, which `FakeTensorProp` makes again.
_TRACING = frozenset(("val", "example_value", "from_node", "unbacked_bindings"))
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
    # The graph comes first, as an attribute may hold its nodes.
    state: Any = {}, nodes, graph._codegen, graph._tracer_cls
    steps = [Step(fx_state, (module, state)), Step(set_attributes, (module, attributes))]
    if session.is_sent:
        steps += [Step(setattr, (n, "meta", _meta(session, n))) for n in graph.nodes if n.meta]
    return fx_module, (cls, type(module).__name__), steps, None, None, last


def _meta(session: Session, node: Any) -> dict[str, Any]:
    """What tracing left there, such as a fake tensor, often belongs to this process."""
    kept = {key: value for key, value in node.meta.items() if id(type(value)) in ATOMS}
    for key in sorted(node.meta.keys() - kept.keys() - _TRACING, key=str):
        if session.can_save(node.meta[key]):
            kept[key] = node.meta[key]
        else:
            cause = f"meta[{key!r}] of its nodes cannot be saved, and is left out."
            session.warn(node.graph.owning_module, cause, "Work it out again after loading.")
    return kept


def _is_owned(graph: Any) -> bool:
    return getattr(graph.owning_module, "_graph", None) is graph


def _graph_reduce(session: Session, graph: Any) -> Reduction:
    return (getattr, (graph.owning_module, "graph")) if _is_owned(graph) else NotImplemented


class _Positions(dict[int, tuple[Step, dict[int, int]]]):
    """By the id of a graph: the list of its nodes in the stream, and each node's place in that."""


def _node_reduce(session: Session, node: Any) -> Reduction:
    graph, known = node.graph, session.memory[_Positions] if session.remembers else _Positions()
    if not _is_owned(graph):
        return NotImplemented
    if id(graph) not in known:
        places = {id(each): place for place, each in enumerate(graph.nodes)}
        known[id(graph)] = Step(list, (Step(getattr, (graph, "nodes")),)), places
    nodes, places = known[id(graph)]
    return (operator.getitem, (nodes, places[id(node)])) if id(node) in places else NotImplemented


def _graph_copy(copier: Copier, obj: Any) -> Task:
    """Its own hook makes new nodes, and does not tell the memo which is which."""
    yield from copier.call_hook(obj, obj.__deepcopy__) or ()
    for old, new in zip(obj.nodes, copier.memo.get(id(obj), obj).nodes, strict=False):
        copier.memo.setdefault(id(old), new)
        copier.kept.append(old)


def _node_copy(copier: Copier, obj: Any) -> Task:
    yield obj.graph
    if id(obj) not in copier.memo:  # It was erased from its graph.
        yield from copy_instance(copier, obj) or ()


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
        type(made).__name__ = type(obj).__name__
        for name, part in copier.memo[id(vars(obj))].items():
            is_hook_table = "hook" in name and name.startswith(
                ("_forward", "_backward", "_is_full")
            )
            if is_hook_table or (name[0] != "_" and not hasattr(made, name)):
                vars(made)[name] = part


class _PartKind(Kind):
    """A graph or a node. They link to each other in compiled code, so none can be filled."""

    role = Role.OPAQUE
    copies_first = True

    def parts(self, obj: Any) -> Iterator[Edge]:
        yield UNNAMED, None, getattr(obj, "graph", obj).owning_module


_GRAPH_MODULE = Kind(
    _graph_module_reduce, copy=_graph_module_copy, copies_first=True, saver=lambda obj: MODULE_STATE
)

_GRAPH = _PartKind(_graph_reduce, copy=_graph_copy)
_NODE = _PartKind(_node_reduce, copy=_node_copy)
kind_for = by_base({fx.GraphModule: _GRAPH_MODULE, fx.Graph: _GRAPH, fx.Node: _NODE})
