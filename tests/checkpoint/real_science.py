"""scipy's steppers, an agent model with births and deaths, and adaptive MCMC."""

import heapq
import itertools

import numpy as np
from scipy import integrate, stats

ids = itertools.count()
START = np.array([2.0, 0.0])


class Stepper:
    def __init__(self, method):
        self.calls, self.path = 0, START[None]
        self.solver = method(self.slope, 0, START, t_bound=100)

    def slope(self, t, y):
        self.calls += 1
        return np.array([y[1], 3 * (1 - y[0] ** 2) * y[1] - y[0] + START[0] * np.sin(t)])

    def step(self, index):
        for _ in range(5):
            self.solver.step()
        self.path = np.vstack([self.path, self.solver.dense_output()(self.solver.t)])
        return self.solver.t


class Animal:
    alive = 0

    def __init__(self, world, parent=None):
        Animal.alive += 1
        self.id, self.world, self.parent, self.energy = next(ids), world, parent, 2.0


def breed(world, animal):
    world.animals.append(Animal(world, animal))


def die(world, animal):
    if animal in world.animals and len(world.animals) > 2:
        world.animals.remove(animal)
        Animal.alive -= 1


class World:
    def __init__(self):
        self.rng = np.random.default_rng(0)
        self.animals = [Animal(self) for _ in range(6)]
        self.events, self.positions = [(0.0, die, self.animals[0])], np.zeros((6, 2))

    def step(self, index):
        for _ in range(min(3, len(self.events))):
            _, action, animal = heapq.heappop(self.events)
            action(self, animal)
        self.rng.shuffle(self.animals)
        for animal in self.animals:
            animal.energy += self.rng.normal()
            action = breed if animal.energy > 2 else die
            heapq.heappush(self.events, (index + self.rng.random(), action, animal))
        self.positions = np.resize(self.positions, (len(self.animals), 2)) + self.rng.random(2)
        return Animal.alive, [animal.id for animal in self.animals]


def adaptive(scale):
    accepted = 0

    def propose(x, rng, was_accepted):
        nonlocal scale, accepted
        accepted += was_accepted
        scale *= 1.1 if was_accepted else 0.95
        return x + scale * rng.normal(size=2)

    return propose


class Chain:
    def __init__(self):
        self.seeds, self.target = np.random.SeedSequence(1), stats.norm(1, 2)
        self.x = self.best = START
        self.propose, self.samples = adaptive(1.0), np.empty((0, 2))

    def step(self, index):
        rng, accepted = np.random.default_rng(self.seeds.spawn(1)[0]), False
        for _ in range(10):
            y = self.propose(self.x, rng, accepted)
            accepted = (
                np.log(rng.random()) < (self.target.logpdf(y) - self.target.logpdf(self.x)).sum()
            )
            self.x = y if accepted else self.x
            self.best = min(self.best, self.x, key=lambda x: abs(x - 1).sum())
            self.samples = np.vstack([self.samples, self.x - START])


def roots():
    steppers = {each.__name__: Stepper(each) for each in (integrate.RK45, integrate.BDF)}
    return {**steppers, "world": World(), "chain": Chain()}
