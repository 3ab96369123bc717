"""Decompile every function of this Python's standard library, given only its bytecode.

python benchmarks/recovery_sweep.py [--every 20] [--failures] [FOLDER]
"""

import argparse
import collections
import inspect
import platform
import re
import statistics
import sysconfig
import time
import warnings
from pathlib import Path
from types import CodeType

from funcser._code.recover import recover

SKIPPED = {"site-packages", "test", "tests", "idle_test"}


def modules(root, every):
    paths = (
        path for path in root.rglob("*.py") if SKIPPED.isdisjoint(path.relative_to(root).parts)
    )
    for path in sorted(paths)[::every]:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                yield compile(path.read_bytes(), str(path), "exec", dont_inherit=True)
        except SyntaxError:
            continue


def kind_of(code):
    """Say whether `code` was written as a lambda, as a def, or as neither."""
    if code.co_name == "<lambda>":
        return "lambdas"
    evaluates_annotation = code.co_name == "__annotate__" or code.co_varnames[:1] == (".format",)
    is_def = code.co_flags & inspect.CO_NEWLOCALS and code.co_name.isidentifier()
    return "functions" if is_def and not evaluates_annotation else None


def functions(code):
    if kind_of(code):
        yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from functions(constant)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path, default=sysconfig.get_path("stdlib"))
    parser.add_argument("--every", type=int, default=1, help="take only every n-th file")
    parser.add_argument("--failures", action="store_true", help="list each failure")
    options = parser.parse_args()
    tried, recovered, reasons = (collections.Counter() for _ in range(3))
    times = []
    for module in modules(options.folder, options.every):
        for code in functions(module):
            start = time.process_time()
            result = recover(code)
            times.append(1000 * (time.process_time() - start))
            tried[kind_of(code)] += 1
            if not isinstance(result, str):
                recovered[kind_of(code)] += 1
                continue
            reasons[re.sub(r"^.*?: | at line \d+| to line \d+", "", result)] += 1
            if options.failures:
                print(f"{code.co_filename}:{code.co_firstlineno}: {result}")
    print(f"Python {platform.python_version()}")
    for kind, count in sorted(tried.items()):
        print(f"  {kind}: {recovered[kind]} of {count} ({recovered[kind] / count:.2%})")
    print(f"  CPU time each: median {statistics.median(times):.1f} ms, most {max(times):.0f} ms")
    for reason, count in reasons.most_common():
        print(f"  {count:5} {reason}")


if __name__ == "__main__":
    main()
