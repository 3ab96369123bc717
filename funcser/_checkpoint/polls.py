"""Questions that a loop asks between steps, which all ranks must answer alike."""

from __future__ import annotations

from .group import Group, current_group

# No rank is this many steps behind another, so older answers can go.
_STEPS_KEPT = 1000
# So many questions within one step get one answer.
_ALIKE = 8


class Polls:
    """Clocks differ, and a signal reaches ranks at different steps, or only one of them."""

    def __init__(self, folder: str, is_copy: bool = False) -> None:
        self._folder, self._key = folder, ""
        self._group: Group | None = None
        self._steps = self._questions = self._posted = 0
        self._asked: dict[int, int] = {}
        if not is_copy:
            self.group()

    def group(self) -> Group | None:
        """It is remembered, since a script may destroy its process group before its last save."""
        group = current_group()
        if group is not None and not (self._group and self._group.is_same(group)):
            group.enter(f"managers/{self._folder}")
            self._key = f"polls/{self._folder}/{group.count(f'polls/{self._folder}')}"
            self._group, self._steps, self._questions, self._asked = group, 0, 0, {}
        return self._group

    def signals(self, own: int) -> int:
        """How many signals have come to this rank, or to another that has said so."""
        if (group := self.group()) is None:
            return own
        if own > self._posted:
            self._posted = own
            group.post(f"{self._key}/signals", str(own))
        return max(own, int(group.read(f"{self._key}/signals") or 0))

    def agree(self, answer: bool, ends_step: bool = False) -> bool:
        """The answer of the first rank to ask. Within a step, others get one answer."""
        if (group := self.group()) is None:
            return answer
        # One rank may ask more often than another, as for a log. A loop without steps must go on.
        question = "end" if ends_step else self._questions // (_ALIKE if self._steps else 1)
        answer = group.agree(f"{self._key}/{self._steps}/{question}", str(answer)) == "True"
        self._questions += 1
        if ends_step:
            self._asked[self._steps] = self._questions // (_ALIKE if self._steps else 1) + 1
            old = self._steps - _STEPS_KEPT
            for each in ["end", *range(self._asked.pop(old))] if old >= 0 else ():
                group.forget(f"{self._key}/{old}/{each}")
            self._steps, self._questions = self._steps + 1, 0
        return answer
