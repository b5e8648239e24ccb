"""Guidance with a tracker: the policy plans, and video alone takes over while there is no pose."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from sonocue.arrays import Floats
from sonocue.bundle.archive import Bundle
from sonocue.encoder.onnx import Encoding
from sonocue.errors import InputError
from sonocue.exam.clip import Clip
from sonocue.geometry import distance_mm, length_mm, motion_between, to_matrix
from sonocue.guidance.belief import Sighting
from sonocue.guide import Guide
from sonocue.tracked.hunt import Hunt
from sonocue.tracked.policy import HISTORY, LIFTED_S, Glimpse, look_of, thumbnail_of
from sonocue.tracked.sensed import Sensed, Sensors
from sonocue.tracked.witness import Witness

NO_POLICY = "This model has no policy for tracked mode: ask a maintainer for one that has."
_APART_MM = 1.5  # between the glimpses that are kept
_OLDEST_S = 20.0  # by then the patient may have shifted
_JUMP_MM = 10.0  # from one frame to the next is the tracker's reference being knocked


@dataclass(frozen=True)
class Way:
    """The first steps of a chunk, from the newest pose, in the tracker's frame."""

    t: float
    poses: Floats  # (STEPS + 1, 4, 4), STEP_S apart
    done: bool  # the hunt is over, and the termination head agrees


class TrackedGuide(Guide):
    def __init__(self, bundle: Bundle, sensors: Sensors | None = None) -> None:
        if bundle.policy is None:
            raise InputError(NO_POLICY)
        self._policy, self.terms = bundle.policy, bundle.policy.terms
        self._history: deque[tuple[float, Glimpse]] = deque(maxlen=HISTORY - 1)
        self._anchor: Floats = np.eye(4)
        self._seen_at, self._side = -math.inf, 0
        self._task: str | None = None
        self.tracking = False
        super().__init__(bundle)
        self.attach(sensors)

    def attach(self, sensors: Sensors | None) -> None:
        """Use these from now on, whatever was held against any others."""
        self._sensors, self._witness = sensors, Witness(self.bundle.manifest.canvas)

    @property
    def trouble(self) -> str | None:
        """Why the sensors are no longer believed."""
        return self._witness.trouble

    def start(
        self, side: str, target: str, *, saved: Clip | None = None, patient: bool = False
    ) -> None:
        """`target` may be any of the policy's tasks. The way back to a saved view is by video.

        What was seen since first contact is kept, unless the side changes.
        """
        view = self.terms.tasks.get(target, target)
        super().start(side, view, saved=saved, patient=patient)
        self._task = None if saved else target
        if self._side != (index := self.protocol.side_index(side)):
            self._side, self._seen_at = index, -math.inf

    def stop(self) -> None:
        super().stop()
        self._hunt = Hunt(self.terms.threshold)

    def forget(self) -> None:
        super().forget()
        self.way: Way | None = None
        self._before: Floats | None = None

    def _refined(self, seen: Sighting | None, encoding: Encoding, t: float) -> Sighting | None:
        sensed = self._sensors.at(t) if self._sensors and self._task else None
        if sensed and self.look:
            self._witness.see(self.look.canvas, sensed.pose, t)
        self.tracking, before = sensed is not None and not self.trouble, self._before
        self.way = self._before = None
        if seen is None or sensed is None or self._task is None or self.trouble:
            self._hunt.interrupt()
            return seen

        moved = None if before is None else motion_between(before, sensed.pose)
        if moved is not None and length_mm(moved) > _JUMP_MM:
            moved, self._seen_at = None, -math.inf
        history = self._glimpsed(sensed, encoding, t)
        answer = self._policy.update(history, self._anchor, sensed, self._side, self._task)
        if not np.isfinite(answer.steps).all():
            return None
        start = motion_between(sensed.pose, sensed.newest)
        steps = self._hunt.steps(answer, sensed.pose, start, t)
        poses = sensed.pose @ to_matrix(np.vstack([start, steps]))
        self.way, self._before = Way(t, poses, self._hunt.done), sensed.pose
        # The policy gives one answer, and the atlas's votes show what else is possible.
        votes, weights = np.vstack([answer.remaining, seen.votes]), np.append(1, seen.weights) / 2
        # A person cannot look round as a robot does, so the encoder must agree on an arrival too.
        return Sighting(votes, weights, min(answer.chance, seen.on_target), moved)

    def _glimpsed(self, sensed: Sensed, encoding: Encoding, t: float) -> list[Glimpse]:
        """The history since first contact, ending with this frame."""
        history = self._history
        if not 0 <= t - self._seen_at <= LIFTED_S:
            history.clear()
            self._anchor, self._hunt = sensed.pose, Hunt(self.terms.threshold)
        self._seen_at = t
        now = Glimpse(look_of(encoding), thumbnail_of(sensed.camera), sensed.pose)
        glimpses = [glimpse for then, glimpse in history if t - then <= _OLDEST_S]
        if not glimpses or distance_mm(glimpses[-1].pose, now.pose) >= _APART_MM:
            history.append((t, now))
        return [*glimpses, now]
