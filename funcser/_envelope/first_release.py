"""Payloads of the first release, from another Python. Their streams say less about their writer."""

from __future__ import annotations

import re
from typing import Any

from .._errors import DeserializeError
from .._kinds.embedded import KERAS_LAMBDA
from .._python.versions import PYTHON


def adapted(
    stream: bytes, buffers: list[Any], fields: dict[str, Any], options: dict[str, Any] | None
) -> dict[str, Any]:
    """The options for the load, with the writer's version, by which enums keep their text."""
    has_keras = any(name.partition(".")[0] == "keras" for name in fields["imports"])
    if has_keras and any(
        KERAS_LAMBDA in each for each in (stream, *buffers) if type(each) is bytes
    ):
        raise DeserializeError(
            f"this payload holds a Keras Lambda layer as bytecode of Python {fields['python']}, "
            f"which would crash Python {PYTHON}. Load it on that Python, and save it again."
        )
    version = re.match(r"3\.(\d\d)\.", fields["python"])
    return {**(options or {}), "minor": version and int(version[1])}
