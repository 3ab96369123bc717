"""Definitions made in a real kernel, loaded on another Python."""

import tempfile
import textwrap

import pytest

pytestmark = pytest.mark.once


@pytest.fixture(scope="module")
def cell():
    pytest.importorskip("ipykernel")
    from jupyter_client import KernelManager
    from jupyter_client.kernelspec import KernelSpecManager

    # The path of a Unix socket must be short.
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("IPYTHONDIR", folder)
        manager = KernelManager(
            transport="ipc",
            ip=f"{folder}/kernel",
            connection_file=f"{folder}/kernel.json",
            # With no installed kernels to choose from, it runs this interpreter.
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
        )
        manager.start_kernel(cwd=folder)
        client = manager.client()

        def run(text):
            reply = client.execute(textwrap.dedent(text), reply=True, timeout=60)["content"]
            assert reply["status"] == "ok", "\n".join(reply["traceback"])

        try:
            client.start_channels()
            client.wait_for_ready(timeout=60)
            yield run
        finally:
            client.stop_channels()
            manager.shutdown_kernel(now=True)


@pytest.fixture
def ship(cell, other_python, tmp_path):
    def run(expression, probe):
        path = tmp_path / "payload"
        cell(
            "import funcser, pathlib\n"
            f"pathlib.Path({str(path)!r}).write_bytes("
            f"funcser.dumps(({expression}), policy=funcser.Policy(portable=True)));"
        )
        return other_python.load(probe, path.read_bytes())

    return run


def test_functions_and_classes_from_several_cells(cell, ship):
    cell("import math\nRATE = 2")
    cell("def area(r):\n    # In square metres.\n    return math.floor(RATE * r * r)")
    cell("""
        import dataclasses
        @dataclasses.dataclass
        class Disc:
            r: int
            def size(self):
                return area(self.r)
    """)
    probe = "import inspect; result = v[0].size(), inspect.getsource(v[1])"
    size, source = ship("Disc(3), area", probe)
    assert size == 18 and "# In square metres." in source


def test_a_redefinition_leaves_the_earlier_one_its_own_code(cell, ship):
    for n in (1, 2):
        cell(f"def f():\n    return {n}\nclass C:\n    def n(self):\n        return {n}")
        cell(f"f{n}, c{n} = f, C()")
    probe = "result = v[0](), v[1](), v[2].n(), v[3].n(), type(v[2]) is type(v[3])"
    assert ship("f1, f2, c1, c2", probe) == (1, 2, 1, 2, False)


@pytest.mark.parametrize(
    "text",
    [
        "%%time\ndef g(x):\n    return x + 1",
        "%%capture\ndef g(x):\n    return x + 1",
        "%time g = lambda x: x + 1",
        "folder = %pwd\nlines = !echo hello\nn = len(lines)\ndef g(x):\n    return x + n",
        "import asyncio\none = await asyncio.sleep(0, 1)\ndef g(x):\n    return x + one",
        "import asyncio\ng = await asyncio.sleep(0, lambda x: x + 1)",
    ],
)
def test_cells_with_magics_or_top_level_await(cell, ship, text):
    cell("g = None")
    cell(text)
    assert ship("g", "result = v(1)") == 2


def test_a_pool_in_the_kernel_runs_its_cells_under_spawn(cell):
    cell("class Point:\n    pass\ndef fail():\n    raise KeyError('in a cell')")
    cell("""
        import asyncio, funcser, multiprocessing
        with funcser.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            made = await asyncio.get_running_loop().run_in_executor(pool, lambda: Point())
            text = str(pool.submit(fail).exception().__cause__)
        assert type(made) is Point and "raise KeyError('in a cell')" in text
    """)
