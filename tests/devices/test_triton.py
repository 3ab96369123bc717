"""Triton's kernels, on a CPU: run by its interpreter, and compiled for a GPU that is not there."""

import importlib.util
import os

import pytest

if not (importlib.util.find_spec("triton") and importlib.util.find_spec("torch")):
    pytest.skip("needs triton and torch", allow_module_level=True)
pytestmark = pytest.mark.once

LIBRARY = """
import triton, triton.language as tl

@triton.autotune([triton.Config({"N": 8})], key=[])
@triton.jit
def clear(data, N: tl.constexpr):
    tl.store(data + tl.arange(0, N), 0)
"""
WRITE = """
import sys, warnings, funcser, triton, triton.language as tl
import library
warnings.simplefilter("error", funcser.FidelityWarning)
SHIFT, WIDE = tl.constexpr(1), tl.constexpr(tl.float32)
timed, hooked = [], []

@triton.constexpr_function
def twice(n):
    return 2 * n

@triton.jit(noinline=False)
def scaled(x, BY: tl.constexpr, SHIFT: tl.constexpr = SHIFT):
    return x * BY + SHIFT  # Its bytecode names no global.

def timer(call, quantiles):
    call()
    timed.append(1)
    return [-len(timed)] * 3

@triton.autotune(
    [triton.Config({"BY": 2}), triton.Config({"BY": 3}, pre_hook=lambda given: hooked.append(1))],
    key=["n"], restore_value=["data"], do_bench=timer,
    prune_configs_by={"early_config_prune": lambda configs, given, **rest: configs},
)
@triton.heuristics({"HALF": lambda given: given["n"] // 2})
@triton.jit(do_not_specialize=["n"])
def scale(data, n, BY: tl.constexpr, HALF: tl.constexpr, KIND: tl.constexpr = WIDE):
    size: tl.constexpr = twice(HALF)
    at = data + tl.arange(0, size)
    tl.store(at, scaled(tl.load(at).to(KIND), BY))

def work():
    import torch
    data = torch.ones(8)
    scale[(1,)](data, 8)
    return data.sum().item(), len(timed), len(hooked)

def compiled(kernel):
    from triton.backends.compiler import GPUTarget
    from triton.compiler import ASTSource
    fixed = {"BY": 3, "HALF": 4, "KIND": tl.float32}
    signature = {"data": "*fp32", "n": "i32", **dict.fromkeys(fixed, "constexpr")}
    return triton.compile(ASTSource(kernel, signature, fixed), GPUTarget("cuda", 90, 32)).asm["ptx"]

def run():
    return work() if triton.knobs.runtime.interpret else compiled(scale.fn.fn)

key = funcser.fingerprint(scale.fn)
result = run()
assert funcser.fingerprint(scale.fn) == key
copy = funcser.deepcopy([scale, library.clear])
assert copy[0] is not scale and copy[1] is library.clear
assert not (found := funcser.diff(copy[0], scale)), found
value = {"run": run, "result": result, "scale": scale, "key": funcser.fingerprint(scale)}
value["named"] = library.clear, library.clear.fn
funcser.save(value, "file")
funcser.save(value, "bytecode", funcser.Policy(order=["import", "bytecode"]))
state = funcser.Checkpoint(model={"kernel": scale, "step": 1})
assert not state.restore(state.save("ckpt")).code_changed and state.model["kernel"] is scale
"""
READ = """
import warnings, funcser, triton, library
warnings.simplefilter("error", funcser.FidelityWarning)
for file in "file", "bytecode":
    value = funcser.restore(file)
    tuner = value["scale"]
    assert value["named"] == (library.clear, library.clear.fn)
    assert file == "bytecode" or funcser.fingerprint(tuner) == value["key"]
    assert (tuner.keys, tuner.restore_value) == (["n"], ["data"]) and tuner.early_config_prune
    funcser.deserialize(funcser.serialize(value))
    if triton.knobs.runtime.interpret:
        # The choice is kept, and so nothing is timed again.
        assert value["result"] == (32, 2, 2) and value["run"]() == (32, 2, 3)
        tuner.cache.clear()
        assert value["run"]() == (32, 4, 5)
    else:
        assert tuner.fn.fn.do_not_specialize == ["n"]
        assert value["run"]() == value["result"] and "fma" in value["result"]
"""


@pytest.mark.parametrize("interpret", ["1", "0"], ids=["interpreted", "compiled"])
def test_kernels_that_have_run_are_defined_again(this_python, tmp_path, interpret):
    settings = {"TRITON_INTERPRET": interpret, "TRITON_DISABLE_LINE_INFO": "1"}
    (tmp_path / "library.py").write_text(LIBRARY)
    for name, text in ("write", WRITE), ("read", READ):
        (script := tmp_path / f"{name}.py").write_text(text)
        cache = {"TRITON_CACHE_DIR": str(tmp_path / f"cache to {name}")}
        this_python.script(script, cwd=tmp_path, env={**os.environ, **settings, **cache})
        script.unlink()
