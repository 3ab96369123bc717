"""A weak reference points at the copy of its target, and does not keep it alive."""

import weakref


class Owner:
    def name(self):
        return "owner"


owner = Owner()
value = [owner, weakref.ref(owner), weakref.WeakMethod(owner.name), weakref.WeakSet([owner])]
PROBE = "result = v[1]() is v[0], v[2]().__self__ is v[0], list(v[3]) == [v[0]]"
