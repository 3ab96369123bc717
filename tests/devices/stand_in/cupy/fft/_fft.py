from math import prod

from ..cuda import cufft


def _get_cufft_plan_nd(shape, fft_type, axes=None, order="C", out_size=None, to_cache=True):
    lengths = tuple(shape[axis] for axis in axes)
    batch = prod(shape) // prod(lengths)
    side = (lengths, batch, 1) if axes[0] == 0 else (lengths, 1, prod(lengths))
    return cufft.PlanNd(lengths, *side, *side, fft_type, batch, order, axes[-1], out_size)
