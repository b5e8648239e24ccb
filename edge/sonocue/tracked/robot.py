"""From the policy's way to a robot's target: smooth, limited, and still when in any doubt.

It is for a bench phantom, and not for use on people. It does no I/O and reads no clock.
"""

import math
from dataclasses import dataclass

import numpy as np

from sonocue.arrays import Floats
from sonocue.geometry import distance_mm, length_mm, motion_between, to_matrix
from sonocue.tracked.guide import Way
from sonocue.tracked.policy import STEP_S, STEPS
from sonocue.tracked.sensed import Sensed

MOST_FORCE_N = 10.0
FASTEST_MM_S = 15.0
MOST_AHEAD_MM = 5.0  # of the measured pose, so that a blocked or stalled robot stores up no leap
MOST_TRAVEL_MM = 100.0  # from where it began
_ASTRAY_MM = 8.0  # from its target, and the pose is wrong or something else is moving it
_AIM_STEPS = 2  # along the way, at the target that is made for
_SMOOTHING_S = 0.08
_LONGEST_TICK_S = 0.1

STALE = "Tracking is stale."
ASTRAY = "The measured pose is far from the target."
TOO_FAR = "The probe has gone too far from where it began."
NO_FORCE = "There is no force reading."
TOO_HARD = "The force is over the limit."
NO_PICTURE = "There is no picture to trust."
DONE = "The task is done."


@dataclass(frozen=True)
class Order:
    flange: Floats | None  # in the robot's frame; None until a pose has been measured
    holding: str | None  # why it must keep still, if it must

    @property
    def done(self) -> bool:
        return self.holding == DONE


class Robot:
    """For one task. `probe_to_flange` is all that differs between robots."""

    def __init__(self, probe_to_flange: Floats, most_force_n: float = MOST_FORCE_N) -> None:
        self._flange_to_probe, self._most_force_n = np.linalg.inv(probe_to_flange), most_force_n
        self._target: Floats | None = None  # the probe's
        self._measured: Floats | None = None  # the last that was believed
        self._began: Floats | None = None
        self._velocity: Floats | None = None  # None while it holds
        self._t, self._done = -math.inf, False

    def order(self, way: Way | None, sensed: Sensed | None, t: float) -> Order:
        """Call this steadily, whether or not frames come."""
        elapsed_s, self._t = min(max(t - self._t, 0.0), _LONGEST_TICK_S), t
        holding = self._why_hold(way, sensed, t)
        if sensed and holding != ASTRAY:
            self._measured = sensed.newest
            self._began = sensed.newest if self._began is None else self._began
        if sensed and way and not holding:
            self._advance(way, sensed.newest, t, elapsed_s)
        elif self._velocity is not None or self._target is None:
            # Latched, since a target that followed the measured pose would creep.
            self._target, self._velocity = self._measured, None
        return Order(
            None if self._target is None else self._target @ self._flange_to_probe, holding
        )

    def _why_hold(self, way: Way | None, sensed: Sensed | None, t: float) -> str | None:
        if self._done:
            return DONE
        if sensed is None:
            return STALE
        if self._target is not None and distance_mm(self._target, sensed.newest) > _ASTRAY_MM:
            return ASTRAY
        if (
            self._began is not None
            and math.dist(self._began[:3, 3], sensed.newest[:3, 3]) > MOST_TRAVEL_MM
        ):
            return TOO_FAR
        if sensed.force_n is None:
            return NO_FORCE
        if not np.linalg.norm(sensed.force_n) <= self._most_force_n:
            return TOO_HARD
        if way is None or not 0 <= t - way.t <= (STEPS - _AIM_STEPS) * STEP_S:
            return NO_PICTURE
        self._done = way.done
        return DONE if way.done else None

    def _advance(self, way: Way, measured: Floats, t: float, elapsed_s: float) -> None:
        if self._velocity is None or self._target is None:  # it may have been moved while it held
            self._target, self._velocity = measured, np.zeros(6)
            return
        ways = motion_between(self._target, way.poses)
        at = (t - way.t) / STEP_S + _AIM_STEPS
        aim = np.array([np.interp(at, range(STEPS + 1), axis) for axis in ways.T])
        wanted = _at_most(aim / (_AIM_STEPS * STEP_S), FASTEST_MM_S)
        self._velocity += (wanted - self._velocity) * (1 - math.exp(-elapsed_s / _SMOOTHING_S))
        stepped = self._target @ to_matrix(self._velocity * elapsed_s)
        ahead_mm = float(distance_mm(measured, self._target))
        if distance_mm(measured, stepped) <= max(ahead_mm, MOST_AHEAD_MM):
            self._target = stepped


def _at_most(motion: Floats, most_mm: float) -> Floats:
    return motion * min(most_mm / max(float(length_mm(motion)), 1e-9), 1.0)
