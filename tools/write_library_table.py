"""Write funcser/_python/library_table.py: the standard library's names that only some Pythons have.

    python tools/write_library_table.py

It needs all six Pythons, and mypy for its copy of typeshed. The interpreters say which names exist.
Typeshed says which arguments a call takes, and clears names that only one build or system lacks.
"""

import ast
import json
import subprocess
import sys
import textwrap
from collections import defaultdict
from importlib.util import find_spec
from pathlib import Path

import funcser.testing
from funcser._code.conditions import UNKNOWN, as_on, evaluate
from funcser._python.versions import MINORS

TABLE = Path(__file__).parents[1] / "funcser/_python/library_table.py"
STUBS = Path(find_spec("mypy").origin).parent / "typeshed/stdlib"
HEADING = '''\
"""The standard library's names that only some Pythons have, under the minor versions that do.

`f(word)` is a keyword that `f` takes, and `f(2)` a number of arguments.
Written by tools/write_library_table.py: do not edit.
"""

'''
SURVEY = """
import importlib, json, pkgutil, sys, types, warnings
warnings.simplefilter("ignore")
# Programs, and packages that nobody saves code against. Only their presence is noted.
OPAQUE = set("antigravity this idlelib turtledemo turtle tkinter lib2to3 distutils encodings "
    "ensurepip pydoc_data _pyrepl profiling curses _curses".split())
modules, names, classes = set(sys.stdlib_module_names), {}, {}

def key(cls):
    return str(cls.__module__).partition("._")[0] + "." + cls.__qualname__

def is_own(module, name, value):
    if name in getattr(module, "__all__", ()):
        return True
    if isinstance(value, types.ModuleType) or name[0] == "_" and not isinstance(value, type):
        return False
    home = getattr(value, "__module__", None)
    if not isinstance(home, str):
        return module.__name__[0] != "_"
    return home.lstrip("_").partition(".")[0] == module.__name__.lstrip("_").partition(".")[0]

def survey(name):
    try:
        module = importlib.import_module(name)
    except Exception:
        return
    names[name] = {}
    for each in {*dir(module), *getattr(module, "__all__", ())}:
        value = getattr(module, each, names)
        if value is not names:
            names[name][each] = is_own(module, each, value)
        if isinstance(value, type):
            owners = {a: key(b) for b in reversed(value.__mro__) for a in vars(b)}
            classes[name + "." + each] = key(value), owners
    for child in pkgutil.iter_modules(getattr(module, "__path__", ())):
        if child.name != "__main__":
            modules.add(name + "." + child.name)
            survey(name + "." + child.name)

for top in [*sorted(sys.stdlib_module_names - OPAQUE), "os.path", "collections.abc"]:
    survey(top)
print("\\n" + json.dumps([[*modules, *names], names, classes]))
"""
# The special names that code calls or reads. Python looks up the others by itself.
SPECIAL = {"__getstate__", "__replace__", "__type_params__", "__annotate__", "__class_getitem__"}


def surveyed(python):
    said = subprocess.run([python, "-I", "-S", "-c", SURVEY], capture_output=True, check=True)
    return json.loads(said.stdout.splitlines()[-1])


def stubs(minor):
    """Each name that typeshed gives this Python on any system, with the definitions of it."""
    found = defaultdict(list)

    def read(statements, prefix):
        for node in statements:
            if isinstance(node, ast.If):
                test = evaluate(node.test, lambda name: as_on(minor, sys))
                read(node.body if test is UNKNOWN or test else [], prefix)
                read(node.orelse if test is UNKNOWN or not test else [], prefix)
            elif isinstance(node, ast.ClassDef):
                found[f"{prefix}.{node.name}"] += []
                read(node.body, f"{prefix}.{node.name}")
            elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                is_maker = node.name in ("__new__", "__init__")
                is_static = "staticmethod" in map(ast.unparse, node.decorator_list)
                bound = node.col_offset and prefix not in trees and not is_static
                found[prefix if is_maker else f"{prefix}.{node.name}"].append((node.args, bound))
            elif isinstance(node, ast.ImportFrom):
                for alias in node.names:
                    if alias.asname:
                        found[f"{prefix}.{alias.asname}"] += []
            elif isinstance(node, ast.AnnAssign | ast.Assign):
                target = node.target if isinstance(node, ast.AnnAssign) else node.targets[0]
                found[f"{prefix}.{ast.unparse(target)}"] += []

    for module, tree in trees.items():
        read(tree.body, module)
    return found


def arguments(definitions):
    """The keywords that a function takes, and the numbers of arguments that it takes alone."""
    taken = set()
    for given, is_bound in definitions:
        if given.kwarg:
            return None
        positional = (given.posonlyargs + given.args)[bool(is_bound) :]
        taken |= {each.arg for each in positional if each in given.args}
        taken |= {each.arg for each in given.kwonlyargs}
        most = 9 if given.vararg else len(positional)
        taken |= set(map(str, range(max(len(positional) - len(given.defaults), 0), most + 1)))
    return taken


def module_rows(surveys):
    modules = {minor: set(survey[0]) for minor, survey in surveys.items()}
    for module in set().union(*modules.values()):
        having, package = {m for m in MINORS if module in modules[m]}, module.rpartition(".")[0]
        # A package that could not be imported says nothing of its modules.
        if not package or any(package in surveys[m][1] for m in set(MINORS) - having):
            yield module, having


def name_rows(surveys):
    for module in set().union(*(survey[1] for survey in surveys.values())):
        spaces = {m: survey[1][module] for m, survey in surveys.items() if module in survey[1]}
        for name in {name for space in spaces.values() for name in space if space[name]}:
            lacking = {minor for minor, space in spaces.items() if name not in space}
            yield f"{module}.{name}", set(MINORS) - lacking


def attribute_rows(surveys):
    rows, inherited = {}, {}
    for place in sorted(set().union(*(survey[2] for survey in surveys.values()))):
        versions = {m: survey[2][place] for m, survey in surveys.items() if place in survey[2]}
        if (
            "._" in place
            or place.startswith(("_colorize", "_remote"))
            or all(key != place for key, _ in versions.values())
        ):
            continue
        owners = {name: owner for _, each in versions.values() for name, owner in each.items()}
        for name, owner in owners.items():
            if name[0] != "_" or name in SPECIAL:
                lacking = {minor for minor in versions if name not in versions[minor][1]}
                rows[f"{place}.{name}"] = set(MINORS) - lacking
                if owner != place:
                    inherited[f"{place}.{name}"] = f"{owner}.{name}", set(versions)
    for key, having in rows.items():
        base, existing = inherited.get(key, ("", set(MINORS)))
        # A class needs a row only where that of its base would mislead.
        if having & existing != rows.get(base, set(MINORS)) & existing:
            yield key, having


def argument_rows(declared):
    for name in set().union(*declared.values()):
        taken = {m: arguments(each[name]) for m, each in declared.items() if each.get(name)}
        if None not in taken.values() and not name.rpartition(".")[2].startswith("_"):
            for word in set().union(*taken.values()):
                yield f"{name}({word})", {m for m in MINORS if word in taken.get(m, {word})}


def main():
    surveys = {each.version[1]: surveyed(each.executable) for each in funcser.testing.pythons()}
    if set(surveys) != set(MINORS):
        sys.exit(f"this needs every supported Python, and found only {sorted(surveys)}")
    declared = {minor: stubs(minor) for minor in MINORS}
    everywhere = set(MINORS)
    rows = dict(module_rows(surveys))
    for name, having in name_rows(surveys):
        module, _, last = name.rpartition(".")
        # Constants and system calls come and go with the build; `os` gets its own from `posix`.
        if last.isupper() or module in ("os", "posix"):
            stub = name.replace("posix.", "os.")
            known = {m for m in MINORS if stub in declared[m] or f"_{stub}" in declared[m]}
            having = having | known if known else everywhere
        rows.setdefault(name, having)
    rows |= dict(argument_rows(declared))
    rows = {name: having for name, having in rows.items() if having != everywhere}
    groups = defaultdict(list)
    for name, having in sorted((rows | dict(attribute_rows(surveys))).items()):
        groups[tuple(sorted(having))].append(name)
    lines = ["NAMES = {"]
    for having, names in sorted(groups.items()):
        lines += [
            f'    {having}: """',
            *textwrap.wrap(" ".join(names), 100, break_long_words=False),
        ]
        lines.append('""",')
    words = {n.partition("(")[0].rpartition(".")[2] for names in groups.values() for n in names}
    lines += ["}", 'LAST_WORDS = """', *textwrap.wrap(" ".join(sorted(words)), 100), '"""', ""]
    TABLE.write_text(HEADING + "\n".join(lines), "utf-8")


trees = {
    ".".join(path.relative_to(STUBS).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_text("utf-8")
    )
    for path in STUBS.rglob("*.pyi")
    if not path.relative_to(STUBS)
    .parts[0]
    .startswith(("_typeshed", "tkinter", "distutils", "typing_e"))
}

if __name__ == "__main__":
    main()
