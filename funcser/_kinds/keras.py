"""Keras pickles a model as an archive that only names the script's classes and functions.

They go along beside it. So do lambdas, which it would keep as bytecode, without their globals.
"""

from __future__ import annotations

import io
import json
import zipfile
from types import FunctionType
from typing import Any

from .._policy.by_value import ValuePlan
from .._policy.locating import is_local
from .._python import reachable, referents
from .._rebuild.generated import keras_object
from .instances import InstanceKind
from .kind import Reduction, Session, by_base
from .storage import is_data

_CONFIG, _MOST_OBJECTS = "config.json", 200_000


def _definitions_in(model: object) -> list[Any]:
    """The classes and functions that the model holds, other than through classes and functions."""
    data = reachable([model], is_data, _MOST_OBJECTS).values()
    parts = {id(each): each for each in (*referents(*data), *map(type, data))}
    return [each for each in parts.values() if issubclass(type(each), (type, FunctionType))]


def _name_lambdas(config: Any, layers: list[Any], custom: dict[str, Any]) -> None:
    """Put names in place of the bytecode. `layers` are the Lambda layers, in the config's order."""
    if type(config) is list:
        for item in config:
            _name_lambdas(item, layers, custom)
    elif type(config) is dict:
        inner: Any = config.get("config")
        name = inner.get("name") if type(inner) is dict and "function" in inner else None
        layer = next((each for each in layers if each.name == name), None)
        if layer is None:
            _name_lambdas(list(config.values()), layers, custom)
            return
        layers.append(layers.pop(layers.index(layer)))  # Inner models may use one name twice.
        for key in ("function", "output_shape"):
            if type(inner.get(key)) is dict and inner[key].get("class_name") == "__lambda__":
                label = f"lambda {len(custom)}"
                custom[label] = layer.function if key == "function" else layer._output_shape
                inner[key] = {"module": "builtins", "class_name": "function", "config": label}


def _with_config(archive: zipfile.ZipFile, config: Any) -> io.BytesIO:
    made = io.BytesIO()
    with zipfile.ZipFile(made, "w") as out:
        for entry in archive.infolist():
            is_config = entry.filename == _CONFIG
            out.writestr(entry, json.dumps(config) if is_config else archive.read(entry))
    return made


def _saveable_reduce(session: Session, model: Any) -> Reduction:
    import keras

    value = session.own_reduction(model)
    if len(value) != 2 or [*map(type, value[1])] != [io.BytesIO]:
        return value
    file, custom = value[1][0], {}
    archive = zipfile.ZipFile(file)
    text = archive.read(_CONFIG).decode()
    registered = keras.saving.get_custom_objects().values()
    for each in (*registered, *_definitions_in(model)):
        name = keras.saving.get_registered_name(each)
        if json.dumps(name) in text and (
            is_local(str(each.__module__)) or type(session.choose(each).plan) is ValuePlan
        ):
            custom[name] = each
    if '"__lambda__"' in text:
        layers = [each for each in model._flatten_layers() if isinstance(each, keras.layers.Lambda)]
        _name_lambdas(config := json.loads(text), layers, custom)
        file = _with_config(archive, config)
    return (keras_object, (value[0], file, custom)) if custom else value


SAVEABLE = InstanceKind(_saveable_reduce)
kind_for = by_base({"keras.src.saving.keras_saveable.KerasSaveable": SAVEABLE})
