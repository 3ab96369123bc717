"""A function of a module that was loaded from a path."""

import importlib.util
import pathlib
import sys

REPORT = "https://github.com/cloudpipe/cloudpickle/issues/515"
pathlib.Path("task.py").write_text("N = 4\ndef run():\n    return N\n")
spec = importlib.util.spec_from_file_location("task.py", "task.py")
module = sys.modules["task.py"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(module)
value = module.run
PROBE = "result = v()"
