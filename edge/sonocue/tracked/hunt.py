"""Looks round where the policy has come to rest without the view.

The two sides of an artery's plane look alike, so from some poses the likeliest motion is none.
A sonographer would try a small move and watch, and the policy's history learns from one too.
"""

import math

import numpy as np

from sonocue.arrays import Floats
from sonocue.geometry import COMMON_SCALE, length_mm, motion_between
from sonocue.tracked.policy import STEP_S, STEPS

_RESTING_MM, _RESTING_S = 1.0, 0.5
_TRY_S = 0.6
_FIRST_MM, _FURTHER_MM, _FURTHEST_MM = 2.5, 0.4, 6.0
# Turns and sweeps, alone and together, and then fans and slides.
_TRIES = np.array(
    [[0, 0, 0, 0, 0, 1], [0, 0.7, 0, 0, 0, 0], [0, 0.5, 0, 0, 0, 1], [0, -0.5, 0, 0, 0, 1],
     [0, 0.8, 0, 1, 0, 0], [1, 0, 0, 0, 0, 0]]
)  # fmt: skip


class Hunt:
    def __init__(self) -> None:
        self._rest: Floats | None = None
        self._rested_at = self._until = -math.inf
        self._velocity, self._tries, self._found = np.zeros(6), 0, False

    def steps(self, planned: Floats, pose: Floats, start: Floats, shows: bool, t: float) -> Floats:
        """The policy's steps, or a try in their place. `start` is where they begin."""
        if shows:
            self._found, self._until = self._found or t < self._until + _RESTING_S, -math.inf
        else:
            self._found = False
        moved = self._rest is None or length_mm(motion_between(self._rest, pose)) > _RESTING_MM
        if moved or shows or t < self._until:
            self._rest, self._rested_at = pose, t
        elif t - self._rested_at >= _RESTING_S:
            kind, back = divmod(self._tries, 2)
            reach_mm = min(_FIRST_MM + _FURTHER_MM * self._tries, _FURTHEST_MM)
            way = (-1) ** back * reach_mm * _TRIES[kind % len(_TRIES)] / COMMON_SCALE
            self._velocity, self._until, self._tries = way / _TRY_S, t + _TRY_S, self._tries + 1
        if t >= self._until and not self._found:
            return planned
        tried = start + np.outer(STEP_S * np.arange(1, STEPS + 1), self._velocity * (not self._found))
        tried[:, 2] = planned[:, 2]  # the pressure is still the policy's
        return np.asarray(tried)
