"""msgspec's structs. Their compiled metaclass has to be given the fields when it makes a class."""

from __future__ import annotations

from functools import partial
from typing import Any

from .._python.annotations import of_class
from .._rebuild.generated import struct_class

_OPTIONS = (
    *("array_like", "cache_hash", "dict", "eq", "forbid_unknown_fields", "frozen", "gc"),
    *("omit_defaults", "order", "repr_omit_defaults", "tag", "tag_field", "weakref"),
)


def class_maker(cls: Any) -> Any:
    """What the reader calls with a name, bases and attributes, in place of the metaclass."""
    import msgspec

    names, defaults = cls.__struct_fields__, cls.__struct_defaults__
    given = dict(zip(reversed(names), reversed(defaults), strict=False))
    values, text = of_class(cls)
    fields: dict[str, dict[str, Any]] = {}
    for name in text or values:
        if name in names:
            field = fields[name] = {"name": cls.__struct_encode_fields__[names.index(name)]}
            default = given.get(name, msgspec.NODEFAULT)
            if type(default).__name__ == "Factory":
                field["default_factory"] = default.factory
            elif default is not msgspec.NODEFAULT:
                field["default"] = default
    config = cls.__struct_config__
    options = {name: getattr(config, name) for name in _OPTIONS if hasattr(config, name)}
    options["tag"] = False if config.tag is None else config.tag
    options["kw_only"] = any(name not in cls.__match_args__ for name in fields)
    return partial(struct_class, fields, options)
