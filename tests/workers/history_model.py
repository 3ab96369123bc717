"""What the documented rules give, in plain Python: the script as a module in each process.

It uses nothing of funcser's. What each class and task reaches is written out by hand.
"""

import copy
import pathlib

SCRIPT = pathlib.Path(__file__).with_name("history_script.py")
CODE = compile(SCRIPT.read_bytes(), str(SCRIPT), "exec", dont_inherit=True)

# The variables and attributes that can change, by the class that reaches them.
REACH = {
    "Slot": ("Slot.made", "DEFAULTS", "RATE", "MODE"),
    "Meter": ("Meter.calls", "Meter.limit", "TICKS", "LOG", "OPTIONS", "law"),
    "Clock": ("TICKS", "counter", "RATE"),
}
# By task: the classes that it brings, and the variables that it uses itself.
TASKS = {
    "bump": (("Meter",), ("BIAS",)),
    "tick": (("Clock",), ()),
    "both": (("Clock", "Meter"), ()),
    "set_level": (("Meter",), ("OPTIONS",)),
    "set_ticks": (("Clock",), ("TICKS",)),
    "advance_too": (("Clock",), ("counter",)),
    "make": (("Slot",), ()),
    "given": (("Slot",), ()),
    "is_unset": ((), ("BIAS",)),
}
NAMES = sorted({name for names in REACH.values() for name in names} | {"BIAS"})


def run_script():
    space = {"__name__": "__main__"}
    exec(CODE, space)
    return space


def read(space, name):
    """A variable's state, as data that belongs to no module."""
    if name == "counter":
        return space["read_counter"]()
    if name == "MODE":
        return "ON" if space["MODE"] is space["ON"] else "OFF"
    if name == "law":
        return next(key for key, law in space["LAWS"].items() if law is space["law"])
    if name == "OPTIONS":
        return space["OPTIONS"]["level"][0]
    return copy.deepcopy(eval(name, space))


def write(space, name, state):
    if read(space, name) == state:
        return
    if name == "counter":
        space["assign_counter"](*state)
    elif name == "OPTIONS":
        space["OPTIONS"]["level"][0] = state
    else:
        text = {"MODE": state, "law": f"LAWS[{state!r}]"}.get(name, repr(state))
        exec(f"{name} = {text}", space)


def state_of(space):
    return {name: read(space, name) for name in NAMES}


class Message:
    """A payload: the state of the process that saved it, and how many changes that state is."""

    def __init__(self, process, classes, slot=None):
        self.classes, self.state = classes, state_of(process.space)
        self.versions = dict(process.versions)
        self.distances = dict(process.distances)
        self.slot = slot and (slot.sizes is process.space["DEFAULTS"], dict(slot.sizes))


class Process:
    def __init__(self, is_sender=False):
        self.space = run_script()
        # By class or variable: the sender's count of its changes, and what was last saved or taken.
        self.versions, self._last = {}, {}
        # By class, and for the globals: the loads between here and the sender.
        self.distances = dict.fromkeys([*REACH, "globals"], 0) if is_sender else {}
        self._is_sender = is_sender

    def save(self, classes, slot=None):
        state = state_of(self.space)
        for name, names in _units(classes) if self._is_sender else ():
            now = [state[each] for each in names]
            self.versions[name] = self.versions.get(name, 0) + (self._last.get(name, now) != now)
            self._last[name] = now
        return Message(self, classes, slot)

    def load(self, message, own=()):
        """Take what is new or changed, and what the task itself uses. Returns any slot."""
        if not self._is_sender:
            for name, names in _units(message.classes):
                if self._is_news(message, name, names):
                    is_new_class = name in REACH and name not in self.versions
                    self.versions[name] = message.versions[name]
                    self._last[name] = _mark(message, name, names)
                    self._take(message, [each for each in names if "." in each or not is_new_class])
            for name in (*message.classes, "globals") if message.classes else ():
                self.distances[name] = min(self.distances.get(name, 9), message.distances[name] + 1)
            self._take(message, own)
        return message.slot and self.slot_from(message)

    def _is_news(self, message, name, names):
        owner = name if name in REACH else "globals"
        if name not in self.versions:
            return True
        if message.distances[owner] < self.distances[owner]:
            return self._last[name] != _mark(message, name, names)
        return message.versions[name] > self.versions[name]

    def _take(self, message, names):
        for name in names:
            write(self.space, name, message.state[name])

    def slot_from(self, message):
        space, (is_default, sizes) = self.space, message.slot
        slot = object.__new__(space["Slot"])
        slot.content, slot.tag, slot.activation = space["UNSET"], space["RED"], space["relu"]
        slot.following = space["END"]
        if is_default and not self._is_sender and message.distances["globals"] == 0:
            self._take(message, ["DEFAULTS"])
        slot.sizes = space["DEFAULTS"] if is_default and sizes == space["DEFAULTS"] else dict(sizes)
        return slot


def _units(classes):
    """What is compared with its last state: each variable, and each class with all it reaches."""
    variables = {name for cls in classes for name in REACH[cls] if "." not in name}
    return [*((name, [name]) for name in sorted(variables)), *((c, REACH[c]) for c in classes)]


def _mark(message, name, names):
    distance = message.distances[name if name in REACH else "globals"]
    return message.versions[name], distance, distance and [message.state[each] for each in names]


def fork(message):
    """The process that saved the message, as it was then."""
    process = Process()
    process.versions, process.distances = message.versions, dict.fromkeys([*REACH, "globals"], 1)
    for name in NAMES:
        write(process.space, name, message.state[name])
    return process
