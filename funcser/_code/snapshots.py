"""The bytes of the scripts that were running when funcser was imported, safe from later edits."""

from __future__ import annotations

import os
import sys

from .._python.frames import importing_file

_LARGEST = 4 << 20

remembered: dict[str, bytes] = {}


def remember_importers() -> None:
    """Keep the main script, and the file whose `import funcser` is running."""
    main = getattr(sys.modules.get("__main__"), "__dict__", {})
    for path in {main.get("__file__"), importing_file()}:
        # Reading a pipe, as in `python /dev/stdin`, would block or take someone else's input.
        if type(path) is str and os.path.isfile(path):
            try:
                with open(path, "rb", buffering=0) as file:
                    if os.fstat(file.fileno()).st_size <= _LARGEST:
                        remembered[path] = file.read()
            except OSError:
                continue
