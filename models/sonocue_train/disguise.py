"""Makes a frame harder to know by heart, for training on few people.

The tissue is bent a little within the plane, and takes on another frame's texture and margins.
"""

import math

import cv2
import numpy as np

from sonocue.arrays import Floats, Image, kernel

_DICE = 22
_BEND, _SINK, _TILT = 3.0, 6.0, 0.1  # the most of each, in pixels
_SWAPPED_SHARE = 0.4  # of the top margins, and of the bottom ones
_GRAIN = cv2.GaussianBlur(
    np.random.default_rng(0).normal(0, 2, (512, 512)), (5, 3), 0.8, sigmaY=0.4
)


def disguise(canvases: Image, rng: np.random.Generator) -> Image:
    out = np.empty_like(canvases)
    for n, other in enumerate(rng.permutation(canvases)):
        top, left = rng.integers(np.subtract(_GRAIN.shape, other.shape))
        grain = np.asarray(_GRAIN[top:, left:], float)
        _disguise(canvases[n], other, cv2.blur(other, (9, 9)), grain, rng.random(_DICE), out[n])
    return out


@kernel
def _wave(count: int, dice: Floats, most_turns: float) -> Floats:
    turns: Floats = most_turns * dice[0] * np.arange(count) / count + dice[1]
    return np.sin(2 * math.pi * turns)


@kernel
def _disguise(
    canvas: Image, other: Image, other_soft: Image, grain: Floats, dice: Floats, out: Image
) -> None:
    rows, columns = canvas.shape
    down = _BEND * dice[0] * _wave(columns, dice[1:], 1.3)
    aside = 0.7 * _BEND * dice[0] * _wave(rows, dice[3:], 1.3)
    down_by_row, aside_by_column = _wave(rows, dice[5:], 1.3), _wave(columns, dice[7:], 1.3)
    sink = _SINK * (2 * dice[9] - 1) + _TILT * (2 * dice[10] - 1) * (
        np.arange(columns) - columns / 2
    )
    gain, gain_by_row = 0.4 * dice[11] * _wave(columns, dice[12:], 3), _wave(rows, dice[14:], 3)
    top = rows * (0.05 + 0.18 * dice[16]) if dice[17] < _SWAPPED_SHARE else 0.0
    bottom = rows * (0.72 + 0.23 * dice[18]) if dice[19] < _SWAPPED_SHARE else rows
    level = canvas.mean() / (other.mean() + 1)
    wide = np.flatnonzero(canvas.sum(axis=0))
    deep = np.flatnonzero(canvas.sum(axis=1))

    out[:] = 0  # what the image did not cover stays black
    for row in range(deep[-1] + 1 if len(deep) else 0):
        sag = min(4 * row / rows, 1.0)  # the skin stays at the top
        swapped = min(max((top - row) / 5, (row - bottom) / 5, 0.0), 1.0)
        for column in range(wide[0], wide[-1] + 1):
            y = row + sag * (sink[column] + down[column] * down_by_row[row])
            x = column + aside[row] * aside_by_column[column]
            y, x = min(max(y, 0.0), rows - 1.001), min(max(x, 0.0), columns - 1.001)
            i, j = int(y), int(x)
            upper = canvas[i, j] * (1 - x + j) + canvas[i, j + 1] * (x - j)
            lower = canvas[i + 1, j] * (1 - x + j) + canvas[i + 1, j + 1] * (x - j)
            value = upper + (y - i) * (lower - upper)
            value += swapped * (level * other[row, column] - value)
            texture = (other[row, column] + 25.0) / (other_soft[row, column] + 25.0) - 1
            value *= 1 + 0.8 * dice[20] * texture + 0.2 * dice[21] * grain[row, column]
            value *= 1 + gain[column] * gain_by_row[row]
            out[row, column] = min(max(value + 0.5, 0.0), 255.0)
