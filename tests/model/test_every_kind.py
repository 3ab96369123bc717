"""Saving, copying, hashing, comparing and restoring agree about every kind."""

import copyreg
import gc
import importlib
import pkgutil
import sys
import warnings

import pytest
from kind_samples import PRELUDE, SAMPLES

import funcser
from funcser import _kinds, _registry, corpus
from funcser._kinds.kind import Kind
from funcser._kinds.lookup import families, family_of, kind_of
from funcser._pickler.walk import TrialSession, walk

SLOW = ("jax", "numba", "pandas", "pyfftw", "torch")
MINOR = sys.version_info[1]


def is_here(sample):
    is_in_range = MINOR >= sample.since if sample.since > 0 else -sample.since >= MINOR
    return is_in_range and (not sample.needs or importlib.util.find_spec(sample.needs))


@pytest.fixture
def space(script):
    made = script(PRELUDE)
    yield made
    del copyreg.dispatch_table[made["Listed"]], _registry.recipes[id(made["Reopened"])]


def maker(space, sample):
    if sample.needs:
        space[sample.needs] = importlib.import_module(sample.needs)
    return eval(f"lambda n: {sample.make}", space)


def restored(saved, live, folder):
    path = funcser.Checkpoint(root=[saved]).save(folder / "ckpt")
    checkpoint = funcser.Checkpoint(root=[live])
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "code has changed")
        checkpoint.restore(path, code="saved").expect_partial()
    return checkpoint.root[0]


@pytest.mark.filterwarnings("error::funcser.FidelityWarning")
@pytest.mark.parametrize(
    "name",
    [pytest.param(k, marks=[pytest.mark.once] * (v.needs in SLOW)) for k, v in SAMPLES.items()],
)
def test_the_operations_agree(name, space, tmp_path):
    sample = SAMPLES[name]
    if not is_here(sample):
        pytest.skip("needs another Python, or a package")
    make, look = maker(space, sample), eval(f"lambda v, n=1: ({sample.look})", space)
    expected, original = look(make(1)), make(1)
    key = funcser.fingerprint(original)
    results = {
        "load": funcser.deserialize(funcser.serialize(original)),
        "copy": funcser.deepcopy(original),
        "restore": restored(original, make(2), tmp_path),
    }
    assert funcser.fingerprint(original) == key
    results.pop(sample.unlike, None)
    for operation, result in results.items():
        assert funcser.diff(original, result) == [], operation
        assert funcser.fingerprint(result) == key, operation
    if look(make(2)) != expected:
        assert funcser.fingerprint(make(2)) != key
        assert funcser.diff(original, make(2))
    # Last, as looking may use it up. A copy that shared its state would spoil the original's.
    for operation, result in {**results, "original": original}.items():
        assert look(result) == expected, operation


def all_kinds():
    for module in pkgutil.iter_modules(_kinds.__path__):
        library = {"fftw": "pyfftw", "fx": "torch"}.get(module.name, module.name.partition("_")[0])
        if library not in (*SLOW, "numpy") or importlib.util.find_spec(library):
            getattr(families, module.name)
    return [each for each in gc.get_objects() if issubclass(type(each), Kind)]


@pytest.mark.once
def test_every_kind_has_a_sample(space, tmp_path):
    for needed in {sample.needs for sample in SAMPLES.values()} - {""}:
        pytest.importorskip(needed)
    met = set()
    for sample in filter(is_here, SAMPLES.values()):
        value = maker(space, sample)(1)
        for visit in walk(value, TrialSession(funcser.Policy(), 5)):
            met.update((kind_of(type(visit.obj)), family_of(type(visit.obj))))
    # These stand for no object of a user's, or for one that a restore never touches.
    ours = families.ours
    met.update((ours._STEP, ours._GLOBALS, ours._RESOURCE))
    # Their samples need another Python.
    if MINOR < 12:
        met.add(families.hints._KINDS["TypeAliasType"])
    if MINOR < 14:
        met.add(families.functools._KINDS["functools._singledispatchmethod_get"])
    else:
        met.add(families.resources._ITERATOR)
    assert [(type(each), vars(each)) for each in all_kinds() if each not in met] == []


@pytest.mark.parametrize("seed", range(25))
def test_the_operations_agree_on_a_generated_program(seed, script, tmp_path):
    case = corpus.program(f"model-{seed}", sys.version_info[:2], copyable=True)

    def probe(value):
        exec(space["PROBE"], scope := {"v": value})
        return scope["result"]

    space = script(case.text)
    original, live = space["value"], space["build"]()
    key = funcser.fingerprint(original)
    probe(live)  # So that there is something to restore.
    results = [
        funcser.deserialize(funcser.serialize(original)),
        funcser.deepcopy(original),
        restored(original, live, tmp_path),
    ]
    assert [funcser.diff(original, each) for each in results] == [[], [], []]
    assert [funcser.fingerprint(each) for each in results] == [key] * 3
    assert probe(results[2]) == probe(script(case.text)["value"])
