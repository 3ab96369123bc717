"""Plain data, and an object of which only the state can be saved."""


class Reader:
    def __init__(self, position):
        self.position, self.rows = position, (n for n in range(9))

    def state_dict(self):
        return {"position": self.position}

    def load_state_dict(self, state):
        self.position = state["position"]


value = {"losses": [0.5, 0.25], "reader": Reader(4)}
PROBE = "result = v['losses'], v['reader'].position"
