"""One task for a robot on a bench phantom: the box's pipeline, with targets in place of cues."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from sonocue.appliance import TICK_S
from sonocue.arrays import Floats
from sonocue.capture.grabber import Grabber
from sonocue.errors import InputError
from sonocue.geometry import distance_mm
from sonocue.guidance.cues import Advice, State
from sonocue.pipeline import Pipeline
from sonocue.screen.profile import Profile
from sonocue.tracked.guide import TrackedGuide
from sonocue.tracked.live import LiveSensors
from sonocue.tracked.robot import Robot
from sonocue.tracked.targets import Targets, TargetsLostError

NOT_FOLLOWING = "The robot is not following its targets. Check that it reads them, and is enabled."
_FIRST_S = 3.0
_WEIGH_EVERY_S = 1.0
_MOST_IGNORED, _STUCK_MM = 45, 0.3  # targets: a second or so


@dataclass
class Outcome:
    done: bool = False  # the task ended by itself
    ended: str = "Stopped."
    time_s: float = 0.0
    targets: int = 0
    peak_force_n: float = 0.0
    holds: list[str] = field(default_factory=list)  # each cause, once


class Bench:
    def __init__(
        self,
        guide: TrackedGuide,
        sensors: LiveSensors,
        video: Grabber,
        profile: Profile,
        say: Callable[[str], None],
    ) -> None:
        self._guide, self._sensors, self._video, self._say = guide, sensors, video, say
        self._pipeline = Pipeline(guide, profile, None, time.monotonic)
        self._said, self._stopped = "", False

    def stop(self) -> None:
        self._stopped = True

    def require_readings(self) -> None:
        tracker, deadline = self._sensors.tracker, time.monotonic() + _FIRST_S
        while trouble := tracker.trouble or tracker.force_trouble:
            if time.monotonic() > deadline:
                raise InputError(
                    f"{trouble} A robot needs both pose and force: "
                    "check --device and --force-device."
                )
            time.sleep(TICK_S)

    def weigh(self) -> None:
        """Wait until the probe has been turned about, while its picture showed only air."""
        self._guide.start(self._guide.protocol.sides[0], self._guide.protocol.home)
        lifted_at = due = math.inf
        while self._sensors.load is None:
            advice, now = self._look(), time.monotonic()
            if self._pipeline.snapshot.image is not None:
                lifted_at = due = math.inf
                self._tell("Weighing: lift the probe clear of the phantom.")
            elif advice.state is not State.NO_CONTACT:
                self._tell(f"Weighing: {advice.reason}")
            elif lifted_at > now:
                lifted_at, due = now, now + _WEIGH_EVERY_S
                self._tell("Weighing: the probe is in the air.")
            elif now >= due:
                due = now + _WEIGH_EVERY_S
                try:
                    self._sensors.weigh(lifted_at)
                except InputError as error:
                    self._tell(f"Weighing: {error}")

    def run(self, robot: Robot, targets: Targets, side: str, task: str, most_s: float) -> Outcome:
        """However it ends, the last target is a hold, if the connection can still carry one."""
        outcome, started_at = Outcome(), time.monotonic()
        self._guide.start(side, task)
        try:
            try:
                self._drive(robot, targets, outcome, started_at + most_s)
            finally:
                now = time.monotonic()
                if (hold := robot.order(None, self._sensors.at(now), now).flange) is not None:
                    targets.send(hold)
        except TargetsLostError as error:
            outcome.done, outcome.ended = False, str(error)
        outcome.time_s, outcome.targets = time.monotonic() - started_at, targets.sent
        return outcome

    def _drive(self, robot: Robot, targets: Targets, outcome: Outcome, deadline: float) -> None:
        following = _Following(np.array(self._sensors.rig.calibration.probe_to_marker))
        while not self._stopped:
            advice, now = self._look(), time.monotonic()
            sensed = self._sensors.at(now)
            order = robot.order(self._guide.way, sensed, now)
            if sensed and sensed.force_n is not None:
                outcome.peak_force_n = max(outcome.peak_force_n, math.hypot(*sensed.force_n))
            if order.done:
                outcome.done, outcome.ended = True, "The task has ended by itself."
                return
            if self._guide.trouble or now > deadline:
                outcome.ended = self._guide.trouble or "The task did not end within --most-s."
                return
            if order.flange is not None:
                if sensed and not order.holding and following.stuck(sensed.newest, order.flange):
                    outcome.ended = NOT_FOLLOWING
                    return
                targets.send(order.flange)
            if order.holding:
                if order.holding not in outcome.holds:
                    outcome.holds.append(order.holding)
                shut = advice.reason if self._pipeline.snapshot.image is None else ""
                self._tell(f"Holding: {order.holding} {shut if sensed else self._sensors.trouble}")
            else:
                self._tell("Moving.")

    def _look(self) -> Advice:
        """It waits one tick at most, so that orders go on when frames do not."""
        if frame := self._video.newest(TICK_S):
            return self._pipeline.step(frame)
        if trouble := self._video.trouble:
            return self._pipeline.tick(Advice(State.NO_SIGNAL, reason=trouble))
        return self._pipeline.tick()

    def _tell(self, words: str) -> None:
        if words != self._said:
            self._say(words.strip())
            self._said = words


class _Following:
    """A robot's computer takes targets that its program has stopped reading, and keeps them.
    Only the robot's standing still gives that away."""

    def __init__(self, probe_to_flange: Floats) -> None:
        self._mounting, self._ignored = probe_to_flange, 0
        self._pose: Floats = np.eye(4)

    def stuck(self, pose: Floats, flange: Floats) -> bool:
        others = np.array([self._pose, flange @ self._mounting])
        moved_mm, asked_mm = distance_mm(pose, others)
        if moved_mm > _STUCK_MM:
            self._pose, self._ignored = pose, 0
        self._ignored += int(asked_mm > _STUCK_MM)
        return self._ignored > _MOST_IGNORED
