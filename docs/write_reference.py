"""Write docs/reference.md from the docstrings: `python docs/write_reference.py`."""

import importlib
import inspect
import re
from pathlib import Path

PAGE = Path(__file__).with_name("reference.md")
MODULES = (
    "funcser",
    "funcser.data",
    "funcser.testing",
    "funcser.corpus",
    *(f"funcser.integrations.{host}" for host in ("cloudpickle", "dask", "joblib", "spark")),
)
HEADING = """# Reference

Every public name, with its docstring. `python docs/write_reference.py` writes this page.
"""


class _Shown(str):
    __repr__ = str.__str__


def signature(function, is_method=False):
    """Without annotations, which name private types."""
    parameters = list(inspect.signature(function).parameters.values())[is_method:]
    plain = [each.replace(annotation=each.empty, default=_default(each)) for each in parameters]
    return str(inspect.Signature(plain)).replace("(/, ", "(")


def _default(parameter):
    text = repr(parameter.default)
    if parameter.default is parameter.empty:
        return parameter.empty
    return _Shown("..." if " at 0x" in text else re.sub(r"mappingproxy\((.*)\)", r"\1", text))


def prose(obj):
    """Its own docstring, with each `name: meaning` line as an item of a list."""
    text = inspect.cleandoc(
        vars(obj).get("__doc__") or "" if inspect.isclass(obj) else obj.__doc__ or ""
    )
    text = re.sub(r"(?m)^((?:\w+, )*\w+): ", lambda found: f"- `{found[1]}`: ", text)
    return re.sub(r"(?m)^(?!- |$)(.*)\n- ", r"\1\n\n- ", text)


def entry(name, obj):
    if not callable(obj):
        return [f"### `{name}`", f"`{obj!r}`"]
    if not inspect.isclass(obj):
        return [f"### `{name}{signature(obj)}`", prose(obj)]
    init = vars(obj).get("__init__")
    parts = [f"### `class {name}{signature(init, True) if init else ''}`", prose(obj)]
    for key, member in vars(obj).items():
        if key[0] != "_" and isinstance(member, property) and member.__doc__:
            parts += [f"#### `{name}.{key}`", prose(member)]
        elif key[0] != "_" and inspect.isfunction(member) and member.__doc__:
            parts += [f"#### `{name}.{key}{signature(member, True)}`", prose(member)]
    return parts


def text():
    parts = [HEADING.rstrip()]
    for module in map(importlib.import_module, MODULES):
        parts.append(f"## `{module.__name__}`")
        first_names = {}
        for name in sorted(module.__all__, key=lambda name: (name == "CloudPickler", name.lower())):
            obj = getattr(module, name)
            first = first_names.setdefault(id(obj), name) if callable(obj) else name
            same = [f"### `{name}`", f"Another name for `{first}`."]
            parts += entry(name, obj) if first == name else same
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(text(), "utf-8")
