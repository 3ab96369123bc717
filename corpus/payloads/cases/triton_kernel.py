"""A tuned Triton kernel keeps its text and its options."""

import triton
import triton.language as tl

NEEDS = ["triton"]


@triton.autotune([triton.Config({"N": 8}), triton.Config({"N": 16})], key=["n"])
@triton.jit(do_not_specialize=["n"])
def value(data, n, N: tl.constexpr):
    tl.store(data + tl.arange(0, N), n)


PROBE = """
result = [each.kwargs for each in v.configs], v.keys, v.fn.do_not_specialize, v.fn.src
"""
