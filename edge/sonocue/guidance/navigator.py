"""The state machine for one target. It does no I/O and reads no clock."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from sonocue.arrays import Floats, kernel
from sonocue.geometry import COMMON_SCALE
from sonocue.guidance.belief import COMPONENTS, DELAY_S, Belief
from sonocue.guidance.cues import Advice, Axis, Cue, State

_AXES = tuple(Axis)

READ_S = 0.7  # a cue stays this long before another may replace it
_GLANCE_S = 0.35  # and this long before running out of distance may end it
_SWITCH = 2.5  # another move must be this much more useful to interrupt one
_GO = 0.4
_SIZES_MM = (4.5, 15.0)
_CONFIRM_FRAMES = 10
_CONFIRM_S = 0.3
_ARRIVE = 0.85
_NEAR = 0.6
_SURE = 0.97
_STAY = 0.3
_DOUBT_S = 0.5
_WEIGHTS = np.array([1.0, 1.0, 1.0, 1.0, 1.0])

CHECKING = Advice(State.HOLD, reason="Keep still while the view is checked.")
ARRIVED = Advice(State.ARRIVED, reason="Keep the probe here.")
UNRECOGNISED = Advice(
    State.LOST, reason="This picture is not recognised. Go back to where the exam starts."
)


@dataclass(frozen=True)
class Sighting:
    """What one new, recognised image says about the target."""

    votes: Floats  # motions that might lead to it
    weights: Floats
    on_target: float


class Navigator:
    def __init__(self, tolerance: Floats) -> None:
        self._tolerance = (tolerance * COMMON_SCALE)[COMPONENTS]
        self._belief: Belief | None = None
        self._advice = CHECKING
        self._since = self._recognised_at = -math.inf
        self._chances: deque[float] = deque(maxlen=_CONFIRM_FRAMES)

    def update(self, seen: Sighting | None, t: float) -> Advice:
        """Take one new image's sighting, or None if it was not recognised."""
        if seen is None:
            self._chances.clear()
            if t - self._recognised_at > _DOUBT_S:
                self._belief = None
            return self._show(CHECKING if self._belief else UNRECOGNISED, t)

        self._recognised_at = t
        self._chances.append(seen.on_target)
        if self._belief is None:
            self._belief = Belief(seen.votes, seen.weights, t)
            self._advice, self._since = CHECKING, t - DELAY_S
        else:
            self._belief.observe(seen.votes, seen.weights, t)
        return self._show(self._decide(self._belief.ahead(), t - self._since), t)

    def _show(self, advice: Advice, t: float) -> Advice:
        if advice != self._advice:
            self._advice, self._since = advice, t
            if self._belief:
                self._belief.cued(advice.cue)
        return advice

    def _decide(self, ahead: Floats, shown_s: float) -> Advice:
        distances, gains, onward, near = _options(ahead, self._tolerance)
        gains *= _WEIGHTS[:, None]
        self.debug = distances, gains, near
        chance = sum(self._chances) / _CONFIRM_FRAMES
        best = divmod(int(gains.argmax()), 2)
        worthwhile = gains[best] > _GO

        if cue := self._advice.cue:
            current = _AXES.index(cue.axis), int(cue.sign < 0)
            if onward[current] < 0.5 * _STOP or gains[current] <= 0 and onward[current] < 0.5:
                if shown_s < _GLANCE_S:
                    return self._advice
                return _guide(best, distances) if worthwhile and shown_s >= READ_S and best[0] != current[0] else CHECKING
            if shown_s < READ_S:
                return self._advice
            if gains[best] > _SWITCH * max(gains[current], _GO):
                return _guide(best, distances)
            smaller = _guide(current, distances)
            return smaller if smaller.cue and smaller.cue.size < cue.size else self._advice

        if self._advice is ARRIVED:
            return ARRIVED if chance > _STAY else CHECKING
        if shown_s < DELAY_S + 0.1:
            return CHECKING
        if shown_s >= DELAY_S + _CONFIRM_S and (chance >= _SURE or (chance >= _ARRIVE and near >= _NEAR)):
            return ARRIVED
        if (worthwhile and chance < _ARRIVE) or shown_s > DELAY_S + _CONFIRM_S + 0.2:
            return _guide(best, distances)
        return CHECKING

_STOP=0.8

def _guide(move: tuple[int, int], distances: Floats) -> Advice:
    size = 1 + sum(bool(distances[move] > least) for least in _SIZES_MM)
    return Advice(State.GUIDING, Cue(_AXES[move[0]], -1 if move[1] else 1, size))


@kernel
def _options(ahead: Floats, tolerance: Floats) -> tuple[Floats, Floats, Floats, float]:
    distances, gains, onward = np.zeros((5, 2)), np.zeros((5, 2)), np.zeros((5, 2))
    for axis in range(5):
        errors = ahead[:, axis] / tolerance[axis]
        before = np.log1p(errors**2).mean()
        for way in range(2):
            wanted = errors * (1 - 2 * way)
            agreeing = wanted[wanted > 0]
            onward[axis, way] = len(agreeing) / len(wanted)
            step = max(np.median(agreeing), 0.5) if len(agreeing) else 0.5
            distances[axis, way] = step * tolerance[axis]
            gains[axis, way] = before - np.log1p((wanted - step) ** 2).mean()
    near = (((ahead / tolerance) ** 2).sum(axis=1) < 9).mean()
    return distances, gains, onward, near
