"""Cells and code objects saved as data stay the ones that their functions use."""

import types


def make(count):
    return lambda: count


def double(x):
    return 2 * x


read = make([1])
value = read, read.__closure__[0], types.CellType([2]), types.CellType(), double.__code__
PROBE = """
import types
read, its_cell, loose, empty, code = v
its_cell.cell_contents = 5
result = read(), loose.cell_contents, "empty" in repr(empty), types.FunctionType(code, {})(4)
"""
