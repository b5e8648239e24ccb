"""A hand on the probe, and the simulated operator whose hand it usually is."""

import math
from collections import deque

import cv2
import numpy as np

from sonocue.arrays import Floats
from sonocue.geometry import COMMON_SCALE
from sonocue.guidance.cues import Advice, Axis, Cue, State
from sonocue.phantom.expert import near_home
from sonocue.phantom.protocol import PROTOCOL
from sonocue.phantom.subject import Subject

REACTION_S = (0.3, 0.5)
GAIN_SD = 0.25
STRAY = 0.1
TREMOR_SD = np.array([0.3] * 3 + [1.0] * 3)
TREMOR_MEMORY_S = 0.15
GOING_HOME_S = 5.0


class Hand:
    def __init__(self, subject: Subject, placement: Floats, rng: np.random.Generator) -> None:
        self.placement = placement
        self._skin, self._rng = subject.skin, rng
        self._tremor = TREMOR_SD * rng.standard_normal(6)

    def move(self, velocity: Floats, dt: float) -> Floats:
        """Go on for `dt` seconds, and return the probe's pose."""
        if velocity.any():
            self.placement = self._skin.moved(self.placement, velocity * dt)
        kept = math.exp(-dt / TREMOR_MEMORY_S)
        jolt = math.sqrt(1 - kept**2) * TREMOR_SD * self._rng.standard_normal(6)
        self._tremor = kept * self._tremor + jolt
        shake = np.eye(4)
        shake[:3, :3], shake[:3, 3] = (
            cv2.Rodrigues(np.radians(self._tremor[3:]))[0],
            self._tremor[:3],
        )
        return self._skin.pose(self.placement) @ shake


class Operator:
    """Knows only the state and the cue, and follows them late and inexactly."""

    def __init__(self, subject: Subject, hand: Hand, rng: np.random.Generator) -> None:
        self._subject, self._hand, self._rng = subject, hand, rng
        self._noticed: tuple[State, Cue | None] | None = None
        self._pending: deque[tuple[float, Advice]] = deque()
        self._velocity: Floats = np.zeros(6)
        self._may_go_home = True
        self._home_by = -math.inf
        self._home = hand.placement

    def see(self, advice: Advice, t: float) -> None:
        if (advice.state, advice.cue) != self._noticed:
            self._noticed = advice.state, advice.cue
            self._pending.append((t + self._rng.uniform(*REACTION_S), advice))

    def move(self, t: float, dt: float) -> Floats:
        """Act from `t - dt` to `t`, and return the probe's pose."""
        while self._pending and self._pending[0][0] <= t:
            self._react(self._pending.popleft()[1], t)
        if t >= self._home_by:
            return self._hand.move(self._velocity, dt)
        share = min(dt / (self._home_by - t), 1.0)
        towards = self._hand.placement + share * (self._home - self._hand.placement)
        self._hand.placement = self._subject.skin.confined(towards)
        return self._hand.move(np.zeros(6), dt)

    def _react(self, advice: Advice, t: float) -> None:
        self._velocity = self._attempt(advice.cue) if advice.cue else np.zeros(6)
        if advice.state is State.LOST and self._may_go_home:
            self._may_go_home = False
            self._home = near_home(self._subject, PROTOCOL.home, self._rng)
            self._home_by = t + GOING_HOME_S

    def _attempt(self, cue: Cue) -> Floats:
        wanted = cue.velocity * COMMON_SCALE
        stray = np.zeros(6)
        stray[[axis.component for axis in Axis if axis != cue.axis]] = self._rng.standard_normal(4)
        stray *= STRAY * np.linalg.norm(wanted) / np.linalg.norm(stray)
        gain = max(self._rng.normal(1, GAIN_SD), 0.0)
        return np.asarray(gain * (wanted + stray) / COMMON_SCALE)
