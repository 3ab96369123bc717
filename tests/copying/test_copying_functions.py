"""Closures, bound methods, weak references and modules follow their copied owner."""

import copy
import functools
import hashlib
import importlib
import json
import math
import random
import sys
import types
import typing
import weakref

import pytest

from funcser import SerializeError, deepcopy


class Owner:
    def __init__(self):
        self.log = []
        self.record = lambda item: self.log.append(item)

    def add(self, item):
        self.log.append(item)


class Missing:
    pass


MISSING, absent = Missing(), Missing()


def make_counter(count):
    def increment():
        nonlocal count
        count += 1
        return count

    return increment, lambda: count


def make_module(source, name="made"):
    module = types.ModuleType(name)
    exec(source, vars(module))
    return module


COUNTING = "count = 0\nlog = []\ndef bump():\n global count\n count += 1\n log.append(count)"


def test_two_closures_share_one_new_cell():
    increment, read = make_counter(41)
    increment2, read2 = deepcopy((increment, read))
    assert (increment2(), read2(), read()) == (42, 42, 41)
    assert increment2.__globals__ is globals()


def test_what_can_be_imported_is_shared():
    class Local:
        pass

    shared = [math, json, json.dumps, len, Owner, Owner.add, make_counter, Local, str.upper]
    shared += [random.random, random.randint, dict.fromkeys, globals(), typing.Sized]
    assert all(a is b for a, b in zip(deepcopy(shared), shared, strict=True))
    assert type(deepcopy(Local())) is Local


def test_data_that_holds_stateless_functions_stays_equal():
    settings = {"scale": lambda x, factor=2: x * factor, "size": property(len)}
    assert deepcopy(settings) == settings
    deepcopy(settings["scale"]).__defaults__ = (3,)
    assert settings["scale"](1) == 2


def test_a_function_keeps_its_parts_and_shares_none():
    def outer():
        def function(a: int, seen=[], *, table={}) -> "list":  # noqa: B006
            """Text."""
            return function, seen, table, unbound  # noqa: F821

        unbound = None
        del unbound
        return function

    original = outer()
    original.calls, original.__name__ = [1], "renamed"
    made = deepcopy(original)
    assert made.__closure__[0].cell_contents is made
    for name in ("__defaults__", "__kwdefaults__", "__annotations__", "calls"):
        assert getattr(made, name) == getattr(original, name)
        assert getattr(made, name) is not getattr(original, name)
    for name in ("__name__", "__qualname__", "__doc__", "__module__"):
        assert getattr(made, name) == getattr(original, name)
    with pytest.raises(NameError, match="unbound"):
        made(1)


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are lazy from 3.14")
def test_lazy_annotations_stay_lazy_and_edits_are_kept():
    import annotationlib

    made = deepcopy(make_module("def f(a: Later): pass"))
    made.Later = int
    assert made.f.__annotations__ == {"a": int}
    made.f.__annotations__["b"] = str
    again = deepcopy(made.f)
    assert again.__annotations__ == {"a": int, "b": str}
    assert annotationlib.get_annotations(again, format=annotationlib.Format.STRING)["a"] == "Later"


@pytest.mark.parametrize(
    "bind",
    [
        lambda owner: owner.record,
        lambda owner: owner.add,
        lambda owner: owner.log.append,
        lambda owner: functools.partial(Owner.add, owner),
        lambda owner: functools.partial(owner.log.insert, 0),
        lambda owner: types.MethodType(lambda _, item: owner.add(item), 0),
        lambda owner: lambda item, me=owner: me.add(item),
        lambda owner: lambda item, extend=owner.log.__iadd__: extend([item]),
        lambda owner: lambda item, ref=weakref.ref(owner): ref().add(item),  # noqa: B008
        lambda owner: lambda item, proxy=weakref.proxy(owner): proxy.add(item),  # noqa: B008
        lambda owner: lambda item, ref=weakref.WeakMethod(owner.add): ref()(item),  # noqa: B008
        lambda owner: functools.lru_cache(lambda item: owner.add(item)),
        lambda owner: functools.singledispatch(lambda item: owner.add(item)),
        lambda owner: staticmethod(owner.record),
        lambda owner: property(owner.record).__get__,
    ],
)
@pytest.mark.parametrize("step", [1, -1], ids=["callable first", "owner first"])
def test_a_callable_follows_its_owner(bind, step):
    owner = Owner()
    call, made = deepcopy([bind(owner), owner][::step])[::step]
    call(1)
    assert (made.log, owner.log) == ([1], [])


def test_a_weak_reference_to_the_outside_stays_there():
    outside, inside = Owner(), Owner()
    ref, members, by_key, by_value, made = deepcopy(
        (
            weakref.ref(outside),
            weakref.WeakSet([outside, inside]),
            weakref.WeakKeyDictionary({inside: [1]}),
            weakref.WeakValueDictionary(a=inside, b=outside),
            inside,
        )
    )
    assert ref() is outside and set(members) == {outside, made}
    assert dict(by_key) == {made: [1]} and dict(by_value) == {"a": made, "b": outside}
    dead = weakref.ref(Missing())
    assert deepcopy(dead)() is None


def test_caches_and_dispatchers_are_separate():
    @functools.lru_cache(maxsize=7)
    def fibonacci(n):
        return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

    show = functools.singledispatch(lambda item: "any")
    show.register(int, lambda item: "int")
    fibonacci2, show2 = deepcopy((fibonacci, show))
    show2.register(str, lambda item: "str")
    assert fibonacci2(6) == 8
    assert (fibonacci2.cache_info()[2:], fibonacci.cache_info().currsize) == ((7, 7), 0)
    assert (show2(1), show2("a"), show("a")) == ("int", "str", "any")


def test_sentinels_keep_working():
    local = object()

    def check(a=local, b=MISSING, c=absent):
        return a is local, b is MISSING, c is absent

    assert deepcopy(check)() == deepcopy(check)(local, MISSING, absent) == (True, True, True)
    assert deepcopy(absent) is not absent and deepcopy([absent])[0] is not absent


class ByAttribute(Owner):
    def __deepcopy__(self, memo):
        made = memo[id(self)] = object.__new__(type(self))
        for name, value in vars(self).items():
            setattr(made, name, copy.deepcopy(value, memo))
        return made


class Unmemoized(Owner):
    def __deepcopy__(self, memo):
        made = object.__new__(type(self))
        vars(made).update(copy.deepcopy(vars(self), memo))
        return made


class ByUs(Owner):
    def __deepcopy__(self, memo):
        made = object.__new__(type(self))
        vars(made).update({name: deepcopy(value, memo) for name, value in vars(self).items()})
        return made


class Inheriting(ByAttribute):
    def __deepcopy__(self, memo):
        return super().__deepcopy__(memo)


class ByArguments(Owner):
    def __init__(self, *parts):
        super().__init__()
        if parts:
            self.log, self.record, self.module = parts

    def __reduce__(self):
        return ByArguments, (self.log, self.record, self.module)


@pytest.mark.parametrize("cls", [ByAttribute, Unmemoized, ByUs, Inheriting, ByArguments])
def test_closures_follow_an_owner_that_copies_itself(cls):
    owner = cls()
    owner.module = math
    made = deepcopy(owner)
    made.record(1)
    assert (made.log, owner.log, made.module) == ([1], [], math)
    assert made.record.__closure__[0].cell_contents is made
    assert copy.deepcopy(owner.record) is owner.record


def test_a_hook_may_share_a_closure_on_purpose():
    class Sharing(Owner):
        def __deepcopy__(self, memo):
            made = Sharing()
            made.record = self.record
            return made

    owner = Sharing()
    assert deepcopy(owner).record is owner.record


def test_weak_references_follow_an_owner_that_is_made_last():
    owner = Unmemoized()
    owner.me, owner.all = weakref.ref(owner), weakref.WeakSet([owner])
    owner.log.append(weakref.proxy(owner))
    made = deepcopy(owner)
    assert made.me() is made and list(made.all) == [made] and made.log[0].log is made.log
    assert owner.me() is owner


def test_a_hook_that_needs_its_own_result_is_refused():
    owner = ByUs()
    owner.me = owner
    with pytest.raises(SerializeError, match="need that same copy"):
        deepcopy(owner)


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 2, 0), (2, 1, 0)])
def test_a_run_time_module_is_copied_with_its_functions(order):
    module = make_module("import math\n" + COUNTING)
    parts = module, module.bump, vars(module)
    copies = dict(zip(order, deepcopy([parts[i] for i in order]), strict=True))
    made = copies[0]
    copies[1]()
    assert (made.count, made.log, module.count, module.log) == (1, [1], 0, [])
    assert made.bump is copies[1] and made.bump.__globals__ is vars(made) is copies[2]
    assert made.math is math and list(vars(made)) == list(vars(module))


def test_a_shared_module_keeps_its_functions():
    module = make_module(COUNTING)
    deepcopy(module.bump, share=[module])()
    assert module.count == 1


def test_generated_functions_take_only_the_globals_they_use():
    space = {"unrelated": hashlib.sha256()}
    exec(COUNTING + "\ndef read(): return count, log", space)
    bump, read = deepcopy((space["bump"], space["read"]))
    bump()
    assert (read(), space["read"]()) == ((1, [1]), (0, []))
    assert deepcopy(eval("lambda name: eval(name)", {"hidden": [1]}))("hidden") == [1]


def test_restricted_builtins_stay_restricted():
    with pytest.raises(NameError):
        deepcopy(eval("lambda: len", {"__builtins__": {}}))()


def test_a_script_keeps_its_live_globals(this_python, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import funcser\n"
        "rate = 1\n"
        "def plain(): return rate\n"
        "def scale(x, seen=[]): seen.append(x); return x * rate, seen\n"
        "made = funcser.deepcopy(scale)\n"
        "rate = 10\n"
        "print(made(2), scale(3), funcser.deepcopy([plain]) == [plain])\n"
    )
    assert this_python.script(script).strip() == "(20, [2]) (30, [3]) True"


@pytest.fixture
def package(tmp_path, monkeypatch):
    folder = tmp_path / "copied_package"
    folder.mkdir()
    (folder / "state.py").write_text(COUNTING)
    (folder / "late.py").write_text("log = []")
    (folder / "__init__.py").write_text(
        "from . import state\n"
        "def run():\n"
        "    from .state import bump\n"
        "    from . import late\n"
        "    bump(); late.log.append(1)\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("copied_package")
    for name in [name for name in sys.modules if name.startswith("copied_package")]:
        del sys.modules[name]


def test_copy_names_an_imported_package(package):
    assert deepcopy(package) is package
    made = deepcopy(package, copy=[package])
    made.run()
    assert (made.state.log, made.late.log) == ([1], [1])
    assert (package.state.log, package.late.log) == ([], [])
    assert sys.modules["copied_package"] is package


def test_copy_covers_a_function_without_its_module(package):
    deepcopy(package.state.bump, copy=["copied_package.state"])()
    assert package.state.count == 0


def test_a_standard_module_can_be_copied():
    made = deepcopy(json, copy=[json])
    assert made is not json and made.loads(made.dumps({"a": [1]})) == {"a": [1]}
