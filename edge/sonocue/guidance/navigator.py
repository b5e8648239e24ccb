"""The state machine for one target. It does no I/O and reads no clock."""

import math

import numpy as np

from sonocue.arrays import Floats
from sonocue.geometry import COMMON_SCALE
from sonocue.guidance.arrival import Arrival
from sonocue.guidance.belief import DELAY_S, Belief, Sighting
from sonocue.guidance.cues import Advice, Axis, Cue, State
from sonocue.guidance.follow_through import FollowThrough
from sonocue.guidance.headway import Headway
from sonocue.guidance.moves import Moves

READ_S = 0.7  # a cue stays this long before another may replace it
_GLANCE_S = 0.35  # and this long before a hold for having gone far enough
_SETTLE_S = DELAY_S + 0.1  # into a hold; until then, frames still show the hand moving
_PATIENCE_S = DELAY_S + 1.1

# Gains, as `Moves` reckons them.
_SLIGHT = 0.2  # less than this waits for more frames
_WORTHWHILE = 0.2  # worth going on to without a stop
_CENTRING = 0.45  # worth making even on the view, to get away from its edge
_URGENT = 1.0  # worth leaving a view, or an unfinished move, for
_INTERRUPT = 1.5  # and it must also be this many times that move's own
_LEAST_SUPPORT = 0.55
_MOST_CENTRINGS = 2
# Votes understate what they can hardly see, such as a slight turn in short axis. So even where a
# view is forgiving, steer as if it allowed no more than this.
_LOOSEST = np.array([3.5, 2.2, 3.5, 3.5, 3.5, 3.5])

_DISTRUSTED_FRAMES = 4  # from an unrecognised one on, so that a fluke among them gives no cue
_DOUBT_S = 0.5  # of unrecognised frames, before a hold becomes lost
_FRUITLESS_S = 30.0
_GOING_HOME_S = 5.5

CHECKING = Advice(State.HOLD, reason="Keep still while the view is checked.")
ARRIVED = Advice(State.ARRIVED, reason="Keep the probe here.")


def unrecognised(home: str) -> Advice:
    return Advice(State.LOST, reason=f"Picture not recognised. Go to: {home}.")


class Navigator:
    def __init__(
        self,
        tolerance: Floats,
        home: str,
        cued_at: float = -math.inf,
        patient: bool = False,
        withheld: tuple[Axis, ...] = (),
    ) -> None:
        """`tolerance` is how far from its middle the target usually shows, as a motion.

        `cued_at` is when the operator last saw a cue, and so may have been moving. A `patient`
        navigator leaves it to its caller to say when the view has taken too long. No move is
        planned about a `withheld` axis.
        """
        self._withheld = withheld
        self._tolerance, self._aim = tolerance, np.minimum(tolerance, _LOOSEST)
        self._unrecognised = unrecognised(home)
        self._fruitless = Advice(State.LOST, reason=f"Getting no closer. Start again at: {home}.")
        self._limit_s = math.inf if patient else _FRUITLESS_S
        self._advice = CHECKING
        self._move: Cue | None = None  # what the beam should do, for which a lean may stand in
        self._cued_at, self._distrusted = cued_at, 0
        self._since = self._recognised_at = self._began = -math.inf
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._belief: Belief | None = None
        self._arrival, self._headway = Arrival(self._tolerance), Headway()
        self._follow_through, self._centrings = FollowThrough(self._tolerance), 0

    def update(self, seen: Sighting | None, t: float) -> Advice:
        """Take one new image's sighting, or None if it was not recognised."""
        if self._advice is self._fruitless and t - self._since < _GOING_HOME_S:
            return self._advice
        self._distrusted = _DISTRUSTED_FRAMES if seen is None else max(self._distrusted - 1, 0)
        if seen is None or self._distrusted:
            self._arrival.interrupt()
            if t - self._recognised_at > _DOUBT_S:
                self._start_afresh()
            return self._show(CHECKING if self._belief else self._unrecognised, t)

        elapsed_s, self._recognised_at = t - self._recognised_at, t
        if self._belief is None:
            self._belief = Belief(seen, self._aim, t)
            self._show(CHECKING, t)
            self._since, self._began = min(max(t - DELAY_S, self._cued_at), t), t
        else:
            self._belief.observe(seen, t)
        move = self._move
        if move or (self._advice is CHECKING and t - self._since < DELAY_S - 0.02):
            self._arrival.interrupt()  # only frames of a still probe count
        else:
            self._arrival.see(seen.on_target, t)
        if move:
            left_mm = (seen.weights @ seen.votes * COMMON_SCALE)[move.axis.component]
            self._headway.note(move, move.sign * float(left_mm), elapsed_s, seen.on_target)

        remaining = self._belief.ahead() + self._follow_through.further(move, elapsed_s)
        moves = Moves(remaining, self._belief.tolerance, self._withheld)
        if self._advice is ARRIVED:
            self._began = t
            stays = self._arrival.holds and moves.best().gain < _URGENT
            return self._show(ARRIVED if stays else CHECKING, t)
        if self._headway.astray or t - self._began > self._limit_s:
            self._start_afresh()
            return self._show(self._fruitless, t)
        return self._moving(move, moves, t) if move else self._resting(moves, t)

    def _resting(self, moves: Moves, t: float) -> Advice:
        still_s, best, arrival = t - self._since, moves.best(), self._arrival
        if still_s < _SETTLE_S or arrival.pending:
            return CHECKING
        if arrival.confirmed:
            if best.gain < _CENTRING or self._centrings == _MOST_CENTRINGS:
                return self._show(ARRIVED, t)
            self._centrings += 1
            return self._cue(best.cue, t)
        if best.gain < _SLIGHT and still_s < _PATIENCE_S:
            return CHECKING
        arrival.move_on()
        return self._cue(best.cue, t)

    def _moving(self, cue: Cue, moves: Moves, t: float) -> Advice:
        shown_s, move, best = t - self._since, moves.along(cue.axis, cue.sign), moves.best()
        if move.support < _LEAST_SUPPORT and shown_s >= _GLANCE_S:
            # Going straight on to another axis saves a stop. Turning back needs a fresh look.
            if shown_s >= READ_S and best.gain > _WORTHWHILE and best.axis != cue.axis:
                return self._cue(best.cue, t)
            return self._show(CHECKING, t)
        if shown_s < READ_S:
            return self._advice
        if best.gain > max(_INTERRUPT * move.gain, _URGENT):
            return self._cue(best.cue, t)
        return self._cue(min(cue, move.cue, key=lambda c: c.size), t)

    def _cue(self, move: Cue, t: float) -> Advice:
        cue = self._headway.cue_for(move)
        return self._show(Advice(State.GUIDING, cue), t, Cue(move.axis, move.sign, cue.size))

    def _show(self, advice: Advice, t: float, move: Cue | None = None) -> Advice:
        if advice != self._advice:
            self._advice, self._since, self._move = advice, t, move
            if self._belief:
                self._belief.cued(move, t)
        return self._advice
