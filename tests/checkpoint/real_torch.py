"""A transformer, a GAN and DQN, written as people write them, with no thought of checkpoints."""

import collections
import copy
import random

import torch
from torch import nn
from transformers import GPT2Config, GPT2LMHeadModel, get_linear_schedule_with_warmup

Transition = collections.namedtuple("Transition", "state action reward after")


class FineTuning:
    """Gradients accumulate over two steps. The body thaws at step 2, when an average begins."""

    def __init__(self):
        config = GPT2Config(vocab_size=32, n_positions=8, n_embd=16, n_layer=2, n_head=2)
        config.bos_token_id = config.eos_token_id = 0
        self.model, self.average = GPT2LMHeadModel(config).eval(), None
        self.model.transformer.h.requires_grad_(False)
        head = [each for each in self.model.parameters() if each.requires_grad]
        self.optimizer = torch.optim.AdamW(head, lr=1e-2)
        self.schedule = get_linear_schedule_with_warmup(self.optimizer, 1, 10)

    def step(self, index):
        if index == 0:
            self.model.train()
        if index == 2:
            body = self.model.transformer.h.requires_grad_(True)
            self.optimizer.add_param_group({"params": list(body.parameters())})
            self.schedule = torch.optim.lr_scheduler.ExponentialLR(self.optimizer, 0.8)
            update = torch.optim.swa_utils.get_ema_multi_avg_fn(0.9)
            self.average = torch.optim.swa_utils.AveragedModel(self.model, multi_avg_fn=update)
        tokens = torch.randint(32, (2, 8))
        loss = self.model(tokens, labels=tokens).loss
        loss.backward()
        if index % 2:
            nn.utils.clip_grad_norm_(self.model.parameters(), 1.0)
            self.optimizer.step()
            self.schedule.step()
            self.optimizer.zero_grad()
            if self.average is not None:
                self.average.update_parameters(self.model)
        return loss.item()


class Gan(nn.Module):
    """It holds its own optimizers and generator, and grows a layer."""

    def __init__(self):
        super().__init__()
        self.maker = nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4), nn.Tanh())
        self.critic = nn.Sequential(nn.utils.spectral_norm(nn.Linear(4, 1)), nn.Dropout(0.1))
        self.optimizers = [torch.optim.Adam(each.parameters(), 0.05) for each in self.children()]
        self.noise, self.blur, self.fakes = torch.Generator().manual_seed(3), 1.0, []

    def step(self, index):
        if index == 1:
            self.maker.append(nn.Linear(4, 4))
            self.optimizers[0] = torch.optim.RMSprop(self.maker.parameters(), 0.01)
        self.blur *= 0.9
        self.critic[1].p *= 1.5
        fake = self.maker(torch.randn(6, 3, generator=self.noise))
        self.fakes = [*self.fakes[-1:], fake.detach()]
        real = 1 + self.blur * torch.randn(6, 4)
        losses = []
        for number, loss in enumerate((
            lambda: -self.critic(fake).mean(),
            lambda: self.critic(self.fakes[0]).mean() - self.critic(real).mean(),
        )):  # fmt: skip
            self.optimizers[number].zero_grad()
            (value := loss()).backward()
            self.optimizers[number].step()
            losses.append(value.item())
        return losses


class Dqn:
    def __init__(self):
        self.policy = nn.Sequential(nn.Linear(2, 8), nn.ReLU(), nn.Linear(8, 2))
        self.target, self.optimizer = self.policy, None
        self.replay, self.state = collections.deque(maxlen=12), torch.zeros(2)
        self.epsilon, self.act = 1.0, self.explore

    def explore(self):
        return random.randrange(2)

    def exploit(self):
        is_random = random.random() < self.epsilon
        return self.explore() if is_random else int(self.policy(self.state).argmax())

    def step(self, index):
        for _ in range(5):
            action = self.act()
            after = 0.9 * self.state + torch.tensor([action - 0.5, random.gauss(0, 0.1)])
            self.replay.append(Transition(self.state, action, -float(after.norm()), after))
            self.state, self.epsilon = after, self.epsilon * 0.9
        if index == 0:
            return None
        if self.optimizer is None:
            self.optimizer, self.act = torch.optim.Adam(self.policy.parameters()), self.exploit
        if index % 2:
            self.target = copy.deepcopy(self.policy).eval()
        batch = Transition(*zip(*random.sample(self.replay, 4), strict=True))
        values = self.policy(torch.stack(batch.state))[range(4), list(batch.action)]
        future = self.target(torch.stack(batch.after)).detach().amax(1)
        loss = nn.functional.smooth_l1_loss(values, torch.tensor(batch.reward) + 0.9 * future)
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return loss.item()


def roots():
    torch.manual_seed(0)
    random.seed(0)
    return {"tuning": FineTuning(), "gan": Gan(), "dqn": Dqn(), "torch": torch, "random": random}
