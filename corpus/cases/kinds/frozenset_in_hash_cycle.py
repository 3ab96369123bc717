"""An instance that is hashed by an attribute can be in a frozenset that it holds."""


class Member:
    def __init__(self, name):
        self.name = name
        self.club = frozenset([self])

    def __hash__(self):
        return hash(self.name)


value = Member("Ada")
PROBE = "result = v in v.club, list(vars(v))"
