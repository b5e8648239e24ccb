import numpy as np

from sonocue.geometry import to_matrix
from sonocue_train.goals import goal_motions, marks_in

RNG = np.random.default_rng(0)
# A view that is free along x and narrow in every other way, somewhere in a tracker's frame.
REFERENCE = to_matrix(np.array([200, -50, 30, 40, 100, -20]))
LABELLED = RNG.standard_normal((200, 6)) * [15, 0.5, 0.1, 0.3, 0.3, 1]


def goal_from(offset):
    poses = REFERENCE @ to_matrix(np.vstack([LABELLED, offset]))
    labels = np.array([0] * len(LABELLED) + [2])
    return goal_motions(poses, marks_in(poses, labels, 2), view_count=2)[-1]


def test_a_goal_corrects_the_narrow_directions_and_leaves_the_free_one():
    np.testing.assert_allclose(goal_from([8, 4, 0, 0, 0, 0])[0], [0, -4, 0, 0, 0, 0], atol=1)


def test_a_goal_never_lies_beyond_the_labelled_frames():
    assert -50 < goal_from([60, 0, 0, 0, 0, 0])[0, 0] < -40


def test_a_goal_is_a_motion_in_the_probes_own_frame():
    np.testing.assert_allclose(goal_from([0, 4, 0, 0, 0, 90])[0], [-4, 0, 0, 0, 0, -90], atol=0.7)


def test_a_view_with_no_labels_has_no_goal():
    assert np.isnan(goal_from(np.zeros(6))[1]).all()
