"""What each of the ten cues would gain, over everything that is still possible."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from sonocue.arrays import Floats, kernel
from sonocue.guidance.cues import Axis, Cue

_AXES = tuple(Axis)
_SIZE_FROM_MM = (3.2, 8.0)
_SHORTEST_MM = 0.7  # a hand cannot be stopped sooner
_COST_PER_MM = 0.25
_DISTANCE, _GAIN, _SUPPORT = range(3)


@dataclass(frozen=True)
class Move:
    axis: Axis
    sign: int
    distance_mm: float
    gain: float
    support: float  # the share of the possibilities that lie this way

    @property
    def cue(self) -> Cue:
        size = 1 + sum(self.distance_mm > least for least in _SIZE_FROM_MM)
        return Cue(self.axis, self.sign, size)


class Moves:
    def __init__(self, remaining: Floats, tolerance: Floats, withheld: Iterable[Axis] = ()) -> None:
        self._table = _weigh(remaining, tolerance)
        for axis in withheld:
            self._table[_AXES.index(axis), :, _GAIN] = -np.inf

    def along(self, axis: Axis, sign: int) -> Move:
        return Move(axis, sign, *self._table[_AXES.index(axis), int(sign < 0)].tolist())

    def best(self) -> Move:
        axis, negative = divmod(int(self._table[..., _GAIN].argmax()), 2)
        return self.along(_AXES[axis], -1 if negative else 1)


@kernel
def _weigh(remaining: Floats, tolerance: Floats) -> Floats:
    """For each axis and sign, how far to go, what that would gain, and its support."""
    table = np.zeros((remaining.shape[1], 2, 3))
    for axis in range(len(table)):
        before = _cost(remaining[:, axis], 0.0, tolerance[axis])
        for negative in range(2):
            sign, count, total = 1 - 2 * negative, 0, 0.0
            for distance in remaining[:, axis]:
                if sign * distance > 0:
                    count, total = count + 1, total + sign * distance
            step = max(total / max(count, 1), _SHORTEST_MM)
            table[axis, negative, _DISTANCE] = step
            after = _cost(remaining[:, axis], sign * step, tolerance[axis]) if count else np.inf
            table[axis, negative, _GAIN] = before - after
            table[axis, negative, _SUPPORT] = count / len(remaining)
    return table


@kernel
def _cost(distances: Floats, step: float, tolerance: float) -> float:
    """The logarithm rewards a move that is right for half the possibilities, so that a tie between
    two opposite ones is put to the test. The linear part takes the longest way first, which keeps
    an oblique journey close to its straight line."""
    total = 0.0
    for distance in distances:
        left = distance - step
        total += np.log(1 + (left / tolerance) ** 2) + _COST_PER_MM * abs(left)
    return total / len(distances)
