"""Capture the source of the standard library's functions, and count how many verify.

    python benchmarks/source_sweep.py [--every N] [--readers PYTHON ...] [--verbose]

Decompiling is off. Each reader compiles all that was captured, and says whether `Policy(target=)`
foresaw each failure. Exits with 1 under 99.5%, or if one was not foreseen.
"""

import argparse
import collections
import contextlib
import gc
import importlib
import io
import pickle
import pkgutil
import subprocess
import sys
import sysconfig
import time
import types
import warnings

from funcser._code.capture import find_source
from funcser._code.parsed import unspellable
from funcser._code.records import describe_code
from funcser._code.scaffold import compile_source
from funcser._code.source import Source

TARGET = 0.995
# These open windows or a browser, print, or are not the library proper.
SKIPPED = {"antigravity", "this", "idlelib", "turtledemo", "test", "tests", "lib2to3", "__main__"}


def import_all(names):
    for name in names:
        if SKIPPED.intersection(name.split(".")):
            continue
        try:
            module = importlib.import_module(name)
        except Exception:  # for another platform, or its C part was not built
            continue
        inner = pkgutil.iter_modules(getattr(module, "__path__", []), name + ".")
        import_all([found.name for found in inner])


def stdlib_functions():
    """List one function for each code object that was compiled from a file of the library."""
    with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
        warnings.simplefilter("ignore")
        import_all(sorted(sys.stdlib_module_names))
    roots = (sysconfig.get_path("stdlib"), "<frozen ")
    found = {}
    for function in gc.get_objects():
        if type(function) is types.FunctionType:
            code = function.__code__
            in_library = code.co_filename.startswith(roots) and "-packages" not in code.co_filename
            # The compiler makes __annotate__ functions; they are no def or lambda.
            if in_library and code.co_name != "__annotate__":
                found[code.co_filename, code.co_firstlineno, id(code)] = function
    return [found[key] for key in sorted(found)]


def compiled(source):
    try:
        return compile_source(source)
    except SyntaxError:
        return None


def as_sent(function):
    """Its source as a save would send it, and the Pythons whose syntax a target would miss."""
    code = function.__code__
    source = describe_code(code, function).record(code, function, True, True).source
    return source.pack(), list(unspellable(source))


def read():
    """Compile the records on standard input, and count the outcomes."""
    counts = collections.Counter()
    for packed, refused in pickle.load(sys.stdin.buffer):
        source, is_refused = Source.unpack(packed), sys.version_info[1] in refused
        code = compiled(source)
        if code is None:
            outcome = "refused" if is_refused else "UNFORESEEN"
        elif is_refused:
            outcome = "REFUSED IN VAIN"
        elif (code.co_name, code.co_firstlineno) != (source.name, source.first_line):
            outcome = "MISPLACED"
        else:
            outcome = "rewritten" if not compiled(source.replace(tree=b"")) else "compiled"
        counts[outcome] += 1
        if outcome.isupper():
            print(f"  {outcome}: {source}")
    print("  on {}.{}:".format(*sys.version_info), dict(counts))
    return any(outcome.isupper() for outcome in counts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, help="take only every Nth function")
    parser.add_argument("--readers", nargs="*", default=[], help="other interpreters")
    parser.add_argument("--verbose", action="store_true", help="list the misses")
    parser.add_argument("--read", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.read:
        return read()

    functions = stdlib_functions()[:: options.every]
    start = time.process_time()
    results = [find_source(function.__code__, function.__globals__) for function in functions]
    each = (time.process_time() - start) / len(functions)
    sources = [result for result in results if isinstance(result, Source)]
    share = len(sources) / len(functions)
    print(
        "{}.{}.{}:".format(*sys.version_info),
        f"{len(sources)} of {len(functions)} verified ({share:.2%}), {each * 1e6:.0f} µs each",
        flush=True,
    )
    for function, result in zip(functions, results, strict=True):
        if options.verbose and isinstance(result, str):
            print(f"  {function.__qualname__}: {result}", flush=True)
    failed = share < TARGET
    if options.readers:
        found = zip(functions, results, strict=True)
        records = pickle.dumps([as_sent(each) for each, text in found if isinstance(text, Source)])
        for reader in options.readers:
            failed |= subprocess.run([reader, __file__, "--read"], input=records).returncode != 0
    return failed


if __name__ == "__main__":
    sys.exit(main())
