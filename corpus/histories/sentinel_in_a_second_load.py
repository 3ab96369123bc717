"""An instance from a second load still recognises its script's sentinel and function."""

HISTORY = "twice"
UNSET = object()


def relu(x):
    return max(x, 0)


class Layer:
    def __init__(self, bias=UNSET, activation=relu):
        self.bias, self.activation = bias, activation

    def is_usual(self):
        return self.bias is UNSET, self.activation is relu


value = Layer()
PROBE = "result = v.is_usual()"
