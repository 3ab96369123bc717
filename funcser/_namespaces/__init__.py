"""Save all that can be saved of a script's or a notebook's globals, and bring it back."""

from .restoring import restore_namespace
from .saving import save_namespace

__all__ = ["restore_namespace", "save_namespace"]
