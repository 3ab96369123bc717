"""A logging handler, and the file that it appends to."""

import logging
import os

value = logging.StreamHandler(open(os.devnull, "a"))  # noqa: SIM115
value.setLevel(logging.ERROR)
PROBE = "result = v.level, v.stream.mode, v.stream.write('line')"
