"""Saved by name; the reader registers its own."""

import funcser

value = funcser.register("stored.fee", lambda: 7)
PROBE = "result = v()"
