"""JAX's pytrees are values, and its jitted functions are code."""

import dataclasses

import pytest

from funcser import Checkpoint, FidelityWarning

jax = pytest.importorskip("jax")
jnp = jax.numpy
pytestmark = [pytest.mark.once, pytest.mark.filterwarnings("error::UserWarning")]


@dataclasses.dataclass(frozen=True)
class State:
    params: dict


def test_an_array_may_grow(tmp_path, saved):
    old, new = (Checkpoint(history=[jnp.ones(1)]) for _ in "ab")
    old.history[0] = jnp.ones(3)
    new.restore(old.save(tmp_path / "run"))
    unsure = Checkpoint(history=[jnp.ones(1)])
    with pytest.warns(FidelityWarning, match="shape"):
        unsure.restore(saved(history=[jnp.ones(3)]))
    assert new.history[0].shape == unsure.history[0].shape == (3,)


def test_a_frozen_state_never_changes_the_parameters_that_it_was_given(saved, restored):
    params = {"w": jnp.zeros(2)}
    held = restored(saved(held=[State({"w": jnp.ones(2)})]), held=[State(params)]).held
    assert (params["w"].sum(), held[0].params["w"].sum()) == (0, 2)


def test_roots_that_start_as_one_tree_may_part(tmp_path):
    def build():
        params = {"w": jnp.zeros(2)}
        return Checkpoint(params=params, average=params)

    old, new = build(), build()
    old.params, old.average = {"w": jnp.ones(2)}, {"w": jnp.full(2, 0.5)}
    new.restore(old.save(tmp_path / "run"))
    assert (new.params["w"].sum(), new.average["w"].sum()) == (2, 1)


def test_a_jitted_function_keeps_its_edit_and_sees_its_restored_cells(script, saved):
    text = """
        import jax
        def make(scale):
            return jax.jit(lambda x: x * scale[0] + 1)
    """
    path = saved(f=script(text).make([5]))
    live = script(text, ("+ 1", "+ 2")).make([1])
    assert live(1) == 3
    with pytest.warns(UserWarning, match="code has changed"):
        Checkpoint(f=live).restore(path)
    assert live(1) == 7
