"""jinja2's templates, which hold generated code."""

from __future__ import annotations

from typing import Any

from .._rebuild.steps import set_attributes
from .instances import InstanceKind
from .kind import Reduction, Session, by_base


def _template_reduce(session: Session, template: Any) -> Reduction:
    # Its __new__ compiles a text, which it does not keep.
    state = {**vars(template), "_module": None, "_uptodate": None}
    return object.__new__, (type(template),), state, None, None, set_attributes


kind_for = by_base({"jinja2.environment.Template": InstanceKind(_template_reduce)})
