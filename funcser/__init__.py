"""Save functions, closures and classes, and load them on any Python from 3.10 to 3.15."""

from __future__ import annotations

from importlib import import_module as _import_module

from ._code import capture as _capture  # noqa: F401 (so that a first save is not slow)
from ._code.snapshots import remember_importers as _remember_importers
from ._errors import CorruptError as CorruptError
from ._errors import DeserializeError as DeserializeError
from ._errors import FidelityWarning as FidelityWarning
from ._errors import SerializeError as SerializeError
from ._pickler.loading import Unpickler as Unpickler
from ._pickler.loading import load as load
from ._pickler.loading import loads as loads
from ._pickler.saving import DEFAULT_PROTOCOL as DEFAULT_PROTOCOL
from ._pickler.saving import HIGHEST_PROTOCOL as HIGHEST_PROTOCOL
from ._pickler.saving import CloudPickler as CloudPickler
from ._pickler.saving import Pickler as Pickler
from ._pickler.saving import dump as dump
from ._pickler.saving import dumps as dumps
from ._policy.policy import Policy as Policy
from ._policy.protocol import Plan as Plan
from ._policy.protocol import Refusal as Refusal
from ._policy.protocol import Strategy as Strategy
from ._registry import list_registry_pickle_by_value as list_registry_pickle_by_value
from ._registry import register as register
from ._registry import register_pickle_by_value as register_pickle_by_value
from ._registry import register_recipe as register_recipe
from ._registry import unregister as unregister
from ._registry import unregister_pickle_by_value as unregister_pickle_by_value
from ._version import __version__ as __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from . import data as data
    from . import integrations as integrations
    from ._checkpoint.checkpoint import Checkpoint as Checkpoint
    from ._checkpoint.manager import CheckpointManager as CheckpointManager
    from ._checkpoint.savers import register_saver as register_saver
    from ._checkpoint.status import LoadStatus as LoadStatus
    from ._code.recording import record_source as record_source
    from ._copying.api import deepcopy as deepcopy
    from ._envelope.files import restore as restore
    from ._envelope.files import save as save
    from ._envelope.inspection import Manifest as Manifest
    from ._envelope.inspection import inspect as inspect
    from ._envelope.opening import deserialize as deserialize
    from ._envelope.sealing import serialize as serialize
    from ._hashing import fingerprint as fingerprint
    from ._hashing.differences import Difference as Difference
    from ._hashing.differences import diff as diff
    from ._loading.placeholders import Placeholder as Placeholder
    from ._namespaces import restore_namespace as restore_namespace
    from ._namespaces import save_namespace as save_namespace
    from ._pickler.reducer import Reducer as Reducer
    from ._report import Report as Report
    from ._report import explain as explain
    from .integrations._executor import ProcessPoolExecutor as ProcessPoolExecutor
    from .integrations._portable import portable as portable

# What pickle also has is ready on import; the rest is imported when first used.
_HOMES = {
    "serialize": "_envelope.sealing",
    "deserialize": "_envelope.opening",
    "Checkpoint": "_checkpoint.checkpoint",
    "CheckpointManager": "_checkpoint.manager",
    "LoadStatus": "_checkpoint.status",
    "register_saver": "_checkpoint.savers",
    "record_source": "_code.recording",
    "deepcopy": "_copying.api",
    "restore_namespace": "_namespaces",
    "save_namespace": "_namespaces",
    "Placeholder": "_loading.placeholders",
    "fingerprint": "_hashing",
    "diff": "_hashing.differences",
    "Difference": "_hashing.differences",
    "explain": "_report",
    "Report": "_report",
    "save": "_envelope.files",
    "restore": "_envelope.files",
    "inspect": "_envelope.inspection",
    "Manifest": "_envelope.inspection",
    "Reducer": "_pickler.reducer",
    "portable": "integrations._portable",
    "ProcessPoolExecutor": "integrations._executor",
}

_NOT_OURS = ("annotations", "TYPE_CHECKING", "Any")
__all__ = [name for name in (*globals(), *_HOMES) if name[0].isalpha() and name not in _NOT_OURS]

_remember_importers()


def __getattr__(name: str) -> Any:
    if name == "integrations":
        return _import_module("funcser.integrations")
    if name == "data":
        return _import_module("funcser.data")
    if name == "load_ipython_extension":  # What `%load_ext funcser` calls.
        return _import_module("funcser._namespaces.magics").load_ipython_extension
    if name not in _HOMES:
        raise AttributeError(f"module 'funcser' has no attribute {name!r}")
    value = globals()[name] = getattr(_import_module(f"funcser.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
