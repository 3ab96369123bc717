"""Classes whose globals, cell and module a reader joins with those that it has."""

import types

UNSET = object()
tools = types.ModuleType("tools")
exec("RATE = 3", vars(tools))


def make_class(offset):
    class Slot:
        def __init__(self, content=UNSET):
            self.content = content

        def __reduce__(self):
            return type(self), (self.content,)

        def look(self):
            return self.content is UNSET, tools.RATE + offset

    return Slot


value = make_class(4)()
PROBE = "result = v.look()"
