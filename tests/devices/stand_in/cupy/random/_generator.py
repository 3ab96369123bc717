class RandomState:
    def __init__(self, seed=None):
        self._generator, self._rk_seed = id(self), seed
