"""The loop from frame to cue. The demo, evaluation and the benchmark all run this one."""

import math
from collections.abc import Callable, Sequence
from typing import Protocol

from sonocue.arrays import Image
from sonocue.capture.frame import Frame
from sonocue.exam.sequence import Exam
from sonocue.guidance.cues import Advice, State
from sonocue.guidance.navigator import CHECKING
from sonocue.guide import IDLE, Guide
from sonocue.screen.crop import Region
from sonocue.snapshot import Snapshot, ViewProgress

MAX_AGE_S = 0.4

NO_SIGNAL = Advice(State.NO_SIGNAL, reason="No live picture. Check the scanner's video cable.")
FINISHED = Advice(State.IDLE, reason="That was the last view on this side.")


class Collar(Protocol):
    def show(self, state: str, cue: tuple[str, int, int] | None = None) -> None: ...


class Pipeline:
    def __init__(
        self, guide: Guide, region: Region, collar: Collar | None, clock: Callable[[], float]
    ) -> None:
        self.exam: Exam | None = None
        self._guide, self._region, self._collar, self._clock = guide, region, collar, clock
        self._captured_at = -math.inf
        self._views: tuple[ViewProgress, ...] = ()
        self._aim()
        self._publish(IDLE, None)

    def start(self, side: str, views: Sequence[str] | None = None) -> None:
        """Begin an exam of these views, or of all the bundle's."""
        protocol = self._guide.protocol
        protocol.require(side, views or ())
        self.exam = Exam(side, views or list(protocol.views))
        self._aim()
        self._publish(IDLE, None)  # the last exam's cue must not outlive it

    def step(self, frame: Frame) -> Advice:
        image = self._region.crop(frame)
        if image is None:
            return self._withdraw()
        advice = self._guide.step(image, self._region.size_mm, frame.t)
        if self._clock() - frame.t > MAX_AGE_S:
            return self._withdraw()
        self._captured_at = frame.t
        return self._publish(self._follow_exam(advice, frame.t), image)

    def tick(self) -> None:
        """Call this while no frame comes. Only a fresh frame renews a direction."""
        if self._clock() - self._captured_at > MAX_AGE_S:
            self._withdraw()

    def _follow_exam(self, advice: Advice, t: float) -> Advice:
        if self.exam is None:
            return advice
        if self.exam.target is None:
            return FINISHED
        reached = len(self.exam.reached)
        if self.exam.update(advice.state, t):
            self._aim()
            return CHECKING if self.exam.target else FINISHED  # the advice was for the last view
        if len(self.exam.reached) > reached:
            self._list_views()
        return advice

    def _aim(self) -> None:
        if self.exam and self.exam.target:
            self._guide.start(self.exam.side, self.exam.target)
        else:
            self._guide.stop()
        self._list_views()

    def _list_views(self) -> None:
        reached = self.exam.reached if self.exam else ()
        titles = self._guide.protocol.views
        self._views = tuple(ViewProgress(name, titles[name], name in reached) for name in titles)

    def _withdraw(self) -> Advice:
        self._guide.forget()
        return self._publish(NO_SIGNAL, None)

    def _publish(self, advice: Advice, image: Image | None) -> Advice:
        if self._collar:
            cue = advice.cue
            self._collar.show(advice.state, (cue.axis, cue.sign, cue.size) if cue else None)
        self.snapshot = Snapshot(
            self._clock(),
            advice,
            image,
            self._region.size_mm,
            self.exam.side if self.exam else None,
            self.exam.target if self.exam else None,
            self._views,
            self._guide.bundle.manifest.simulated,
        )
        return advice
