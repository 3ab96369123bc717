"""Plans as cupy 13 to 14.2 have them. `ran` has the arguments of each plan that was run."""

from . import alloc

CUFFT_Z2Z, CUFFT_D2Z = 0x69, 0x6A
ran = []


class _Plan:
    gpus = None

    def fft(self, a, out, direction):
        ran.append(self._arguments)

    def __reduce__(self):
        raise TypeError("a plan cannot be pickled")


class Plan1d(_Plan):
    def __init__(self, nx, fft_type, batch, *, devices=None):
        self.nx, self.fft_type, self.batch = self._arguments = nx, fft_type, batch
        self.gpus, self.work_area = devices, alloc(8)


class PlanNd(_Plan):
    def __init__(self, shape, *layout):
        *_, self.fft_type, _, self.order, self.last_axis, self.last_size = layout
        self.shape, self._arguments, self.work_area = tuple(shape), (shape, *layout), alloc(8)


class XtPlanNd(_Plan):
    pass
