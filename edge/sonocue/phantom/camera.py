"""A wide-angle camera on the probe's handle, which sees skin, its creases and the jaw's shadow."""

import numpy as np

from sonocue.arrays import Floats, Image
from sonocue.phantom.skin import Skin

_PIXELS = 32
_HEIGHT_MM = 45.0
_HALF_THICKNESS_MM = 7.0  # of the probe, which hides the middle of the picture
_ACROSS, _DOWN = np.meshgrid(*[np.linspace(1, -1, _PIXELS)] * 2)
_RAYS = np.dstack([_ACROSS, _DOWN, np.ones_like(_DOWN)])


class Camera:
    def __init__(self, skin: Skin, rng: np.random.Generator) -> None:
        """`rng` draws the look of this neck's skin, and the sensor's noise."""
        self._skin, self._rng = skin, rng
        self._tone, self._shadow = rng.uniform(70, 210), rng.uniform(0.25, 0.6)
        # Creases run round the neck, though seldom quite square to it. Blotches run any way.
        bearings = np.radians([*rng.normal(90, 6, 2), *rng.uniform(0, 180, 4)])
        self._waves = np.array([np.cos(bearings), np.sin(bearings)]) / rng.uniform(2.5, 6, 6)
        self._phases, self._depths = rng.uniform(0, 2 * np.pi, 6), rng.uniform(0, 0.04, 6)
        self._depths[:2] *= 2
        self._jaw_slope = skin.lateral * rng.uniform(0, 0.4)  # it rises towards the ear
        self._hidden = (abs(_ACROSS) * _HEIGHT_MM < skin.probe_length_mm / 2) & (
            abs(_DOWN) * _HEIGHT_MM < _HALF_THICKNESS_MM
        )

    def photograph(self, pose: Floats) -> Image:
        rays, lens = _RAYS @ pose[:3, :3].T, pose[:3, 3] - _HEIGHT_MM * pose[:3, 2]
        steepness, reach = np.maximum(rays[..., 2], 0.3), np.full(_DOWN.shape, _HEIGHT_MM)
        for _ in range(3):
            x, y = lens[0] + reach * rays[..., 0], lens[1] + reach * rays[..., 1]
            reach = np.minimum((self._skin.height_mm(x, y) - lens[2]) / steepness, 150.0)
        facing = np.vecdot(self._skin.inward(x, y), rays) / np.linalg.norm(rays, axis=-1)
        marks = np.sin(np.dstack([x, y]) @ self._waves + self._phases) @ self._depths
        under_jaw = np.exp(-(((y - self._skin.jaw_mm - self._jaw_slope * x - 4) / 5) ** 2))
        light = (0.35 + 0.65 * facing.clip(0)) * (1 + marks) * (1 - self._shadow * under_jaw)
        greys = self._rng.normal(np.where(self._hidden, 225, self._tone * light), 3)
        return np.asarray(greys.clip(0, 255), np.uint8)
