"""A pipeline with a simulated patient and operator in front of it, for the demo and practice."""

import math
import zlib

import numpy as np

from sonocue.exam.clip import Clip
from sonocue.exam.record import Record
from sonocue.guidance.cues import Cue
from sonocue.phantom.expert import examples
from sonocue.phantom.protocol import SIDES, VIEWS
from sonocue.phantom.subject import Subject
from sonocue.phantom.video import FRAME_S, ScreenVideo
from sonocue.phantom.visits import another_visit
from sonocue.pipeline import Pipeline
from sonocue.simulated.stand_in import StandIn

_LEAST_JAW_MM = 20.0  # above the divider


class Simulation:
    def __init__(self, pipeline: Pipeline, rng: np.random.Generator) -> None:
        """It leaves the pipeline alone until the first step, so any thread may build it."""
        self._pipeline, self._rng = pipeline, rng
        self._t = -math.inf
        self._watched: ScreenVideo | None = None
        self._exam_id: str | None = None
        self._clips: list[Clip] = []
        self._seeds: dict[int, int] = {}  # of patients, by each picture that could be saved
        self._seed = self._draw_patient()
        self._lay_down(Subject(self._seed, SIDES[0]))
        self.video.screen(self.stand_in.hand.move(np.zeros(6), 0.0), 0.0)  # which compiles it

    def step(self, t: float, visitor: bool, move: Cue | None) -> None:
        """One frame. A `visitor` holds the probe, and makes `move`."""
        dt, self._t = min(t - self._t, 3 * FRAME_S), t  # after a stall, the hand does not leap
        now = self._pipeline.snapshot
        if now.exam and now.side:
            self._attend(now.exam, now.side)
        if self._watched is not self.video:
            self._pipeline.watch(self.video.region)
            self._watched = self.video
        pose = self.stand_in.move(now, t, dt, visitor, move)
        self._pipeline.step(self.video.frame(pose, t))
        if exam := self._pipeline.snapshot.exam:
            self._remember(exam)

    def _attend(self, exam: Record, side: str) -> None:
        """Put this exam's patient, and this side of them, under the probe."""
        if exam.id != self._exam_id:
            if exam.returning:
                self._seed = self._seeds.get(_fingerprint(exam.returning.clip), self._seed)
            elif self._exam_id:
                self._seed = self._draw_patient()
        if exam.id != self._exam_id or side != self.video.subject.side:
            self._exam_id, subject = exam.id, Subject(self._seed, side)
            self._lay_down(another_visit(subject, self._rng) if exam.returning else subject)

    def _remember(self, exam: Record) -> None:
        clips = [result.clip for result in exam.results if result.clip]
        self._seeds |= {_fingerprint(c): self._seed for c in clips if c not in self._clips}
        self._clips = clips

    def _lay_down(self, subject: Subject) -> None:
        self.video: ScreenVideo = ScreenVideo(subject)
        self.stand_in: StandIn = StandIn(self.video, self._rng)

    def _draw_patient(self) -> int:
        """One who has every view on both sides, and room under the jaw to reach them."""
        while True:
            seed = int(self._rng.integers(1 << 62))
            if all(_has_every_view(Subject(seed, side)) for side in SIDES):
                return seed


def _has_every_view(subject: Subject) -> bool:
    roomy = subject.skin.jaw_mm >= _LEAST_JAW_MM
    return roomy and all(len(examples(subject, view)) for view in VIEWS)


def _fingerprint(clip: Clip) -> int:
    return zlib.crc32(clip.image.tobytes())
