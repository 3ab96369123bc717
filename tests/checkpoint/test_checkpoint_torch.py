"""A torch model with tied weights, Adam and a schedule resumes to the same losses."""

import itertools

import pytest

import funcser
from funcser import Checkpoint
from funcser._kinds.steps import Step

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.once
LambdaLR = torch.optim.lr_scheduler.LambdaLR


class Tied(torch.nn.Module):
    def __init__(self, width=4):
        super().__init__()
        self.embed = torch.nn.Embedding(10, width)
        self.body = torch.nn.Sequential(torch.nn.BatchNorm1d(width), torch.nn.Dropout(0.2))
        self.head = torch.nn.Linear(width, 10)
        self.head.weight = self.embed.weight

    def forward(self, tokens):
        return self.head(self.body(self.embed(tokens)))


def decaying(optimizer):
    return LambdaLR(optimizer, lambda step: 0.8**step)


def counting(optimizer):
    factor = 1.0

    def shrink(step):
        nonlocal factor
        factor *= 0.9
        return factor

    return LambdaLR(optimizer, shrink)


def cycling(optimizer):
    return torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.1, total_steps=20)


def build(seed, schedule=decaying):
    torch.manual_seed(seed)
    model = Tied()
    optimizer = torch.optim.Adam(model.parameters(), lr=0.1)
    rng = torch.default_generator
    return {"model": model, "optimizer": optimizer, "schedule": schedule(optimizer), "rng": rng}


def train(model, optimizer, schedule, rng):
    losses = []
    for _ in range(4):
        tokens = torch.randint(10, (8,), generator=rng)
        loss = torch.nn.functional.cross_entropy(model(tokens), (tokens + 1) % 10)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        losses.append(loss.item())
    return losses


@pytest.mark.parametrize(
    "order", list(itertools.permutations(["model", "optimizer", "schedule", "rng"]))
)
def test_the_same_losses_in_any_order_of_roots(saved, restored, order):
    old = build(0)
    train(**old)
    path = saved(**{name: old[name] for name in reversed(order)})
    expected = train(**old)
    new = build(1)
    weight = new["model"].embed.weight
    restored(path, **{name: new[name] for name in order})
    assert new["model"].head.weight is weight
    assert train(**new) == expected


@pytest.mark.parametrize("schedule", [decaying, counting, cycling])
def test_the_same_losses_when_each_root_is_made_after_the_restore(saved, schedule):
    old = build(0, schedule)
    train(**old)
    path = saved(**old)
    expected = train(**old)
    live = Checkpoint()
    status = live.restore(path)
    live.model = Tied()
    live.optimizer = torch.optim.Adam(live.model.parameters(), lr=0.1)
    live.schedule = schedule(live.optimizer)
    live.rng = torch.default_generator
    status.assert_consumed()
    assert train(live.model, live.optimizer, live.schedule, live.rng) == expected


def test_the_same_losses_from_roots_that_were_never_made(saved):
    old = build(0)
    train(**old)
    path = saved(**old)
    expected = train(**old)
    live = Checkpoint(rng=torch.default_generator)
    live.restore(path)
    assert train(live.model, live.optimizer, live.schedule, live.rng) == expected


def test_a_layer_of_another_shape_changes_nothing(saved):
    live = Checkpoint(first=torch.zeros(2), model=Tied(5))
    bias = live.model.head.bias.clone()
    with pytest.raises(ValueError, match=r"model\.embed\.weight.*\(10, 4\).*\(10, 5\)"):
        live.restore(saved(first=torch.ones(2), model=Tied(4)))
    assert torch.equal(live.model.head.bias, bias) and live.first.sum() == 0
    with pytest.raises(ValueError, match="float64"):
        Checkpoint(model=Tied().double()).restore(saved(model=Tied()))


def test_an_optimizer_of_other_parameters_is_a_mismatch(saved):
    old = build(0)
    train(**old)
    with pytest.raises(ValueError, match=r"optimizer\.state\[0\]\.exp_avg"):
        Checkpoint(optimizer=torch.optim.Adam(Tied(5).parameters())).restore(saved(**old))


def test_layers_that_only_one_side_has_are_listed(saved):
    old = torch.nn.ModuleDict({"a": torch.nn.PReLU(init=3), "b": torch.nn.PReLU()})
    new = torch.nn.ModuleDict({"a": torch.nn.PReLU(), "c": torch.nn.PReLU()})
    status = Checkpoint(model=new).restore(saved(model=old)).expect_partial()
    assert (status.unused, status.missing) == (["model.b.weight"], ["model.c.weight"])
    assert new["a"].weight.item() == 3


def test_a_saved_function_sees_the_live_layer_and_weight(saved, restored):
    old, new = Tied(), Tied()
    head, weight = old.head, old.embed.weight
    live = restored(saved(model=old, hook=lambda: (head, weight)), model=new, hook=None)
    assert live.hook()[0] is new.head and live.hook()[1] is new.embed.weight
    assert torch.equal(new.embed.weight, weight)


def test_tensors_lazy_layers_and_generators(saved, restored):
    old, rng = torch.nn.Linear(3, 2), torch.Generator().manual_seed(5)
    path = saved(layer=old, w=torch.ones(2, requires_grad=True), rng=rng)
    w, lazy, new = torch.zeros(2, requires_grad=True), torch.nn.LazyLinear(2), torch.Generator()
    restored(path, layer=lazy, w=w, rng=new)
    assert w.tolist() == [1, 1] and w.is_leaf and torch.equal(lazy.weight, old.weight)
    assert torch.rand(1, generator=new) == torch.rand(1, generator=rng)


def test_a_tensor_from_a_missing_device_fills_the_live_one(saved, restored):
    class Elsewhere:
        def __reduce__(self):
            flat = Step(funcser._wire.storage, (bytearray([1, 2]), "cuda:99", False))
            return funcser._wire.last, (flat,)

    live = torch.zeros(2, dtype=torch.uint8)
    restored(saved(w=Elsewhere()), w=live)
    assert live.tolist() == [1, 2]


def test_a_stateful_loader_goes_on(saved, restored):
    loaders = pytest.importorskip("torchdata.stateful_dataloader")
    old, new = (loaders.StatefulDataLoader(range(20), batch_size=2, shuffle=True) for _ in "ab")
    loop = iter(old)
    next(loop), next(loop)
    restored(saved(loader=old), loader=new)
    assert [batch.tolist() for batch in new] == [batch.tolist() for batch in loop]
