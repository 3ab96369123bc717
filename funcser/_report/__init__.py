"""Say how an object would be saved, and all that stands in the way."""

from .model import Report
from .survey import explain

__all__ = ["Report", "explain"]
