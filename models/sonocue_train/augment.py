"""Changes of appearance that leave the way to each view as it was."""

import math

import numpy as np

from sonocue.arrays import Floats, Image, kernel

_GRAIN = np.random.default_rng(0).standard_normal(1 << 16).astype(np.float32)


def restyle(canvases: Image, zooms: Floats, rng: np.random.Generator) -> Image:
    """Each canvas as another scanner might show it, enlarged by its zoom about the probe."""
    out = np.empty_like(canvases)
    for canvas, zoom, styled in zip(canvases, zooms, out, strict=True):
        _restyle(canvas, zoom, rng.random(32), _GRAIN, styled)
    return out


@kernel
def _restyle(canvas: Image, zoom: float, dice: Floats, grain: Floats, out: Image) -> None:
    rows, columns = canvas.shape
    # Most frames change a little and a few a lot, so that precision survives the variety.
    strength = dice[0] ** 3
    swing = strength * (2 * dice - 1)

    floor = 50 * max(swing[1], 0.0)
    grey = np.maximum(np.arange(257) - floor, 0) / (255 - floor)
    curve = 255 * grey ** math.exp(0.7 * swing[2])
    depth = np.arange(rows) / rows
    gain = np.exp(0.5 * swing[3] * np.sin(7 * depth + 6.3 * dice[4]))
    gain /= 1 + 30 * strength * dice[5] ** 2 * np.maximum(depth - 0.3 - 0.5 * dice[6], 0) ** 1.5

    across = np.arange(columns) / columns
    drop = 7 * swing[7] + 2 * swing[8] * np.sin(9 * across + 6.3 * dice[9])
    stretch = (1 + 0.08 * swing[10]) / zoom
    shadow = np.ones(columns)
    for n in (11, 14):
        band = np.exp(-(((across - dice[n]) / (0.02 + 0.12 * dice[n + 1])) ** 2))
        shadow *= 1 - band * swing[n + 2] * (0.9 if swing[n + 2] > 0 else 0.6)
    shadow_row = rows * 0.6 * dice[17]
    speckle, hiss = 0.2 * strength * dice[18], 7 * strength * dice[19]
    offset = int(dice[20] * (len(grain) - 2 * rows * columns))

    source = np.minimum(
        (np.arange(columns) - columns / 2 + 0.5) / zoom + columns / 2 - 0.5, columns - 1.001
    )
    for row in range(rows):
        sag = min(row / 14, 1.0)
        shade = min(max((row - shadow_row) / 6, 0.0), 1.0)
        for column in range(columns):
            # Tissue moves up or down, while the skin stays at the top.
            y = min(max(row * stretch + drop[column] * sag, 0.0), rows - 1.001)
            x = source[column]
            i, j = int(y), int(x)
            upper = canvas[i, j] * (1 - x + j) + canvas[i, j + 1] * (x - j)
            lower = canvas[i + 1, j] * (1 - x + j) + canvas[i + 1, j + 1] * (x - j)
            value = curve[int(upper + (y - i) * (lower - upper) + 0.5)]
            value *= gain[row] * (1 + shade * (shadow[column] - 1))
            at = offset + 2 * (row * columns + column)
            value += value * speckle * grain[at] + hiss * grain[at + 1] * min(upper, 1.0)
            out[row, column] = min(max(value + 0.5, 0.0), 255.0)

    for n in (21, 26):  # bright streaks, as from fascia that the scans do not have
        length = int(25 * swing[n])
        for step in range(length):
            column = int(dice[n + 1] * columns + step) % columns
            row = int(rows * (0.1 + 0.6 * dice[n + 2]) + (dice[n + 3] - 0.5) * step) % rows
            shine = 160 * dice[n + 4] * math.sin(math.pi * step / length)
            out[row, column] = min(out[row, column] + shine, 255.0)
