"""pydantic remembers the scopes in which things were defined; only the names in use travel."""

from __future__ import annotations

from typing import Any

from .._rebuild.steps import set_attributes
from .kind import Kind, Reduction, Session, by_base
from .lookup import families
from .storage import stored_attributes
from .surroundings import annotated_words

_PARENT = "__pydantic_parent_namespace__"


def adapt_class(cls: Any, attributes: dict[str, Any]) -> None:
    remembered = attributes.get(_PARENT) or {}
    if attributes["__pydantic_complete__"] is False:
        # It builds itself on first use, and looks here as well as in its module.
        attributes[_PARENT] = {**attributes.get(".scope", {}), **remembered}
    elif remembered:
        words = annotated_words(attributes.get(".annotations", {}))
        attributes[_PARENT] = {name: value for name, value in remembered.items() if name in words}
    if attributes.get("__pydantic_generic_metadata__", {}).get("origin") is not None:
        attributes[".pydantic_generic"] = None


def _call_reduce(session: Session, wrapper: Any) -> Reduction:
    state = stored_attributes(wrapper)
    if state.get("__pydantic_complete__") and "ns_resolver" in state:
        state["ns_resolver"] = type(state["ns_resolver"])()
    return object.__new__, (type(wrapper),), state, None, None, set_attributes


def adapt_shape(cls: type, entries: dict[str, Any]) -> None:
    """A model counts by its schema. Its signature and its setters are made when first used."""
    for name in ("__signature__", "__pydantic_setattr_handlers__"):
        entries.pop(name, None)
    if "__pydantic_core_schema__" in entries:
        schema = entries["__pydantic_core_schema__"]
        entries["__pydantic_core_schema__"] = families.derived.schema_shape(schema)


_CALL = "pydantic._internal._validate_call.ValidateCallWrapper"
kind_for = by_base({_CALL: Kind(_call_reduce)})
