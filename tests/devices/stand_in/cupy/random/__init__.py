from ._bit_generator import XORWOW, Philox4x3210
from ._generator import RandomState
from ._generator_api import Generator

__all__ = ["XORWOW", "Generator", "Philox4x3210", "RandomState"]


def default_rng(seed):
    return Generator(XORWOW(seed))
