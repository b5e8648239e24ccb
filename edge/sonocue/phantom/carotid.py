"""The course and calibre of one carotid tree, drawn at random from published ranges."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from sonocue.arrays import Floats
from sonocue.phantom.cohorts import Cohort

LEVEL_STEP_MM = 0.5
LEVELS_MM = np.arange(-120.0, 70.0, LEVEL_STEP_MM)
"""Heights above the flow divider at which every structure is tabulated."""


@dataclass(frozen=True)
class Branch:
    """The CCA and one branch that continues it. The two coincide below the bulb."""

    centre: Floats  # (level, 3): lateral, up the neck, deep
    radius_mm: Floats


@dataclass(frozen=True)
class Carotid:
    ica: Branch
    eca: Branch

    @property
    def trunk(self) -> Floats:
        """The CCA's centreline, carried on midway between the branches."""
        return (self.ica.centre + self.eca.centre) / 2


def ramp(start_mm: float, end_mm: float) -> Floats:
    """A smooth step from 0 to 1 between two levels."""
    t = np.clip((LEVELS_MM - start_mm) / (end_mm - start_mm), 0, 1)
    return np.asarray(t * t * (3 - 2 * t))


def wave(rng: np.random.Generator, size_mm: float, length_mm: tuple[float, float]) -> Floats:
    """A gentle undulation along the neck."""
    phase = 2 * np.pi * (LEVELS_MM / rng.uniform(*length_mm) + rng.random())
    return np.asarray(size_mm * np.sin(phase))


def normal(rng: np.random.Generator, mean: float, sd: float, low: float, high: float) -> float:
    return float(np.clip(rng.normal(mean, sd), low, high))


def draw_carotid(
    rng: np.random.Generator, cohort: Cohort, depth_mm: float, window_deg: float
) -> Carotid:
    """`window_deg` is how far round from the front of the neck the probe looks in."""
    cca = normal(rng, 6.4, 1.0, 4.5, 9.0) / 2
    bulb = max(normal(rng, 8.0, 1.3, 6.0, 12.0) / 2, 0.95 * cca)
    ica = normal(rng, 4.9, 0.8, 3.3, 7.0) / 2
    eca = normal(rng, 4.2, 0.6, 3.0, 5.8) / 2
    flare_mm, bulb_mm = rng.uniform(9, 16), rng.uniform(6, 15)

    rise = ramp(-flare_mm, -1)
    sinus = 0.88 * bulb  # the widest section spans the ICA's sinus and the mouth of the ECA
    ica_radius = cca + (sinus - cca) * rise + (ica - sinus) * ramp(0, bulb_mm + 4)
    eca_radius = cca + (1.1 * eca - cca) * ramp(-flare_mm, 1) - 0.2 * eca * ramp(2, 35)
    taper = 1 + wave(rng, 0.03, (40, 90))

    below = LEVELS_MM + 25
    course = np.stack(
        [
            rng.normal(0, 0.07) * below + wave(rng, rng.uniform(0, 1.0), (70, 140)),
            depth_mm + rng.normal(0, 0.06) * below + wave(rng, rng.uniform(0, 1.2), (70, 140)),
        ],
        axis=-1,
    )

    angle = np.radians(normal(rng, 48, 14, 20, 95))
    share = normal(rng, 0.46, 0.14, 0.15, 0.8)
    bearing = np.radians(_eca_bearing_deg(rng, cohort) + window_deg)
    towards_eca = np.array([-np.sin(bearing), -np.cos(bearing)])
    # The two lumens, cut obliquely, just touch at level 0: that defines the divider.
    gap = sinus / np.cos(share * angle) + 1.1 * eca / np.cos((1 - share) * angle)
    ica_offset = _splay(rng, share * gap, share * angle, flare_mm)[:, None] * -towards_eca
    eca_offset = _splay(rng, (1 - share) * gap, (1 - share) * angle, flare_mm)[:, None]
    eca_offset = eca_offset * towards_eca

    dive = np.tan(np.radians(rng.uniform(5, 25))) * np.cumsum(ramp(3, 25)) * LEVEL_STEP_MM
    ica_offset[:, 1] += dive
    eca_offset[:, 1] += rng.uniform(0.3, 0.9) * dive
    kinked = rng.random() < cohort.kink_share
    swing_mm = rng.uniform(*cohort.kink_mm) if kinked else rng.uniform(0, 1.2)
    swing = wave(rng, swing_mm, (28, 50)) * ramp(4, 22)
    plane = rng.uniform(0, np.pi)
    ica_offset += swing[:, None] * [np.cos(plane), np.sin(plane)]
    eca_offset[:, 0] += wave(rng, rng.uniform(0, 1.2), (30, 60)) * ramp(4, 22)

    def branch(offset: Floats, radius: Floats) -> Branch:
        return Branch(np.insert(course + offset, 1, LEVELS_MM, axis=1), radius * taper)

    return Carotid(branch(ica_offset, ica_radius), branch(eca_offset, eca_radius))


def _eca_bearing_deg(rng: np.random.Generator, cohort: Cohort) -> float:
    """Where the ECA lies as seen from the ICA: 0 is anterior and 90 medial."""
    if rng.random() < cohort.lateral_eca_share:
        return float(rng.uniform(*cohort.lateral_eca_deg))
    return float(rng.choice([0, 45, 90, 135], p=[0.45, 0.43, 0.09, 0.03]) + rng.uniform(-20, 20))


def _splay(rng: np.random.Generator, offset_mm: float, angle: float, flare_mm: float) -> Floats:
    """A branch's distance from the CCA's course: it leaves at `angle`, then turns back."""
    slope, turn_mm = np.tan(angle), rng.uniform(15, 25)
    far = offset_mm + 0.55 * slope * turn_mm
    curve = CubicHermiteSpline(
        [-flare_mm, 0, turn_mm, 70], [0, offset_mm, far, far + 3 * slope], [0, slope, slope / 8, 0]
    )
    return np.asarray(curve(np.maximum(LEVELS_MM, -flare_mm)))
