"""An exam through the whole pipeline, on the phantom's pictures."""

import datetime
import weakref
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from sonocue import Guide
from sonocue.exam.conductor import FORGET_S
from sonocue.exam.events import Begin, Side, Word
from sonocue.phantom.expert import on_view
from sonocue.phantom.subject import Subject
from sonocue.phantom.video import FRAME_S, Video
from sonocue.pipeline import Pipeline

BEGIN = Begin(date=datetime.date(2027, 1, 7))


class Rig:
    def __init__(self, guide):
        self.t, self.subject = 0.0, Subject(0, "right")
        self.video = Video(self.subject)
        self.placement = on_view(self.subject, "sax_cca", np.array([[0, 0, 0.5]]))[0]
        self.pipeline = Pipeline(guide, self.video.region, None, lambda: self.t)

    def play(self, seconds, *, lifted=False, finger=0):
        self.video.lifted, self.video.finger, states = lifted, finger, set()
        for _ in range(round(seconds / FRAME_S)):
            self.t += FRAME_S
            frame = self.video.frame(self.subject.skin.pose(self.placement), self.t)
            states.add(self.pipeline.step(frame).state)
        return states

    def tap(self, end):
        for seconds, finger in ((0.5, 0), (0.3, end), (0.2, 0)):
            self.play(seconds, lifted=True, finger=finger)

    def begin(self, side="right"):
        self.pipeline.handle(BEGIN)
        self.pipeline.handle(Side(side=side))

    @property
    def exam(self):
        return self.pipeline.snapshot.exam

    @property
    def at(self):
        return self.exam.stage, self.exam.problem


@pytest.fixture
def rig(bundle):
    """With no examiner, as in the bundles of earlier releases."""
    return Rig(Guide(replace(bundle, examiner=None)))


def test_only_a_tap_at_the_markers_end_leads_on_to_a_view(rig):
    rig.begin()
    assert rig.play(0.5) == {"idle"}
    assert "Lift" in rig.pipeline.snapshot.advice.reason
    rig.tap(-1)
    assert rig.at == ("touch", "wrong_end")
    rig.tap(+1)
    assert rig.at == ("place", None)
    assert "arrived" in rig.play(3.5)
    assert rig.exam.results[0].clip.image.shape == rig.pipeline.snapshot.image.shape


def test_the_mirror_check_is_for_the_side_now_declared(bundle):
    sure_of_right = SimpleNamespace(facing=lambda _: np.array([[1.0, 0.0], [0.0, 0.0]]))
    rig = Rig(Guide(replace(bundle, examiner=sure_of_right)))
    rig.begin("left")
    rig.tap(+1)
    assert rig.play(1.5) <= {"hold", "fault"}
    assert rig.at == ("place", "mirrored")
    rig.pipeline.handle(Side(side="right"))
    rig.play(1)
    assert rig.at == ("scanning", None)


def test_a_hand_that_goes_against_every_slide_is_stopped(rig):
    rig.pipeline.start("right")
    rig.placement[0] += 7
    while rig.t < 10 and rig.at == ("scanning", None):
        if cue := rig.pipeline.snapshot.advice.cue:
            rig.placement = rig.subject.skin.moved(rig.placement, -FRAME_S * cue.velocity)
        rig.play(FRAME_S)
    assert (rig.at, rig.pipeline.snapshot.advice.state) == (("touch", "contrary"), "fault")


def test_a_frozen_picture_lets_nothing_advance(rig):
    rig.pipeline.start("right")
    rig.play(2)
    still = rig.video.frame(rig.subject.skin.pose(rig.placement), rig.t)
    for _ in range(5):
        rig.t += 0.1
        rig.pipeline.step(replace(still, t=rig.t))
    rig.pipeline.handle(Word(do="next"))
    rig.play(0.2)
    assert rig.pipeline.snapshot.target == "sax_cca"


@pytest.mark.parametrize("stage", ["scanning", "summary"])
@pytest.mark.parametrize("video", ["air", "none"])
def test_20_minutes_without_tissue_or_a_request_forgets_the_exam(rig, stage, video):
    def wait(seconds):
        rig.t += seconds
        rig.play(FRAME_S, lifted=True) if video == "air" else rig.pipeline.tick()
        return rig.exam is not None

    rig.pipeline.start("right")
    if stage == "summary":
        rig.pipeline.handle(Word(do="finish"))
    assert wait(FORGET_S - 5)
    rig.play(0.1)
    assert wait(FORGET_S - 5)
    rig.pipeline.handle(Word(do="confirm_side"))
    assert wait(FORGET_S - 5)
    assert not wait(10)
    assert (rig.pipeline.snapshot.side, rig.play(0.2)) == (None, {"idle"})


@pytest.mark.parametrize("ending", [Word(do="dismiss"), BEGIN])
def test_an_exams_pictures_leave_memory_with_it(rig, ending):
    rig.pipeline.start("right")
    rig.play(3.5)
    picture = weakref.ref(rig.exam.results[0].clip.image)
    rig.pipeline.handle(ending)
    assert picture() is None


def test_finishing_before_a_side_is_chosen_dismisses(rig):
    rig.pipeline.handle(BEGIN)
    rig.pipeline.handle(Word(do="finish"))
    assert rig.exam is None
