"""`make`, for an environment that an imported module registers."""

import pathlib

import gymnasium

NEEDS = ["gymnasium"]
REPORT = "https://github.com/openai/gym/issues/2370"
pathlib.Path("my_worlds.py").write_text(
    "import gymnasium\n"
    "gymnasium.register('Pole-v0', 'gymnasium.envs.classic_control:CartPoleEnv')\n"
)
import my_worlds  # noqa: E402, F401


def value():
    return gymnasium.make("Pole-v0").action_space


PROBE = "result = v()"
