"""Flax, in both its styles, and Equinox, each trained with optax."""

import equinox as eqx
import jax
import optax
from flax import linen, nnx
from flax.training.train_state import TrainState


def batch(key):
    key, own = jax.random.split(key)
    inputs = jax.random.normal(own, (4, 3))
    return key, inputs, inputs.sum(1, keepdims=True)


class Net(linen.Module):
    @linen.compact
    def __call__(self, inputs):
        return linen.Dense(1)(linen.relu(linen.Dense(4)(inputs)))


@jax.jit
def update(state, inputs, targets):
    def loss_of(params):
        return optax.l2_loss(state.apply_fn(params, inputs), targets).mean()

    loss, gradients = jax.value_and_grad(loss_of)(state.params)
    return state.apply_gradients(grads=gradients), loss


class Linen:
    def __init__(self):
        self.key, inputs, _ = batch(jax.random.key(0))
        self.start = Net().init(self.key, inputs)
        tx = optax.MultiSteps(optax.adamw(optax.cosine_decay_schedule(0.1, 10)), 2)
        self.state = TrainState.create(apply_fn=Net().apply, params=self.start, tx=tx)
        self.update, self.losses = update, jax.numpy.zeros(1)

    def step(self, index):
        self.key, *data = batch(self.key)
        self.state, loss = self.update(self.state, *data)
        self.losses = jax.numpy.append(self.losses, loss)


class Nnx:
    def __init__(self):
        rngs, self.key = nnx.Rngs(0), jax.random.key(1)
        self.model = nnx.Sequential(nnx.Linear(3, 1, rngs=rngs), nnx.Dropout(0.3, rngs=rngs))
        self.optimizer = nnx.Optimizer(self.model, optax.sgd(0.1, 0.9), wrt=nnx.Param)

    def step(self, index):
        self.key, inputs, targets = batch(self.key)
        loss_of = nnx.value_and_grad(lambda model: optax.l2_loss(model(inputs), targets).mean())
        loss, gradients = loss_of(self.model)
        self.optimizer.update(self.model, gradients)
        return float(loss)


class Equinox:
    def __init__(self):
        self.key, self.tx = jax.random.PRNGKey(2), optax.adam(0.1)
        self.model = eqx.nn.MLP(3, 1, 4, 1, key=self.key)
        self.moments = self.tx.init(eqx.filter(self.model, eqx.is_array))
        self.update = eqx.filter_jit(self._update)

    def _update(self, model, moments, inputs, targets):
        loss, gradients = eqx.filter_value_and_grad(
            lambda model: optax.l2_loss(jax.vmap(model)(inputs), targets).mean()
        )(model)
        updates, moments = self.tx.update(gradients, moments)
        return eqx.apply_updates(model, updates), moments, loss

    def step(self, index):
        self.key, *data = batch(self.key)
        self.model, self.moments, loss = self.update(self.model, self.moments, *data)
        return float(loss)


def roots():
    return {"linen": Linen(), "nnx": Nnx(), "equinox": Equinox()}
