"""Plan a cuFFT transform again."""

from __future__ import annotations

from functools import cache
from typing import Any

from .._errors import DeserializeError
from .._wire import wire
from .cupy import HOST, cupy_device
from .names import module
from .options import warn_at_load


@wire
def cufft_plan(devices: tuple[str, ...], facts: dict[str, Any]) -> Any:
    """`facts` are attributes of a `Plan1d` or a `PlanNd`. Only some versions have a "layout"."""
    numbers = [cupy_device(name) for name in devices]
    if HOST in numbers:
        warn_at_load(
            "a cuFFT plan",
            "it cannot exist without a CUDA device, so it is None.",
            "Load it onto a device, or plan the transform again.",
        )
        return None
    cufft = module("cupy.cuda.cufft")
    with module("cupy").cuda.Device(numbers[0]):
        if "nx" in facts:
            options = {"devices": numbers} if facts["is_spread"] else {}
            return _maker(cufft.Plan1d)(facts["nx"], facts["fft_type"], facts["batch"], **options)
        if ("layout" in facts) != hasattr(cufft.PlanNd, "_plan_key"):
            raise DeserializeError(
                "a cuFFT plan of several axes cannot pass between cupy 14.3 and earlier versions, "
                "which describe it otherwise. Load it with the cupy that saved it."
            )
        rest = facts["order"], facts["last_axis"], facts["last_size"]
        if "layout" in facts:
            return _maker(cufft.PlanNd)(*facts["layout"], *rest)
        # With a batch of none, cupy notes the arguments and plans nothing.
        return _late_plan()(facts["shape"], None, 1, 1, None, 1, 1, facts["fft_type"], 0, *rest)


def _maker(cls: Any) -> Any:
    return getattr(cls, "_create", cls)  # From 14.3 the constructor warns.


@cache
def _late_plan() -> Any:
    class LatePlan(module("cupy.cuda.cufft").PlanNd):  # type: ignore[misc]
        """Before 14.3 a plan does not keep its batch or strides, so this asks its input."""

        planned: tuple[Any, Any] = None, None

        def fft(self, a: Any, out: Any, direction: int) -> None:
            if self.planned[0] != a.shape:
                self.planned = a.shape, _plan_for(self, a.shape)
            self.planned[1].fft(a, out, direction)

    return LatePlan


def _plan_for(outline: Any, shape: tuple[int, ...]) -> Any:
    axes = tuple(range(outline.last_axis + 1 - len(outline.shape), outline.last_axis + 1))
    if axes[0] >= 0 and axes[-1] < len(shape):
        plan = module("cupy.fft._fft")._get_cufft_plan_nd(
            shape, outline.fft_type, axes, outline.order, outline.last_size, to_cache=False
        )
        if plan.shape == outline.shape:
            return plan
    raise ValueError(
        f"this cuFFT plan was loaded for a transform of shape {outline.shape} over the axes "
        f"{axes}, and the array's shape is {shape}. Plan it again, or save it with cupy 14.3."
    )
