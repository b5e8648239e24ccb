"""What the guide can say: its states, and the ten cues in three sizes."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from sonocue.arrays import Floats
from sonocue.geometry import COMMON_SCALE


class State(StrEnum):
    IDLE = "idle"
    GUIDING = "guiding"
    HOLD = "hold"
    ARRIVED = "arrived"
    NO_CONTACT = "no_contact"
    PAUSED = "paused"
    LOST = "lost"
    NO_SIGNAL = "no_signal"
    FAULT = "fault"


class Axis(StrEnum):
    """No axis runs along z: force is not measured, and pressing on the sinus can cause a faint."""

    SLIDE = "slide"
    SWEEP = "sweep"
    FAN = "fan"
    ROCK = "rock"
    ROTATE = "rotate"

    @property
    def component(self) -> int:
        """Which of a motion's six numbers this axis changes."""
        return _COMPONENTS[self]


_COMPONENTS = {Axis.SLIDE: 0, Axis.SWEEP: 1, Axis.FAN: 3, Axis.ROCK: 4, Axis.ROTATE: 5}
SPEEDS_MM_S = {1: 3.0, 2: 8.0, 3: 15.0}


@dataclass(frozen=True)
class Cue:
    axis: Axis
    sign: int
    size: int

    @property
    def velocity(self) -> Floats:
        """The motion that the cue asks for, per second."""
        velocity = np.zeros(6)
        velocity[self.axis.component] = self.sign * SPEEDS_MM_S[self.size]
        return np.asarray(velocity / COMMON_SCALE)

    def reverses(self, other: Cue) -> bool:
        return self.axis == other.axis and self.sign != other.sign


@dataclass(frozen=True)
class Advice:
    """`guiding` carries a cue, and every other state a reason in plain words."""

    state: State
    cue: Cue | None = None
    reason: str = ""
