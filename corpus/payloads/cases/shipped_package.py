"""A shipped package has its file, its other modules and its logger's level."""

import importlib
import pathlib
import sys
import tempfile

folder = pathlib.Path(tempfile.mkdtemp(), "shop")
folder.mkdir()
(folder / "prices.txt").write_text("3 5")
(folder / "late.py").write_text("NAME = 'late'")
(folder / "__init__.py").write_text("""
import importlib, logging, pathlib, pkgutil
PRICES = pathlib.Path(__file__).parent / "prices.txt"
logging.getLogger("shop").setLevel(logging.ERROR)
def report():
    late = importlib.import_module(".late", __name__)
    level = logging.getLogger("shop").level
    return PRICES.read_text(), pkgutil.get_data(__name__, "prices.txt"), late.NAME, level
""")
sys.path.insert(0, str(folder.parent))
value = importlib.import_module("shop").report
PROBE = "result = v()"
