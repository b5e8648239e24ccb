"""Whether collar, picture and declared side are known to agree. No cue is given until they are."""

import math
from dataclasses import replace

from sonocue.exam import wording
from sonocue.exam.events import Seen
from sonocue.exam.record import Problem, Stage
from sonocue.exam.touch import Touch
from sonocue.guidance.cues import Advice, State
from sonocue.guidance.navigator import unrecognised

LIFTED_S = 5.0  # off the skin for this long, and the operator may have changed sides
UNSURE_S = 2.0


class Orientation:
    def __init__(self, home: str) -> None:
        """`home` is the home view's title."""
        self.stage = Stage.TOUCH  # then PLACE, then SCANNING
        self.problem: Problem | None = None
        self._home = home
        self._must_lift = self._overruled = False
        self._lifted_s, self._t = 0.0, math.inf
        self._look_afresh()

    def take_as_checked(self) -> None:
        self._enter(Stage.SCANNING)

    def place_again(self) -> None:
        """What was known about the side no longer holds."""
        self._overruled = False
        if self.stage is not Stage.TOUCH:
            self._enter(Stage.PLACE)

    def press(self) -> None:
        """A press is too easily made to overrule a picture that contradicts the side."""
        if self.problem is Problem.UNSURE:
            self._enter(Stage.SCANNING)
        elif self.problem in (Problem.WRONG_END, Problem.CONTRARY):
            self._enter(Stage.TOUCH)

    def confirm(self) -> None:
        if self.problem in (Problem.MIRRORED, Problem.UNSURE):
            self._overruled, self._lifted_s = self.problem is Problem.MIRRORED, 0.0
            self._enter(Stage.SCANNING)

    def see(self, seen: Seen, elapsed_s: float) -> None:
        lifted = seen.advice.state is State.NO_CONTACT
        # A pause beside a lift counts, because people freeze the scanner while they change sides.
        away_s = self._lifted_s + max(seen.t - self._t, 0) if lifted or self._lifted_s else 0.0
        self._lifted_s, self._t = away_s if lifted else 0.0, seen.t
        if self.stage is Stage.TOUCH:
            self._touching(seen.touch)
        elif lifted:
            self._in_the_air()
        elif away_s >= LIFTED_S and self.stage is Stage.SCANNING:
            self.place_again()
        elif seen.contrary:
            self._overruled = False
            self._enter(Stage.TOUCH, Problem.CONTRARY)
        elif seen.agrees is False and not self._overruled:
            self._enter(Stage.PLACE, Problem.MIRRORED)
        elif self.stage is Stage.PLACE:
            self._placing(seen, elapsed_s)

    def advice(self, side: str) -> Advice:
        """What to show until the stage is SCANNING."""
        match self.problem:
            case Problem.WRONG_END:
                return wording.WRONG_END
            case Problem.CONTRARY:
                return wording.CONTRARY
            case Problem.MIRRORED if self._lifted_s:
                return replace(wording.mirrored(side), state=State.NO_CONTACT)
            case Problem.MIRRORED:
                return wording.mirrored(side)
            case Problem.UNSURE:
                return wording.unsure(self._home)
        if self.stage is Stage.TOUCH:
            return wording.LIFT if self._must_lift else wording.TAP
        if not self._looked_s:
            return wording.place(self._home)
        if self._looked_s - self._recognised_s >= UNSURE_S:
            return unrecognised(self._home)
        return wording.CHECKING_SIDE

    def _touching(self, touch: Touch) -> None:
        self._must_lift = touch is Touch.ON_SKIN
        if touch is Touch.MARKER_END:
            self._enter(Stage.PLACE)
        elif touch is Touch.OTHER_END:
            self._enter(Stage.TOUCH, Problem.WRONG_END)

    def _in_the_air(self) -> None:
        if self.problem is not Problem.MIRRORED and (
            self.stage is Stage.PLACE or self._lifted_s >= LIFTED_S
        ):
            self.place_again()

    def _placing(self, seen: Seen, elapsed_s: float) -> None:
        if seen.look:  # a slow scanner's repeats count as the image that they repeat
            self._recognised = seen.look.recognised
        self._looked_s += elapsed_s
        self._recognised_s += elapsed_s * self._recognised
        if seen.agrees and self._recognised:
            self._enter(Stage.SCANNING)
        elif seen.agrees and self.problem is Problem.MIRRORED:
            self._enter(Stage.PLACE)
        elif self._recognised_s >= UNSURE_S and not self.problem:
            self.problem = Problem.UNSURE

    def _enter(self, stage: Stage, problem: Problem | None = None) -> None:
        self.stage, self.problem = stage, problem
        self._look_afresh()

    def _look_afresh(self) -> None:
        self._recognised, self._looked_s, self._recognised_s = False, 0.0, 0.0
