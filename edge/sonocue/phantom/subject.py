"""A seeded neck on a seeded scanner: the image at any pose, and the view that it truly shows."""

import math

import numpy as np
from numpy.typing import NDArray

from sonocue.arrays import Floats, Image, Ints
from sonocue.phantom.anatomy import draw_anatomy
from sonocue.phantom.beam import noise_volume, receive
from sonocue.phantom.cohorts import COHORTS
from sonocue.phantom.protocol import SIDES, VIEWS
from sonocue.phantom.scanner import draw_scanner
from sonocue.phantom.views import VERDICT_SLACK_MM, view_errors

PIXEL_MM = 0.36
POPULATIONS = ("training", "validation", "test")
_BREATHS_PER_S = 0.25


class Subject:
    """One side of one person. No two populations share a subject, whatever their seeds."""

    def __init__(
        self, seed: int, side: str, cohort: str = "default", population: str = "test"
    ) -> None:
        self.side = side
        rng = np.random.default_rng([POPULATIONS.index(population), seed, SIDES.index(side)])
        lateral = 1.0 if side == "right" else -1.0
        width_mm = round(rng.uniform(*COHORTS[cohort].width_mm))
        self.anatomy = draw_anatomy(rng, COHORTS[cohort], lateral, width_mm)
        self.scanner = draw_scanner(
            rng, COHORTS[cohort], float(width_mm), self.anatomy.artery_depth_mm
        )
        self.skin, self.size_mm = self.anatomy.skin, self.scanner.size_mm
        carotid = self.anatomy.carotid
        self._mirror = np.array([lateral, 1.0, 1.0, 1.0])
        lines = np.stack([carotid.trunk, carotid.ica.centre, carotid.eca.centre])
        self.centrelines = lines * self._mirror[:3]
        self._grain = self.speckle_grain = rng.uniform(0, 64)

    def render(self, pose: Floats, t: float, pixel_mm: float = PIXEL_MM) -> Image:
        anatomy, skin = self.anatomy, self.skin
        width_mm, depth_mm = self.size_mm
        echo = np.empty((round(depth_mm / pixel_mm), round(width_mm / pixel_mm)), np.float32)
        beat = t * anatomy.beats_per_s % 1
        pulse = beat / 0.15 if beat < 0.15 else ((1 - beat) / 0.85) ** 1.5
        receive(
            pose * self._mirror[:, None],
            anatomy.tubes,
            (skin.curve_medial, skin.curve_lateral, skin.curve_along),
            (pulse - 0.4, math.sin(2 * math.pi * _BREATHS_PER_S * t)),
            noise_volume(),
            (self._grain, self.speckle_grain),
            anatomy.gel_mm,
            self.size_mm,
            self.scanner.slice_mm,
            self.scanner.speckle,
            echo,
        )
        return self.scanner.display(echo, t)

    def labels(self, poses: Floats) -> Ints:
        """Each pose's index in `VIEWS`, or their count for no view. Of two, the nearer wins."""
        errors = self._errors(poses, 0.0)
        return np.where(np.isfinite(errors).any(axis=1), errors.argmin(axis=1), len(VIEWS))

    def shows(self, poses: Floats, view: str, slack_mm: float = 0.0) -> NDArray[np.bool_]:
        return np.isfinite(self._errors(poses, slack_mm)[:, list(VIEWS).index(view)])

    def verdict(self, pose: Floats, view: str) -> bool:
        """Whether an arrival announced at this pose is true."""
        return bool(self.shows(pose, view, VERDICT_SLACK_MM)[0])

    def _errors(self, poses: Floats, slack_mm: float) -> Floats:
        return view_errors(poses.reshape(-1, 4, 4), self.centrelines, self.size_mm, slack_mm)
