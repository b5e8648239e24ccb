"""The loop from frame to cue. The box, replay, the demo and evaluation all run this one."""

import math
from collections.abc import Callable, Sequence
from typing import Protocol

from sonocue.arrays import Image
from sonocue.capture.frame import Frame
from sonocue.exam.conductor import Conductor
from sonocue.exam.events import Request
from sonocue.exam.record import SavedView
from sonocue.guidance.cues import Advice, State
from sonocue.guide import Guide
from sonocue.screen import reasons
from sonocue.screen.crop import Region
from sonocue.screen.decode import DamagedFrameError
from sonocue.screen.gate import Gate
from sonocue.screen.profile import Profile
from sonocue.snapshot import Snapshot, message

MAX_AGE_S = 0.4
STALL_S = 0.35  # with no frame, which leaves a tick or two to act within MAX_AGE_S
UNTRUSTED = (State.NO_SIGNAL, State.PAUSED, State.NO_CONTACT)  # these come with no picture


class Collar(Protocol):
    def show(self, state: str, cue: tuple[str, int, int] | None = None) -> None: ...


class Pipeline:
    """With no exam open, it guides to wherever its caller has aimed the guide."""

    def __init__(
        self,
        guide: Guide,
        screen: Profile | Region | None,
        collar: Collar | None,
        clock: Callable[[], float],
        *,
        allowed: bool = True,
    ) -> None:
        """`screen` is what is known of the scanner's. A bundle not `allowed` gives no cue."""
        self._guide, self._collar, self._clock = guide, collar, clock
        self._conductor, self.allowed = Conductor(guide), allowed
        self.watch(screen)
        self._damaged_at = -math.inf
        self._publish(self._conductor.waiting, None)

    def watch(self, screen: Profile | Region | None) -> None:
        """Frames come from this screen from now on. It has a moment to send the first."""
        self._gate, self._captured_at = Gate(screen), self._clock()
        self._size_mm = screen.size_mm if isinstance(screen, Region) else (0.0, 0.0)

    def start(
        self, side: str, views: Sequence[str] | None = None, returning: SavedView | None = None
    ) -> None:
        """Open an exam of these views, or of all, taking the touch test and the side as checked."""
        self._conductor.start_scanning(side, views, returning, self._clock())
        self._publish(self._conductor.waiting, None)

    def handle(self, request: Request) -> None:
        """Do as the operator asks. A cue never outlives the view or the stage that it was for."""
        if self._conductor.handle(request, self._clock()):
            if self.snapshot.paused:
                self.interrupt(self.snapshot.advice)
            else:
                self._publish(self._conductor.waiting, self.snapshot.image)

    def step(self, frame: Frame) -> Advice:
        try:
            seen = self._gate.look(frame)
        except DamagedFrameError:  # as if it had never come
            self._damaged_at = frame.t
            return self.tick()
        self._captured_at = frame.t
        if isinstance(seen, Advice):
            return self.interrupt(seen)
        if not self.allowed:
            return self.interrupt(reasons.NOT_ALLOWED)
        advice = self._guide.step(seen.image, seen.size_mm, frame.t)
        if self._clock() - frame.t > MAX_AGE_S:
            return self.interrupt(reasons.LATE)
        advice, self._size_mm = self._conductor.see(seen, advice, frame.t), seen.size_mm
        return self._publish(advice, seen.image)

    def tick(self, why: Advice = reasons.STALLED) -> Advice:
        """Call this while no frame comes. Only a fresh frame renews a direction."""
        now = self._clock()
        if now - self._captured_at <= STALL_S:
            return self.snapshot.advice
        return self.interrupt(reasons.DAMAGED if now - self._damaged_at <= STALL_S else why)

    def interrupt(self, advice: Advice) -> Advice:
        """Show this in place of guidance and the picture. The exam waits for the next frame."""
        self._guide.forget()
        self._conductor.pause(self._clock())
        return self._publish(advice, None)

    def _publish(self, advice: Advice, image: Image | None) -> Advice:
        if self._collar:
            self._collar.show(*message(advice))
        now, exam = self._clock(), self._conductor.exam
        self.snapshot: Snapshot = Snapshot(
            now,
            advice,
            image=None if advice.state in UNTRUSTED else image,
            size_mm=self._size_mm,
            side=exam.side if exam else None,
            target=exam.target if exam else None,
            exam=exam.record if exam else None,
            simulated_model=self._guide.bundle.manifest.simulated,
            images_per_s=self._gate.rate.per_s(now),
        )
        return advice
