import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from sonocue.geometry import (
    compress,
    expand,
    length_mm,
    motion_between,
    to_matrix,
    to_motion,
    travel_mm,
)

motions = st.lists(st.floats(-100, 100), min_size=6, max_size=6).map(np.array)
quick = settings(max_examples=60, derandomize=True, deadline=None)


@quick
@given(motions)
def test_a_motion_survives_the_trip_through_a_matrix(motion):
    np.testing.assert_allclose(to_motion(to_matrix(motion)), motion, atol=1e-6)


@quick
@given(motions, motions, motions)
def test_a_motion_is_the_same_in_any_reference_frame(reference, start, motion):
    pose = to_matrix(reference) @ to_matrix(start)
    np.testing.assert_allclose(motion_between(pose, pose @ to_matrix(motion)), motion, atol=1e-6)


@quick
@given(motions)
def test_expanding_undoes_compressing(motion):
    np.testing.assert_allclose(expand(compress(motion)), motion, atol=1e-9)


def test_a_quarter_turn_about_the_beam_brings_the_marker_to_where_y_was():
    turned = to_matrix(np.array([0, 0, 0, 0, 0, 90]))
    np.testing.assert_allclose(turned[:3, 0], [0, 1, 0], atol=1e-12)


def test_three_degrees_count_as_one_millimetre():
    np.testing.assert_allclose(length_mm(np.array([[3, 0, 0, 0, 12, 0]])), [5])


def test_travel_counts_turns_and_the_way_back():
    path = to_matrix(np.array([[0, 0, 0, 0, 0, 0], [3, 0, 0, 0, 12, 0], [0, 0, 0, 0, 0, 0]]))
    np.testing.assert_allclose(travel_mm(path), [0, 5, 10])
    assert travel_mm(path[:1]).tolist() == [0]
