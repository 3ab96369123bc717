"""Save the name under which an object is registered."""

from __future__ import annotations

from .._rebuild.names import registered
from .._registry import registrations
from .protocol import Context, Plan, Refusal

_UNREGISTERED = Refusal("it is not registered")


class RegistryStrategy:
    name = "registry"

    def plan(self, obj: object, context: Context) -> Plan | Refusal:
        found = registrations.get(id(obj))
        return _UNREGISTERED if found is None else Plan(registered, (found.name,))
