"""Run the stages that turn one code object into statements, with inner code left as it is."""

from __future__ import annotations

import ast
from types import CodeType
from typing import Literal

from . import groups, idioms, patterns, regions
from .compare import Comparison, is_class
from .expressions import Reducer
from .nodes import Node, copy_graph
from .paths import Place
from .statements import StatementReader
from .structure import Structurer

# Which look-alike instructions count as the compiler's copies of one.
Merging = Literal["site", "line", "none"]


def expression_graph(code: CodeType, comparison: Comparison, merging: Merging) -> Node:
    entry = copy_graph(comparison.graph(code))
    idioms.fold(entry)
    groups.fold_groups(entry, comparison.budget)
    if merging != "none":
        idioms.merge_copies(entry, comparison, by_line=merging == "line")
    regions.mark_regions(entry, comparison.budget)
    patterns.fold_patterns(entry, comparison.budget)
    Reducer(comparison, across_lines=merging != "site" or code.co_name.startswith("<")).reduce(
        entry
    )
    return entry


def read_body(code: CodeType, comparison: Comparison, merging: Merging) -> list[ast.stmt]:
    entry = expression_graph(code, comparison, merging)
    reader = StatementReader(comparison, is_class(code))
    first = reader.read(entry)
    structurer = Structurer(first, reader.ends, comparison.budget)
    return structurer.block(first, reader.ends.get(entry.region), Place(entry.region, 0))
