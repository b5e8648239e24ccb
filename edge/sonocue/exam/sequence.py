"""One side's exam: its views in order, and which have been reached."""

import math
from collections.abc import Sequence

from sonocue.guidance.cues import State

LINGER_S = 1.5  # long enough to feel the arrival and freeze the scanner
GIVE_UP_S = 60.0  # of trying: not everyone has every view
_LONGEST_FRAME_S = 0.4  # a longer gap is an outage, and no time spent trying


class Exam:
    def __init__(self, side: str, views: Sequence[str]) -> None:
        self.side = side
        self.reached: set[str] = set()
        self._to_do = list(views)
        self._spent_s = 0.0
        self._t = -math.inf

    @property
    def target(self) -> str | None:
        return self._to_do[0] if self._to_do else None

    def update(self, state: State, t: float) -> bool:
        """Note what the operator is being shown. True if that moves the exam on."""
        elapsed_s, self._t = t - self._t, t
        target = self.target
        if target is None or state not in (State.GUIDING, State.HOLD, State.ARRIVED, State.LOST):
            return False
        self._spent_s += min(elapsed_s, _LONGEST_FRAME_S)
        if state is State.ARRIVED and target not in self.reached:
            self.reached.add(target)
            self._spent_s = 0.0
        if self._spent_s < (LINGER_S if target in self.reached else GIVE_UP_S):
            return False
        del self._to_do[0]
        self._spent_s = 0.0
        return True
