"""A function that was loaded under a rename keeps it when it is saved again."""

import math

import funcser

policy = funcser.Policy(rename={"math:floor": math.ceil})
value = funcser.loads(funcser.dumps(lambda x: math.floor(x)), policy=policy)
PROBE = "result = v(1.5)"
