"""The whole appliance, between a simulated patient and an emulated collar."""

import datetime
import time
from collections.abc import Callable

import numpy as np

from sonocue.exam.events import Begin, Practise, Request, Side, Word
from sonocue.exam.record import Problem, Stage
from sonocue.exam.saved import SavedViews
from sonocue.guidance.cues import Cue, State
from sonocue.guide import Guide
from sonocue.inbox import Inbox
from sonocue.phantom.protocol import SIDES, require_carotid
from sonocue.phantom.video import FRAME_S
from sonocue.pipeline import Pipeline
from sonocue.simulated.simulation import Simulation
from sonocue.simulated.steering import Steering
from sonocue.snapshot import Snapshot
from sonocue_collar.emulator import Emulator
from sonocue_collar.link import Link

_CHOOSE_S = 1.5
_READ_S = 6.0  # a summary, or a warning
_LONGEST_EXAM_S = 600.0
_ACK_WAIT_S = 0.5


class Demo:
    """The page's `Station`. It works the page's controls too, until a visitor does."""

    simulated, can_practise, managed, collar_trouble = True, False, False, None

    def __init__(self, guide: Guide, collar: Emulator, link: Link, seed: int) -> None:
        require_carotid(guide.protocol)
        self.protocol, self.can_return = guide.protocol, guide.bundle.examiner is not None
        self.manual, self.t, self.false_arrivals = False, 0.0, 0
        self._collar, self._link, self._inbox = collar, link, Inbox(link)
        self._saved, self._steering = SavedViews.temporary(), Steering()
        self._clock: Callable[[], float] = lambda: self.t
        self._pipeline = Pipeline(guide, None, link, lambda: self._clock())
        self.simulation = Simulation(self._pipeline, np.random.default_rng(seed))
        self._sides = SIDES[::-1] if seed % 2 else SIDES
        self._visited = False
        self._waiting: tuple[object, float] = None, 0.0  # at what, and since when
        self._judged: object = None

    @property
    def snapshot(self) -> Snapshot:
        return self._pipeline.snapshot

    def saved_views(self, practice: bool) -> SavedViews:
        return self._saved

    def ring(self) -> list[tuple[int, int, int]]:
        return self._collar.pixels()

    def vibrating(self) -> bool:
        return self._collar.vibrating

    def ask(self, request: Request) -> None:
        self._inbox.ask(request)

    def take_over(self, manual: bool) -> None:
        self.manual = manual

    def steer(self, move: Cue | None) -> None:
        self._steering.ask(move, self.t)

    def run_one_exam(self) -> None:
        """One side, in simulated time, as fast as the collar acknowledges."""

        def unfinished() -> bool:
            exam = self.snapshot.exam
            return self.t < _LONGEST_EXAM_S and not (exam and exam.stage is Stage.SUMMARY)

        self.run_live(unfinished, hurry=True)

    def run_live(self, keep_going: Callable[[], bool] = lambda: True, hurry: bool = False) -> None:
        """One exam after another. In a `hurry`, the clock moves one frame each step."""
        origin = time.monotonic() - self.t
        self._clock = (lambda: self.t) if hurry else (lambda: time.monotonic() - origin)
        while keep_going():
            began = time.monotonic()
            self.step(self.t + FRAME_S if hurry else self._clock())
            if hurry:
                self._link.wait(_ACK_WAIT_S)
            exam = self.snapshot.exam
            # Hurrying while it waits for a visitor would only take the processor from them.
            waits = self._visited and (exam is None or exam.stage in (Stage.SIDE, Stage.SUMMARY))
            if waits or not hurry:
                time.sleep(max(began + FRAME_S - time.monotonic(), 0))

    def step(self, t: float) -> None:
        self.t, asked = t, self._inbox.asked()
        self._visited |= any(not isinstance(request, Practise) for request in asked)
        for request in asked + self._inbox.pressed():
            self._pipeline.handle(request)
        if not self._visited and (own := self._own_request()):
            self._pipeline.handle(own)
        self.simulation.step(t, self.manual, self._steering.move(t))
        if self.simulation.stand_in.presses(t):
            self._collar.press("short")
        self._judge_arrival()

    def _own_request(self) -> Request | None:
        exam, begin = self.snapshot.exam, Begin(date=datetime.date.today())
        if exam is None:
            return begin
        if (at := exam.problem or exam.stage) != self._waiting[0]:
            self._waiting = at, self.t
        waited_s, done = self.t - self._waiting[1], {result.side for result in exam.results}
        to_do = [side for side in self._sides if side not in done]
        if at is Stage.SIDE and waited_s >= _CHOOSE_S:
            return Side(side=to_do[0])
        if at is Problem.MIRRORED and waited_s >= _READ_S:
            return Word(do="confirm_side")  # the stand-in's side and marker are always right
        if at is Stage.SUMMARY and waited_s >= _READ_S and not self.manual:
            return Word(do="other_side") if to_do else begin
        return None

    def _judge_arrival(self) -> None:
        now, video = self.snapshot, self.simulation.video
        if now.advice.state is State.ARRIVED and now.target and self._judged != (video, now.target):
            self._judged = video, now.target
            self.false_arrivals += not video.subject.verdict(video.shown_pose, now.target)
