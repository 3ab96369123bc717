"""torch: parameters stay tied, and the hooks of tensors and graph modules follow the copy."""

from __future__ import annotations

from collections import OrderedDict
from typing import Any

from .engine import Copier, Handler, Task, copy_values
from .hooks import call_hook
from .instances import copy_attributes

torch: Any = __import__("torch")
_HOOK_TABLES = ("_backward_hooks", "_post_accumulate_grad_hooks")


def handler_for(cls: type) -> Handler | None:
    if any(base.__module__ == "torch.fx.graph_module" for base in cls.__mro__):
        return copy_graph_module if issubclass(cls, torch.fx.GraphModule) else None
    return copy_tensor if issubclass(cls, torch.Tensor) else None


def copy_graph_module(copier: Copier, obj: Any) -> Task:
    """Its own hook drops forward and backward hooks, and attributes that the graph does not use."""
    yield from call_hook(copier, obj, obj.__deepcopy__) or ()
    made = copier.memo.get(id(obj), obj)
    if made is not obj and id(vars(obj)) in copier.memo:
        for name, part in copier.memo[id(vars(obj))].items():
            is_hook_table = "hook" in name and name.startswith(
                ("_forward", "_backward", "_is_full")
            )
            if is_hook_table or (name[0] != "_" and not hasattr(made, name)):
                vars(made)[name] = part


def copy_tensor(copier: Copier, obj: Any) -> Task:
    memo = copier.memo
    if type(obj) is torch.nn.Parameter and obj.layout is torch.strided:
        # A parameter's own hook clones its data, and so unties it from other views.
        data = obj.data
        copier.kept.append(data)
        memo[id(obj)] = torch.nn.Parameter(data.__deepcopy__(memo), obj.requires_grad)
        yield from copy_attributes(copier, vars(obj), memo[id(obj)])
    else:
        yield from call_hook(copier, obj, obj.__deepcopy__) or ()
    made = memo.get(id(obj), obj)
    for name in _HOOK_TABLES if made is not obj else ():
        hooks = getattr(obj, name, None)
        if hooks and not getattr(made, name):
            if id(hooks) not in memo:
                copier.kept.append(hooks)
                memo[id(hooks)] = OrderedDict()
                yield from copy_values(copier, hooks, memo[id(hooks)])
            setattr(made, name, memo[id(hooks)])
