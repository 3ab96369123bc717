import itertools
import os
import subprocess
import sys
import textwrap

import pytest

_numbers = itertools.count()


@pytest.fixture
def program(tmp_path):
    """Run the texts as one script in a new process, beside `files`, and return what it printed."""

    def run(*texts, files=None, env=None, arguments=(), timeout=120):
        folder = tmp_path / f"program_{next(_numbers)}"
        folder.mkdir()
        main = "\n".join(map(textwrap.dedent, texts))
        for name, text in {**(files or {}), "main.py": main}.items():
            (folder / name).write_text(textwrap.dedent(text), encoding="utf-8")
        # From another folder, lest a worker find the script's modules in its own.
        done = subprocess.run(
            [sys.executable, folder / "main.py", *arguments],
            cwd=tmp_path,
            env={**os.environ, **(env or {})},
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        assert done.returncode == 0, done.stderr[-6000:]
        return done.stdout

    return run
