"""The ways in which payloads are stored: code that binds `save`, and code that binds `load`."""

from typing import NamedTuple

FUNCTION = "core/inner_function_calls_itself"
# Other packages' private layouts change, which would fail the test through no fault of ours.
ARRAYS = (
    "kinds/large_array_and_its_views",
    "kinds/array_scalars_records_and_objects",
    "core/closure_over_numpy_array",
)
PLAIN_SAVE, PLAIN_LOAD = "save = funcser.dumps", "load = funcser.loads"
SEALED_SAVE, SEALED_LOAD = "save = funcser.serialize", "load = funcser.deserialize"
NAME_LEVEL = "import logging; logging.addLevelName(7, 'FINE')"
START_WEEK = "import calendar; calendar.setfirstweekday(6)"

SAVE_IN_A_SCRIPT = f"""
def save(value):
    space = dict(__name__="__main__", funcser=funcser, value=value)
    exec("{START_WEEK}; payload = funcser.serialize(value)", space)
    return space["payload"]
"""

SAVE_CHECKPOINT = """
def save(roots):
    with open(funcser.Checkpoint(**roots).save("stored"), "rb") as file:
        return file.read()
"""
LOAD_CHECKPOINT = """
class Reader:
    position = 0
    def state_dict(self):
        return {"position": self.position}
    def load_state_dict(self, state):
        self.position = state["position"]
def load(data):
    with open("stored", "wb") as file:
        file.write(data)
    roots = {"losses": [], "reader": Reader()}
    funcser.Checkpoint(**roots).restore("stored")
    return roots
"""
SAVE_AS_CLOUDPICKLE = """
def save(value):
    import cloudpickle
    with funcser.integrations.cloudpickle.setup():
        return cloudpickle.dumps(value)
"""
SAVE_NAMESPACE = """
def save(space):
    funcser.save_namespace("stored", space)
    with open("stored", "rb") as file:
        return file.read()
"""
LOAD_NAMESPACE = """
def load(data):
    with open("stored", "wb") as file:
        file.write(data)
    return funcser.restore_namespace("stored", {})
"""
KERAS_ON_JAX = "import os; os.environ['KERAS_BACKEND'] = 'jax'"


class Way(NamedTuple):
    """One with no `case` is for all curated cases. Others than `portable` load on one Python."""

    name: str
    save: str
    load: str
    case: str = ""
    portable: bool = True
    needs: tuple[str, ...] = ()
    oldest_writer: tuple[int, int] = (3, 10)
    only_writer_needs: tuple[str, ...] = ()


def using(code, options):
    """`save = funcser.dumps` and its like, with keyword arguments."""
    name, function = code.split(" = ")
    return f"{name} = lambda given: {function}(given, {options})"


def strategy(name, save=PLAIN_SAVE):
    return using(save, f"policy=funcser.Policy(order=['import', {name!r}])")


WAYS = [
    Way("plain", PLAIN_SAVE, PLAIN_LOAD),
    Way("sealed", SEALED_SAVE, SEALED_LOAD),
    Way("source.plain", strategy("source"), PLAIN_LOAD, FUNCTION),
    Way("bytecode.plain", strategy("bytecode"), PLAIN_LOAD, FUNCTION, portable=False),
    Way("bytecode.sealed", strategy("bytecode", SEALED_SAVE), SEALED_LOAD, FUNCTION, False),
    Way("delegate.plain", strategy("cloudpickle"), PLAIN_LOAD, FUNCTION, False, ("cloudpickle",)),
    Way("signed.sealed", using(SEALED_SAVE, "key='k'"), using(SEALED_LOAD, "key='k'"), FUNCTION),
    Way(
        "compressed.sealed",
        using(SEALED_SAVE, "compress=True"),
        SEALED_LOAD,
        ARRAYS[0],
        needs=("zstandard",),
        oldest_writer=(3, 14),
    ),
    Way(
        "plain",
        PLAIN_SAVE,
        f"funcser.register('stored.fee', lambda: 7)\n{PLAIN_LOAD}",
        "registered",
    ),
    Way("plain", PLAIN_SAVE, PLAIN_LOAD, "saved_again_after_a_rename"),
    Way("plain", PLAIN_SAVE, PLAIN_LOAD, "handler_of_an_open_log"),
    Way("plain", "from pickle import dumps as save", PLAIN_LOAD, "wrappers_for_another_pickler"),
    Way("plain", SAVE_AS_CLOUDPICKLE, PLAIN_LOAD, "classes_that_share_variables"),
    Way("sealed", SAVE_NAMESPACE, LOAD_NAMESPACE, "whole_namespace"),
    *(
        Way("sealed", SEALED_SAVE, SEALED_LOAD, case)
        for case in ("tensor_and_its_view", "traced_module", "numba_function", "fftw_plan")
    ),
    Way("sealed", SEALED_SAVE, SEALED_LOAD, "jax_arrays"),
    Way("sealed", SEALED_SAVE, SEALED_LOAD, "paused_generators"),
    Way("sealed", SEALED_SAVE, SEALED_LOAD, "across_versions", oldest_writer=(3, 14)),
    Way("sealed", SEALED_SAVE, SEALED_LOAD, "triton_kernel"),
    Way(
        "sealed",
        using(SEALED_SAVE, "funcser.Policy(by_value=['shop'])"),
        SEALED_LOAD,
        "shipped_package",
    ),
    *(
        Way("sealed", SEALED_SAVE, SEALED_LOAD, case)
        for case in ("library_state", "struct_and_table")
    ),
    Way("sealed", SEALED_SAVE, f"{NAME_LEVEL}\n{SEALED_LOAD}", "process_state"),
    Way("sealed", SAVE_IN_A_SCRIPT, f"{START_WEEK}\n{SEALED_LOAD}", "library_setting"),
    Way("sealed", SEALED_SAVE, f"{KERAS_ON_JAX}\n{SEALED_LOAD}", "keras_lambda"),
    Way(
        "sealed",
        SEALED_SAVE,
        using(SEALED_LOAD, "map_location='cpu', placeholders=True"),
        "cupy_arrays",
        only_writer_needs=("cupy",),
    ),
    Way("sealed", SEALED_SAVE, SEALED_LOAD, "distributed_tensor"),
    Way("sealed", SAVE_CHECKPOINT, LOAD_CHECKPOINT, "roots_of_a_checkpoint"),
]
