"""An instance of an `attr.s` class."""

import attr

NEEDS = ["attr"]
REPORT = "https://github.com/uqfoundation/dill/issues/411"


@attr.s
class Point:
    x = attr.ib(validator=attr.validators.instance_of(int))
    tags = attr.ib(factory=list)


value = Point(1)
PROBE = "import attr; result = attr.evolve(v, x=2), attr.asdict(type(v)(3)), v == type(v)(1)"
