"""A visitor's hold on the simulated probe."""

import math

from sonocue.guidance.cues import Cue

_STEER_S = 0.3


class Steering:
    """The move that a page is asking for, which lapses unless it is repeated."""

    def __init__(self) -> None:
        self._asked: tuple[Cue | None, float] = None, -math.inf

    def ask(self, move: Cue | None, t: float) -> None:
        self._asked = move, t

    def move(self, t: float) -> Cue | None:
        move, asked_at = self._asked
        return move if t - asked_at < _STEER_S else None
