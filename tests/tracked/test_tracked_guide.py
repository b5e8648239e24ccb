"""The demo's policy, on the phantom."""

import json
from dataclasses import replace

import numpy as np
import pytest

from sonocue import Guide
from sonocue.errors import InputError
from sonocue.evaluation.draw import draw_case
from sonocue.geometry import motion_between, to_matrix
from sonocue.phantom.expert import on_view
from sonocue.phantom.rig import Rig
from sonocue.phantom.sweep import visible_share
from sonocue.tracked.guide import TrackedGuide
from sonocue.tracked.hunt import Hunt
from sonocue.tracked.policy import STEPS, Answer

SUBJECT = draw_case(0, 0, "default", "validation").subject
HOME = on_view(SUBJECT, "sax_cca", np.array([[0.0, 0.0, 0.5]]))[0]


def watch(guide, aside_mm, frames=30, rig=None, began=0.0):
    """The advice and the way for each frame of a probe held beside the home view."""
    pose = SUBJECT.skin.pose(HOME + aside_mm * np.eye(5)[0])
    for t in began + np.arange(frames) / 30:
        if rig:
            rig.measure(pose)
        yield guide.step(SUBJECT.render(pose, t), SUBJECT.size_mm, t), getattr(guide, "way", None)


def tracked(bundle, bed=(0.0,) * 6, target="sax_cca"):
    rig = Rig(SUBJECT, to_matrix(np.array(bed)), np.random.default_rng(0))
    guide = TrackedGuide(bundle, rig)
    guide.start(SUBJECT.side, target)
    return guide, rig


@pytest.mark.parametrize("aside_mm", [-11, 11])
def test_the_way_and_the_cue_lead_back_wherever_the_patient_lies(bundle, aside_mm):
    motions = []
    for bed in [(0.0,) * 6, (400.0, -900, 60, 100, -40, 120)]:
        guide, rig = tracked(bundle, bed)
        advice, way = next(seen for seen in watch(guide, aside_mm, 30, rig) if seen[0].cue)
        motions.append(motion_between(way.poses[0], way.poses[-1]))
        assert (advice.cue.axis, advice.cue.sign) == ("slide", -np.sign(aside_mm))
    assert motions[0][0] * np.sign(aside_mm) < -2
    np.testing.assert_allclose(*motions, atol=0.01)


@pytest.mark.parametrize("turn_deg", [0, 180])
def test_a_tracker_that_the_picture_contradicts_is_dropped(bundle, turn_deg):
    turned = to_matrix(np.array([0, 0, 0, 0, 0, turn_deg]))
    rig = Rig(SUBJECT, np.eye(4), np.random.default_rng(0), turned)
    guide = TrackedGuide(bundle, rig)
    guide.start(SUBJECT.side, "sax_cca")
    for t in np.arange(40) / 30:
        pose = SUBJECT.skin.pose(HOME + (8 * t - 6) * np.eye(5)[0])
        shown = rig.measure(pose).pose @ turned
        guide.step(SUBJECT.render(shown, t), SUBJECT.size_mm, t)
    assert [guide.tracking, not guide.trouble, bool(guide.way)] == [not turn_deg] * 3


def hunted(chances, speed_mm_s=0.0, obeys=True):
    """Each update's first step and whether it is done, for a policy that asks for no motion."""
    hunt, still, at = Hunt(0.9), np.zeros((STEPS, 6)), np.zeros(6)
    for n, chance in enumerate(chances):
        step = hunt.steps(Answer(still, still[0], chance), to_matrix(at), still[0], n / 30)[0]
        at += np.eye(6)[0] * speed_mm_s / 30 + obeys * step / 3
        yield step, hunt.done


def test_a_robot_looks_both_ways_before_it_is_done():
    steps, done = map(np.array, zip(*hunted([0.99] * 120), strict=True))
    first = done.argmax()
    assert (done[-1], steps[first:].any()) == (True, False)
    assert steps[:first, 1].min() < 0 < steps[:first, 1].max()


@pytest.mark.parametrize(
    "run",
    [([0.55] * 600,), (([0.99] * 12 + [0.1]) * 45,), ([0.99] * 600, 3), ([0.99] * 600, 0, False)],
    ids=["unlikely", "wavering", "moving", "held"],
)
def test_it_is_not_done_unless_updates_agree_at_rest_after_real_tries(run):
    assert not any(done for _, done in hunted(*run))


def test_with_no_pose_it_gives_exactly_the_cues_of_video_alone(bundle):
    (guide, rig), plain = tracked(bundle), Guide(bundle)
    plain.start(SUBJECT.side, "sax_cca")
    assert list(watch(guide, 11)) == list(watch(plain, 11))
    assert not guide.tracking
    assert next(watch(guide, 11, 1, rig, 1.0))[1]
    assert guide.tracking


def test_a_picture_that_is_no_neck_or_a_lifted_probe_gives_no_way(bundle):
    guide, rig = tracked(bundle)
    list(watch(guide, 11, 3, rig))
    noise = np.random.default_rng(0).integers(256, size=(100, 100), dtype=np.uint8)
    for t, image in ((0.1, noise), (0.2, 0 * noise)):
        assert guide.step(image, (38.0, 40.0), t).cue is None
        assert guide.way is None


def test_a_bundle_with_no_policy_is_refused(bundle):
    with pytest.raises(InputError, match="no policy for tracked mode"):
        TrackedGuide(replace(bundle, policy_model=None))


def test_a_sweep_counts_only_the_artery_that_it_showed():
    places = np.linspace(-0.4, 2.2, 120)
    path = on_view(SUBJECT, "sax_cca", np.column_stack([0 * places, 0 * places, places]))
    assert visible_share(SUBJECT, SUBJECT.skin.pose(path)) == 1
    assert visible_share(SUBJECT, SUBJECT.skin.pose(path[:55])) == pytest.approx(0.5, abs=0.06)
    lifted = SUBJECT.skin.pose(path) @ to_matrix(np.array([0, 0, -6.0, 0, 0, 0]))
    assert visible_share(SUBJECT, lifted) == 0
    poses = SUBJECT.skin.pose(path)
    poses[40:60] @= to_matrix(np.array([20.0, 0, 4, 0, 0, 0]))
    assert visible_share(SUBJECT, poses) == pytest.approx(0.82, abs=0.05)


def test_eval_drives_the_arm_to_the_view_under_each_condition(command):
    conditions = [f"--condition={name}" for name in ("nominal", "moved", "second-robot")]
    options = "--population", "validation", "--episodes", 1, "--json", *conditions
    status, out, _ = command("eval", "--planner", "tracked", *options)
    figures = json.loads(out)
    assert (status, figures["protocol"]) == (0, "robot")
    for row in figures["conditions"].values():
        assert (row["success"], row["stopped_by_itself"], row["false_arrival"]) == (1, 1, 0)
        assert 1 < row["median_peak_force_n"] < 7


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--protocol robot", "Only the tracked planner"),
        ("--planner tracked --protocol replay", "needs a tracker"),
        ("--planner tracked --condition absolute-poses", "a policy of their own"),
        ("--planner tracked --condition upside-down", "second-robot"),
        ("--condition moved", "are for robots"),
    ],
)
def test_eval_refuses(refused, options, words):
    assert words in refused("eval", *options.split())
