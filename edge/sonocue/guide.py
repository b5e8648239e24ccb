"""Guidance for a Python program: B-mode images in, cues out."""

import math
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path

import numpy as np

from sonocue.arrays import Floats, Image
from sonocue.bundle.archive import Bundle, open_bundle
from sonocue.encoder.onnx import Encoding
from sonocue.errors import InputError
from sonocue.exam.clip import Clip
from sonocue.geometry import length_mm
from sonocue.guidance.belief import Sighting
from sonocue.guidance.cues import Advice, State
from sonocue.guidance.navigator import Navigator
from sonocue.planner.planner import Plan, Planning, named_planner
from sonocue.planner.returning import TOLERANCE, Returning
from sonocue.screen.contact import in_contact
from sonocue.screen.repeats import Repeats

MAX_GAP_S = 0.4  # what was learnt before a longer gap in the video no longer holds
IMAGE_PIXELS = (16, 8192)
IMAGE_MM = (10.0, 300.0)
_FROZEN_S = 0.3

NO_EXAMINER = "This model cannot return to a saved view: ask a maintainer for a newer one."
IDLE = Advice(State.IDLE, reason="Choose a side to start.")
NO_CONTACT = Advice(State.NO_CONTACT, reason="Put the probe on the skin, with gel.")
FROZEN = Advice(State.PAUSED, reason="The picture is not changing. Unfreeze the scanner.")


@dataclass(frozen=True)
class Assessment:
    recognised: bool
    views: dict[str, float]
    motion: tuple[float, ...] | None


@dataclass(frozen=True)
class Look:
    """What one new image of tissue showed. The last two mean nothing unless it was recognised."""

    canvas: Image
    recognised: bool
    on_target: float
    remaining_mm: float


@dataclass(frozen=True)
class _Aim:
    side: int
    target: int
    tolerance: Floats
    returning: Returning | None = None
    patient: bool = False


class Guide:
    """Images are cropped B-mode, 2-D uint8, with the marker on the left.

    `size_mm` is an image's (width, depth). One guide serves one stream, from one thread.
    """

    def __init__(self, bundle: Bundle, planner: Planning | None = None) -> None:
        self.bundle, self.protocol = bundle, bundle.manifest.protocol
        self._planner = planner or named_planner()
        self._aim: _Aim | None
        self.look: Look | None = None  # from the last step, if its image was new
        self._advice, self._cued_at = IDLE, -math.inf
        self.stop()
        # Compile now, so that the first real frame is not the slow one.
        first = self._aim_at(self.protocol.sides[0], self.protocol.home)
        self._look(np.zeros(bundle.manifest.canvas.shape, np.uint8), first, np.zeros(6))
        rehearsal = Navigator(first.tolerance, "")
        for t in (0.0, 0.1):
            rehearsal.update(Sighting(np.zeros((1, 6)), np.ones(1), 0.0), t)

    @classmethod
    def open(cls, path: Path | str | None = None) -> Guide:
        """Open a bundle file, or the demo bundle."""
        return cls(open_bundle(path))

    def start(
        self, side: str, target: str, *, saved: Clip | None = None, patient: bool = False
    ) -> None:
        """Begin guiding to a view, or back to a `saved` image of it, with no history.

        A `patient` guide does not give up for time alone.
        """
        self.stop()  # a refused side or target must not leave the old one guiding
        aim = replace(self._aim_at(side, target), patient=patient)
        if saved:
            if not self.bundle.examiner:
                raise InputError(NO_EXAMINER)
            goal = self._canvas(saved.image, saved.size_mm)
            state = self.bundle.encoder.encode(goal, aim.side).state
            returning = Returning(self.bundle.examiner, goal, state, aim.side)
            aim = replace(aim, tolerance=TOLERANCE, returning=returning)
        self._aim = aim

    def stop(self) -> None:
        self._aim = None
        self._repeats = Repeats()
        self.forget()

    def forget(self) -> None:
        """Drop what recent frames have shown, because the stream was interrupted."""
        self._navigator: Navigator | None = None
        self._previous: Floats = np.zeros(6)
        self._fresh_at = -math.inf

    def step(self, image: Image, size_mm: tuple[float, float], t: float) -> Advice:
        """Take the next frame of the stream. `t` is its time in seconds, on any steady clock."""
        if not _is_within(t, -1e15, 1e15):
            raise InputError(f"t is {t!r}: give the frame's time in seconds.")
        canvas, self.look = self._canvas(image, size_mm), None
        if self._aim is None:
            return IDLE
        if not 0 <= t - self._fresh_at <= MAX_GAP_S:
            self.forget()
        if not in_contact(canvas, self.bundle.manifest.canvas):
            self.forget()
            return NO_CONTACT

        if self._repeats.is_repeat(canvas):  # no evidence, but a slow scanner sends some
            if t - self._fresh_at <= _FROZEN_S:
                return self._advice
            self.forget()
            return FROZEN
        self._fresh_at = t

        encoding, plan = self._look(canvas, self._aim, self._previous)
        on_target = float(encoding.views[self._aim.target])
        if plan and self._aim.returning:
            votes, weights, on_target = self._aim.returning.votes(canvas, encoding.state)
            plan = replace(plan, votes=votes, weights=weights)
        self._previous = plan.motion if plan else np.zeros(6)
        self.look = Look(canvas, plan is not None, on_target, float(length_mm(self._previous)))
        seen = Sighting(plan.votes, plan.weights, on_target) if plan else None
        seen = self._refined(seen, encoding, t)
        if self._navigator is None:
            home = self.protocol.views[self.protocol.home]
            aim, withheld = self._aim, self.bundle.manifest.thresholds.withheld
            self._navigator = Navigator(aim.tolerance, home, self._cued_at, aim.patient, withheld)
        self._advice = self._navigator.update(seen, t)
        if self._advice.cue:
            self._cued_at = t
        return self._advice

    def assess(
        self,
        image: Image,
        size_mm: tuple[float, float],
        side: str,
        target: str,
        previous: Floats | None = None,
    ) -> Assessment:
        """Judge one still. `previous` is the motion planned before it, if there was one."""
        canvas, aim = self._canvas(image, size_mm), self._aim_at(side, target)
        before = np.zeros(6) if previous is None else np.array(previous, float).reshape(6)
        encoding, plan = self._look(canvas, aim, before)
        if not in_contact(canvas, self.bundle.manifest.canvas):
            plan = None
        return Assessment(
            plan is not None,
            dict(zip(self.protocol.labels, encoding.views.tolist(), strict=True)),
            tuple(plan.motion.tolist()) if plan else None,
        )

    def _refined(self, seen: Sighting | None, encoding: Encoding, t: float) -> Sighting | None:
        """What other sensors make of a new image. Video alone has none."""
        return seen

    def _look(self, canvas: Image, aim: _Aim, previous: Floats) -> tuple[Encoding, Plan | None]:
        encoding = self.bundle.encoder.encode(canvas, aim.side)
        on_target = float(encoding.views[aim.target])
        atlas = self.bundle.atlases[aim.side]
        plan = self._planner.plan(atlas, encoding.state, aim.target, on_target, previous)
        if plan and plan.similarity >= self.bundle.manifest.thresholds.recognised:
            return encoding, plan
        return encoding, None

    def _aim_at(self, side: str, target: str) -> _Aim:
        indices = self.protocol.side_index(side), self.protocol.view_index(target)
        return _Aim(*indices, np.array(self.bundle.manifest.thresholds.tolerances[target]))

    def _canvas(self, image: Image, size_mm: tuple[float, float]) -> Image:
        if not isinstance(image, np.ndarray) or image.ndim != 2 or image.dtype != np.uint8:
            raise InputError("The image is not a 2-D uint8 array: convert it to 8-bit grey.")
        if not all(IMAGE_PIXELS[0] <= pixels <= IMAGE_PIXELS[1] for pixels in image.shape):
            raise InputError(
                f"The image has the shape {image.shape}: "
                f"give {IMAGE_PIXELS[0]} to {IMAGE_PIXELS[1]} pixels each way."
            )
        if np.shape(size_mm) != (2,) or not all(_is_within(mm, *IMAGE_MM) for mm in size_mm):
            raise InputError(
                f"size_mm is {size_mm}: give the image's (width, depth), "
                f"each from {IMAGE_MM[0]:g} to {IMAGE_MM[1]:g} millimetres."
            )
        return self.bundle.manifest.canvas.fit(image, size_mm)


def _is_within(value: object, least: float, most: float) -> bool:
    return isinstance(value, Real) and least <= float(value) <= most
