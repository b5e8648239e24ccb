"""The checks on orientation, given the phantom's pictures."""

import numpy as np
import pytest

from sonocue.encoder.preprocess import Canvas
from sonocue.evaluation.draw import draw_case
from sonocue.evaluation.orientation import set_up
from sonocue.exam.contrary import Contrary
from sonocue.exam.mirror import MirrorCheck
from sonocue.exam.touch import Touch, TouchTest
from sonocue.guidance.cues import Axis, Cue
from sonocue.phantom.subject import Subject
from sonocue.phantom.video import FRAME_S, Video

HOME = np.array([0.0, -35, 0, 0, 0])
AIR, SKIN, MARKER, OTHER = (True, 0), (False, 0), (True, 1), (True, -1)


def taps(*script, seed=0):
    """Each entry lasts half a second."""
    video, test = Video(Subject(seed, "left")), TouchTest()
    pose, seen = video.subject.skin.pose(HOME), []
    for frame in range(15 * len(script)):
        video.lifted, video.finger = script[frame // 15]
        image = video.screen(pose, frame * FRAME_S).data
        seen.append(test.see(image, video.subject.size_mm, frame * FRAME_S))
    return [touch for touch in seen if touch in (Touch.MARKER_END, Touch.OTHER_END)]


@pytest.mark.parametrize("seed", range(4))
def test_each_tap_is_reported_once_with_its_end(seed):
    script = SKIN, AIR, OTHER, AIR, MARKER, AIR
    assert taps(*script, seed=seed) == [Touch.OTHER_END, Touch.MARKER_END]


@pytest.mark.parametrize(
    "script",
    [
        (AIR, *[MARKER] * 10, AIR),  # a blob of gel, wiped off later
        (OTHER, AIR, OTHER),  # a finger that was there first
        (AIR, MARKER, SKIN, AIR),  # put on the neck one end first
        (AIR, MARKER, OTHER, AIR),  # a finger drawn along the face
        (SKIN, SKIN, AIR, SKIN),
    ],
)
def test_what_is_not_a_tap_passes_for_neither_end(script):
    assert taps(*script) == []


@pytest.mark.parametrize("axis", [Axis.SLIDE, Axis.ROCK])
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("obeyed", [1, 0, -1])
def test_only_motion_against_the_cue_stops_guidance(axis, sign, obeyed):
    subject, cue, check = Subject(2, "right"), Cue(axis, sign, 2), Contrary(Canvas())
    placement = subject.skin.moved(HOME, -obeyed * cue.velocity * 1.2)
    for t in np.arange(0, 2.2, FRAME_S):
        placement = subject.skin.moved(placement, obeyed * cue.velocity * FRAME_S)
        image = subject.render(subject.skin.pose(placement), t)
        if stopped := check.see(Canvas().fit(image, subject.size_mm), cue, t):
            break
    assert stopped == (obeyed < 0)


@pytest.mark.parametrize("number", [0, 6])  # a right neck and a left
@pytest.mark.parametrize(
    ("mistakes", "outcome"),
    [
        ({}, "scanning"),
        ({"end": -1}, "wrong_end"),
        ({"wrong_side": True}, "mirrored"),
        ({"turned": True}, "mirrored"),
    ],
)
def test_an_exam_catches_a_single_mistake_before_its_first_cue(guide, number, mistakes, outcome):
    assert set_up(guide, draw_case(number, 0, "default"), **mistakes) == outcome


def test_a_long_axis_picture_seldom_vouches_for_the_wrong_side(bundle):
    verdicts = []
    for seed in range(10):
        case, check = draw_case(3, seed, "default"), MirrorCheck(bundle.examiner, side=1)
        image = case.subject.render(case.subject.skin.pose(case.examples[0]), 0)
        canvas = Canvas().fit(image, case.subject.size_mm)
        verdicts.append([check.see(canvas, t) for t in np.arange(0, 2, 0.1)][-1])
    assert verdicts.count(True) <= 1
