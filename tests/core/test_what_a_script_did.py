"""What a script did to the modules that it imports goes along, or gets a warning."""

import builtins
import os
import pickle
import sys
import warnings

import pytest

import funcser

pytestmark = pytest.mark.filterwarnings("error::funcser.FidelityWarning")

PLUGINS = """
import abc, functools
class Exporter:
    known = {}
    def __init_subclass__(cls):
        Exporter.known[cls.__name__] = cls
HANDLERS, HOOKS, _cache = {}, [], {}
def handles(name):
    return lambda function: HANDLERS.setdefault(name, function)
def run(name):
    return HANDLERS[name]()
@functools.singledispatch
def show(x):
    return "anything"
class Frame: pass
class Drawable(abc.ABC): pass
def frames():
    return [each.__name__ for each in Frame.__subclasses__()]
"""
SETTINGS = """
TAX, LIMITS, TABLE, CALLS, level = 0.0, {"rows": 10}, {}, [], 1
import enum
class Mode(enum.IntEnum):
    FAST = 1
class Config:
    RATE = 1e-3
    def rate(self): return self.RATE
def price(net):
    return net * (1 + TAX)
def rows():
    return LIMITS["rows"]
def find(path):
    return TABLE.get(path, "missing")
def set_level(new):
    global level
    level = new
def get_level():
    return level
def counted(function):
    def call():
        CALLS.append(function.__name__)
        return function()
    return call
"""


@pytest.fixture
def module(package, tmp_path, monkeypatch):
    """Make a module that the reader can import too."""
    path = [str(tmp_path / "local"), os.environ.get("PYTHONPATH")]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(filter(None, path)))
    return lambda name, text: package(name, {f"{name}.py": text})


def warning_for(value):
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        funcser.serialize(value)
    (only,) = said
    return str(only.message)


def test_a_class_is_in_the_tables_that_held_it(module, script, ship):
    module("plugins", PLUGINS)
    made = script("""
        import plugins, sys
        class Csv(plugins.Exporter): pass
        class Plain: pass
        plugins.show.register(Plain, lambda x: "plain")
        plugins.HOOKS.append(Plain)
        plugins.Drawable.register(Plain)
        plugins._cache[Plain] = sys._getframe()
    """)
    probe = """
        import plugins
        Csv, Plain = v
        result = plugins.Exporter.known == {"Csv": Csv}, plugins.show(Plain()), plugins._cache
        assert plugins.HOOKS == [Plain] and issubclass(Plain, plugins.Drawable)
    """
    assert ship(probe, (made["Csv"], made["Plain"])) == (True, "plain", {})


def test_an_entry_made_after_a_first_save_goes_along(module, script, other_python):
    plugins = module("plugins", PLUGINS)
    cls = script("import plugins\nclass Late: pass")["Late"]
    funcser.dumps(cls)
    plugins.HANDLERS["late"] = cls
    assert other_python.run("import plugins; result = plugins.HANDLERS['late'] is v", cls)


def test_a_function_brings_the_entries_that_it_may_ask_for(module, script, other_python):
    module("plugins", PLUGINS)
    made = script("""
        import plugins
        plugins.handles("greet")(lambda: "hello")
        plugins.Frame.total = lambda self: 7
        by_name = lambda name: plugins.run(name)
        by_attribute = lambda frame: frame.total()
    """)
    assert other_python.run("result = v('greet')", made["by_name"]) == "hello"
    assert (
        other_python.run("import plugins; result = v(plugins.Frame())", made["by_attribute"]) == 7
    )


def test_a_function_brings_the_subclasses_that_a_module_lists(module, script, other_python):
    module("plugins", PLUGINS)
    made = script("import plugins\nclass Wide(plugins.Frame): pass\nf = lambda: plugins.frames()")
    assert other_python.run("import gc; gc.collect(); result = v()", made["f"]) == ["Wide"]


def test_a_load_leaves_the_entries_of_this_script_alone(module, script):
    plugins = module("plugins", PLUGINS)
    made = script("""
        import plugins
        plugins.HOOKS.append(hook := plugins.handles("a")(lambda: 1))
        task = lambda: plugins.run("a")
    """)
    assert funcser.loads(funcser.dumps(made["task"]))() == 1
    assert plugins.HOOKS == [made["hook"]] == [plugins.HANDLERS["a"]]


def test_a_worker_takes_a_changed_entry_and_keeps_one_of_each(module, script, other_python):
    plugins = module("plugins", PLUGINS)
    task = script("import plugins\ntask = lambda: [hook() for hook in plugins.HOOKS]")["task"]
    payloads = []
    for number in (1, 2):
        plugins.HOOKS[:] = script(f"hooks = lambda: {number}, lambda: 0")["hooks"]
        payloads.append(funcser.dumps(task))
    probe = "import funcser; result = [funcser.loads(each)() for each in v]"
    assert other_python.run(probe, payloads) == [[1, 0], [2, 0]]


def test_an_entry_that_cannot_be_saved_is_warned_of(module, script):
    module("plugins", PLUGINS)
    cls = script("""
        import plugins, sys
        class Plain: pass
        plugins.show.register(Plain, lambda x, rows=sys._getframe(): rows)
    """)["Plain"]
    assert "its entry in plugins.show cannot be saved" in warning_for(cls)


@pytest.mark.parametrize(
    ("change", "use", "name"),
    [
        ("settings.TAX = 0.25", "settings.TAX", "TAX"),
        ("settings.TAX = 0.25", "settings.price(1)", "TAX"),
        ("settings.TAX = 0.25", "price(1)", "TAX"),
        ("settings.LIMITS['rows'] = 3", "settings.rows()", "LIMITS"),
        ("settings.Config.RATE = 1", "settings.Config().rate()", "Config.RATE"),
        ("settings.EXTRA = 3", "settings.EXTRA", "EXTRA"),
        ("settings.set_level(3)", "settings.get_level()", "level"),
    ],
)
def test_a_changed_setting_is_warned_of(module, script, change, use, name):
    module("settings", SETTINGS)
    made = script(f"import settings\nfrom settings import price\ntask = lambda: {use}")
    funcser.serialize(made["task"])
    exec(change, made)
    assert f"it uses settings.{name}, which was set after" in warning_for(made["task"])
    shipped = funcser.serialize(made["task"], funcser.Policy(by_value=["settings"]))
    assert funcser.deserialize(shipped)() == made["task"]()


def test_a_setting_that_makes_no_difference_is_not_warned_of(module, script, tmp_path):
    settings = module("settings", SETTINGS)
    made = script("""
        import settings
        settings.TAX = 0.25
        settings.counted(list)()
        def sets_it():
            settings.TAX = 0.5
            return settings.price(2)
        tasks = sets_it, lambda: settings.rows(), lambda: settings.counted(dict)()
        tasks += (lambda: settings.Mode.FAST,)
        reads_it = lambda: settings.TAX
    """)
    assert funcser.explain(made["tasks"]).warnings == ()
    # A resumed program has set its modules up by itself.
    funcser.Checkpoint(task=made["reads_it"]).save(tmp_path / "run")
    settings.TAX = 0.0
    funcser.serialize(made["reads_it"])


def test_a_table_taken_by_name_is_the_modules_own(module, script, ship):
    settings = module("settings", SETTINGS)
    made = script("""
        import settings
        from settings import TABLE as routes
        def add_and_find():
            routes["/home"] = "found"
            return settings.find("/home")
    """)
    probe = "import settings; result = v[0](), v[1] is settings.TABLE"
    assert ship(probe, (made["add_and_find"], settings.TABLE), ["Reducer"]) == ("found", True)


def test_a_table_that_the_script_filled_is_copied(module, script, other_python):
    module("settings", SETTINGS)
    read = script("from settings import LIMITS\nLIMITS['rows'] = 3\nf = lambda: LIMITS['rows']")[
        "f"
    ]
    assert other_python.run("result = v()", read) == 3


def test_a_table_whose_first_contents_are_unknown_is_copied(module, script, other_python):
    module("sizes", "SIZES = {k: len(k) for k in ['ab']}\ndef size(k): return SIZES[k]")
    read = script("from sizes import SIZES\nSIZES['ab'] = 9\nf = lambda: SIZES['ab']")["f"]
    assert other_python.run("result = v()", read) == 9


def test_a_reader_without_the_module_gets_copies(package, script, other_python):
    package("settings", {"settings.py": SETTINGS})
    made = script("from settings import LIMITS, counted\nf = counted(lambda: LIMITS['rows'])")
    assert other_python.run("result = v()", made["f"]) == 10


def test_a_closure_shares_the_state_of_the_module_that_made_it(module, script, ship):
    module("settings", SETTINGS)
    task = script("import settings\n@settings.counted\ndef task(): pass")["task"]
    probe = "import settings; settings.CALLS.clear(); v(); result = settings.CALLS"
    assert ship(probe, task) == ["task"]


def test_a_closure_of_an_installed_library_has_its_globals(tmp_path, monkeypatch, script):
    (folder := tmp_path / "site-packages").mkdir()
    (folder / "scaling.py").write_text("FACTOR = 2\ndef scaled(n): return lambda: n * FACTOR")
    monkeypatch.syspath_prepend(folder)
    made = script("import scaling\nf = scaling.scaled(5)")
    payload = funcser.dumps(made["f"])
    made["scaling"].FACTOR = 3
    assert funcser.loads(payload)() == 15
    del sys.modules["scaling"], sys.path[0]
    assert funcser.loads(payload)() == 10


def test_a_name_put_among_the_builtins_goes_along(script, ship, monkeypatch):
    monkeypatch.setattr(builtins, "translate", str.upper, raising=False)
    assert ship("result = v()", script("f = lambda: translate('hi')")["f"]) == "HI"
    monkeypatch.setattr(builtins, "rows", sys._getframe(), raising=False)
    assert "put among the builtins" in warning_for(script("f = lambda: rows")["f"])


def test_a_copyreg_entry_of_the_script_goes_along(script, other_python):
    made = script("""
        import copyreg
        class Sealed:
            def __reduce__(self): raise TypeError("no")
        copyreg.pickle(Sealed, lambda obj: (str, ("opened",)))
    """)
    try:
        probe = "import pickle; result = pickle.dumps(v())"
        assert pickle.loads(other_python.run(probe, made["Sealed"])) == "opened"
    finally:
        del made["copyreg"].dispatch_table[made["Sealed"]]


def test_a_weak_reference_to_a_function_that_nothing_holds_is_warned_of(script):
    made = script("import weakref\ndef on_save(): return 1\nlink = weakref.ref(on_save)")
    assert "will be dead" in warning_for(made["link"])
    link, _ = funcser.loads(funcser.dumps((made["link"], made["on_save"])))
    assert link()() == 1
