import functools
import pickle
import sys
import types

import pytest

import funcser


def make_counter(start):
    def increment():
        nonlocal start
        start += 1

    return increment, lambda: start


def test_two_closures_still_share_one_cell(ship):
    assert ship("v[0](); result = v[1]()", make_counter(41)) == 42


@pytest.mark.parametrize("step", [1, -1])
def test_a_cell_saved_beside_its_function_is_that_functions_cell(ship, step):
    read = make_counter(1)[1]
    probe = f"f, cell = v[::{step}]; cell.cell_contents = 9; result = f()"
    assert ship(probe, [read, read.__closure__[0]][::step]) == 9


def test_cells_may_hold_ellipsis_cells_and_one_another(ship):
    def make(a, b):
        return lambda: (a, b)

    function = make(..., types.CellType(5))
    twice = types.FunctionType(function.__code__, {}, closure=(types.CellType(1),) * 2)
    probe = """
    v[1].__closure__[0].cell_contents = 2
    result = v[0]()[0] is ..., v[0]()[1].cell_contents, v[1]()
    """
    assert ship(probe, [function, twice]) == (True, 5, (2, 2))


def test_each_save_sees_the_present_cells_globals_and_defaults(script):
    space = script("""
        RATE = 1
        def make(n):
            def f(x=1, *, y=1):
                return RATE, n, x, y, getattr(f, "tag", None)
            return f
        f = make(1)
    """)
    f = space["f"]
    assert funcser.loads(funcser.dumps(f))() == (1, 1, 1, 1, None)
    space["RATE"], f.__defaults__, f.__kwdefaults__["y"], f.tag = 2, (4,), 5, 6
    f.__closure__[f.__code__.co_freevars.index("n")].cell_contents = 3
    assert funcser.loads(funcser.dumps(f))() == (2, 3, 4, 5, 6)


def test_separate_loads_share_no_globals_and_leave_sys_modules_alone(script):
    data = funcser.dumps(script("n = 0\ndef bump():\n global n\n n += 1\n return n")["bump"])
    first, second = funcser.loads(data), pickle.loads(data)
    before = set(sys.modules)
    assert (first(), first(), second(), funcser.loads(data)()) == (1, 2, 1, 1)
    assert set(sys.modules) == before


@pytest.mark.parametrize("step", [1, -1])
def test_a_scripts_globals_saved_as_data_are_its_functions_globals(ship, script, step):
    space = script("import math\nlevel = 1\ndef read():\n    return level, len('ab')")
    probe = f"space, read = v[::{step}]; space['level'] = 7; result = read(), 'math' in space"
    value = [space, space["read"]][::step]
    assert ship(probe, value, without=["Reducer"]) == ((7, 2), True)


def test_a_global_that_is_only_assigned_is_left_behind(ship, script):
    space = script(
        "import sys\nrows = sys._getframe()\ndef reset():\n global rows\n rows = 3\n return 4"
    )
    assert ship("result = v(), v.__globals__['rows']", space["reset"]) == (4, 3)


def test_globals_named_in_strings_go_along(ship, script):
    space = script("""
        OFFSET = 5
        def on_add(x):
            return x + 1
        def run(event):
            return globals()[f"on_{event}"](eval("OFFSET * 2"))
    """)
    assert ship("result = v('add')", space["run"]) == 11


def test_a_namespaces_own_builtins_stay_its_own(ship):
    space = {"__builtins__": {"len": abs}}
    function = types.FunctionType((lambda x: len(x) or max).__code__, space)
    probe = """
    try:
        v(0)
    except NameError as error:
        result = v(-3), error.name
    """
    assert ship(probe, function) == (3, "max")


def test_a_docstring_keeps_its_indentation(ship, script):
    function = script('def f():\n    """Title.\n\n        Body.\n    """')["f"]
    assert ship("result = v.__doc__", function) == function.__doc__


def test_slices_and_sets_in_code_survive(ship):
    assert ship("result = v('abcd')", lambda s: (s[1:3], s[::-1], s in {"abcd", 2})) == (
        "bc",
        "dcba",
        True,
    )


def test_code_objects_cross_versions(ship):
    assert ship("result = type(lambda: 0)(v, {})(4)", (lambda x: x + 1).__code__) == 5


def test_functools_wrappers(ship, script):
    space = script("""
        import functools
        class Shape:
            @functools.singledispatchmethod
            def kind(self, x):
                return "any"
            @kind.register(int)
            def _(self, x):
                return "int"
            @functools.lru_cache
            def area(self, n):
                return n * n
        key = functools.cmp_to_key(lambda a, b: b - a)
    """)
    probe = "s, key = v; result = s.kind(1), s.kind(''), s.area(3), sorted([1, 2], key=key)"
    assert ship(probe, (space["Shape"](), space["key"])) == ("int", "any", 9, [2, 1])


def test_a_bound_method_is_the_one_that_was_bound(ship, script):
    space = script("""
        class Base:
            def who(self):
                return "base"
        class Child(Base):
            def who(self):
                return "child"
        child = Child()
        methods = super(Child, child).who, child.who, [].append
    """)
    assert ship("result = v[0](), v[1](), v[0].__self__ is v[1].__self__", space["methods"]) == (
        "base",
        "child",
        True,
    )


def test_what_was_received_can_be_sent_on(pythons):
    def factory(scale, offset):
        def make(power):
            return lambda x: scale * x**power + offset

        return make

    payload = funcser.dumps(factory(2, 1))
    payload = pythons[0].load("import funcser; result = funcser.dumps((v, v(2)))", payload)
    payload = pythons[-1].load("import funcser; result = funcser.dumps((*v, v[0](1)))", payload)
    make, square, line = funcser.loads(payload)
    assert (make(3)(2), square(3), line(3)) == (17, 19, 7)


def test_no_cache_keeps_dead_code_alive(this_python, tmp_path):
    # In a new process: once Hypothesis has traced this one, Python 3.12.1 itself leaks code.
    (tmp_path / "made.py").write_text("def f():\n    return lambda: 8143\n")
    (tmp_path / "main.py").write_text("""
import funcser, gc, runpy, weakref
function = runpy.run_path("made.py", run_name="__main__")["f"]
loaded = funcser.loads(funcser.dumps(function))
watched = [weakref.ref(each.__code__) for each in (function, loaded)]
del function, loaded
gc.collect()
print([each() for each in watched])
""")
    assert this_python.script("main.py", cwd=tmp_path) == "[None, None]\n"


def test_a_damaged_code_record_is_refused():
    data = funcser.dumps(lambda: 1234567)
    with pytest.raises(funcser.CorruptError, match="checksum"):
        pickle.loads(data.replace(b"1234567", b"1234568"))


def test_newer_syntax_names_the_function_and_both_pythons(pythons):
    oldest, newest = pythons[0], pythons[-1]
    if not oldest.version < (3, 11) <= newest.version:
        pytest.skip("needs Python 3.10 and a later one")
    text = "def gather():\n try: pass\n except* ValueError: pass\n"
    write = """
import funcser
with funcser.record_source():
    exec(v, space := {})
result = funcser.dumps(space["gather"])
"""
    read = """
import funcser
try:
    funcser.loads(v)
except funcser.DeserializeError as error:
    result = str(error)
"""
    message = oldest.run(read, newest.run(write, text))
    assert all(word in message for word in ("gather", "syntax", str(oldest), str(newest)))


def test_ten_thousand_chained_closures(other_python):
    def link(previous):
        return lambda: previous

    chain = functools.reduce(lambda tail, _: link(tail), range(10_000), None)
    probe = "result = 0\nwhile v:\n    v, result = v(), result + 1"
    assert other_python.run(probe, chain) == 10_000


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are lazy from 3.14")
def test_unresolved_annotations_become_text_on_an_older_python(pythons, script):
    space = script("class Row:\n  a: Later\n  b: int\ndef f(x: Later, y: int): return y")
    if pythons[0].version >= (3, 14):
        pytest.skip("needs an older Python")
    probe = "result = [dict(each.__annotations__) for each in v]"
    assert pythons[0].run(probe, [space["f"], space["Row"]]) == [
        {"x": "Later", "y": int},
        {"a": "Later", "b": int},
    ]
