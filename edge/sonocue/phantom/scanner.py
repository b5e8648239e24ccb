"""A scanner's probe and settings, and how it turns echoes into grey levels."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from sonocue.arrays import Floats, Image
from sonocue.phantom.cohorts import Cohort


@dataclass(frozen=True)
class Scanner:
    size_mm: tuple[float, float]
    slice_mm: float
    speckle: tuple[float, float, float]  # strength, then the grain's width and depth in mm
    beam_mm: float  # lateral blur at the focus
    focus_mm: float
    clutter: float  # the share of the echo that side lobes spread sideways
    noise: float
    white_db: float
    range_db: float
    fade_db_per_mm: float
    gamma: float
    black: float

    def display(self, echo: Floats, t: float) -> Image:
        rows, columns = echo.shape
        pitch_mm = self.size_mm[0] / columns
        depth_mm = (np.arange(rows, dtype=np.float32)[:, None] + 0.5) * (self.size_mm[1] / rows)
        beam = self.beam_mm / pitch_mm
        sharp = cv2.GaussianBlur(echo, (0, 0), beam, sigmaY=0.1 / pitch_mm)
        wide = cv2.blur(sharp, (int(7 * beam) | 1, 1))
        haze = cv2.blur(sharp, (int(7 / pitch_mm) | 1, int(3 / pitch_mm) | 1))
        defocus = np.minimum(np.abs(depth_mm - self.focus_mm) / 30, 1)
        signal = sharp + defocus * (wide - sharp) + self.clutter * haze
        signal *= 10 ** (-self.fade_db_per_mm * (depth_mm - 15) / 20)

        hiss = _hiss()
        start = int(t * 1_000_003) % (len(hiss) - echo.size)
        signal += hiss[start : start + echo.size].reshape(echo.shape) * (self.noise * depth_mm / 40)
        level = (8.686 * cv2.log(signal + 1e-4) - self.white_db) / self.range_db + 1
        grey = np.arange(256) / 255
        curve = (self.black + (255 - self.black) * grey**self.gamma).astype(np.uint8)
        return np.asarray(cv2.LUT((np.clip(level, 0, 1) * 255).astype(np.uint8), curve), np.uint8)


def draw_scanner(
    rng: np.random.Generator, cohort: Cohort, width_mm: float, artery_depth_mm: float
) -> Scanner:
    u = rng.uniform
    # Whoever set the scanner up left room under the artery.
    depth_mm = max(5 * round(u(*cohort.depth_mm) / 5), 5 * np.ceil((artery_depth_mm + 10) / 5))
    range_db = u(35, 65)
    return Scanner(
        size_mm=(width_mm, float(depth_mm)),
        slice_mm=u(1.2, 2.6),
        speckle=(u(0.3, 1.0), u(0.25, 0.5), u(0.1, 0.2)),
        beam_mm=u(0.15, 0.4),
        focus_mm=u(14, 28),
        clutter=u(0.005, 0.1),
        noise=u(0.01, 0.08),
        white_db=10 + 0.17 * range_db + float(rng.choice([-1, 1])) * u(*cohort.gain_error_db),
        range_db=range_db,
        fade_db_per_mm=u(-0.1, 0.6),
        gamma=u(1.0, 2.1),
        black=max(u(-15, 20), 0),
    )


@cache
def _hiss() -> Floats:
    return np.random.default_rng(0).rayleigh(size=1 << 21).astype(np.float32)
