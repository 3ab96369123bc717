"""A package that goes by value finds its files, its modules, its version and its loggers."""

import logging
import shutil
import sys

import pytest

import funcser
from funcser._kinds import packages
from funcser._pickler import trials, writing

pytestmark = pytest.mark.filterwarnings("error::funcser.FidelityWarning")

SHIP = funcser.Policy(by_value=["shop"])
FILES = {
    "shop/__init__.py": """
        import importlib, importlib.resources, logging, os, pathlib, pkgutil, sys
        from importlib.metadata import version
        from . import core
        PRICES = pathlib.Path(__file__).parent / "data" / "prices.txt"
        logging.getLogger("shop").setLevel(logging.CRITICAL)

        def by_pkgutil(): return pkgutil.get_data(__name__, "data/prices.txt").decode()
        def by_resources():
            return (importlib.resources.files("shop") / "data/prices.txt").read_text()
        def by_constant(): return PRICES.read_text()
        def by_file():
            return open(os.path.join(os.path.dirname(__file__), "data/prices.txt")).read()
        def by_inner_import():
            from importlib import resources
            return resources.read_text("shop.data", "prices.txt")
        def own_version(): return version("shop-tools"), version("msgpack") != "4.5"
        def backend(name): return importlib.import_module(f".backends.{name}", __package__).run()
        def backends():
            found = importlib.import_module("shop.backends")
            return [each.name for each in pkgutil.iter_modules(found.__path__)]
        def itself(name): return getattr(sys.modules[__name__], name)()
        def is_quiet(): return not logging.getLogger("shop.core").isEnabledFor(logging.ERROR)
    """,
    "shop/core.py": "STOCK = [1]",
    "shop/backends/__init__.py": "",
    "shop/backends/disk.py": "from .. import core\ndef run(): return core.STOCK",
    "shop/data/__init__.py": "",
    "shop/data/prices.txt": "3 5",
    "shop_tools-4.5.dist-info/METADATA": "Metadata-Version: 2.1\nName: shop-tools\nVersion: 4.5\n",
    "shop_tools-4.5.dist-info/RECORD": "shop/__init__.py,,\n",
}


@pytest.fixture
def shop(package):
    yield package("shop", FILES)
    logging.getLogger("shop").setLevel(logging.NOTSET)


def test_it_works_where_its_folder_is_gone(shop, tmp_path, other_python):
    shop.core.STOCK.append(2)
    names = "by_pkgutil by_resources by_constant by_file by_inner_import own_version is_quiet"
    payloads = [funcser.dumps(getattr(shop, name), policy=SHIP) for name in names.split()]
    others = funcser.dumps((shop.backend, shop.backends, shop.itself), policy=SHIP)
    assert "shop.backends" not in sys.modules
    shutil.rmtree(tmp_path / "local")
    probe = """if True:
        import funcser, sys, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        result = [funcser.loads(each)() for each in v[0]]
        for _ in "12":  # It can be passed on, too.
            backend, backends, itself = loaded = funcser.loads(v[1])
            v = v[0], funcser.dumps(loaded)
            result += [backend("disk"), backends(), itself("by_pkgutil")]
        assert "shop" not in sys.modules
    """
    expected = ["3 5"] * 5 + [("4.5", True), True] + [[1, 2], ["disk"], "3 5"] * 2
    assert other_python.run(probe, (payloads, others)) == expected


def test_a_file_that_has_changed_since_is_read_as_saved_or_warned_of(shop):
    by_name, by_path = (funcser.dumps(f, policy=SHIP) for f in (shop.by_pkgutil, shop.by_file))
    assert funcser.loads(by_path).__globals__["__file__"] == shop.__file__
    shop.PRICES.write_text("4 6")
    assert funcser.loads(by_name)() == "3 5"
    with pytest.warns(funcser.FidelityWarning, match="prices.txt has changed since the save"):
        assert funcser.loads(by_path)() == "4 6"


def test_code_that_reads_no_file_brings_none(shop):
    assert b"3 5" not in funcser.dumps(shop.is_quiet, policy=SHIP)


def test_files_that_are_too_large_are_warned_of(shop, monkeypatch):
    monkeypatch.setattr(packages, "_MOST_BYTES", 2)
    with pytest.warns(funcser.FidelityWarning, match="such as data/prices.txt, stay behind"):
        funcser.serialize(shop.by_pkgutil, SHIP)


def test_a_logger_that_the_reader_has_set_up_stays_as_it_is(shop):
    payload = funcser.dumps(shop.is_quiet, policy=SHIP)
    logging.getLogger("shop").setLevel(logging.INFO)
    assert not funcser.loads(payload)()


def test_a_file_outside_the_folder_is_refused_at_load():
    with pytest.raises(funcser.DeserializeError, match="outside its folder"):
        funcser._wire.package("shop", "", {"../notes.txt": b""}, {}, [])


def test_a_folder_without_an_init_file_is_a_package(package):
    text = "import importlib\ndef load(n): return importlib.import_module('shop.extra.' + n).N"
    shop = package("shop", {"shop/__init__.py": text, "shop/extra/disk.py": "N = 4"})
    load = funcser.loads(funcser.dumps(shop.load, policy=SHIP))
    assert load("disk") == 4 and "shop.extra" not in sys.modules


@pytest.mark.parametrize(
    "call", ["pickle.dumps(Item())", "logging.config.dictConfig({'()': 'shop.Item'})"]
)
def test_having_other_code_import_it_is_warned_of(package, call):
    text = f"""
        import logging.config, pickle
        class Item: pass
        def asks(): return {call}
        def plain(x): return pickle.dumps(x), Item(), logging.getLogger("shop.db")
    """
    shop = package("shop", {"shop/__init__.py": text})
    funcser.dumps(shop.plain, policy=SHIP)
    with pytest.warns(funcser.FidelityWarning, match="import shop by name"):
        funcser.dumps(shop.asks, policy=SHIP)


def test_a_library_that_imports_it_in_turn_is_warned_of(package):
    shop = package("shop", {"shop/__init__.py": "import till", "till.py": "import shop"})
    with pytest.warns(funcser.FidelityWarning, match="till imports shop by name"):
        funcser.dumps(shop, policy=SHIP)
    funcser.dumps(shop, policy=funcser.Policy(by_value=["shop", "till"]))


FINDER = "import importlib\ndef find(n): return importlib.import_module('shop.' + n).size()"


def test_a_whole_package_needs_no_trial_and_no_iterative_pass(package, monkeypatch):
    files = {
        "shop/__init__.py": f"from .core import size\n{FINDER}",
        "shop/core.py": "N = 4\ndef size(): return N",
    }
    shop = package("shop", files)
    shop.core = vars(shop).pop("core")  # So the module is met after its function.
    monkeypatch.setattr(trials, "can_save", None)
    monkeypatch.setattr(writing, "write_iteratively", None)
    loaded = funcser.loads(funcser.dumps(shop, policy=SHIP))
    loaded.core.N = 5
    assert (loaded.size(), loaded.find("core"), shop.size()) == (5, 5, 4)


def test_an_unsavable_module_that_the_package_does_not_hold_is_only_warned_of(package):
    files = {"shop/__init__.py": FINDER, "shop/db.py": "import sys\nFRAME = sys._getframe()"}
    shop = package("shop", files)
    __import__("shop.db")
    del shop.db
    with pytest.warns(funcser.FidelityWarning, match="cannot all be saved"):
        funcser.dumps(shop, policy=SHIP)


def test_a_reader_that_makes_it_importable_finds_the_modules_that_never_ran(
    shop, tmp_path, other_python
):
    payload = funcser.serialize({"shop": shop, "shop.core": shop.core}, SHIP)
    shutil.rmtree(shop.__path__[0])
    probe = """if True:
        import funcser, sys
        sys.modules.update(funcser.deserialize(v))
        from shop.backends import disk
        result = disk.run(), sys.modules["shop"].backend("disk") is disk.run()
    """
    assert other_python.run(probe, payload) == ([1], True)
