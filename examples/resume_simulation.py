"""Simulate a machine shop with simpy, stop it in the middle, and resume it.

    python examples/resume_simulation.py run                  # unbroken
    python examples/resume_simulation.py other --stop-at 400  # stops with repairs under way
    python examples/resume_simulation.py other                # on any Python: the same report

Each process is a generator, and is saved where it waits. Needs simpy.
"""

import argparse
import random
from pathlib import Path

import simpy

import funcser

SHIFT, SHIFTS = 50, 20


class Shop:
    """Machines that break down, one fitter who has other work too, and impatient customers."""

    def __init__(self, seed=0):
        self.env, self.rng = simpy.Environment(), random.Random(seed)
        self.fitter = simpy.PreemptiveResource(self.env)
        self.stock = simpy.Container(self.env, capacity=12)
        self.counts = dict.fromkeys(("made", "repaired", "chores", "sold", "lost"), 0)
        for _ in range(3):
            self.env.process(self.wear_out(self.env.process(self.machine())))
        self.env.process(self.chores())
        self.env.process(self.customers())

    def after(self, longest):
        return self.env.timeout(1 + int(self.rng.random() * longest))

    def machine(self):
        while True:
            try:
                yield self.after(12)
                with self.stock.put(1) as space:
                    yield space
                self.counts["made"] += 1
            except simpy.Interrupt as failure:
                yield from self.repair()
                failure.cause.succeed()

    def repair(self):
        with self.fitter.request(priority=1) as request:
            yield request
            yield self.after(10) & self.after(25)  # The work, and the spare part.
        self.counts["repaired"] += 1

    def wear_out(self, machine):
        while True:
            yield self.after(120)
            machine.interrupt(repaired := self.env.event())
            yield repaired

    def chores(self):
        while True:
            with self.fitter.request(priority=2) as request:
                try:
                    yield request
                    yield self.after(30)
                    self.counts["chores"] += 1
                except simpy.Interrupt:
                    continue

    def customers(self):
        while True:
            yield self.after(8)
            self.env.process(self.customer(1 + int(self.rng.random() * 3)))

    def customer(self, amount):
        with self.stock.get(amount) as order:
            outcome = yield order | self.after(15)
            self.counts["sold" if order in outcome else "lost"] += amount

    def run_shift(self):
        self.env.run(until=self.env.now + SHIFT)
        return dict(self.counts)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--stop-at", type=int, help="stop at this simulated time")
    options = parser.parse_args()

    shop = Shop()
    manager = funcser.CheckpointManager(
        funcser.Checkpoint(shop=shop), options.folder, max_to_keep=2
    )
    manager.restore_latest()
    while shop.env.now < (options.stop_at or SHIFT * SHIFTS):
        counts = shop.run_shift()
        manager.save()
        print("time", shop.env.now, counts)


if __name__ == "__main__":
    main()
