import functools

from .native import Native


class Fusion:
    def __init__(self, func):
        self.func, self.name, self._memo, self.new_fusion = func, func.__name__, {}, None

    def __call__(self, *arguments):
        self._memo["key"] = self.new_fusion = Native()
        return self.func(*arguments)


def fuse(function):
    return functools.update_wrapper(Fusion(function), function)
