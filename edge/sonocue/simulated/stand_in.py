"""The simulated operator of a whole exam, who taps, places the probe, and follows the cues."""

import math

import numpy as np

from sonocue.arrays import Floats
from sonocue.exam.record import Problem, Stage
from sonocue.guidance.cues import Cue, State
from sonocue.phantom.expert import near_home, on_view
from sonocue.phantom.operator import GOING_HOME_S, Hand, Operator
from sonocue.phantom.protocol import PROTOCOL
from sonocue.phantom.video import Video
from sonocue.snapshot import Snapshot

_TAP_S = (0.8, 1.2, 2.0)  # the finger lands, it leaves, and the next tap begins
_READ_S = 4.0  # to take in a fault, before doing anything about it
_PLACE_S = 1.0
_SEARCH_S = 1.5  # on the skin and not accepted, before looking for the middle of the home view
_CARRY_ON_S = 6.0
_PRESS_S = 2.0  # after an arrival


class StandIn:
    def __init__(self, video: Video, rng: np.random.Generator) -> None:
        self._video, self._subject, self._rng = video, video.subject, rng
        self.hand = Hand(self._subject, near_home(self._subject, PROTOCOL.home, rng), rng)
        self._home = on_view(self._subject, PROTOCOL.home, np.array([[0.0, 0.0, 0.5]]))[0]
        self._task: object = None
        self._began = self._found_at = -math.inf
        self._operator = Operator(self._subject, self.hand, rng)
        self._press_at = math.inf

    def move(self, now: Snapshot, t: float, dt: float, visitor: bool, move: Cue | None) -> Floats:
        """Act on what is shown, and return the probe's pose. A `visitor` scans, with `move`."""
        stage, problem = (now.exam.stage, now.exam.problem) if now.exam else (None, None)
        self._take_up(now, t)
        self._video.lifted, self._video.finger = False, 0
        if stage is Stage.TOUCH:
            self._tap(t - self._began - (_READ_S if problem else 0.0))
        elif stage is Stage.PLACE:
            self._place(t - self._began, dt)
            if problem is Problem.UNSURE and not visitor:
                self._press_at = min(self._press_at, t + _CARRY_ON_S)
        elif visitor:
            self._task = None  # so that the probe is handed back with nothing half done
            return self.hand.move(move.velocity if move else np.zeros(6), dt)
        elif stage is Stage.SCANNING:
            return self._follow(now, t, dt)
        return self.hand.move(np.zeros(6), dt)

    def presses(self, t: float) -> bool:
        """Whether the button is pressed now. A press that changes nothing is made again."""
        due = t >= self._press_at
        if due:
            self._press_at = t + _PRESS_S
        return due

    def _take_up(self, now: Snapshot, t: float) -> None:
        exam = now.exam
        task = exam and (exam.stage, now.target, exam.going_home, [r.tries for r in exam.results])
        if task != self._task:
            self._task, self._began, self._press_at = task, t, math.inf
            self._start_following(t)

    def _start_following(self, t: float) -> None:
        self._operator, self._found_at = Operator(self._subject, self.hand, self._rng), t

    def _tap(self, after_s: float) -> None:
        lands_s, leaves_s, period_s = _TAP_S
        self._video.lifted = after_s >= 0
        self._video.finger = int(lands_s <= after_s % period_s < leaves_s)

    def _place(self, after_s: float, dt: float) -> None:
        self._video.lifted = after_s < _PLACE_S
        if after_s == 0:
            self.hand.placement = near_home(self._subject, PROTOCOL.home, self._rng)
        elif after_s > _PLACE_S + _SEARCH_S:
            self.hand.placement = self.hand.placement + dt * (self._home - self.hand.placement)

    def _follow(self, now: Snapshot, t: float, dt: float) -> Floats:
        if now.advice.state is State.ARRIVED:
            self._press_at = min(self._press_at, t + _PRESS_S)
        if now.advice.state is not State.LOST:
            self._found_at = t
        elif t - self._found_at > GOING_HOME_S + 1:  # an `Operator` goes home only once
            self._start_following(t)
        self._operator.see(now.advice, t)
        return self._operator.move(t, dt)
