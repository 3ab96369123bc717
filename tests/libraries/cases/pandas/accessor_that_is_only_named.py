"""A function that names an accessor, saved without the accessor's class."""

import pandas

NEEDS = ["pandas"]


@pandas.api.extensions.register_series_accessor("money")
class Money:
    def __init__(self, series):
        self.dollars = int(series.sum()) / 100


def value(series):
    return series.money.dollars


PROBE = "import pandas; result = v(pandas.Series([100, 250]))"
