"""A global is pointed at another closure of the same code, in a cycle through the class."""

HISTORY = "changed"


def clipped(law):
    return lambda x: min(law(x), 1000)


LAWS = [clipped(lambda x: Spring.stiffness * x), clipped(lambda x: Spring.stiffness * x**3)]
law = LAWS[0]


class Spring:
    stiffness = 2

    def force(self, x):
        return law(x), len(LAWS)


def change():
    global law
    law = LAWS[1]


value = Spring()
PROBE = "result = v.force(3)"
