"""What only a Dask worker can tell may differ from the client's program. The client is warned."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import distributed

from .._errors import FidelityWarning
from .._policy.locating import resolve
from .._rebuild.arrival import Ticket
from ._project import Needs, digest_of

_lock = threading.Lock()
# By the id of each running task, the ids of its classes.
_running: dict[int, set[int]] = {}


@lru_cache(maxsize=1024)
def _warn(path: str, cause: str, remedy: str) -> None:
    distributed.warn(str(FidelityWarning(cause, path=path, remedy=remedy)), FidelityWarning)


def check_settings(needs: Needs | None) -> None:
    """For a module that is the worker's own, once the task is loaded."""
    for key, digest in (needs or {}).items():
        home, _, name = key.partition(":")
        if name and home in sys.modules:
            _check_setting(home, name, digest)


@lru_cache(maxsize=1024)
def _check_setting(home: str, name: str, digest: str) -> None:
    if digest_of(resolve(home, name)) != digest:
        _warn(
            f"{home}.{name}",
            "the client has changed it, but a worker uses its own module, which has another value.",
            'Set it there with client.run, or ship it: setup(client, Policy(by_value="local")).',
        )


@contextmanager
def running(loaded: list[Any]) -> Iterator[None]:
    """`loaded` is all that a task's load made. Tasks in threads share their classes."""
    tickets = [each for each in loaded if type(each) is Ticket]
    with _lock:
        in_use = set().union(*_running.values())
        _running[id(tickets)] = {id(each.cls) for each in tickets}
    del loaded
    try:
        for ticket in tickets:
            if ticket.is_changed and id(ticket.cls) in in_use:
                _warn(
                    ticket.cls.__qualname__,
                    "one task brought a change to it, or to a variable that it uses, while another "
                    "task was using it in a thread of the same worker.",
                    "Pass what varies as an argument, or give each worker one thread.",
                )
        yield
    finally:
        with _lock:
            del _running[id(tickets)]
