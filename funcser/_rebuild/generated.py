"""Have a library generate its code again."""

from __future__ import annotations

from typing import Any

from .._wire import wire
from .names import module


@wire
def numba_object(cls: Any, state: dict[str, Any]) -> Any:
    if "uuid" in state:
        state = {**state, "uuid": str(module("uuid").uuid4())}
    return cls._rebuild(**state)


@wire
def fx_module(cls: Any, name: str) -> Any:
    made = cls.__new__(cls)
    fx = module("torch.fx")
    fx.GraphModule.__init__(made, {}, fx.Graph(), name)
    return made


@wire
def fx_state(target: Any, state: tuple[dict[str, Any], list[Any], Any, Any]) -> None:
    """Takes the attributes, the nodes, the code generator and the tracer's class."""
    attributes, nodes, generator, tracer = state
    fx = module("torch.fx")
    vars(target).update(attributes)
    graph = fx.Graph(tracer_cls=tracer)
    made: dict[str, Any] = {}

    def linked(arguments: Any) -> Any:
        return fx.node.map_aggregate(
            arguments, lambda each: made[min(each)] if type(each) is frozenset else each
        )

    for name, operation, callee, arguments, keywords, kind in nodes:
        made[name] = graph.create_node(
            operation, callee, linked(arguments), linked(keywords), name, kind
        )
    graph.set_codegen(generator)
    target.graph = graph


@wire
def keras_object(load: Any, archive: Any, custom: dict[str, Any]) -> Any:
    with module("keras").saving.custom_object_scope(custom):
        return load(archive)


@wire
def struct_class(
    fields: dict[str, dict[str, Any]],
    options: dict[str, Any],
    meta: Any,
    name: str,
    bases: tuple[type, ...],
    space: dict[str, Any],
) -> Any:
    """The fields' types come later, with the annotations: msgspec reads those at first use."""
    field = module("msgspec").field
    space = {key: value for key, value in space.items() if key != "__slots__"}
    space |= {key: field(**given) for key, given in fields.items()}
    space["__annotations__"] = dict.fromkeys(fields, object)
    if "__post_init__" in space:
        # The metaclass keeps what it finds now, and the method is yet to come.
        space["__post_init__"] = lambda self: type(self).__post_init__(self)
    return meta(name, bases, space, **options)


@wire
def mapped_class(cls: Any, registry: Any, table: Any, options: dict[str, Any], init: Any) -> Any:
    """The SQLAlchemy mapper of a class, which is mapped now unless this process has done so."""
    if "__mapper__" not in vars(cls):
        if init is not object.__init__:
            type.__setattr__(cls, "__init__", init)
        registry.map_imperatively(cls, table, **options)
    return cls.__mapper__
