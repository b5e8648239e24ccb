"""Practice on a real box: a lesson, then exams of the phantom, all shown on the real collar."""

import datetime
import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from sonocue.capture.frame import Frame
from sonocue.exam.events import Begin, Request, Return, Word
from sonocue.guidance.cues import Advice, Cue, State
from sonocue.guide import Guide
from sonocue.pipeline import Collar, Pipeline
from sonocue.screen import reasons
from sonocue.screen.contact import in_contact
from sonocue.screen.decode import DamagedFrameError
from sonocue.screen.gate import Gate, Picture
from sonocue.screen.profile import Profile
from sonocue.simulated.lesson import SIZE, lesson_step
from sonocue.simulated.steering import Steering
from sonocue.snapshot import Snapshot

if TYPE_CHECKING:
    from sonocue.simulated.simulation import Simulation

UNATTENDED_S = 5 * 60.0
_CLEAR_S = 2.0  # off the skin, so that a moment of poor contact lets no cue through
_NOT_SCANNING = (reasons.FROZEN, reasons.CINE, reasons.MENU, reasons.NOT_LINEAR)

ON_SKIN = Advice(
    State.PAUSED,
    reason="The real probe may be on a patient, so practice is paused. "
    "Lift it, with the scanner live in plain B-mode, or end practice.",
)
PREPARING = Advice(State.IDLE, reason="Preparing the simulated patient.")


class Practice:
    def __init__(
        self, guide: Guide, profile: Profile, collar: Collar | None, clock: Callable[[], float]
    ) -> None:
        self._clock, self._canvas = clock, guide.bundle.manifest.canvas
        self._gate, self._clear_at = Gate(profile), -math.inf  # for the real scanner
        self._pipeline, self._steering = Pipeline(guide, None, collar, clock), Steering()
        self._lesson = lesson_step(1)
        self._input_at = self._due_at = clock()
        # The phantom may take a while to load and compile, and the lesson does not need it.
        builder = ThreadPoolExecutor(1, "phantom")
        self._simulation = builder.submit(self._simulate)
        builder.shutdown(wait=False)
        self.step(None)

    @property
    def unattended(self) -> bool:
        return self._clock() - self._input_at >= UNATTENDED_S

    def steer(self, move: Cue | None) -> None:
        """From any thread."""
        self._steering.ask(move, self._clock())

    def handle(self, request: Request) -> None:
        self._input_at = self._clock()
        if isinstance(request, Begin | Return):
            self._lesson = None
        if self._lesson is None:
            self._pipeline.handle(request)
        elif request == Word(do="next") and not self.snapshot.paused:
            self._go_to(self._lesson.step + 1)

    def step(self, real: Frame | None) -> None:
        """Take the real scanner's newest frame, if there is one, and show what comes next."""
        now = self._clock()
        if real:
            with suppress(DamagedFrameError):
                self._watch(self._gate.look(real), now)
        if move := self._steering.move(now):
            self._input_at = now
            if self._lesson and replace(move, size=SIZE) == self.snapshot.advice.cue:
                self._go_to(self._lesson.step + 1)
        if now < self._clear_at:
            self._pipeline.interrupt(ON_SKIN)
        elif self._lesson:
            self._pipeline.interrupt(self._lesson.taught)
        elif not self._simulation.done():
            self._pipeline.interrupt(PREPARING)
        elif now >= self._due_at:
            simulation, frame_s = self._simulation.result()
            self._due_at = max(self._due_at + frame_s, now)
            simulation.step(now, True, move)
        self.snapshot: Snapshot = replace(
            self._pipeline.snapshot, practice=True, lesson=self._lesson
        )

    def _simulate(self) -> tuple[Simulation, float]:
        """With the time between its frames. Only now does the box pay for the phantom's memory."""
        from sonocue.phantom.video import FRAME_S
        from sonocue.simulated.simulation import Simulation

        return Simulation(self._pipeline, np.random.default_rng()), FRAME_S

    def _go_to(self, step: int) -> None:
        self._lesson = lesson_step(step)
        if self._lesson is None:
            self._pipeline.interrupt(PREPARING)
            self._pipeline.handle(Begin(date=datetime.date.today()))

    def _watch(self, seen: Picture | Advice, now: float) -> None:
        """Only a live picture of air shows that a probe which was in use has been lifted."""
        if isinstance(seen, Picture):
            on_skin = in_contact(self._canvas.fit(seen.image, seen.size_mm), self._canvas)
            self._clear_at = math.inf if on_skin else min(self._clear_at, now + _CLEAR_S)
        elif seen.state is State.PAUSED and seen not in _NOT_SCANNING:
            self._clear_at = math.inf  # it is scanning, in a mode that cannot be judged
