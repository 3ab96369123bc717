"""What a load says when the reader lacks something."""

import io
import pickle
import platform
import sys

import loading_subjects
import pytest
from loading_subjects import Call, mark

import funcser
from funcser._loading.listing import requirements
from funcser._pickler.loading import read_stream


@pytest.fixture
def needy(site):
    """A value that names a module, an attribute and a registered object, all about to go."""
    site.write(gone="def helper(): ...", kept="class Lost: ...\nclass Here: ...")
    value = site.run("""
        import funcser, gone
        from kept import Here, Lost
        store = funcser.register("loading store", Here())
        def first(): return gone.helper()
        def second(): return Lost(), store
        value = [first, second, Here()]
    """)

    def lose():
        funcser.unregister("loading store")
        site.write(kept="class Here: ...")

    return value, lose


def test_all_missing_names_come_at_once_with_the_functions_that_need_them(needy, api):
    (value, lose), (save, load) = needy, api
    data = save(value)
    lose()
    with pytest.raises(funcser.DeserializeError) as caught:
        load(data)
    text = str(caught.value)
    assert set(caught.value.missing) == {"gone", "kept:Lost", "registry:loading store"}
    assert "gone, needed by function first: cannot import module 'gone'" in text
    assert "kept:Lost, needed by function second" in text
    assert "registry:loading store, needed by function second" in text
    assert text.count(platform.python_version()) == 2


def test_the_error_names_the_python_of_the_writer(foreign_python, site, api):
    site.write(theirs="")
    probe = (
        "import sys, funcser\nsys.path.insert(0, v)\nscope = {'__name__': '__main__'}\n"
        "funcser.record_source()\nexec('import theirs\\ndef task(): return theirs', scope)\n"
        f"result = funcser.{api[0].__name__}(scope['task'])"
    )
    data = foreign_python.run(probe, str(site.folder))
    site.remove()
    pattern = rf"(?s)on Python {foreign_python}\..*on Python {platform.python_version()}.*task"
    with pytest.raises(funcser.DeserializeError, match=pattern):
        api[1](data)


def test_the_error_is_also_what_pickle_would_raise():
    with pytest.raises(ModuleNotFoundError) as caught:
        funcser.loads(b"cabsent.part\nName\n.")
    assert caught.value.name == "absent"
    with pytest.raises(AttributeError, match="json:Name"):
        funcser.loads(b"cjson\nName\n.")


def test_a_missing_module_names_the_distribution_that_the_writer_had():
    with pytest.raises(funcser.DeserializeError, match="the writer had absent-lib 1.2"):
        read_stream(b"cabsent.part\nName\n.", None, distributions={"absent": "absent-lib 1.2"})


def test_diagnosis_runs_nothing_again_and_nothing_that_comes_later(site):
    site.write(broken="import loading_subjects\nloading_subjects.mark('import')\nimport absent")
    calls = [Call(mark, ("before",)), Call(funcser._wire.lookup, ("broken", "a"))]
    calls += [Call(mark, ("after",)), Call(funcser._wire.lookup, ("broken", "b"))]
    loading_subjects.ran.clear()
    with pytest.raises(funcser.DeserializeError, match="No module named 'absent'") as caught:
        funcser.loads(pickle.dumps(calls))
    assert loading_subjects.ran == [("before",), ("import",)]
    assert caught.value.missing == ("broken:a", "broken:b")


def test_a_file_is_diagnosed_as_far_as_it_can_be_read_again():
    class Pipe(io.BytesIO):
        def tell(self):
            raise OSError("illegal seek")

    data = b"(cabsent\nA\ncjson\nB\nt."
    file = io.BytesIO(b"N." + data)
    funcser.load(file)
    for source, missing in ((file, ("absent:A", "json:B")), (Pipe(data), ("absent:A",))):
        with pytest.raises(funcser.DeserializeError) as caught:
            funcser.load(source)
        assert caught.value.missing == missing


def test_a_lost_method_and_a_lost_base_are_named(site, api):
    site.write(shapes="class Base: ...\nclass Box:\n    def open(self): ...")
    value = site.run("import shapes\nclass Mine(shapes.Base): ...\nvalue = shapes.Box().open, Mine")
    data = api[0](value)
    site.write(shapes="class Box: ...")
    with pytest.raises(funcser.DeserializeError, match="Base, needed by class Mine") as caught:
        api[1](data)
    assert caught.value.missing == ("shapes:Box.open", "shapes:Base")


def test_an_array_names_its_library_where_that_is_missing(this_python):
    np = pytest.importorskip("numpy")
    table = np.arange(3)
    probe = (
        "import sys, funcser\nsys.modules['numpy'] = None\ntry: funcser.deserialize(v)\n"
        "except funcser.DeserializeError as error: result = str(error), error.missing"
    )
    text, missing = this_python.run(probe, funcser.serialize(lambda: table))
    assert missing == ("numpy",)
    assert "<lambda>: cannot import" in text and f"had numpy {np.__version__}" in text


def test_a_step_from_a_newer_funcser_says_to_upgrade():
    with pytest.raises(funcser.DeserializeError, match="upgrade"):
        funcser.loads(b"cfuncser._wire\nfrom_the_future\n.")


def test_listing_says_what_is_missing_and_imports_nothing(needy):
    value, lose = needy
    data = funcser.dumps([value, Call(mark, ("listed",))])
    lose()
    loading_subjects.ran.clear()
    found = {each.name: each for each in requirements(data)}
    assert "kept" not in sys.modules and not loading_subjects.ran
    assert {name for name in found if found[name].problem} == {"gone", "registry:loading store"}
    assert found["gone"].needed_by == ("function first",)
    assert not found["kept:Lost"].checked
    deeper = {each.name: each for each in requirements(data, importing=True)}
    assert deeper["kept:Lost"].problem and not deeper["kept:Here"].problem


def record(*fields, options=""):
    head = f"import dataclasses\n@dataclasses.dataclass({options})\nclass Record:\n"
    return head + "".join(f"    {field}\n" for field in fields)


@pytest.mark.parametrize("options", ["", "frozen=True, slots=True"])
@pytest.mark.parametrize("policy", [None, funcser.Policy(allow_code=False, allow=["records"])])
def test_a_dataclass_whose_fields_changed(site, api, options, policy):
    site.write(records=record("a: int", "b: int", options=options))
    data = api[0](site.run("import records\nvalue = records.Record(1, 2)"))
    site.write(records=record("a: int", options=options))
    with pytest.raises(funcser.DeserializeError, match="lost the field 'b'"):
        api[1](data, policy=policy)
    site.write(records=record("a: int", "b: int", "c: int", options=options))
    with pytest.raises(funcser.DeserializeError, match="gained the required field 'c'"):
        api[1](data, policy=policy)
    site.write(records=record("b: int", "a: int", "c: int = 7", options=options))
    assert repr(api[1](data, policy=policy)) == "Record(b=2, a=1, c=7)"
