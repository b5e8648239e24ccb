"""One patient's exam: its sides, and their views in order. It does no I/O and reads no clock."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sonocue.exam import wording
from sonocue.exam.attempt import Attempt, Choose, Phase
from sonocue.exam.clip import Clip
from sonocue.exam.events import Pick, Request, Seen, Side, Word
from sonocue.exam.orientation import Orientation
from sonocue.exam.protocol import Protocol
from sonocue.exam.record import Outcome, Problem, Record, Result, SavedView, Stage
from sonocue.guidance.cues import Advice
from sonocue.guidance.navigator import CHECKING

UNSEEN_S = 1.5  # a press this early in a view was meant for the one before
_LONGEST_FRAME_S = 0.4  # a longer gap is an outage, and no time spent trying


@dataclass(frozen=True)
class Aim:
    """Where the guide should lead. It starts afresh whenever any of this changes."""

    side: str
    view: str
    saved: Clip | None = None
    attempt: Attempt | None = None
    going_home: bool = False


class Exam:
    def __init__(
        self,
        name: str,
        protocol: Protocol,
        date: datetime.date | None,
        choose: Choose,
        *,
        views: Sequence[str] | None = None,
        returning: SavedView | None = None,
    ) -> None:
        self._name, self._protocol, self._date, self._choose = name, protocol, date, choose
        self._views = [returning.view] if returning else list(views or protocol.views)
        self._returning, self._home = returning, protocol.views[protocol.home]
        self.orientation = Orientation(self._home)
        self._results: dict[tuple[str, str], Result] = {}
        self._attempt: Attempt | None = None
        self._side, self._choosing, self._paused = "", True, False
        self._t: float | None = None
        if returning:
            self._choose_side(returning.side)

    @property
    def stage(self) -> Stage:
        if self._attempt:
            return self.orientation.stage
        return Stage.SIDE if self._choosing else Stage.SUMMARY

    @property
    def side(self) -> str | None:
        return None if self._choosing else self._side

    @property
    def target(self) -> str | None:
        if self._attempt is None or self.stage is Stage.TOUCH:
            return None
        return self._attempt.result.view

    @property
    def aim(self) -> Aim | None:
        if self.stage is Stage.PLACE:
            return Aim(self._side, self._protocol.home)
        if self._attempt is None or self.stage is Stage.TOUCH:
            return None
        if self._attempt.phase is Phase.GOING_HOME:
            return Aim(self._side, self._protocol.home, None, self._attempt, going_home=True)
        saved = self._returning.clip if self._returning else None
        return Aim(self._side, self._attempt.result.view, saved, self._attempt)

    @property
    def record(self) -> Record:
        results, problem, aim = self._results, None, self.aim
        if self._attempt:
            now, problem = self._attempt.result, self.orientation.problem
            results = results | {(now.side, now.view): now}
        return Record(
            self._name,
            self._date,
            self.stage,
            tuple(results.values()),
            problem,
            bool(aim and aim.going_home),
            self._returning,
        )

    @property
    def waiting(self) -> Advice:
        """What to show when the guide has no say, or has not yet seen a frame for this aim."""
        if self._attempt is None:
            return wording.CHOOSE_SIDE if self._choosing else wording.FINISHED
        return CHECKING if self.stage is Stage.SCANNING else self.orientation.advice(self._side)

    def see(self, seen: Seen) -> Advice:
        elapsed_s = 0.0 if self._t is None else min(max(seen.t - self._t, 0), _LONGEST_FRAME_S)
        self._t, self._paused = seen.t, False
        if self._attempt is None:
            return self.waiting
        was_scanning = self.stage is Stage.SCANNING
        self.orientation.see(seen, elapsed_s)
        if was_scanning and self.stage is Stage.SCANNING:
            advice = self._attempt.see(seen, elapsed_s)
            if self._attempt.phase is not Phase.OVER:
                return advice
            self._move_on()
        elif was_scanning and self.orientation.problem is Problem.MIRRORED:
            self._attempt.discredit()
        elif was_scanning:
            self._attempt.suspend()
        return self.waiting

    def pause(self) -> None:
        """There is no live picture. Until the next one, no time passes and nothing advances."""
        self._t, self._paused = None, True
        if self._attempt:
            self._attempt.interrupt()

    def handle(self, request: Request) -> None:
        """A request that does not fit the stage is dropped."""
        match request, self.stage:
            case Side(side=side), Stage.SIDE | Stage.TOUCH | Stage.PLACE if not self._returning:
                self._choose_side(side)
            case Word(do="other_side"), Stage.SUMMARY if not self._returning:
                self._choosing = True
            case Word(do="finish"), _:
                self._finish()
            case _ if self._paused:
                pass
            case Word(do="next"), _:
                self._next()
            case Word(do="confirm_side"), Stage.PLACE:
                self.orientation.confirm()
            case Word(do="skip"), Stage.SCANNING:
                self._move_on()
            case Word(do="repeat"), Stage.SCANNING if self.target:
                self._go_to(self._side, self.target)
            case Pick(side=side, view=view), Stage.SCANNING | Stage.SUMMARY:
                self._pick(side, view)

    def _choose_side(self, side: str) -> None:
        if side not in self._protocol.sides or side == self.side:
            return
        self._leave()
        if not self._choosing and all(r.outcome is Outcome.PENDING for r in self._of(self._side)):
            for view in self._views:  # it was chosen by mistake
                del self._results[self._side, view]
        for view in self._views:
            self._results.setdefault((side, view), Result(side, view, self._protocol.views[view]))
        first = min(
            self._of(side),
            key=lambda r: (r.outcome is not Outcome.PENDING, r.outcome is Outcome.REACHED),
        )
        self.orientation.place_again()
        self._go_to(side, first.view)

    def _pick(self, side: str, view: str) -> None:
        if (side, view) not in self._results:
            return
        if side != self._side or self.stage is Stage.SUMMARY:
            self.orientation.place_again()
        self._go_to(side, view)

    def _next(self) -> None:
        if self._attempt is None:
            return
        if self.orientation.problem:
            self.orientation.press()
        elif self.stage is Stage.SCANNING:
            if self._attempt.shown_s >= UNSEEN_S:
                self._move_on()
        elif self.stage is Stage.PLACE and self._attempt.phase is Phase.REACHED:
            self._move_on()  # the probe was lifted before the press

    def _move_on(self) -> None:
        after = self._views.index(self.target or "") + 1
        self._leave(Outcome.SKIPPED)
        results = self._of(self._side)
        onward = (r for r in results[after:] + results[:after] if r.outcome is Outcome.PENDING)
        if following := next(onward, None):
            self._go_to(self._side, following.view)

    def _finish(self) -> None:
        pending = self._attempt and self._attempt.result.outcome is Outcome.PENDING
        self._leave(Outcome.SKIPPED if pending else None)
        for key, result in self._results.items():
            if result.outcome is Outcome.PENDING:
                self._results[key] = replace(result, outcome=Outcome.SKIPPED)
        self._choosing = not self._results

    def _go_to(self, side: str, view: str) -> None:
        self._leave()
        self._side, self._choosing = side, False
        self._attempt = Attempt(self._results[side, view], self._home, self._choose)

    def _leave(self, otherwise: Outcome | None = None) -> None:
        if self._attempt:
            result, self._attempt = self._attempt.leave(otherwise), None
            self._results[result.side, result.view] = result

    def _of(self, side: str) -> list[Result]:
        return [self._results[side, view] for view in self._views]
