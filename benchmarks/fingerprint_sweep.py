"""Look for false matches and needless misses in `fingerprint`. Exits with 1 if it finds any.

python benchmarks/fingerprint_sweep.py code [--count 5000]    one edit to each stdlib function
python benchmarks/fingerprint_sweep.py values [--count 5000]  one captured value of each program
python benchmarks/fingerprint_sweep.py cases [FOLDER ...]     three hash seeds, and a round trip
"""

import argparse
import ast
import collections
import copy
import functools
import importlib.util
import json
import os
import pathlib
import random
import subprocess
import sys
import sysconfig
import tempfile
import types
import warnings

import funcser
from funcser import corpus

SKIPPED = {"test", "tests", "site-packages", "idlelib", "lib2to3", "turtledemo"}
DEFS = (ast.FunctionDef, ast.AsyncFunctionDef)
# Each value has neighbours that are equal to it, or as empty as it is.
CONSTANTS = [None, False, True, 0, 1, 0.0, 1.0, 0j, "", b"", "0", ...]
TWINS = [
    (ast.List, ast.Tuple, ast.Set),
    (ast.ListComp, ast.SetComp, ast.GeneratorExp),
    (ast.Yield, ast.YieldFrom, ast.Await),
    (ast.Break, ast.Continue, ast.Pass),
    (ast.If, ast.While),
    (ast.Global, ast.Nonlocal),
    DEFS,
    *(base.__subclasses__() for base in (ast.operator, ast.cmpop, ast.boolop, ast.unaryop)),
]


def library_functions():
    """Each function or method of the standard library, as a module that holds it alone."""
    root = pathlib.Path(sysconfig.get_path("stdlib"))
    paths = sorted(p for p in root.rglob("*.py") if SKIPPED.isdisjoint(p.relative_to(root).parts))
    random.Random(0).shuffle(paths)
    for path in paths:
        for node in ast.parse(path.read_bytes()).body:
            if isinstance(node, DEFS):
                yield ast.unparse(node)
            for inner in node.body if isinstance(node, ast.ClassDef) else ():
                if isinstance(inner, DEFS):
                    holder = ast.parse(f"class {node.name}: pass")
                    holder.body[0].body = [inner]
                    yield ast.unparse(holder)


def other_values(value, rng):
    """Small changes to one field of a node."""
    if isinstance(value, list) and value:
        at = rng.randrange(len(value))
        yield "drop", value[:at] + value[at + 1 :]
        yield "repeat", value[: at + 1] + value[at:]
        yield "reorder", value[1:] + value[:1]
        for name, item in other_values(value[at], rng):
            yield name, [*value[:at], item, *value[at + 1 :]]
    elif isinstance(value, ast.AST):
        yield "drop", None
        for twin in (each for group in TWINS if type(value) in group for each in group):
            yield "retype", twin(**{name: getattr(value, name) for name in twin._fields})
    elif isinstance(value, str):
        yield from (("respell", each) for each in (value + "_", value + " ", "__" + value))
    elif isinstance(value, int):
        yield from (("renumber", each) for each in (value + 1, ord("r"), -1))
    elif value is None:
        yield "fill", ast.Constant(rng.choice(CONSTANTS))


def edited(text, rng):
    tree = ast.parse(text)
    function = next(node for node in ast.walk(tree) if isinstance(node, DEFS))
    # Rare sorts of node are chosen as often as names are.
    nodes = [each for each in ast.walk(function) if each._fields]
    sort = rng.choice(sorted({type(each).__name__ for each in nodes}))
    node = rng.choice([each for each in nodes if type(each).__name__ == sort])
    field = rng.choice(node._fields)
    choices = list(other_values(getattr(node, field, None), rng))
    if isinstance(node, (ast.Constant, ast.MatchSingleton)):
        field, choices = "value", [("constant", each) for each in CONSTANTS]
        choices += other_values(node.value, rng)
    name, value = rng.choice(choices)
    setattr(node, field, value)
    return name, ast.unparse(ast.fix_missing_locations(tree))


def function_in(text, path):
    code = compile(text, str(path), "exec", dont_inherit=True)
    path.write_text(text, encoding="utf-8")
    while not code.co_flags & 1 or code.co_name.startswith(("<", "__annotate")):
        code = [each for each in code.co_consts if type(each) is types.CodeType][-1]
    cells = tuple(types.CellType() for _ in code.co_freevars)
    return types.FunctionType(code, {"__name__": "__main__"}, None, None, cells)


def compiled(code):
    """All of a code object but its place in a file."""
    if type(code) is not types.CodeType:
        return repr(sorted(map(repr, code))) if type(code) is frozenset else repr(code)
    names = "code names varnames freevars cellvars flags name exceptiontable argcount"
    names += " posonlyargcount kwonlyargcount"
    parts = [getattr(code, f"co_{name}", None) for name in names.split()]
    return parts, list(map(compiled, code.co_consts))


def sweep_code(count, folder):
    counts, rng = collections.Counter(), random.Random(0)
    for number, text in enumerate(library_functions()):
        before = function_in(text, folder / f"before_{number}.py")
        for attempt in range(50):
            try:
                name, other = edited(text, rng)
                after = function_in(other, folder / f"after_{number}_{attempt}.py")
            except (SyntaxError, ValueError, TypeError, AttributeError, LookupError):
                continue  # Not every edit gives a program.
            if compiled(before.__code__) != compiled(after.__code__):
                counts[name] += 1
                if funcser.fingerprint(before) == funcser.fingerprint(after):
                    counts["FALSE MATCH"] += 1
                    print(text, other, sep="\n-- has the key of --\n", end="\n\n")
                break
        if counts.total() - counts["FALSE MATCH"] == count:
            break
    print(
        f"{counts.total() - counts['FALSE MATCH']} functions whose compiled code changed:",
        dict(counts),
    )
    return counts["FALSE MATCH"]


def run(case, path):
    path.write_bytes(case.source)
    sys.modules["__main__"] = script = types.ModuleType("__main__")
    script.__file__ = str(path)
    exec(compile(case.source, str(path), "exec", dont_inherit=True), vars(script))
    return script


def places(script):
    """Each value that the script holds, with a function that replaces it."""
    pending, seen = [script], set()
    for obj in pending:
        if id(obj) not in seen:
            seen.add(id(obj))
            for value, put in held_by(obj):
                pending.append(value)
                if put and is_data(value):
                    yield value, put


def is_data(value):
    return type(value) in (int, str, bool, list, dict, set, tuple)


def held_by(obj):
    def setter(assign, name):
        return lambda value: assign(obj, name, value)

    if isinstance(obj, (list, dict)):
        for key in range(len(obj)) if isinstance(obj, list) else list(obj):
            yield obj[key], setter(type(obj).__setitem__, key)
    elif isinstance(obj, tuple):
        yield from ((each, None) for each in obj)
    elif type(obj) is types.FunctionType and obj.__globals__ is vars(functools):
        # No program can rebind the cells of `singledispatch`, only change what it registered.
        yield from ((each, None) for each in getattr(obj, "registry", {}).values())
    elif type(obj) is types.FunctionType:
        yield from ((cell, None) for cell in obj.__closure__ or ())
        yield obj.__defaults__, setter(setattr, "__defaults__")
        yield obj.__kwdefaults__, None
    elif type(obj) is types.CellType and obj != types.CellType():
        yield obj.cell_contents, setter(setattr, "cell_contents")
    home = obj.__name__ if type(obj) is types.ModuleType else getattr(obj, "__module__", None)
    if home == "__main__" or (type(obj) is types.ModuleType and home not in sys.modules):
        assign = type.__setattr__ if isinstance(obj, type) else object.__setattr__
        for name in [*getattr(obj, "__dict__", ()), *getattr(type(obj), "__slots__", ())]:
            if name[0] != "_" and name != "PROBE":
                own = getattr(obj, "__dict__", {})
                yield own.get(name) if name in own else getattr(obj, name, 0), setter(assign, name)


def changed(value, rng):
    if type(value) in (int, bool):
        return rng.choice([value + 1, -value - 1, float(value), value == 1, None])
    if type(value) in (str, tuple):
        return rng.choice([value[::-1], value[1:], value + value[:1]])
    items = list(value.items() if type(value) is dict else value)
    return rng.choice([copy.copy(value), type(value)(items[::-1]), type(value)(items[1:])])


def probe(script):
    scope = {"v": script.value}
    try:
        exec(script.PROBE, scope)
    except Exception as error:
        return repr(type(error))
    return scope["result"]


def sweep_values(count, folder):
    counts, seed = collections.Counter(), 0
    while counts["behaved otherwise"] < count:
        case, rng, seed = corpus.program(seed), random.Random(seed), seed + 1
        script = run(case, folder / f"program_{seed}.py")
        key, lines = funcser.fingerprint(script.value), probe(script)
        counts["programs"] += 1
        for _ in range(6):
            script = run(case, folder / f"program_{seed}.py")
            value, put = rng.choice(list(places(script)))
            other = changed(value, rng)
            try:
                put(other)
                other_key = funcser.fingerprint(script.value)
            except (AttributeError, TypeError, funcser.SerializeError):
                continue  # It cannot be set, or what results cannot be saved.
            is_same = probe(script) == lines
            counts["behaved the same" if is_same else "behaved otherwise"] += 1
            if not is_same and other_key == key:
                counts["FALSE MATCH"] += 1
                print(f"{case.name}: {value!r} became {other!r}")
    print(dict(counts))
    return counts["FALSE MATCH"]


def in_a_fork(work):
    """What `work` gives, or its error, in a process that leaves no trace here."""
    source, sink = os.pipe()
    if not (child := os.fork()):
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        try:
            answer = work()
        except BaseException as error:
            answer = f"raised {type(error).__name__}: {error}"[:300]
        os.write(sink, answer.encode())
        os._exit(0)
    os.close(sink)
    with open(source) as file:
        answer = file.read()
    os.waitpid(child, 0)
    return answer or "raised a signal"


def keys_of_cases(paths, folder):
    """For each case, its key and that of a copy loaded in another process."""
    found = {}
    # So that each fork has our modules already.
    funcser.fingerprint(funcser.deserialize(funcser.serialize([lambda: None, type("A", (), {})()])))
    funcser.save, funcser.restore  # noqa: B018
    for case in corpus.cases(*paths):
        if case.min_python > sys.version_info or not all(map(importlib.util.find_spec, case.needs)):
            continue

        def original(case=case):
            value = run(case, folder / "case.py").value
            key = funcser.fingerprint(value)
            funcser.save(value, "saved")
            return key

        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            key = in_a_fork(original)
            found[case.name] = key, in_a_fork(lambda: funcser.fingerprint(funcser.restore("saved")))
    return found


def sweep_cases(paths, folder):
    command = [sys.executable, __file__, "keys", *paths, "--folder", folder]
    runs = [
        json.loads(subprocess.check_output(command, env={**os.environ, "PYTHONHASHSEED": seed}))
        for seed in "123"
    ]
    differing = 0
    for name in runs[0]:
        keys = [key for each in runs for key in each[name]]
        if len(set(keys)) > 1 or keys[0].startswith("raised"):
            differing += 1
            why = "between runs" if len(set(keys[::2])) > 1 else "after a round trip"
            print(f"{name}: {next((key for key in keys if key.startswith('raised')), why)}")
    print(f"{len(runs[0]) - differing} of {len(runs[0])} cases have one fingerprint")
    return differing


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sweep", choices=["code", "values", "cases", "keys"])
    parser.add_argument("paths", nargs="*", type=os.path.abspath, help="folders of cases")
    parser.add_argument("--count", type=int, default=5000)
    parser.add_argument("--folder", type=pathlib.Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if options.sweep == "keys":
        return print(json.dumps(keys_of_cases(options.paths, options.folder)))
    with tempfile.TemporaryDirectory() as name:
        if options.sweep == "cases":
            return bool(sweep_cases(options.paths, name))
        sweep = sweep_code if options.sweep == "code" else sweep_values
        return bool(sweep(options.count, pathlib.Path(name)))


if __name__ == "__main__":
    sys.exit(main())
