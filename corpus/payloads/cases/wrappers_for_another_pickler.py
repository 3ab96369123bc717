"""What the pickle module writes for objects that funcser carries inside its stream."""

import funcser
from funcser import _wire


class Carried:
    def __reduce__(self):
        return _wire.carried, (funcser.dumps(lambda x: x + 1),)

    def __call__(self, x):
        return x + 1


value = funcser.portable(lambda x: x * 2), Carried()
PROBE = "result = v[0](4), v[1](4)"
