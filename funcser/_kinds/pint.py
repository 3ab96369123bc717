"""pint's quantities and units, which by their own way lose their registry for the reader's."""

from __future__ import annotations

from typing import Any

from .._rebuild.steps import set_attributes
from .instances import InstanceKind
from .kind import Reduction, Session, by_base
from .storage import stored_attributes


def _measure_reduce(session: Session, measure: Any) -> Reduction:
    import pint

    registry, usual = measure._REGISTRY, pint.get_application_registry().get()
    is_known = all(hasattr(pint._DEFAULT_REGISTRY, name) for name in measure._units)
    # A reader may have set its own registry for lone quantities, as pint's manual advises.
    goes_along = session.is_sent and session.remembers and registry is not usual
    if is_known and not (goes_along and session.holds(registry)):
        return session.own_reduction(measure)
    cls = type(measure)
    if "_REGISTRY" not in vars(cls):
        return session.own_reduction(measure)  # An instance of `pint.Quantity` itself.
    return object.__new__, (cls,), stored_attributes(measure), None, None, set_attributes


_MEASURE = InstanceKind(_measure_reduce)
kind_for = by_base(
    {
        "pint.facets.plain.quantity.PlainQuantity": _MEASURE,
        "pint.facets.plain.unit.PlainUnit": _MEASURE,
    }
)
