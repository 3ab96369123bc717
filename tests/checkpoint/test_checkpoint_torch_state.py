"""What a torch run holds beside its `state_dict`s."""

import contextlib
import copy

import pytest

import funcser
import funcser.data
from funcser import Checkpoint

torch = pytest.importorskip("torch")
nn = torch.nn
pytestmark = [
    pytest.mark.once,
    pytest.mark.filterwarnings("error:.*(edited|changed|differ|partial)"),
]


class Learner(nn.Module):
    def __init__(self, drop=0.1, names="ab", width=200):
        super().__init__()
        self.layers = nn.ModuleDict({name: nn.Linear(width, width) for name in names})
        self.drop, self.steps, self.rng = nn.Dropout(drop), 0, torch.Generator()
        self.register_buffer("seen", torch.zeros(1))

    def forward(self):
        self.steps += 1
        inputs = torch.rand(self.layers["a"].in_features, generator=self.rng)
        self.seen = torch.cat([self.seen, inputs[:1]])
        return self.layers["a"](inputs).sum() - 5 * self.layers["b"](inputs).square().sum()


def build(rate=0.1, optimizer=torch.optim.Adam, **options):
    torch.manual_seed(0)
    model = Learner(**options)
    return Checkpoint(model=model, optimizer=optimizer and optimizer(model.parameters(), lr=rate))


def train(run):
    run.model().backward()
    run.optimizer.step()
    run.optimizer.zero_grad()
    return [run.model.layers[name].weight.sum().item() for name in "ab"]


def test_attributes_flags_gradients_and_growth(tmp_path):
    old, new = build(), build()
    train(old)
    old.model.drop.eval()
    old.model.drop.p, old.model.note = 0.5, [1]
    old.model.layers["a"].bias.requires_grad_(False)
    old.model.layers["c"] = nn.PReLU(init=3)
    old.model().backward()
    new.restore(old.save(tmp_path / "run")).assert_consumed()
    model = new.model
    assert (model.steps, model.drop.p, model.drop.training, model.note) == (2, 0.5, False, [1])
    assert not model.layers["a"].bias.requires_grad and model.layers["c"].weight.item() == 3
    assert torch.equal(model.seen, old.model.seen) and train(new) == train(old)


def test_a_restore_that_goes_back_drops_gradients_and_counts(tmp_path):
    run = build()
    train(run)
    path, expected = run.save(tmp_path / "run"), train(run)
    run.model.drop.eval()
    run.model().backward()
    moment = run.optimizer.state[run.model.layers["a"].weight]["exp_avg"]
    run.restore(path, keep="model.seen").assert_consumed()
    assert (run.model.steps, run.model.drop.training, train(run)) == (1, True, expected)
    assert run.optimizer.state[run.model.layers["a"].weight]["exp_avg"] is moment


def test_an_edited_attribute_that_the_run_never_changed_stays_in_force(tmp_path):
    new = build(drop=0.3)
    with pytest.warns(UserWarning, match="The live ones are in force"):
        assert new.restore(build().save(tmp_path / "run")).edited == ["model.drop.p"]
    assert new.model.drop.p == 0.3


@pytest.mark.parametrize(("edits", "rate"), [("saved", 0.5), ("live", 0.05)])
def test_an_edited_rate_under_a_schedule(tmp_path, edits, rate):
    old, new = build(1.0), build(0.1)
    for run in old, new:
        run.schedule = torch.optim.lr_scheduler.ExponentialLR(run.optimizer, 0.5)
    train(old), old.schedule.step()
    with pytest.warns(UserWarning, match="edited"):
        assert (
            "optimizer.defaults.lr" in new.restore(old.save(tmp_path / "run"), edits=edits).edited
        )
    assert (new.optimizer.param_groups[0]["lr"], new.optimizer.defaults["lr"]) == (rate, 2 * rate)


def test_moments_follow_their_parameters_at_their_own_precision(tmp_path):
    old, new = build(), build(names="ba")
    train(old)
    for state in old.optimizer.state.values():
        state["wide"] = state["exp_avg"].double() / 3
    new.restore(old.save(tmp_path / "run")).assert_consumed()
    ours, theirs = (run.optimizer.state[run.model.layers["a"].bias]["wide"] for run in (new, old))
    assert ours.dtype is torch.float64 and torch.equal(ours, theirs) and train(new) == train(old)


@pytest.mark.parametrize("width", [2, 200])
@pytest.mark.parametrize("first", [None, torch.optim.SGD, torch.optim.Adam])
def test_an_optimizer_that_the_run_made_trains_the_live_model(tmp_path, first, width):
    old, new = build(optimizer=first, width=width), build(optimizer=first, width=width)
    old.optimizer = torch.optim.Adam(old.model.layers["b"].parameters(), 0.3, (0.5, 0.6))
    old.optimizer.add_param_group({"params": old.model.layers["a"].parameters(), "lr": 0.01})
    train(old)
    new.restore(old.save(tmp_path / "run")).assert_consumed()
    assert new.optimizer.defaults == old.optimizer.defaults and train(new) == train(old)


def test_an_optimizer_with_other_parameters_by_an_edit_is_a_mismatch(tmp_path):
    new = build(optimizer=lambda each, lr: torch.optim.Adam([*each][:2], lr))
    with pytest.raises(ValueError, match="other parameters"):
        new.restore(build().save(tmp_path / "run"))


@pytest.mark.parametrize("wrap", [nn.DataParallel, lambda net: torch.compile(net, backend="eager")])
@pytest.mark.parametrize("wrapped", [0, 1])
def test_a_wrapper_may_come_or_go(tmp_path, wrap, wrapped):
    runs = [build(), build()]
    train(runs[0])
    both = [{"model": run.model, "optimizer": run.optimizer} for run in runs]
    both[wrapped]["model"] = wrap(runs[wrapped].model)
    runs[1].model.seen = runs[0].model.seen * 0
    Checkpoint(**both[1]).restore(Checkpoint(**both[0]).save(tmp_path / "run")).assert_consumed()
    assert runs[1].model.steps == 1 and train(runs[1]) == train(runs[0])


def test_rename_keep_and_exclude_within_a_module(tmp_path):
    old, new = build(names="abc"), build(names="abd")
    old.model.layers["c"].bias.data += 1
    train(old)
    path = old.save(tmp_path / "run", exclude="model.layers.b.weight")
    before = copy.deepcopy(new.model.layers)
    rename = {"model.layers.c": "model.layers.d"}
    new.restore(path, rename=rename, keep="model.layers.a.bias").assert_consumed()
    layers = new.model.layers
    assert torch.equal(layers["d"].bias, old.model.layers["c"].bias)
    assert torch.equal(layers["a"].weight, old.model.layers["a"].weight)
    assert torch.equal(layers["a"].bias, before["a"].bias)
    assert torch.equal(layers["b"].weight, before["b"].weight)
    assert "layers.b.weight" not in funcser.restore(path)["model"].state


def test_a_lazy_layer_stays_with_its_optimizer(tmp_path):
    def make():
        model = nn.Sequential(nn.LazyLinear(2))
        return Checkpoint(model=model, optimizer=torch.optim.SGD(model.parameters(), 0.1, 0.9))

    old, new = make(), make()
    weight = new.model[0].weight
    old.model(torch.ones(3)).sum().backward()
    new.restore(old.save(tmp_path / "run")).assert_consumed()
    old.optimizer.step(), new.optimizer.step()
    assert new.model[0].weight is weight and torch.equal(weight, old.model[0].weight)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "make",
    [
        lambda n: torch.nested.nested_tensor([torch.full((2,), n), torch.ones(3)]),
        lambda n: torch.nested.nested_tensor(
            [torch.full((2,), n), torch.ones(3)], layout=torch.jagged
        ),
        lambda n: torch.tensor([[n, n], [0, 1]]).to_sparse_csr(),
        lambda n: torch.tensor([[n, n], [0, 1]]).to_sparse(),
    ],
)
def test_sparse_and_nested_tensors_are_filled(saved, restored, make):
    live = make(0.0)
    assert restored(saved(t=make(5.0)), t=live).t is live
    assert (live.unbind() if live.is_nested else live.to_dense())[0].tolist() == [5, 5]


def test_a_compiled_function_stays_and_takes_its_cells(saved, restored):
    def make(count):
        return torch.compile(lambda x: x + count[0], backend="eager")

    live = make([1])
    assert restored(saved(f=make([5])), f=live).f is live and live(torch.zeros(1)) == 5


def test_a_loader_with_workers_never_blocks_a_save(saved, restored):
    old, new = (
        torch.utils.data.DataLoader([1], num_workers=1, persistent_workers=True) for _ in "ab"
    )
    assert list(old) == list(restored(saved(loader=old), loader=new).loader) == [1]


@pytest.mark.parametrize("cut", [0, 1, 3])
def test_a_stateful_loader_does_not_shift_the_random_stream(tmp_path, cut):
    loaders = pytest.importorskip("torchdata.stateful_dataloader")

    def run(path=None, saves=False):
        torch.manual_seed(0)
        data = funcser.data.ChunkDataset(lambda i: [i], 3, batch_size=1, shuffle=True)
        loader = loaders.StatefulDataLoader(data, batch_size=None)
        state = Checkpoint(loader=loader, torch=torch, seen=[], epoch=0)
        state.restore(path)
        if saves and cut == 0:
            state.save(tmp_path / "run")
        for state.epoch in range(state.epoch, 2):  # noqa: B020
            for batch in loader:
                state.seen.append((batch, torch.rand(1).item()))
                if saves and len(state.seen) == cut:
                    state.save(tmp_path / "run")
        return state.seen

    assert run() == run(saves=True) == run(tmp_path / "run-1")


def test_the_root_torch_covers_the_gpus(saved, restored, monkeypatch):
    states = {0: torch.ones(2, dtype=torch.uint8), 1: torch.zeros(2, dtype=torch.uint8)}
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "get_rng_state_all", lambda: list(states.values()))
    monkeypatch.setattr(torch.cuda, "set_rng_state", lambda state, n: states.update({n: state}))
    path = saved(torch=torch)
    states[0], states[1] = states[1], states[0]
    restored(path, torch=torch)
    assert [each.tolist() for each in states.values()] == [[1, 1], [0, 0]]


def test_an_edited_graph_is_reported(saved):
    old, new = torch.fx.symbolic_trace(lambda x: x + 1), torch.fx.symbolic_trace(lambda x: x + 2)
    with pytest.warns(UserWarning, match=r"net\.code"):
        Checkpoint(net=new).restore(saved(net=old))
    assert new(0) == 2


def _small(**roots):
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(3, 3), nn.Dropout(0.5), nn.Linear(3, 1))
    optimizer = torch.optim.Adam(model.parameters(), 0.1)
    return Checkpoint(model=model, optimizer=optimizer, torch=torch, done=0, **roots)


def _backward(run):
    run.model(torch.randn(4, 3)).square().mean().backward()
    run.done += 1


def _saves_before_zero_grad(run, save):
    while run.done < 5:
        _backward(run)
        run.optimizer.step()
        save()
        run.optimizer.zero_grad()


def _saves_while_accumulating(run, save):
    while run.done < 6:
        _backward(run)
        save()
        if run.done % 2 == 0:
            run.optimizer.step()
            run.optimizer.zero_grad()


def _saves_first_and_zeroes_now_and_then(run, save):
    while run.done < 6:
        save()
        if run.done % 2 == 0:
            run.optimizer.zero_grad()
        _backward(run)
        if run.done % 2 == 0:
            run.optimizer.step()


def _zeroes_another_after_the_save(run, save):
    while run.done < 6:
        _backward(run)
        if run.done % 2 == 0:
            run.optimizer.step()
            run.optimizer.zero_grad()
        save()
        nn.Linear(1, 1, device="meta").zero_grad()


def _saves_before_train(run, save):
    while run.done < 5:
        run.optimizer.zero_grad()
        _backward(run)
        run.optimizer.step()
        run.model.eval()
        save()
        run.model.train()


@contextlib.contextmanager
def _evaluating(model):
    model.eval()
    yield
    model.train()


def _clear(run):
    run.model.zero_grad()


def _leaves_the_rest_to_helpers(run, save):
    while run.done < 5:
        _backward(run)
        run.optimizer.step()
        run.model.requires_grad_(False)
        with _evaluating(run.model):
            for callback in [save]:
                callback()
        _clear(run)
        for each in run.model.parameters():
            each.requires_grad = True


def _replaces_its_head(run, save):
    while run.done < 5:
        if run.done == 1:
            run.model[2] = nn.Linear(3, 2)
            run.optimizer.add_param_group({"params": run.model[2].parameters()})
        run.optimizer.zero_grad()
        _backward(run)
        run.optimizer.step()
        save()


@pytest.mark.parametrize(
    "loop",
    [
        _saves_before_zero_grad,
        _saves_while_accumulating,
        _saves_first_and_zeroes_now_and_then,
        _zeroes_another_after_the_save,
        _saves_before_train,
        _leaves_the_rest_to_helpers,
        _replaces_its_head,
    ],
)
def test_a_loop_resumes_from_wherever_it_saves(loop, tmp_path):
    old = _small()
    loop(old, lambda: old.done == 3 and old.save(tmp_path / "run"))
    new = _small()
    new.restore(tmp_path / "run-1").assert_consumed()
    loop(new, lambda: None)
    assert torch.equal(new.model[0].weight, old.model[0].weight)


def test_a_finished_run_that_is_extended_does_not_train_in_eval_mode(tmp_path):
    old, new = _small(), _small()
    for _ in range(2):
        _backward(old)
    old.model.eval()
    new.restore(old.save(tmp_path / "run")).assert_consumed()
    assert all(each.training for each in new.model.modules())


def test_going_back_to_the_best_weights_leaves_the_model_in_eval_mode(tmp_path):
    run = _small()
    _backward(run)
    path = run.save(tmp_path / "run")
    run.model.eval()
    run.restore(path).assert_consumed()
    assert not any(each.training for each in run.model.modules())


def test_gradients_mode_and_frozen_flags_come_only_with_the_optimizer(tmp_path):
    old, model = _small(), _small().model
    _backward(old)
    old.model.eval()[2].requires_grad_(False)
    new = Checkpoint(model=model)
    new.restore(old.save(tmp_path / "run")).expect_partial()
    assert model.training and model[2].bias.requires_grad and model[0].bias.grad is None
    new.optimizer = torch.optim.Adam(model.parameters(), 0.1)
    assert not (model.training or model[2].bias.requires_grad)
    assert torch.equal(model[0].bias.grad, old.model[0].bias.grad)


def test_a_hook_that_the_run_added_is_warned_of_unless_the_program_has_it(tmp_path):
    def doubled(module, inputs, output):
        return 2 * output

    old, bare, hooked = _small(), _small(), _small()
    for run in (old, hooked):
        run.model[0].register_forward_hook(doubled)
    path = old.save(tmp_path / "run")
    hooked.restore(path).assert_consumed()
    with pytest.warns(funcser.FidelityWarning, match=r"had 0.forward_hooks \(doubled\)"):
        bare.restore(path)
