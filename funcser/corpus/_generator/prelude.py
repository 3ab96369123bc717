"""The imports and helpers that a program starts with, each only if it is used."""

from __future__ import annotations

import re

from .scope import Lines

_MODULES = (
    *("abc", "collections", "contextlib", "dataclasses", "enum", "functools", "linecache"),
    *("math", "os.path", "textwrap", "types", "typing"),
    *("concurrent.futures", "copy", "datetime", "itertools", "operator", "pathlib", "sys", "zlib"),
)
_HELPERS = {
    "ticks": """
async def ticks(count):
    for n in range(count):
        yield await Pause(n)
""",
    "Pause": """
class Pause:
    def __init__(self, value):
        self.value = value
    def __await__(self):
        yield self.value
        return self.value
    async def __aenter__(self):
        return await self
    async def __aexit__(self, *error):
        return False
""",
    "total": """
async def total(numbers):
    return sum([n async for n in numbers])
""",
    "finish": """
def finish(coroutine):
    try:
        while True:
            coroutine.send(None)
    except StopIteration as stop:
        return stop.value
""",
    "generate": """
def generate(namespace, keep, text):
    text, file = textwrap.dedent(text), "<generated " + namespace["__name__"] + ">"
    if keep:
        linecache.cache[file] = len(text), None, text.splitlines(True), file
    exec(compile(text, file, "exec", dont_inherit=True), namespace)
""",
}


def with_prelude(lines: Lines) -> Lines:
    text = "\n".join(lines)
    for name, helper in _HELPERS.items():
        if f"{name}(" in text:
            text = helper.lstrip() + text
    used = [name for name in _MODULES if re.search(rf"\b{name}\.", text)]
    return [*(f"import {name}" for name in used), *text.split("\n")]
