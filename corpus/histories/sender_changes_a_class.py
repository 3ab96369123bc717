"""The next payload brings the sender's changes to an attribute, a nested global and a cell."""

HISTORY = "changed"
RATES = {"day": [1]}


def make_offset(offset):
    def assign(new):
        nonlocal offset
        offset = new

    return assign, lambda: offset


assign, offset = make_offset(0)


class Tariff:
    limit = 5

    def price(self):
        return self.limit, RATES["day"][0], offset()


def change():
    Tariff.limit, RATES["day"][0] = 6, 2
    assign(3)


value = Tariff()
PROBE = "result = v.price()"
