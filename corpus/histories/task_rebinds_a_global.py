"""A task and a method assign one global, and each task starts from the sender's value."""

HISTORY = "in a row"
total = 10


class Till:
    def add(self, amount):
        global total
        total += amount


def value():
    global total
    total *= 2
    Till().add(1)
    return total


PROBE = "result = v()"
