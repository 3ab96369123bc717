"""The one place that gives the release its number."""

__version__ = "0.2.0"
