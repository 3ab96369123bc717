"""`make`, for an environment that the script registers."""

import gymnasium

NEEDS = ["gymnasium"]
REPORT = "https://github.com/facebookresearch/CompilerGym/issues/639"


class Walk(gymnasium.Env):
    action_space = observation_space = gymnasium.spaces.Discrete(3)


gymnasium.register("Walk-v0", Walk)


def value():
    return gymnasium.make("Walk-v0").action_space


PROBE = "result = v()"
