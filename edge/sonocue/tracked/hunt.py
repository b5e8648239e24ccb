"""The end of a robot's task: look round where the policy comes to rest, and then stop.

The two sides of an artery's plane look alike, as do a view's edge and its middle, so from some
poses the likeliest motion is none. A sonographer would try a small move and watch, and the
policy's history learns from one too.
"""

import math

import numpy as np

from sonocue.arrays import Floats
from sonocue.geometry import COMMON_SCALE, distance_mm
from sonocue.tracked.policy import STEP_S, STEPS, Answer

_RESTING_MM, _RESTING_S = 0.8, 0.6
_AGREEING = 4  # consecutive updates, as well as that time
_LEAST_TRIES = 2
_EASING, _MOST_EASING = 0.03, 0.3  # of the threshold, for each further try that finds no better
_LOWEST_BAR = 0.5
_LONGEST_GAP_S = 0.3  # between updates; more is time that nobody watched
_TRY_S = 0.5
_FIRST_MM, _FURTHER_MM, _FURTHEST_MM = 3.0, 0.4, 6.0
# Each is tried both ways: a sweep, a turn, the two together, a fan about the artery, and a slide.
_TRIES = np.array(
    [[0, 1, 0, 0, 0, 0], [0, 0, 0, 0, 0, 1], [0, 0.5, 0, 0, 0, 1], [0, -0.5, 0, 0, 0, 1],
     [0, 0.8, 0, 1, 0, 0], [1, 0, 0, 0, 0, 0]]
)  # fmt: skip


class Hunt:
    def __init__(self, threshold: float) -> None:
        """`threshold` is the termination head's."""
        self.done, self._threshold = False, threshold
        self._rest: Floats | None = None
        self._rested_at = self._until = self._t = -math.inf
        self._velocity, self._asked, self._made, self._agreed = np.zeros(6), 0, 0, 0
        self._tried_from: Floats | None = None

    def interrupt(self) -> None:
        self._agreed = 0

    def steps(self, answer: Answer, pose: Floats, start: Floats, t: float) -> Floats:
        """The policy's steps, or a try in their place. `start` is where they begin."""
        if self._rest is not None:
            self._rested_at += max(t - self._t - _LONGEST_GAP_S, 0)
        if self._tried_from is not None and distance_mm(self._tried_from, pose) > _RESTING_MM:
            self._tried_from, self._made = None, self._made + 1  # a robot that holds makes none
        further, self._t = self._made - _LEAST_TRIES, t
        bar = max(self._threshold - min(_EASING * further, _MOST_EASING), _LOWEST_BAR)
        self._agreed = self._agreed + 1 if further >= 0 and answer.chance >= bar else 0
        moved = self._rest is None or distance_mm(self._rest, pose) > _RESTING_MM
        if moved or t < self._until or self._agreed == 1:
            self._rest, self._rested_at = pose, t
        rested = t - self._rested_at >= _RESTING_S
        self.done = rested and self._agreed >= _AGREEING
        if rested and not self._agreed:
            kind, back = divmod(self._asked, 2)
            reach_mm = min(_FIRST_MM + _FURTHER_MM * self._asked, _FURTHEST_MM)
            way = (-1) ** back * reach_mm * _TRIES[kind % len(_TRIES)] / COMMON_SCALE
            self._velocity, self._until, self._asked = way / _TRY_S, t + _TRY_S, self._asked + 1
            self._tried_from = pose
        if t >= self._until:
            return answer.steps
        tried = start + np.outer(STEP_S * np.arange(1, STEPS + 1), self._velocity)
        tried[:, 2] = answer.steps[:, 2]  # the pressure is still the policy's
        return np.asarray(tried)
