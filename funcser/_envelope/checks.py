"""A function of the saved object and its answer, which any later environment can ask for again."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any

from .._errors import SerializeError
from .._pickler.writing import write
from .._policy.policy import Policy, checked
from . import manifest
from .contents import Contents
from .layout import BYTES
from .writer import Writer

Check = Callable[[Any], object]
_LENGTH_SIZE, _LINES_SHOWN = 8, 10


def add_check(contents: Contents, obj: object, check: Check, policy: Policy | None) -> None:
    """Store `check` and its answer, and raise unless a fresh process gives that answer too."""
    if not callable(check):
        raise TypeError(f"check must be a function of the object, not {type(check).__name__}")
    # Both are saved as they are before the check runs, since it may change them.
    contents.snapshot()
    question = write(check, checked(policy), roots=[("check", check)]).joined()
    answer = check(obj)
    expected = write(answer, checked(policy), roots=[("the check's answer", answer)]).joined()
    stored = len(question).to_bytes(_LENGTH_SIZE, "little") + question + expected
    # No stream asks for this last buffer, so a load passes it over.
    contents.buffers.append((BYTES, memoryview(stored)))
    contents.manifest = manifest.with_check(contents.manifest)
    if problems := replay(lambda pipe: Writer(pipe.write).seal(contents)):
        raise SerializeError(
            "\n  ".join(["in a fresh process, it fails its check:", *problems]),
            path=type(obj).__name__,
            remedy="Nothing was written. A check must not depend on chance or on the time.",
        )


def split(stored: bytes) -> tuple[bytes, bytes]:
    """The pickles of a check and of its answer."""
    end = _LENGTH_SIZE + int.from_bytes(stored[:_LENGTH_SIZE], "little")
    return stored[_LENGTH_SIZE:end], stored[end:]


def replay(payload: str | Callable[[IO[bytes]], object]) -> list[str]:
    """What goes wrong when a new process loads a payload and runs its check, if it has one.

    `payload` is a path or a URL, or a function that writes it.
    """
    paths = [os.path.abspath(each) for each in sys.path if isinstance(each, str)]
    start = "import sys; sys.path[:] = sys.argv[2:]; from funcser._cli.replay import main; main()"
    command = [sys.executable, "-c", start, payload if isinstance(payload, str) else "-", *paths]
    with tempfile.TemporaryFile() as log:
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log
        ) as child:
            try:
                assert child.stdin is not None
                with suppress(OSError):  # It has died, and its status says so.
                    None if isinstance(payload, str) else payload(child.stdin)
                said = child.communicate()[0]
            except BaseException:
                child.kill()
                raise
        with suppress(ValueError, IndexError):
            return json.loads(said.splitlines()[-1])  # type: ignore[no-any-return]
        log.seek(0)
        last_words = log.read().decode(errors="replace").splitlines()[-_LINES_SHOWN:]
    return [f"the process that loaded it died with status {child.returncode}", *last_words]
