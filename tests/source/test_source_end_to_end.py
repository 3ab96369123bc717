"""Code from each kind of place is saved with its text, and runs on another Python."""

import subprocess
import sys

import pytest

import funcser

SAVE = (
    "open('out', 'wb').write(funcser.dumps(f, policy=funcser.Policy(order=('import', 'source'))))"
)
SHOW = "import inspect; result = v(3), inspect.getsource(v)"


def loaded(python, tmp_path, probe=SHOW):
    return python.load(probe, (tmp_path / "out").read_bytes())


def run(tmp_path, *arguments, **options):
    command = [sys.executable, *arguments]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr


def test_a_script_edited_after_it_imported_funcser(other_python, tmp_path):
    (tmp_path / "script.py").write_text(
        "import funcser\n"
        "def f(x):  # original\n    return x + 1\n"
        "open(__file__, 'w').write('import funcser\\ndef f(x):\\n    return x + 2\\n')\n" + SAVE
    )
    run(tmp_path, "script.py")
    assert loaded(other_python, tmp_path) == (4, "def f(x):  # original\n    return x + 1\n")


def test_a_command_given_with_dash_c(other_python, tmp_path):
    run(tmp_path, "-Bc", f"import funcser\nf = lambda x: x * 2  # here\n{SAVE}", "-c", "argument")
    assert loaded(other_python, tmp_path) == (6, "f = lambda x: x * 2  # here\n")


@pytest.mark.skipif(sys.version_info < (3, 13), reason="older prompts keep no text")
def test_the_interactive_prompt(other_python, tmp_path):
    run(tmp_path, "-i", input=f"import funcser\ndef f(x):  # typed\n    return -x\n\n{SAVE}\n")
    assert loaded(other_python, tmp_path) == (-3, "def f(x):  # typed\n    return -x\n")


def test_a_doctest(other_python, tmp_path):
    (tmp_path / "a.txt").write_text(
        f">>> import funcser\n>>> f = lambda x: x  # doc\n>>> _ = {SAVE}"
    )
    run(tmp_path, "-m", "doctest", "a.txt")
    assert loaded(other_python, tmp_path) == (3, "f = lambda x: x  # doc\n")


def test_an_ipython_cell_with_magics_and_await(other_python, tmp_path):
    pytest.importorskip("IPython")
    text = "def f(x):  # cell\n    return math.floor(x / 2)\n"
    cell = f"\n%pwd\nimport asyncio, math, funcser\nawait asyncio.sleep(0)\n{text}{SAVE}"
    (tmp_path / "script.py").write_text(
        "import os; os.environ['IPYTHONDIR'] = '.'\n"
        "from IPython.core.interactiveshell import InteractiveShell\n"
        f"InteractiveShell.instance().run_cell({cell!r}).raise_error()"
    )
    run(tmp_path, "script.py")
    assert loaded(other_python, tmp_path) == (1, text)


def test_a_traceback_shows_the_original_file_line_and_text(other_python, tmp_path):
    script = tmp_path / "my script.py"
    script.write_text(f"import funcser\n\ndef f(x):\n    return x / 0  # oops\n{SAVE}")
    run(tmp_path, script)
    script.unlink()
    probe = "import traceback\ntry: v(1)\nexcept Exception: result = traceback.format_exc()"
    expected = f'File "{script}", line 4, in f\n    return x / 0  # oops\n'
    assert expected in loaded(other_python, tmp_path, probe)


@pytest.mark.parametrize("reader", ["this_python", "other_python"])
def test_a_function_with_an_assert_in_a_test_module(request, reader):
    def check(x):
        assert x > 0, "not positive"

    probe = "try: v(0)\nexcept AssertionError as error: result = str(error).splitlines()[0]"
    assert request.getfixturevalue(reader).run(probe, check) == "not positive"
    assert b"_pytest" not in funcser.dumps(check)


def test_what_a_received_function_makes_comes_back_with_its_text(other_python):
    def factory(n):
        def add(x):  # inner
            def typed(y: int) -> int:
                return y + n

            return typed(x)

        return add

    probe = "result = funcser.dumps(v(2), policy=funcser.Policy(order=('import', 'source')))"
    payload = other_python.run("import funcser; " + probe, factory)
    assert b"# inner" in payload
    assert funcser.loads(payload)(3) == 5


def test_recorded_text_crosses_versions(other_python):
    with funcser.record_source():
        function = eval("lambda x: x + 39  # recorded", {})
    assert other_python.run(SHOW, function) == (42, "lambda x: x + 39  # recorded\n")
