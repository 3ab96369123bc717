"""Views of a large array still share its memory, and large bytes keep their value."""

import numpy as np

NEEDS = ["numpy"]

table = np.zeros((300, 100))
value = table, table[1], table.T[::2], bytearray(200_000), b"ab" * 100_000
PROBE = """
table, row, columns, blank, text = v
table[1, 2] = 7
result = float(row[2]), float(columns[1, 1]), columns.shape, len(blank), text.count(b"ab")
"""
