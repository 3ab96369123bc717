import itertools
from types import SimpleNamespace


class Native(itertools.repeat):
    """Like a compiled class, it keeps its fields where only the collector sees them."""

    __slots__ = ()
    __iter__ = None

    def __new__(cls, *arguments, **options):
        return super().__new__(cls, SimpleNamespace())

    def _keep(self, **fields):
        vars(next(self)).update(fields)

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(next(self), name)

    def __reduce__(self):
        raise TypeError("compiled code cannot be pickled")
