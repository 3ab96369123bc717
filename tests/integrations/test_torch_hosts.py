import io

import pytest

import funcser

pytestmark = pytest.mark.once

MODEL = """
import torch

class Net(torch.nn.Module):
    def __init__(self, k):
        super().__init__()
        self.first, self.second = torch.nn.Linear(2, 2), torch.nn.Linear(2, 2)
        self.second.weight = self.first.weight
        offset = torch.full((2,), float(k))
        self.activation = lambda x: x.relu() + offset
    def forward(self, x):
        return self.activation(self.second(self.first(x)))
"""


@pytest.mark.filterwarnings("ignore:Couldn't retrieve source code")
def test_save_and_load_in_both_formats(script, program, tmp_path):
    torch = pytest.importorskip("torch")
    net, base = script(MODEL)["Net"](3), torch.arange(6.0)
    state = {"net": net, "base": base, "view": base[2:], "expected": net(torch.ones(2)).detach()}
    for name, is_zip in (("zip.pt", True), ("legacy.pt", False)):
        options = {"pickle_module": funcser, "_use_new_zipfile_serialization": is_zip}
        torch.save(state, tmp_path / name, **options)
    text = """
        import funcser, torch
        def load(name, **options):
            return torch.load(name, pickle_module=funcser, weights_only=False, **options)
        for state in load("zip.pt"), load("legacy.pt"), load("zip.pt", mmap=True):
            net = state["net"]
            assert torch.equal(net(torch.ones(2)), state["expected"])
            assert net.first.weight is net.second.weight
            state["view"][0] = -1
            print(state["base"][2].item())
        print(load("zip.pt", map_location="meta")["net"].first.weight.device)
        print(torch.load("zip.pt", weights_only=False)["base"].sum().item())
    """
    assert program(text).split() == ["-1.0"] * 3 + ["meta", "15.0"]


def test_a_state_dict_saved_with_it_still_loads_as_weights_only():
    torch = pytest.importorskip("torch")
    weights, file = torch.nn.Linear(2, 2).state_dict(), io.BytesIO()
    torch.save(weights, file, pickle_module=funcser)
    file.seek(0)
    assert torch.equal(torch.load(file, weights_only=True)["weight"], weights["weight"])


def test_a_spawned_data_loader_takes_lambdas(program):
    pytest.importorskip("torch")
    text = """
        import funcser, torch

        def main():
            @funcser.portable
            def collate(items):
                return Batch(torch.tensor(items))

            class Batch:
                def __init__(self, values):
                    self.values = values

            class Mapped(torch.utils.data.Dataset):
                def __init__(self, transform):
                    self.transform = transform
                def __len__(self):
                    return 4
                def __getitem__(self, index):
                    return self.transform(index) + torch.initial_seed()

            k = 10
            loader = torch.utils.data.DataLoader(
                funcser.portable(Mapped(lambda x: x * k)),
                batch_size=2,
                num_workers=1,
                collate_fn=collate,
                worker_init_fn=funcser.portable(lambda worker: torch.manual_seed(1)),
                multiprocessing_context="spawn",
            )
            print([batch.values.tolist() for batch in loader if type(batch) is Batch])

        if __name__ == "__main__":
            main()
    """
    assert program(text) == "[[1, 11], [21, 31]]\n"
