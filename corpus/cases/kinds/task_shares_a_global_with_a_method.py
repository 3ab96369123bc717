"""A function and the methods of a class that it uses still change one variable."""

calls = 0


class Meter:
    def tick(self):
        global calls
        calls += 1


def task():
    Meter().tick()
    return calls


# A deep copy keeps the script's globals, and the probe changes one.
DEEPCOPY = False
value = task
PROBE = "result = v(), v()"
