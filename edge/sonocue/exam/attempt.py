"""Going for one view: a try, the way home, and a second try."""

from collections.abc import Callable
from dataclasses import replace
from enum import Enum, auto

from sonocue.exam import wording
from sonocue.exam.candidates import Candidates
from sonocue.exam.clip import Clip
from sonocue.exam.events import Seen
from sonocue.exam.progress import Progress
from sonocue.exam.record import Outcome, Result
from sonocue.guidance.cues import Advice, State
from sonocue.guidance.navigator import CHECKING

TRIES = 2
LOST_S = 2.5  # long enough for the triple buzz, and to read why
GOING_HOME_S = 15.0
PICTURE_S = 1.5  # from the arrival to the first choice of a picture

type Choose = Callable[[Candidates, str, str], Clip | None]  # given the side and the view


class Phase(Enum):
    SEEKING = auto()
    REACHED = auto()
    STUCK = auto()
    GOING_HOME = auto()
    GIVING_UP = auto()
    OVER = auto()


class Attempt:
    def __init__(self, earlier: Result, home: str, choose: Choose) -> None:
        self.result = self._kept = earlier
        self.shown_s = 0.0  # since it began or resumed
        self._home, self._choose = home, choose
        self._tries, self._spent_s = 0, 0.0
        self._candidates = Candidates()
        self._enter(Phase.SEEKING)

    def see(self, seen: Seen, elapsed_s: float) -> Advice:
        self.shown_s += elapsed_s
        if not self._tries:
            self._count_a_try()
        if seen.advice.state is State.NO_CONTACT:
            self.interrupt()
            return seen.advice
        self._phase_s += elapsed_s
        if self.phase is Phase.REACHED:
            if self._stayed:
                self._collect(seen)
            if self._phase_s - elapsed_s < PICTURE_S <= self._phase_s:
                self._take_picture()
            return seen.advice
        self._spent_s += elapsed_s
        return self._seek(seen, elapsed_s) if self.phase is Phase.SEEKING else self._retreat(seen)

    def interrupt(self) -> None:
        """Across a lift or a pause may be another side or patient, so no picture comes from it."""
        self._stayed = False
        if self.phase is not Phase.REACHED:
            self._candidates = Candidates()

    def suspend(self) -> None:
        """The probe has left. What it reached stands, whatever it shows when it is back."""
        if self.phase is Phase.REACHED:
            self._take_picture()
        self._kept, self._progress, self.shown_s = self.result, Progress(), 0.0
        self.interrupt()

    def discredit(self) -> None:
        """The picture was mirrored, so nothing that this try has shown counts."""
        self.result = replace(self._kept, tries=self.result.tries)
        self._candidates, self._progress, self.shown_s = Candidates(), Progress(), 0.0
        if self.phase is Phase.REACHED:
            self._enter(Phase.SEEKING)

    def leave(self, otherwise: Outcome | None) -> Result:
        """`otherwise` becomes the outcome, unless this try or an earlier one reached the view."""
        self.suspend()
        if self.phase in (Phase.GIVING_UP, Phase.OVER):
            otherwise = Outcome.NOT_OBTAINED
        if otherwise is None or self.result.outcome is Outcome.REACHED:
            return self.result
        return replace(self.result, outcome=otherwise, time_s=self._spent_s or self.result.time_s)

    def _seek(self, seen: Seen, elapsed_s: float) -> Advice:
        self._collect(seen)
        remaining_mm = seen.look.remaining_mm if seen.look and seen.look.recognised else None
        if seen.advice.state is State.ARRIVED:
            self.result = replace(self.result, outcome=Outcome.REACHED, time_s=self._spent_s)
            self._enter(Phase.REACHED)
        elif self._progress.has_stalled(remaining_mm, elapsed_s):
            self._enter(Phase.STUCK if self._tries < TRIES else Phase.GIVING_UP)
            return self._retreat(seen)
        return seen.advice

    def _retreat(self, seen: Seen) -> Advice:
        if self.phase is Phase.GOING_HOME:
            # Arriving at home is never shown, since it would be taken for the view.
            if seen.advice.state is not State.ARRIVED and self._phase_s < GOING_HOME_S:
                return seen.advice
            self._candidates = Candidates()
            self._count_a_try()
            self._enter(Phase.SEEKING)
        elif self._phase_s < LOST_S:
            if self.phase is Phase.STUCK:
                return wording.stuck(self._home)
            reached = self.result.outcome is Outcome.REACHED
            return wording.EARLIER_KEPT if reached else wording.NOT_OBTAINED
        else:
            self._enter(Phase.GOING_HOME if self.phase is Phase.STUCK else Phase.OVER)
        return CHECKING

    def _collect(self, seen: Seen) -> None:
        if seen.look and seen.look.recognised:
            self._candidates.see(seen.picture.image, seen.picture.size_mm, seen.look.on_target)
        elif seen.look:
            self._candidates.interrupt()

    def _take_picture(self) -> None:
        old = self.result.clip
        new = self._choose(self._candidates, self.result.side, self.result.view)
        if new and not (old and old.image is new.image):  # the same one may have been saved
            self.result = replace(self.result, clip=new)

    def _count_a_try(self) -> None:
        self._tries += 1
        self.result = replace(self.result, tries=self.result.tries + 1)

    def _enter(self, phase: Phase) -> None:
        self.phase, self._phase_s, self._progress = phase, 0.0, Progress()
        self._stayed = True
