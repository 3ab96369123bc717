"""What people hold on a CUDA device. Needs a GPU, with torch, jax, cupy and triton."""

import importlib.util
import os
import subprocess
import sys
import textwrap

import pytest

pytestmark = pytest.mark.once


@pytest.fixture
def run(gpu, tmp_path):
    """Run a script in a new process, in this test's folder, and return what it printed."""
    if not all(map(importlib.util.find_spec, ("torch", "jax", "cupy", "triton"))):
        pytest.skip("needs torch, jax, cupy and triton")

    def run(text, *arguments, **environment):
        script = tmp_path / "script.py"
        script.write_text("import sys, funcser\n" + textwrap.dedent(text))
        environment = {**os.environ, "XLA_PYTHON_CLIENT_PREALLOCATE": "false", **environment}
        done = subprocess.run(
            [sys.executable, script, *arguments],
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            text=True,
        )
        script.unlink()
        assert done.returncode == 0, done.stderr[-600:]
        return done.stdout

    return run


TRAINING = """
    import torch
    torch.manual_seed(0)
    layers = torch.nn.Embedding(50, 16), torch.nn.Dropout(0.3), torch.nn.Linear(16, 50, bias=False)
    model = torch.nn.Sequential(*layers).cuda()
    model[2].weight = model[0].weight
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)
    scaler, noise = torch.amp.GradScaler(), torch.Generator("cuda").manual_seed(1)
    parts = dict(model=model, optimizer=optimizer, scaler=scaler, noise=noise)
    state = funcser.Checkpoint(**parts, step=0, {roots})
    manager = funcser.CheckpointManager(state, sys.argv[1], background=True)
    manager.restore_latest()
    while state.step < int(sys.argv[2]):
        tokens = torch.arange(50, device="cuda")
        with torch.autocast("cuda"):
            jitter = torch.rand(50, 50, device="cuda", generator=noise)
            loss = (model(tokens) + jitter).square().mean()
        optimizer.zero_grad()
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        state.step += 1
        manager.save()
    manager.close()
    print(model[0].weight.double().sum().item())
"""


@pytest.mark.parametrize("roots", ["rng=torch.cuda", "rng=torch"])
def test_training_resumes_bit_for_bit(run, roots):
    script = TRAINING.format(roots=roots)
    run(script, "cut", "3")
    assert run(script, "cut", "6") == run(script, "whole", "6")


def test_views_keep_their_device_and_sharing(run):
    run("""
        import torch
        whole = torch.arange(24, device="cuda").bfloat16().reshape(4, 6)
        funcser.save([whole, whole.T[1:], lambda x: whole * x], "file")
    """)
    run("""
        whole, part, scale = funcser.restore("file")
        part[0, 0] = 99
        assert whole.is_cuda and scale(1)[0, 1] == 99
    """)
    run('assert funcser.restore("file", map_location="cpu")[0][0, 1] == 1', CUDA_VISIBLE_DEVICES="")


def test_cupy_views_share_after_a_load(run):
    run("""
        import cupy
        field = cupy.zeros((6, 6))
        field, interior = funcser.deserialize(funcser.serialize([field, field[1:-1, 1:-1]]))
        interior += 1
        assert field.sum() == 16
    """)


def test_cupy_arrays_are_restored_in_place(run):
    run("""
        import cupy
        path = funcser.Checkpoint(model={"u": cupy.ones(8)}).save("c")
        live = cupy.zeros(8)
        funcser.Checkpoint(model={"u": live}).restore(path)
        assert live.sum() == 8
    """)


def test_a_cupy_array_of_another_shape_is_refused(run):
    run("""
        import cupy, pytest
        path = funcser.Checkpoint(model={"u": cupy.ones(8)}).save("c")
        with pytest.raises(ValueError):
            funcser.Checkpoint(model={"u": cupy.zeros(9)}).restore(path)
    """)


@pytest.mark.parametrize("library", ["cupy", "jax.numpy"])
def test_device_arrays_load_without_a_device(run, library):
    run(f'import {library} as xp; funcser.save(xp.arange(5), "file")')
    run('assert funcser.restore("file", map_location="cpu").sum() == 10', CUDA_VISIBLE_DEVICES="")


@pytest.mark.parametrize("library", ["cupy", "jax.numpy"])
def test_device_arrays_go_out_of_band(run, library):
    run(f"""
        import {library} as xp
        funcser.save(xp.ones(1 << 22), "file")
        assert funcser.inspect("file").stream_size < 1 << 16
    """)


def test_a_cufft_plan_is_made_again(run):
    run("""
        import cupy
        from cupyx.scipy import fft
        field = cupy.arange(64, dtype=complex).reshape(8, 8)
        plan = fft.get_fft_plan(field)
        funcser.save(lambda: fft.fftn(field, plan=plan), "file")
    """)
    run('assert funcser.restore("file")()[0, 0] == 2016')


def test_a_tensor_and_a_cupy_array_still_share(run):
    run("""
        import cupy, torch
        field = cupy.arange(1024.0)
        value = [field, torch.from_dlpack(field[8:16])]
        field, tensor = funcser.deserialize(funcser.serialize(value))
        tensor.zero_()
        torch.cuda.synchronize()
        assert field[7:10].tolist() == [7, 0, 0] and field[-1] == 1023
    """)


def test_cupy_random_state_resumes(run):
    run("""
        import cupy
        first, second = cupy.random.default_rng(1), cupy.random.default_rng(2)
        funcser.Checkpoint(rng=second).restore(funcser.Checkpoint(rng=first).save("c"))
        assert (first.random(4) == second.random(4)).all()
    """)


KERNELS = {
    "triton": """
        import torch, triton, triton.language as tl
        @triton.jit
        def double(data, N: tl.constexpr):
            at = data + tl.arange(0, N)
            tl.store(at, 2 * tl.load(at))
        def work():
            data = torch.ones(8, device="cuda")
            double[(1,)](data, 8)
            return data.sum().item()
    """,
    "cupy": """
        import cupy
        double = cupy.ElementwiseKernel("T x", "T y", "y = 2 * x", "twice")
        def work():
            return double(cupy.ones(8)).sum()
    """,
    "torch.compile": """
        import torch
        double = torch.compile(lambda x: 2 * x, backend="aot_eager")
        def work():
            return double(torch.ones(8, device="cuda")).sum().item()
    """,
    "jax": """
        import jax
        double = jax.jit(jax.vmap(jax.grad(lambda x: x * x)))
        def work():
            return double(jax.numpy.ones(8)).sum()
    """,
}


@pytest.mark.parametrize("name", KERNELS)
def test_a_kernel_that_has_run_is_compiled_again(run, name):
    run(textwrap.dedent(KERNELS[name]) + 'assert work() == 16\nfuncser.save(work, "file")')
    run('assert funcser.restore("file")() == 16')
