"""The `robot` protocol: from placement, a simulated arm follows the policy until it stops."""

from dataclasses import dataclass, replace

import numpy as np

from sonocue.arrays import Floats
from sonocue.evaluation.collar import LIMIT_S, follow, until_arrived
from sonocue.evaluation.draw import Case
from sonocue.evaluation.figures import Outcome, Run
from sonocue.geometry import to_matrix
from sonocue.guidance.cues import State
from sonocue.guide import Guide
from sonocue.phantom.arm import Arm
from sonocue.phantom.contact import force_n
from sonocue.phantom.demonstration import BED_SD
from sonocue.phantom.depth import placed
from sonocue.phantom.expert import anywhere
from sonocue.phantom.protocol import VIEWS
from sonocue.phantom.rig import Rig
from sonocue.phantom.sweep import visible_share
from sonocue.phantom.video import FRAME_S, Video
from sonocue.phantom.views import VERDICT_SLACK_MM
from sonocue.pipeline import Pipeline
from sonocue.tracked.guide import TrackedGuide
from sonocue.tracked.policy import SWEEP
from sonocue.tracked.robot import Robot
from sonocue.tracked.sensed import Sensed

TASKS = {view: view for view in VIEWS} | {SWEEP: "sax_bulb"}
_LEAST_VISIBLE = 0.95
_SETTLING_S = 0.3  # the verdict on a stop is for where the arm comes to rest


@dataclass(frozen=True)
class Condition:
    bed: tuple[float, ...] = (0.0,) * 6  # a motion from where patients lay in training
    mounting: tuple[float, ...] = (0.0, 0.0, 160.0, 0.0, 0.0, 45.0)  # from flange to probe
    error: tuple[float, ...] = (0.0,) * 6  # in the calibration of that mounting
    camera: bool = True
    force: bool = True


NOMINAL, ABSOLUTE, VIDEO = "nominal", "absolute-poses", "video-only"
_MOVED = Condition(bed=(250.0, -400.0, 80.0, 15.0, -10.0, 90.0))
CONDITIONS = {
    NOMINAL: Condition(),
    "moved": _MOVED,
    "second-robot": Condition(
        mounting=(70.0, -25.0, 110.0, 10.0, 60.0, -100.0), error=(0.6, -0.6, 0.5, 0.6, 0.5, -0.6)
    ),
    "no-camera": Condition(camera=False),
    "no-force": Condition(force=False),
    ABSOLUTE: Condition(),
    f"{ABSOLUTE}-moved": _MOVED,
    VIDEO: Condition(),
}


def start_of(case: Case, task: str) -> Floats:
    """The pose that placement gives. If that already shows the view, one from anywhere else."""
    subject, rng = case.subject, np.random.default_rng([case.seed, 1])
    pose = placed(subject, task, rng)
    while task != SWEEP and subject.verdict(pose, task):
        pose = subject.skin.pose(anywhere(subject, rng))
    return pose


@dataclass(frozen=True)
class _Ablated:
    """The policy's sensors. The robot's own limit always has the force."""

    rig: Rig
    condition: Condition

    def at(self, t: float) -> Sensed | None:
        sensed = self.rig.at(t)
        return sensed and replace(
            sensed,
            camera=sensed.camera if self.condition.camera else None,
            force_n=sensed.force_n if self.condition.force else None,
        )


def by_robot(
    guide: TrackedGuide, case: Case, task: str, start: Floats, condition: Condition
) -> Outcome:
    subject, rng = case.subject, np.random.default_rng(case.seed)
    bed = to_matrix(np.array(condition.bed)) @ to_matrix(rng.normal(0, BED_SD))
    mounting, error = to_matrix(np.array([condition.mounting, condition.error]))
    rig, video = Rig(subject, bed, rng, error), Video(subject)
    arm, robot = Arm(subject, start, bed, mounting), Robot(mounting @ error)
    guide.attach(_Ablated(rig, condition))
    pipeline = Pipeline(guide, video.region, None, lambda: video.t)
    guide.start(subject.side, task)
    poses, forces_n, stopped = list[Floats](), [], False
    while len(poses) * FRAME_S < LIMIT_S and not stopped:
        t, sensed = len(poses) * FRAME_S, rig.measure(arm.pose, arm.into_jaw_mm)
        poses.append(arm.pose)
        forces_n.append(sensed.force_n)
        pipeline.step(video.frame(arm.pose, t))
        order = robot.order(guide.way, sensed, t)
        assert order.flange is not None
        arm.move(order.flange, _SETTLING_S if (stopped := order.done) else FRAME_S)
    return _judged(case, task, np.array(poses), np.array(forces_n), arm.pose if stopped else None)


def by_hand(guide: Guide, case: Case, task: str, start: Floats) -> Outcome:
    """Video-only guidance from the same start. It has no sweep, so it leads to the sweep's end."""
    subject, rng, video = case.subject, np.random.default_rng(case.seed), Video(case.subject)
    pipeline = Pipeline(guide, video.region, None, lambda: video.t)
    guide.start(subject.side, TASKS[task])
    moments = list(
        until_arrived(follow(pipeline, video, subject.skin.placement(start), rng, LIMIT_S))
    )
    poses = np.array([moment.shown_pose for moment in moments])
    arrived = moments[-1].advice.state is State.ARRIVED
    forces_n = force_n(subject.skin, poses, np.zeros(len(poses)), rng)
    return _judged(case, task, poses, forces_n, poses[-1] if arrived else None)


def _judged(case: Case, task: str, poses: Floats, forces_n: Floats, stop: Floats | None) -> Outcome:
    """As in the paper, success is judged apart from stopping."""
    subject, view = case.subject, TASKS[task]
    shown = subject.shows(poses, view, VERDICT_SLACK_MM)
    success = shown.any() and (task != SWEEP or visible_share(subject, poses) >= _LEAST_VISIBLE)
    rightly = stop is not None and subject.verdict(stop, view)
    jerks_m_s3 = np.linalg.norm(np.diff(poses[:, :3, 3], 3, axis=0), axis=1) / FRAME_S**3 / 1000
    run = Run(
        stopped=stop is not None,
        rightly=rightly,
        to_target_s=FRAME_S * int(shown.argmax()),
        time_s=FRAME_S * len(poses),
        peak_force_n=float(np.linalg.norm(forces_n, axis=1).max()),
        jerk_m_s3=float(np.sqrt(np.mean(jerks_m_s3**2))),
    )
    return Outcome(subject.side, task, case.lacking, bool(success), run=run)
