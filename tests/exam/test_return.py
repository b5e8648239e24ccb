"""Being guided back to a saved image."""

import json
from dataclasses import replace

import numpy as np
import pytest

from sonocue import Guide
from sonocue.errors import InputError
from sonocue.evaluation import follow_up
from sonocue.evaluation.draw import draw_case
from sonocue.exam.clip import Clip
from sonocue.geometry import motion_between
from sonocue.phantom.expert import from_ideal_mm, on_view
from sonocue.phantom.subject import Subject
from sonocue.phantom.visits import another_visit


def test_another_visit_looks_different_and_shows_the_same_views():
    first = Subject(0, "left")
    pose = first.skin.pose(on_view(first, "lax_cca", np.array([[0, 0, 0.5]])))[0]
    before = first.render(pose, 0)
    later = another_visit(first, np.random.default_rng(0))
    assert 0.6 < np.corrcoef(before.ravel(), later.render(pose, 0).ravel())[0, 1] < 0.98
    assert later.verdict(pose, "lax_cca")
    assert (first.render(pose, 0) == before).all()


@pytest.mark.parametrize("view", ["sax_bulb", "lax_cca"])
def test_the_ideal_plane_allows_a_tilt_and_not_a_sweep(view):
    subject = Subject(0, "left")
    ideal = on_view(subject, view, np.array([[7.0, -3.0, 1.0]]))[0]
    swept = subject.skin.moved(ideal, np.array([0, 2.0, 0, 0, 0, 0]))
    assert from_ideal_mm(subject, view, subject.skin.pose(ideal)) < 0.05
    assert 0.7 < from_ideal_mm(subject, view, subject.skin.pose(swept)) < 2.1


@pytest.mark.parametrize("along", [-0.2, 1.2])  # 25 mm apart, and both the same view
def test_the_goal_is_the_saved_image_and_not_the_middle_of_its_view(guide, along):
    case = draw_case(0, 0, "default")
    subject = case.subject
    pose = subject.skin.pose(on_view(subject, "sax_cca", np.array([[0, 0, along]])))[0]
    clip = Clip((subject.render(pose, 0),), subject.size_mm, 0)
    first_try = follow_up.second_visit(guide, case, follow_up.Saved(clip, pose, pose))[:900]
    poses = np.stack([moment.shown_pose for moment in first_try])
    assert np.linalg.norm(motion_between(poses, pose)[:, :3], axis=1).min() < 4


def test_a_return_arrives(guide):
    """One in six misses in long axis, and a CPU's rounding decides which."""
    assert any(follow_up.episode(guide, n, 0, "default", "test").success for n in (4, 5, 10))


def test_a_bundle_with_no_examiner_refuses_and_gives_no_cue(bundle):
    guide, image = Guide(replace(bundle, examiner=None)), np.zeros((64, 64), np.uint8)
    guide.start("left", "sax_cca")
    with pytest.raises(InputError, match="cannot return"):
        guide.start("left", "sax_cca", saved=Clip((image,), (38, 40), 0))
    assert guide.step(image, (38, 40), 0).state == "idle"


def test_the_follow_up_protocol_reports_both_visits(command):
    options = "--protocol", "follow-up", "--episodes", 1, "--jobs", 1, "--json"
    status, out, _ = command("eval", *options)
    figures = json.loads(out)
    assert (status, figures["counts"]["chosen_closer"]["of"]) == (0, 1)
    assert 0 < figures["median_chosen_from_ideal_mm"] < 10
