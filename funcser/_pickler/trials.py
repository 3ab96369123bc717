"""Write an object on the side, to learn whether it can be saved and how large it is."""

from __future__ import annotations

from collections.abc import Callable

from .._policy.policy import Policy
from .._python.frames import Tolerate, raise_if_interruption
from .._types import Any
from .answers import Answers
from .blame import give_warnings, refusal_for, target_refusals
from .session import Session
from .walk import TrialSession
from .writing import write_stream


class _Trial(TrialSession):
    streams_devices = True  # So nothing is copied from one.

    def reduce(self, obj: Any) -> Any:
        return (self.intercept and self.intercept(obj)) or super().reduce(obj)


def can_save(session: Session, obj: object) -> bool:
    """Whether that save could take `obj` as well."""
    key, answers = ("can be saved", id(obj)), session.answers
    if key not in answers:
        # While it is being tried, what refers back to it may take it that it can be saved.
        answers[key] = obj, True, None
        trial = session.beside(_Trial, obj, 5)
        trial.intercept = session.intercept
        written = None
        with Tolerate():
            written = write_stream(trial, bool)
        answers[key] = obj, written is not None, None
    return answers[key][1]  # type: ignore[no-any-return]


def measure(
    name: str,
    obj: object,
    policy: Policy,
    answers: Answers,
    leaves_out: Callable[[dict[str, Any], str], bool],
) -> int:
    """The bytes that `obj` takes. The path of a `SerializeError` starts with `name`."""
    session = _Trial(policy, 5, obj)
    session.answers, session.leaves_out = answers, leaves_out
    try:
        written = write_stream(session, bool)
    except Exception as error:
        raise_if_interruption(error)
        failure = error
    else:
        # What only warns is left for the save itself to say.
        if policy.strict or target_refusals(written.session, ()):
            give_warnings(written.session, [(name, obj)])
        views = [memoryview(chunk) for chunk in (*written, *written.buffers)]
        return sum(view.nbytes or getattr(view.obj, "nbytes", 0) for view in views)
    refusal = refusal_for(failure, session, [(name, obj)])
    raise refusal from refusal.__cause__
