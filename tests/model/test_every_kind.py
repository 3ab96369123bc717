"""Saving, copying, hashing, comparing and restoring agree about every kind."""

import copyreg
import gc
import importlib
import os
import pkgutil
import sys
import types
import warnings

import pytest
from kind_samples import PRELUDE, SAMPLES

import funcser
from funcser import _kinds, _registry, corpus
from funcser._kinds.kind import Kind
from funcser._kinds.lookup import families, family_of, kind_of
from funcser._pickler.walk import TrialSession, walk

SLOW = ("jax", "numba", "pandas", "pint", "plum", "pyfftw", "torch", "triton")
MINOR = sys.version_info[1]


def is_here(sample):
    is_in_range = sample.since <= MINOR <= sample.until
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


def restored_from(path, live):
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
def test_the_operations_agree(name, space, tmp_path, request):
    sample = SAMPLES[name]
    if sample.needs == "cupy":
        request.getfixturevalue("cupy")
    if not is_here(sample):
        pytest.skip("needs another Python, or a package")
    make, look = maker(space, sample), eval(f"lambda v, n=1: ({sample.look})", space)
    expected, original = look(make(1)), make(1)
    key = funcser.fingerprint(original)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "this save is not portable")
        path = funcser.Checkpoint(root=[original]).save(tmp_path / "ckpt")
    results = {
        "load": funcser.deserialize(funcser.serialize(original)),
        "copy": funcser.deepcopy(original),
        "restore": restored_from(path, make(2)),
    }
    assert funcser.fingerprint(original) == key
    if sample.is_resource:
        assert look(results.pop("restore")) == look(make(2))
    for operation in results.keys() - sample.rebuilt.split():
        result = results[operation]
        assert not (found := funcser.diff(original, result)), f"{operation}: {found}"
        assert funcser.fingerprint(result) == key, operation
    if look(make(2)) != expected:
        assert funcser.fingerprint(make(2)) != key
        assert funcser.diff(original, make(2))
    # Last, as looking may use it up. A copy that shared its state would spoil the original's.
    for operation, result in {**results, "original": original}.items():
        assert look(result) == expected, operation


def all_kinds():
    for module in pkgutil.iter_modules(_kinds.__path__):
        library = {"fftw": "pyfftw", "fx": "torch", "dtensor": "torch"}.get(
            module.name, module.name.partition("_")[0]
        )
        if library not in (*SLOW, "numpy") or importlib.util.find_spec(library):
            getattr(families, module.name)
    return [each for each in gc.get_objects() if issubclass(type(each), Kind)]


@pytest.mark.once
def test_every_kind_has_a_sample(space, tmp_path, cupy):
    for needed in {sample.needs for sample in SAMPLES.values()} - {"", "triton"}:  # Linux only.
        pytest.importorskip(needed)
    met = set()
    for sample in filter(is_here, SAMPLES.values()):
        value = maker(space, sample)(1)
        for visit in walk(value, TrialSession(funcser.Policy(), 5)):
            met.update((kind_of(type(visit.obj)), family_of(type(visit.obj))))
    # These stand for no object of a user's, or for one that a restore never touches.
    ours = families.ours
    met.update((ours._STEP, ours._GLOBALS, ours._RESOURCE))
    met.add(families.ipython._SHELL)  # A process has one, so test_notebooks.py tries it.
    # Slow to make, so tests/libraries tries them.
    met.update((families.keras.SAVEABLE, families.statsmodels.MODEL_DATA))
    met.update((families.sqlalchemy.MAPPER, families.sqlalchemy.REGISTRY))
    # They need a process group, so test_checkpoint_ranks.py tries them.
    met.update((*families.dtensor._KINDS.values(), families.torch.DATA_PARALLEL))
    # These refuse to be saved.
    met.update(families.cupy_objects.REFUSED.values())
    # It needs torchdata, so tests/checkpoint tries it.
    met.update(kind for key, kind in families.torch._KINDS.items() if "torchdata" in str(key))
    # Their samples need another Python.
    if MINOR < 12:
        met.add(families.hints._KINDS["TypeAliasType"])
    if MINOR < 14:
        met.add(families.functools._KINDS["functools._singledispatchmethod_get"])
    else:
        met.add(families.resources._ITERATOR)
    assert [(type(each), vars(each)) for each in all_kinds() if each not in met] == []


@pytest.mark.parametrize("seed", range(int(os.environ.get("FUNCSER_PROGRAMS", 25))))
def test_the_operations_agree_on_a_generated_program(seed, script, tmp_path, monkeypatch):
    case = corpus.program(f"model-{seed}", sys.version_info[:2], copyable=True)

    def probe(value):
        exec(space["PROBE"], scope := {"v": value})
        return scope["result"]

    space = script(case.text)
    original, live = space["value"], space["build"]()
    key, payload = funcser.fingerprint(original), funcser.serialize(original)

    def in_a_new_process(load, *arguments):
        monkeypatch.setattr("funcser._rebuild.identity._by_id", {})
        return load(*arguments)

    loaded = in_a_new_process(funcser.deserialize, payload)
    assert (funcser.diff(original, loaded), funcser.fingerprint(loaded)) == ([], key)

    # A copy shares classes, so a method and a copied function no longer have one cell.
    copy = funcser.deepcopy(original)
    found = funcser.diff(original, copy)
    assert [each for each in found if not isinstance(each.a, types.CellType)] == []
    assert (funcser.fingerprint(copy) == key) == (not found)

    path = funcser.Checkpoint(root=[original]).save(tmp_path / "ckpt")
    probe(live)  # So that there is something to restore.
    result = in_a_new_process(restored_from, path, live)
    assert (funcser.diff(loaded, result), funcser.fingerprint(result)) == ([], key)
    assert probe(result) == probe(loaded)
