"""A function that uses a DataFrame accessor which the script registered still can."""

import pandas

NEEDS = ["pandas"]


@pandas.api.extensions.register_dataframe_accessor("money")
class Money:
    def __init__(self, frame):
        self.frame = frame

    def total(self):
        return int(self.frame.cents.sum())


value = Money, lambda cents: pandas.DataFrame({"cents": cents}).money.total()
PROBE = "result = v[1]([1, 2])"
