"""What a robot is told, whatever the policy asks for."""

from dataclasses import replace

import numpy as np
import pytest

from sonocue.geometry import length_mm, motion_between, to_matrix
from sonocue.tracked import robot
from sonocue.tracked.guide import Way
from sonocue.tracked.policy import STEP_S, STEPS
from sonocue.tracked.robot import Robot
from sonocue.tracked.sensed import Sensed

TICK_S = 1 / 30
HERE = to_matrix(np.array([300.0, -40, 90, 20, 5, 70]))
ONWARD = np.array([10.0, 0, 0, 0, 0, 9])


def sensed(pose, force_n=3.0):
    return Sensed(pose, pose, 0.0, np.array([0, 0, -force_n]))


def way(pose, velocity, t, done=False):
    return Way(t, pose @ to_matrix(STEP_S * np.outer(range(STEPS + 1), velocity)), done)


def drive(arm, velocities, mounting=None, pose=HERE):
    """An arm that gets to each target by the next tick. Gives the probe's poses."""
    poses = [pose]
    for n, velocity in enumerate(velocities):
        flange = arm.order(
            way(poses[-1], velocity, n * TICK_S), sensed(poses[-1]), n * TICK_S
        ).flange
        poses.append(flange if mounting is None else flange @ mounting)
    return np.array(poses)


def test_it_settles_at_the_pace_that_the_way_asks_for():
    poses = drive(Robot(np.eye(4)), [ONWARD] * 30)
    steps = motion_between(poses[:-1], poses[1:]) / TICK_S
    np.testing.assert_allclose(steps[-1], ONWARD, atol=0.3)
    assert length_mm(steps[1]) < 0.5 * length_mm(ONWARD)


@pytest.mark.parametrize("seed", range(5))
def test_a_wild_policy_gives_limited_steps_and_the_same_ones_on_any_mounting(seed):
    rng = np.random.default_rng(seed)
    wild, mounting = rng.normal(0, 150, (40, 6)), to_matrix(rng.normal(0, 70, 6))
    poses = drive(Robot(mounting), wild, mounting)
    np.testing.assert_allclose(poses, drive(Robot(np.eye(4)), wild), atol=1e-6)
    velocities = motion_between(poses[:-1], poses[1:]) / TICK_S
    assert length_mm(velocities).max() <= robot.FASTEST_MM_S
    assert length_mm(np.diff(velocities, axis=0)).max() < robot.FASTEST_MM_S * 0.7


def test_a_blocked_arm_stores_up_no_leap():
    arm = Robot(np.eye(4))
    for t in np.arange(0, 5, TICK_S):
        flange = arm.order(way(HERE, 9 * ONWARD, t), sensed(HERE), t).flange
    assert 1 < length_mm(motion_between(HERE, flange)) <= robot.MOST_AHEAD_MM


@pytest.mark.parametrize(
    ("spoil", "why"),
    [
        (lambda w, s: (w, None), robot.STALE),
        (lambda w, s: (w, replace(s, force_n=None)), robot.NO_FORCE),
        (lambda w, s: (w, replace(s, force_n=np.array([8.0, 0, -7]))), robot.TOO_HARD),
        (lambda w, s: (w, replace(s, force_n=np.full(3, np.nan))), robot.TOO_HARD),
        (lambda w, s: (None, s), robot.NO_PICTURE),
        (lambda w, s: (replace(w, t=w.t - 0.3), s), robot.NO_PICTURE),
    ],
)
def test_in_doubt_it_holds_one_pose_and_then_starts_from_where_it_is(spoil, why):
    arm = Robot(np.eye(4))
    *_, measured, last = drive(arm, [ONWARD] * 10)
    held = measured if why == robot.STALE else last
    for n in range(10, 20):  # the measured pose sags, and the target must not follow it
        pose = last @ to_matrix(np.array([0, 0, (n - 10) / 2, 0, 0, 0]))
        order = arm.order(*spoil(way(pose, ONWARD, n * TICK_S), sensed(pose)), n * TICK_S)
        assert (order.holding, order.done) == (why, False)
        np.testing.assert_allclose(order.flange, held, atol=1e-9)
    order = arm.order(way(pose, ONWARD, 0.7), sensed(pose), 0.7)
    assert order.holding is None
    assert length_mm(motion_between(pose, order.flange)) < 0.5


@pytest.mark.parametrize("holding", [False, True])
def test_a_wrong_pose_never_becomes_a_target(holding):
    arm, wrong = Robot(np.eye(4)), to_matrix(np.array([0, 0, 80.0, 0, 0, 0]))
    last = drive(arm, [ONWARD] * 10)[-1]
    for n, pose in enumerate([last] * holding + [last @ wrong] * 3 + [last] * 3, 10):
        onward = way(pose, ONWARD, n * TICK_S) if n > 10 else None
        order = arm.order(onward, sensed(pose), n * TICK_S)
        assert length_mm(motion_between(last, order.flange)) < 1
    assert order.holding is None


def test_it_goes_only_so_far():
    poses = drive(Robot(np.eye(4)), [np.eye(6)[1] * 15] * 300)
    assert motion_between(HERE, poses[-1])[1] == pytest.approx(robot.MOST_TRAVEL_MM, abs=1)


def test_with_no_pose_yet_there_is_no_target_and_once_done_it_stays_done():
    arm = Robot(np.eye(4))
    assert arm.order(None, None, 0.0).flange is None
    assert arm.order(way(HERE, ONWARD, 0.1, done=True), sensed(HERE), 0.1).done
    order = arm.order(way(HERE, ONWARD, 0.2), sensed(HERE), 0.2)
    assert order.done
    np.testing.assert_allclose(order.flange, HERE)
