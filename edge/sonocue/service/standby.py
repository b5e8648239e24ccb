"""The box while it cannot guide: starting, in safe mode, or being set up."""

import math
import time
from collections.abc import Callable

from sonocue.appliance import TICK_S
from sonocue.capture.frame import Frame
from sonocue.capture.grabber import Grabber
from sonocue.exam.events import Request
from sonocue.exam.protocol import Protocol
from sonocue.exam.saved import SavedViews
from sonocue.guidance.cues import Advice, Cue, State
from sonocue.screen import reasons
from sonocue.screen.decode import DamagedFrameError
from sonocue.screen.gate import Gate
from sonocue.screen.profile import Profile
from sonocue.snapshot import Snapshot, message
from sonocue_collar.link import Link

STARTING = Advice(State.PAUSED, reason="The box is loading its model. Wait a moment.")
SETTING_UP = Advice(State.PAUSED, reason="A technician is setting this box up.")
NOT_SET_UP = Advice(State.PAUSED, reason="This box needs a technician to set it up on a scanner.")
_FRESH_S = 1.0


def safe_mode(fault: str) -> Advice:
    return Advice(State.FAULT, reason=f"The box is in safe mode: ask a technician. {fault}")


class Standby:
    """A `Station` that starts no exam. It still watches the video, for set-up and for health."""

    protocol = Protocol(views={"none": "None"}, home="none", sides=("none",))
    can_return = can_practise = simulated = manual = False
    managed = True

    def __init__(
        self,
        video: Grabber,
        link: Link,
        saved: SavedViews,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._video, self._link, self._saved, self._clock = video, link, saved, clock
        self._frame: Frame | None = None
        self._shut: Advice | None = None
        self._lent: tuple[Advice | None, float] = None, -math.inf
        self.presses: frozenset[str] = frozenset()
        self.watch(None)
        self._publish(STARTING)

    def watch(self, profile: Profile | None) -> None:
        self._gate = Gate(profile)

    @property
    def frame(self) -> Frame | None:
        """The whole screen, if it is live."""
        frame = self._frame
        return frame if frame and self._clock() - frame.t < _FRESH_S else None

    @property
    def shut(self) -> Advice | None:
        """Why the gate would let nothing through, or None if it would."""
        if self.frame:
            return self._shut
        return Advice(State.NO_SIGNAL, reason=self._video.trouble or reasons.STALLED.reason)

    def lend_collar(self, advice: Advice | None, seconds: float) -> None:
        """For a technician's test: show this for a while, or with None say nothing to it."""
        self._lent = advice, self._clock() + seconds

    def step(self, why: Advice) -> None:
        if frame := self._video.newest(TICK_S):
            try:
                seen = self._gate.look(frame)
            except DamagedFrameError:
                seen = reasons.DAMAGED
            self._frame, self._shut = frame, seen if isinstance(seen, Advice) else None
        self.presses = self.presses.union(self._link.presses())
        lent, until = self._lent
        if shown := lent if why is SETTING_UP and self._clock() < until else why:
            self._link.show(*message(shown))
        self._publish(why)

    def _publish(self, why: Advice) -> None:
        self.snapshot = Snapshot(self._clock(), why, standby=True)

    @property
    def collar_trouble(self) -> str | None:
        return self._link.status.trouble

    def saved_views(self, practice: bool) -> SavedViews:
        return self._saved

    def ring(self) -> list[tuple[int, int, int]]:
        return self.snapshot.ring()

    def vibrating(self) -> bool:
        return False

    def ask(self, request: Request) -> None:
        """Dropped, so that it cannot act later on another patient."""

    def take_over(self, manual: bool) -> None:
        """There is no simulated probe."""

    def steer(self, move: Cue | None) -> None:
        """There is no simulated probe."""
