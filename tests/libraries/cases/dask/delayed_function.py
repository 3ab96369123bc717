"""A function under `@delayed`."""

import dask

NEEDS = ["dask"]
REPORT = "https://github.com/dask/dask/issues/3369"


@dask.delayed
def value(n):
    return n + 1


PROBE = "result = v(v(1)).compute(scheduler='sync')"
