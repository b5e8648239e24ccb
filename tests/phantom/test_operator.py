import numpy as np
import pytest

from sonocue.geometry import COMMON_SCALE, motion_between
from sonocue.guidance.cues import Advice, Axis, Cue, State
from sonocue.phantom.expert import anywhere, examples, way_to_view
from sonocue.phantom.operator import Hand, Operator
from sonocue.phantom.skin import ALONG
from sonocue.phantom.subject import Subject
from sonocue.phantom.video import FRAME_S, LAG_FRAMES, Video

SUBJECT = Subject(0, "left")
START = np.array([0.0, -40.0, 30.0, 0.0, 0.0])
HOLD, LOST = Advice(State.HOLD), Advice(State.LOST)


def follow(script, seconds, seed=0):
    """The hand's placement at each frame, given the advice to show from each time on."""
    rng = np.random.default_rng(seed)
    hand = Hand(SUBJECT, START, rng)
    operator, path = Operator(SUBJECT, hand, rng), []
    for t in np.arange(0, seconds, FRAME_S):
        operator.move(t, FRAME_S)
        operator.see(script[max(since for since in script if since <= t + 1e-9)], t)
        path.append(hand.placement)
    return np.array(path)


def guiding(axis, sign, size):
    return Advice(State.GUIDING, Cue(axis, sign, size))


@pytest.mark.parametrize("seed", range(5))
def test_the_operator_starts_and_stops_300_to_500_ms_late(seed):
    path = follow({0: guiding(Axis.SWEEP, 1, 2), 1: HOLD}, 2, seed)
    moving = FRAME_S * (1 + np.flatnonzero(np.diff(path, axis=0).any(axis=1)))
    assert 0.3 <= moving[0] <= 0.54
    assert 1.26 <= moving[-1] <= 1.5


@pytest.mark.parametrize(
    ("axis", "size", "mm_per_s"), [(Axis.SLIDE, 1, 3), (Axis.SWEEP, 2, 8), (Axis.ROTATE, 3, 15)]
)
def test_speed_follows_the_size_with_a_gain_error_and_some_straying(axis, size, mm_per_s):
    paths = [follow({0: guiding(axis, -1, size)}, 0.7, seed) for seed in range(60)]
    steps = np.array([SUBJECT.skin.travel(p[-2], p[-1]) for p in paths]) * COMMON_SCALE / FRAME_S
    gains = -steps[:, axis.component] / mm_per_s
    assert gains.mean() == pytest.approx(1, abs=0.1)
    assert gains.std() == pytest.approx(0.25, abs=0.07)
    stray = np.linalg.norm(np.delete(steps, axis.component, axis=1), axis=1) / (gains * mm_per_s)
    assert stray.mean() == pytest.approx(0.1, abs=0.02)


def test_a_resting_hand_trembles():
    hand = Hand(SUBJECT, START, np.random.default_rng(0))
    poses = np.array([hand.move(np.zeros(6), FRAME_S) for _ in range(1500)])
    tremor = motion_between(SUBJECT.skin.pose(START), poses)
    np.testing.assert_allclose(tremor.std(axis=0), [0.3] * 3 + [1] * 3, rtol=0.2)


def test_a_lost_operator_goes_home_once():
    path = follow({0: LOST, 6: guiding(Axis.SWEEP, 1, 3), 8: LOST}, 12)
    home, later = path[round(5.6 / FRAME_S)], path[round(8.6 / FRAME_S) :]
    assert np.linalg.norm(home - START) > 10
    assert (later == later[0]).all()


def test_the_jaw_stops_the_probe():
    path = follow({0: guiding(Axis.SWEEP, 1, 3)}, 9)
    assert path[-1, ALONG] == pytest.approx(SUBJECT.skin.highest_mm(path[-1]))


def test_frames_arrive_late():
    video, poses = Video(SUBJECT), SUBJECT.skin.pose(START + np.arange(9)[:, None])
    for n, pose in enumerate(poses):
        video.frame(pose, n * FRAME_S)
    assert (video.shown_pose == poses[-1 - LAG_FRAMES]).all()
    assert LAG_FRAMES * FRAME_S >= 0.13


def test_the_way_to_a_view_is_no_longer_than_to_any_known_example():
    rng, known = np.random.default_rng(0), examples(SUBJECT, "lax_cca")
    for _ in range(5):
        start = anywhere(SUBJECT, rng) * [1, 1, 0.5, 1, 1]  # never turned as far as long axis
        way = np.linalg.norm(way_to_view(SUBJECT, "lax_cca", start, known) * COMMON_SCALE)
        assert (
            0 < way < np.linalg.norm(SUBJECT.skin.travel(start, known) * COMMON_SCALE, axis=1).min()
        )
