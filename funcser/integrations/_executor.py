"""`ProcessPoolExecutor`: the standard one, with calls and their outcomes saved by funcser."""

from __future__ import annotations

import concurrent.futures
import os
import threading
from collections.abc import Callable
from functools import partial
from typing import Any, ParamSpec, TypeVar

from .._errors import SerializeError
from .._policy.policy import Policy, checked
from .._python.versions import MINOR, PYTHON
from . import _payloads, _pool_saving, _pool_worker
from ._any_python import AnyPythonExecutor, prepared
from ._pieces import Cutter
from ._pool_files import Files
from ._pool_worker import Call

P = ParamSpec("P")
T = TypeVar("T")

# Past this many bytes of unfinished calls, a call is saved only when a worker is ready for it.
_MOST_WAITING = 64 << 20


class ProcessPoolExecutor(AnyPythonExecutor):
    """Takes lambdas and script classes, and returns closures, under any start method.

    A call, result or exception that cannot be saved or loaded fails its own future only.

    python: another interpreter for the workers, by its path or by a version such as "3.12".
    """

    __module__ = "funcser"

    def __init__(
        self,
        max_workers: int | None = None,
        mp_context: Any = None,
        initializer: Callable[..., object] | None = None,
        initargs: tuple[Any, ...] = (),
        *,
        policy: Policy | None = None,
        python: str | os.PathLike[str] | None = None,
        **options: Any,
    ) -> None:
        self.__policy, self.__backlog = checked(policy), _Backlog()
        self.__cutter, self.__files = Cutter(), Files()
        if initializer is not None and not callable(initializer):
            raise TypeError("initializer must be a callable")
        interpreter = None if python is None else prepared(python)
        for_results = self.__policy
        if interpreter is not None and interpreter.version[1] != MINOR:
            for_results = self.__policy.replace(target=PYTHON)
            self.__policy = self.__policy.replace(target=str(interpreter))
        # The list is filled below: the base class decides on the start method.
        start: list[Any] = []
        super().__init__(max_workers, mp_context, _pool_worker.start, start, interpreter, **options)
        try:
            start += _pool_saving.save_start(
                None if initializer is None else Call(initializer, tuple(initargs), {}),
                self.__policy,
                is_forked=self._mp_context.get_start_method() == "fork",  # type: ignore[union-attr]
                for_results=for_results,
            )
        except BaseException:
            self.shutdown()
            raise

    def submit(
        self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs
    ) -> concurrent.futures.Future[T]:
        parcel: Any = _Parcel(Call(fn, args, kwargs), self.__policy, self.__cutter, self.__files)
        size = parcel.save() if self.__backlog.size < _MOST_WAITING else 0
        # Nothing is sent, so nothing can come back, until the future knows how to open it.
        with parcel.lock:
            future: Any = super().submit(_pool_worker.run, parcel)
            future.__class__, future._policy = Future, self.__policy
            future._sentinels = parcel.sentinels
        self.__backlog.add(size)
        future.add_done_callback(partial(self.__backlog.add, -size))
        future.add_done_callback(parcel.release)
        return future  # type: ignore[no-any-return]

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        super().shutdown(wait, cancel_futures=cancel_futures)
        self.__files.clear()
        self.__cutter = Cutter()


class _Backlog:
    def __init__(self) -> None:
        self.size, self._lock = 0, threading.Lock()

    def add(self, size: int, future: object = None) -> None:
        with self._lock:
            self.size += size


class _Parcel:
    """Pickles as the payload of a call, or else as a failure for the worker to send back."""

    def __init__(self, call: Call, policy: Policy, cutter: Cutter, files: Files) -> None:
        self.lock = threading.Lock()
        self._content: Any = call
        self._means: Any = policy, cutter, files
        self._files: list[object] = []
        self.sentinels: list[object] = []

    def save(self) -> int:
        """Returns the bytes that it holds."""
        if type(self._content) is Call and self._means:
            policy, cutter, files = self._means
            try:
                pieces = _pool_saving.save_call(self._content, policy, cutter, self.sentinels)
            except SerializeError as error:
                self._content = _pool_worker.refusal(error)
            else:
                self._content, self._files, size = files.message(pieces)
                return int(size)
        return 0

    def release(self, future: object) -> None:
        self._content, self._means, self._files = [], None, []

    def __reduce__(self) -> tuple[Any, ...]:
        with self.lock:
            self.save()
        return _pool_worker.same, (self._content,)


class RemoteTraceback(Exception):
    def __str__(self) -> str:
        return f'\n"""\n{self.args[0]}"""'


class Future(concurrent.futures.Future):  # type: ignore[type-arg]
    """Loads an outcome itself: an error while the pool unpickles one would break the pool."""

    _policy: Policy
    _sentinels: list[object]

    def set_result(self, outcome: _pool_worker.Outcome) -> None:
        policy = None if outcome.is_ours else self._policy
        options = {"sentinels": self._sentinels}
        try:
            value = _payloads.load(outcome.payload, "the outcome of a call", policy, options)[0]
        except BaseException as error:
            value = error
        else:
            if outcome.traceback is None:
                return super().set_result(value)
        if outcome.traceback:
            # Past any __setattr__: a frozen dataclass can be an exception.
            vars(BaseException)["__cause__"].__set__(value, RemoteTraceback(outcome.traceback))
        return self.set_exception(value)
