"""get_type_hints resolves names that a class mentions only in postponed annotations."""

from __future__ import annotations

import xml.dom.minidom
from decimal import Decimal


class Line:
    pass


class Invoice:
    total: Decimal
    lines: list[Line]
    document: xml.dom.minidom.Document


value = Invoice
PROBE = """
import typing
result = typing.get_type_hints(v)
"""
