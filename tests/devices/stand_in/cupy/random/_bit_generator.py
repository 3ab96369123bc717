import threading

import numpy as np

import cupy


class _cuRANDGenerator:
    def __init__(self, seed=None, *, size=4):
        self.lock, self._seed_seq = threading.Lock(), np.random.SeedSequence(seed)
        self._current_device_id, self._size = cupy.cuda.runtime.getDevice(), size
        self._state = cupy.asarray(self._seed_seq.generate_state(size).view(np.int8))

    def _draw(self, count):
        assert self._current_device_id == cupy.cuda.runtime.getDevice()
        words = self._state._here().view(np.uint32)
        assert len(words) == self._size
        source = np.random.default_rng(words.tolist())
        words[:] = source.integers(1 << 32, size=self._size)
        return cupy.asarray(source.random(count))


class XORWOW(_cuRANDGenerator):
    pass


class Philox4x3210(_cuRANDGenerator):
    pass
