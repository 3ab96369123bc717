"""Solve the forced Burgers equation, u_t + u u_x = nu u_xx + f(x, t), surviving a kill.

    python examples/spectral_solver.py run                  # unbroken
    python examples/spectral_solver.py other --kill-at 130  # dies between two checkpoints
    python examples/spectral_solver.py other                # resumes, and ends on the same bits

A resumed run never calls `build_solver`: the forcing terms and the FFT plans come out of the
checkpoint, on this Python or another. Edit a function, a method or a forcing term in between, and
the run goes on with the edit in force.

Needs numpy and pyFFTW.
"""

import argparse
import hashlib
import os
import signal
from pathlib import Path

import numpy
import pyfftw

import funcser

STEPS = 300
SAVE_EVERY = 25


def damping(wavenumbers):
    return 0.05 * wavenumbers**2


class Solver:
    """Pseudo-spectral in space, with Heun's method and an integrating factor in time."""

    def __init__(self, points, dt, forcings):
        self.dt, self.forcings, self.steps = dt, forcings, 0
        self.x = numpy.linspace(0, 2 * numpy.pi, points, endpoint=False)
        self.k = numpy.arange(points // 2 + 1)
        self.grid = pyfftw.empty_aligned(points, "float64")
        self.modes = pyfftw.empty_aligned(len(self.k), "complex128")
        # FFTW_MEASURE resumes exactly too, but two fresh runs may then differ from each other.
        flags = ["FFTW_ESTIMATE"]
        self.forward = pyfftw.FFTW(self.grid, self.modes, flags=flags)
        self.backward = pyfftw.FFTW(self.modes, self.grid, direction="FFTW_BACKWARD", flags=flags)
        self.u_hat = self.to_modes(numpy.sin(self.x))

    def to_modes(self, values):
        self.grid[:] = values
        self.forward()
        return self.modes.copy()

    def to_grid(self, modes):
        self.modes[:] = modes
        self.backward()
        return self.grid.copy()

    def tendency(self, u_hat, t):
        advection = -0.5j * self.k * self.to_modes(self.to_grid(u_hat) ** 2)
        forcing = self.to_modes(sum(term(self.x, t) for term in self.forcings))
        return (advection + forcing) * (self.k < len(self.x) / 3)

    def step(self):
        t, decay = self.steps * self.dt, numpy.exp(-damping(self.k) * self.dt)
        first = self.tendency(self.u_hat, t)
        second = self.tendency(decay * (self.u_hat + self.dt * first), t + self.dt)
        self.u_hat[:] = decay * (self.u_hat + self.dt / 2 * first) + self.dt / 2 * second
        self.steps += 1


def build_solver():
    rng, tide = numpy.random.default_rng(7), 0.4
    forcings = [
        lambda x, t: tide * numpy.sin(2 * x - 3 * t),
        lambda x, t: 0.2 * rng.standard_normal() * numpy.cos(5 * x),
    ]
    return Solver(points=768, dt=0.002, forcings=forcings)


def run(folder, kill_at=None):
    checkpoint = funcser.Checkpoint(solver=None)
    manager = funcser.CheckpointManager(checkpoint, folder, max_to_keep=2, save_every=SAVE_EVERY)
    if manager.restore_latest() is None:
        checkpoint.solver = build_solver()
        manager.save()
    solver = checkpoint.solver
    print(f"starting at step {solver.steps}", flush=True)

    while solver.steps < STEPS:
        solver.step()
        is_last = manager.preempted
        manager.maybe_save()
        if is_last:
            break
        if solver.steps == kill_at:
            os.kill(os.getpid(), signal.SIGKILL)
    return solver


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="holds the checkpoints")
    parser.add_argument("--kill-at", type=int, metavar="STEP", help="die by SIGKILL at this step")
    arguments = parser.parse_args()
    solver = run(arguments.folder, arguments.kill_at)
    u = solver.to_grid(solver.u_hat)
    print(f"{solver.steps} steps, energy {numpy.mean(u**2) / 2:.12f}", end=", ")
    print(f"field {hashlib.sha256(u.tobytes()).hexdigest()}")


if __name__ == "__main__":
    main()
