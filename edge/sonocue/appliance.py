"""The box at work, between a real scanner and a real collar."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from sonocue.capture.frame import Frame
from sonocue.capture.grabber import Grabber
from sonocue.errors import InputError
from sonocue.exam.events import Begin, Practise, Request, Return, Word
from sonocue.exam.saved import SavedViews
from sonocue.exam.wording import NO_EXAM
from sonocue.guidance.cues import Advice, Cue, State
from sonocue.guide import Guide
from sonocue.inbox import Inbox
from sonocue.phantom.protocol import require_carotid
from sonocue.pipeline import Pipeline
from sonocue.screen import reasons
from sonocue.screen.profile import Profile
from sonocue.simulated.practice import Practice
from sonocue.snapshot import Snapshot, Tracking
from sonocue_collar.link import Link

if TYPE_CHECKING:
    from sonocue.tracked.mode import TrackedMode

TICK_S = 0.02
_GARBLED_S = 1.5  # for this long, and it is the grabber that needs restarting


class Appliance:
    """The page's `Station`. Its controls only leave requests, which the loop takes up."""

    simulated, managed = False, True

    def __init__(
        self,
        guide: Guide,
        profile: Profile,
        grabber: Grabber,
        link: Link | None,
        saved: SavedViews,
        allowed: bool,
        clock: Callable[[], float] = time.monotonic,
        tracked: TrackedMode | str | None = None,
    ) -> None:
        """`tracked` is tracked mode, or why it could not start. Practice never uses it."""
        self.protocol, self.can_return = guide.protocol, guide.bundle.examiner is not None
        self._guide, self._profile, self._link, self._clock = guide, profile, link, clock
        self._tracked = None if isinstance(tracked, str) else tracked
        self._untracked = Tracking(tracked) if isinstance(tracked, str) else None
        real = self._tracked.guide if self._tracked else guide
        self._pipeline = Pipeline(real, profile, link, clock, allowed=allowed)
        self._grabber, self._inbox = grabber, Inbox(link)
        self._saved, self._saved_in_practice = saved, SavedViews.temporary()
        self._practice: Practice | None = None
        self._garbled_at, self._retiring = math.inf, False

    @property
    def snapshot(self) -> Snapshot:
        if practice := self._practice:
            return practice.snapshot
        tracking = self._tracked.tracking if self._tracked else self._untracked
        now = self._pipeline.snapshot
        return replace(now, tracking=tracking) if tracking else now

    @property
    def manual(self) -> bool:
        return self._practice is not None

    @property
    def can_practise(self) -> bool:
        try:
            require_carotid(self.protocol)
        except InputError:
            return False
        return not self.busy

    @property
    def busy(self) -> bool:
        """True from the start of an exam, or of practice, until it is closed."""
        return self._practice is not None or self._pipeline.snapshot.exam is not None

    @property
    def collar_trouble(self) -> str | None:
        return self._link.status.trouble if self._link else None

    def retire(self, allowed: bool) -> None:
        """See out the open exam, with cues only if `allowed`, but begin no other."""
        self._pipeline.allowed, self._retiring = allowed, True

    def saved_views(self, practice: bool) -> SavedViews:
        return self._saved_in_practice if practice else self._saved

    def ring(self) -> list[tuple[int, int, int]]:
        return self.snapshot.ring()

    def vibrating(self) -> bool:
        return False  # the operator is holding the real one

    def ask(self, request: Request) -> None:
        self._inbox.ask(request)

    def take_over(self, manual: bool) -> None:
        """A learner always holds the simulated probe, and nobody steers a real one."""

    def steer(self, move: Cue | None) -> None:
        if practice := self._practice:
            practice.steer(move)

    def step(self) -> None:
        """Deal with the newest frame, or with there being none. It waits one tick at most."""
        for request in self._inbox.asked() + self._inbox.pressed():
            self._handle(request)
        if self._practice and self._practice.unattended:
            self._end_practice()
        frame = self._grabber.newest(TICK_S)
        if self._practice:
            self._practice.step(frame)
        else:
            self._guide_from(frame)

    def _handle(self, request: Request) -> None:
        match request:
            case Practise(on=True) if self.can_practise:
                self._saved_in_practice = SavedViews.temporary()
                self._practice = Practice(self._guide, self._profile, self._link, self._clock)
            case Practise(on=False) if self._practice:
                self._end_practice()
            case Return() if request.practice != self.snapshot.practice:
                pass  # practice began or ended while the view was being read
            case Begin() | Return() if self._retiring and not self._practice:
                self._pipeline.handle(Word(do="dismiss"))
            case _:
                (self._practice or self._pipeline).handle(request)

    def _end_practice(self) -> None:
        self._guide.stop()
        self._pipeline.watch(self._profile)
        self._pipeline.interrupt(NO_EXAM)
        self._practice = None

    def _guide_from(self, frame: Frame | None) -> None:
        if self._tracked:
            self._tracked.follow(self._pipeline.snapshot.exam, self._clock())
        if frame:
            advice = self._pipeline.step(frame)
        elif trouble := self._grabber.trouble:
            advice = self._pipeline.tick(Advice(State.NO_SIGNAL, reason=trouble))
        else:
            advice = self._pipeline.tick()

        now, garbled = self._clock(), advice in (reasons.SCRAMBLED, reasons.DAMAGED)
        self._garbled_at = min(self._garbled_at, now) if garbled else math.inf
        if now - self._garbled_at > _GARBLED_S:
            self._garbled_at = math.inf
            self._grabber.restart()
