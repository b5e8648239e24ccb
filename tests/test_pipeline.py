import datetime

import numpy as np
import pytest

from sonocue.capture.frame import Frame
from sonocue.exam.events import Begin, Word
from sonocue.phantom.subject import Subject
from sonocue.phantom.video import FRAME_S, ScreenVideo
from sonocue.pipeline import Pipeline
from sonocue.screen import reasons


class Rig:
    """A pipeline that is guiding, with a clock that the test moves."""

    def __init__(self, guide):
        self.t, self.shown, subject = 0.0, [], Subject(0, "right")
        self.pose = subject.skin.pose(np.array([12.0, -35, 0, 0, 0]))
        self.video = ScreenVideo(subject)
        self.pipeline = Pipeline(guide, self.video.region, self, lambda: self.t)
        self.pipeline.start("right")
        for _ in range(10):
            self.t += FRAME_S
            self.pipeline.step(self.video.frame(self.pose, self.t))
        assert self.shown[-1][0] == "guiding"

    def show(self, state, cue=None):
        self.shown.append((state, cue))


@pytest.fixture
def rig(guide):
    return Rig(guide)


def test_the_page_gets_the_crop_and_the_same_cue_as_the_collar(rig):
    snapshot, region = rig.pipeline.snapshot, rig.video.region
    cue = snapshot.advice.cue
    assert rig.shown[-1] == ("guiding", (cue.axis, cue.sign, cue.size))
    assert snapshot.image.shape == (region.height, region.width)
    assert (snapshot.side, snapshot.target) == ("right", "sax_cca")


def test_a_late_frame_gives_no_direction(rig):
    frame = rig.video.frame(rig.pose, rig.t + FRAME_S)
    rig.t = frame.t + 0.41
    rig.pipeline.step(frame)
    assert rig.shown[-1] == ("no_signal", None)


def test_a_tick_never_renews_a_direction_and_withdraws_it_within_400_ms(rig):
    count = len(rig.shown)
    rig.t += 0.34
    rig.pipeline.tick()
    assert len(rig.shown) == count
    rig.t += 0.02
    rig.pipeline.tick()
    assert rig.shown[count:] == [("no_signal", None)]
    assert rig.pipeline.snapshot.image is None


def test_a_broken_jpeg_renews_nothing_and_a_run_of_them_withdraws_the_cue(rig):
    count = len(rig.shown)
    rig.pipeline.step(Frame(b"\xff\xd8 cut short", rig.t + FRAME_S))
    assert len(rig.shown) == count
    rig.t += 0.36
    assert rig.pipeline.step(Frame(b"", rig.t)) is reasons.DAMAGED
    assert rig.shown[count:] == [("no_signal", None)]


def test_a_new_exam_withdraws_the_old_ones_cue_at_once(rig):
    rig.pipeline.handle(Begin(date=datetime.date(2027, 1, 7)))
    assert rig.shown[-1] == ("idle", None)


@pytest.mark.parametrize(
    ("do", "state"), [("skip", "hold"), ("repeat", "hold"), ("finish", "idle")]
)
def test_leaving_a_view_withdraws_its_cue_without_waiting_for_a_frame(rig, do, state):
    rig.pipeline.handle(Word(do=do))
    assert rig.shown[-1] == (state, None)


def test_a_request_that_is_dropped_renews_no_direction(rig):
    count = len(rig.shown)
    rig.pipeline.handle(Word(do="other_side"))
    assert len(rig.shown) == count


def test_an_exam_begun_without_video_is_paused_from_the_start(rig):
    rig.t += 1
    rig.pipeline.tick()
    rig.pipeline.handle(Begin(date=datetime.date(2027, 1, 7)))
    assert (rig.shown[-1], rig.pipeline.snapshot.exam.stage) == (("no_signal", None), "side")


def test_with_no_exam_it_guides_to_wherever_the_guide_is_aimed(rig, guide):
    rig.pipeline.handle(Word(do="dismiss"))
    guide.start("right", "sax_cca")
    for _ in range(20):
        rig.t += FRAME_S
        rig.pipeline.step(rig.video.frame(rig.pose, rig.t))
    assert (rig.shown[-1][0], rig.pipeline.snapshot.exam) == ("guiding", None)


def test_a_new_pipeline_gives_the_video_a_moment_before_it_reports_no_signal(guide):
    now = 100.0
    pipeline = Pipeline(guide, None, None, lambda: now)
    assert pipeline.tick().state == "idle"
    now += 0.4
    assert pipeline.tick() is reasons.STALLED
