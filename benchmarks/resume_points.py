"""How many of the standard library's `yield` and `await` points can be resumed on this Python.

    python benchmarks/resume_points.py [--tests] [--recovered]

Each instruction that can pause is traced to its place in the source, the stack that this predicts
is checked against the bytecode's, and a variant is compiled. The variant's own pause must then
read as the same point with the same values, so that it can be saved again.
"""

import argparse
import collections
import dis
import inspect
import sysconfig
import warnings
from pathlib import Path

from funcser._code.names import nested_codes
from funcser._code.records import describe_code
from funcser._code.recover import recover
from funcser._code.recover.flow import Reader
from funcser._code.resume import layout
from funcser._code.resume.programs import Outline, program_of
from funcser._code.resume.scopes import Unsupported

PAUSES = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
COMPREHENSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>")


def pausing_code(with_tests):
    root = Path(sysconfig.get_path("stdlib"))
    left_out = {"site-packages"} if with_tests else {"site-packages", "test", "tests"}
    for path in sorted(root.rglob("*.py")):
        if left_out.isdisjoint(path.relative_to(root).parts):
            try:
                module = compile(path.read_bytes(), str(path), "exec", dont_inherit=True)
            except (SyntaxError, ValueError):
                continue
            for code in nested_codes(module):
                if code.co_flags & PAUSES and code.co_name not in COMPREHENSIONS:
                    yield code


def held_keys(slots):
    return tuple(s.key for s in slots if s.key and s.use in (layout.HELD, layout.HANDLED))


def check(program, scope, sites, code, offset):
    for _, point, slots in sites.at(offset).levels:
        held = held_keys(slots)
        cells = program.source.free if scope is program.scope else ()
        variant = program.variant(scope, Outline(point.name, held, (), cells))
        found = []
        for each in variant.sites.offsets:
            _, again, slots = variant.sites.at(each).levels[0]
            found.append((again.name, sorted(held_keys(slots))))
        if not any(name == point.name and len(keys) <= len(held) for name, keys in found):
            raise Unsupported("its variant does not pause at the same point")
        if point.is_comprehension:
            scope = scope.comprehension(point.name)
    if point.is_comprehension:  # Before 3.12, its own points are in code of its own.
        name, line = f"<{type(point.node).__name__.lower()}>", scope.node.lineno
        inner = next(
            c for c in nested_codes(code)[1:] if (c.co_name, c.co_firstlineno) == (name, line)
        )
        inside = sites.inside(point.node, inner)
        for each in inside.offsets:
            check(program, scope, inside, inner, each)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tests", action="store_true", help="take the library's tests too")
    parser.add_argument("--recovered", action="store_true", help="use decompiled source")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    counts = collections.Counter()
    for code in pausing_code(options.tests):
        if options.recovered:
            describe_code(code)._source = recover(code)
        for offset in offsets_in(code):
            counts["points"] += 1
            try:
                program = program_of(code)
                check(program, program.scope, program.sites(code, {}), code, offset)
                counts["resumable"] += 1
            except (Unsupported, SyntaxError) as error:
                print(f"{code.co_filename}:{code.co_firstlineno} +{offset}: {error}")
    print(f"{counts['resumable']} of {counts['points']} points can be resumed")


def offsets_in(code):
    reachable = Reader(code).depths
    steps = dis.get_instructions(code)
    return [s.offset for s in steps if s.opname.startswith("YIELD_") and s.offset in reachable]


if __name__ == "__main__":
    main()
