import sys
import types

import pytest

import funcser

SHOP = {
    "shop/__init__.py": "from .prices import price",
    "shop/prices.py": """
        MARGIN = 2
        def price(cost):
            from . import tax
            from .tax import RATE
            import shop.rounding
            return shop.rounding.up(cost + MARGIN + tax.RATE + RATE)
    """,
    "shop/tax.py": "RATE = 0.25",
    "shop/rounding.py": "def up(x):\n    import math\n    return math.ceil(x)",
}


@pytest.mark.parametrize("by_value", ["shop", "local"])
def test_a_package_goes_with_what_its_functions_import(package, other_python, by_value):
    shop = package("shop", SHOP)
    probe = "import sys; result = v(10), 'shop' in sys.modules"
    assert other_python.run(probe, shop.price, funcser.Policy(by_value=by_value)) == (13, False)


def test_a_received_package_can_be_sent_on(package, other_python):
    shop = package("shop", SHOP)
    policy = funcser.Policy(by_value=[shop])
    again = other_python.run("import funcser; result = funcser.dumps(v)", shop, policy)
    assert other_python.load("v.prices.MARGIN = 4; result = v.price(10)", again) == 15


def test_registering_a_package_ships_it_under_any_policy(package, other_python):
    shop = package("shop", SHOP)
    funcser.register_pickle_by_value(shop)
    try:
        assert funcser.list_registry_pickle_by_value() == {"shop"}
        assert other_python.run("result = v(1)", shop.price) == 4
    finally:
        funcser.unregister_pickle_by_value(shop)
    assert funcser.loads(funcser.dumps(shop.price)) is shop.price


def test_an_object_that_pickles_as_a_name_in_its_shipped_package(package, other_python):
    text = """
        import pkgutil
        class Unit:
            size = 3
            def __reduce__(self):
                return pkgutil.resolve_name, ("units:METRE",)
        METRE = Unit()
    """
    units = package("units", {"units.py": text})
    assert other_python.run("result = v.size", units.METRE, funcser.Policy(by_value="units")) == 3


def test_local_leaves_installed_packages_to_be_imported():
    value = [pytest.raises, types.SimpleNamespace, pytest]
    assert funcser.loads(funcser.dumps(value, policy=funcser.Policy(by_value="local"))) == value


@pytest.mark.parametrize("step", [1, -1])
def test_a_dynamic_module_is_its_functions_globals(ship, script, step):
    space = script("def read():\n    return level")
    module = type("Lazy", (types.ModuleType,), {"kind": "lazy"})("settings")
    module.level, module.read = 1, types.FunctionType(space["read"].__code__, vars(module))
    probe = f"m, read = v[::{step}]; m.level = 2; result = read(), m.kind, m.read is read"
    assert ship(probe, [module, module.read][::step]) == (2, "lazy", True)


def test_a_module_that_is_only_in_sys_modules_goes_by_value(other_python, monkeypatch):
    module = types.ModuleType("made_up")
    module.answer = 42
    monkeypatch.setitem(sys.modules, "made_up", module)
    assert other_python.run("result = v.answer", module) == 42


def test_a_module_whose_file_is_gone_goes_by_value(package, other_python, tmp_path):
    module = package("fleeting", {"fleeting.py": "def f():\n    return 3"})
    assert funcser.loads(funcser.dumps(module.f)) is module.f
    (tmp_path / "local/fleeting.py").unlink()
    assert other_python.run("result = v()", module.f) == 3
