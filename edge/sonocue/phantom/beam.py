"""The echoes that a linear array would receive, found by casting rays through the tubes.

Each column averages three rays across the slice's thickness. A ray meets a tube where a quadratic
says it does, so the cost grows with columns times tubes, and not with pixels times tubes.
"""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from sonocue.arrays import Floats, Ints, kernel
from sonocue.phantom.carotid import LEVEL_STEP_MM, LEVELS_MM
from sonocue.phantom.skin import HOLLOW_LEVEL_MM

Noise = NDArray[np.complex64]
Vector = tuple[float, float, float]

_CELLS = 32
_LOWEST_MM = float(LEVELS_MM[0])
_SQUEEZE_MM = 18.0  # the depth over which tissue takes up the probe's dent


@cache
def noise_volume() -> Noise:
    """Two smooth, periodic fields of unit variance. Every texture is a stretched part of them."""
    white = np.random.default_rng(0).standard_normal((2, _CELLS, _CELLS, _CELLS))
    smooth = gaussian_filter(white, (0, 0.9, 0.9, 0.9), mode="wrap")
    return np.asarray((smooth[0] + 1j * smooth[1]) / smooth.std(), np.complex64)


@kernel
def _noise(volume: Noise, x: float, y: float, z: float) -> tuple[float, float]:
    x, y, z = x + 4096.0, y + 4096.0, z + 4096.0
    i, j, k = int(x), int(y), int(z)
    fx, fy, fz, one = np.float32(x - i), np.float32(y - j), np.float32(z - k), np.float32(1)
    first = second = np.float32(0)
    for di in range(2):
        for dj in range(2):
            a, b = np.uint64((i + di) & (_CELLS - 1)), np.uint64((j + dj) & (_CELLS - 1))
            near = volume[a, b, np.uint64(k & (_CELLS - 1))]
            far = volume[a, b, np.uint64((k + 1) & (_CELLS - 1))]
            weight = (fx if di else one - fx) * (fy if dj else one - fy)
            first += weight * (near.real + fz * (far.real - near.real))
            second += weight * (near.imag + fz * (far.imag - near.imag))
    return float(first), float(second)


@kernel
def _skin(curves: Vector, x: float, y: float) -> float:
    return (curves[1] if x > 0 else curves[0]) * x * x - curves[2] * (y - HOLLOW_LEVEL_MM) ** 2


@kernel
def _level(sections: Floats, y: float) -> tuple[int, float]:
    at = min(max((y - _LOWEST_MM) / LEVEL_STEP_MM, 0.0), sections.shape[1] - 1.001)
    return int(at), at - int(at)


@kernel
def _paint(
    origin: Vector,
    ray: Vector,
    tubes: tuple[Floats, Floats, Floats],
    curves: Vector,
    swell: tuple[float, float],
    volume: Noise,
    grain: float,
    step_mm: float,
    echo: Floats,
    coat_at: Ints,
) -> None:
    """Fill in the echo and the coat at each step of one ray that starts on the skin."""
    sections, forms, coats = tubes
    last_tube, missed = -1, True
    t = dx = dz = a = b = slope_x = slope_z = tilt = 0.0
    for c in range(len(coats)):
        tube = int(coats[c, 0])
        if tube != last_tube:
            # Straighten the tube about the level at which the ray passes its centre.
            last_tube, drape, t = tube, forms[tube, 1], 15.0
            slid_x, slid_y = forms[tube, 5], forms[tube, 6]
            for _ in range(2):
                x, y = origin[0] + t * ray[0], origin[1] + t * ray[1]
                i, f = _level(sections, y - slid_y)
                t = (sections[tube, i, 1] + drape * _skin(curves, x, y) - origin[2]) / ray[2]
                t = min(max(t, 0.0), 70.0)
            x, y, z = origin[0] + t * ray[0], origin[1] + t * ray[1], origin[2] + t * ray[2]
            i, f = _level(sections, y - slid_y)
            slope_x, slope_z = sections[tube, i, 4], sections[tube, i, 5]
            a = sections[tube, i, 2] * (1 - f) + sections[tube, i + 1, 2] * f
            b = sections[tube, i, 3] * (1 - f) + sections[tube, i + 1, 3] * f
            dx = x - slid_x - sections[tube, i, 0] - f * LEVEL_STEP_MM * slope_x
            missed = min(a, b) < 0.05 or abs(dx) > 2.0 * a + b + 3.0
            if not missed:
                dz = z - sections[tube, i, 1] - f * LEVEL_STEP_MM * slope_z
                dz -= forms[tube, 0] * dx + drape * _skin(curves, x, y)
                tilt = forms[tube, 0] + drape * 2 * x * (curves[1] if x > 0 else curves[0])
                a *= 1 + forms[tube, 3] * swell[0]
                b *= 1 + forms[tube, 3] * swell[0] + forms[tube, 4] * swell[1]
                if forms[tube, 2] > 0:
                    lift, bulge = _noise(
                        volume, (x - slid_x) / 3.5, (y - slid_y) / 10, grain + 3.7 * tube
                    )
                    dz += 0.6 * forms[tube, 2] * lift
                    dx += 0.7 * forms[tube, 2] * bulge
                    b *= 1 + 0.12 * forms[tube, 2] * bulge
        if missed:
            continue

        # Scaled to a unit circle, less the part along the axis: |p + s v| = 1 at the surface.
        wide, deep = 1 / (a + coats[c, 1]), 1 / (b + coats[c, 1])
        px, pz = dx * wide, dz * deep
        vx = (ray[0] - slope_x * ray[1]) * wide
        vz = (ray[2] - slope_z * ray[1] - tilt * ray[0]) * deep
        lean = 1 / (1 + slope_x**2 + slope_z**2)
        p_axis, v_axis = px * slope_x + pz * slope_z, vx * slope_x + vz * slope_z
        vv = vx * vx + vz * vz - lean * v_axis**2
        pv = px * vx + pz * vz - lean * p_axis * v_axis
        root = pv * pv - vv * (px * px + pz * pz - lean * p_axis**2 - 1)
        if root <= 0:
            continue
        half = math.sqrt(root) / vv
        middle = t - pv / vv

        for side in (-1.0, 1.0):
            # Each half of the chord takes its brightness from the wall at its own end.
            s = side * half - pv / vv
            nz = (pz + s * vz) * deep
            nx = (px + s * vx) * wide - tilt * nz
            ny = -nx * slope_x - nz * slope_z
            facing = (nx * ray[0] + ny * ray[1] + nz * ray[2]) ** 2 / (nx * nx + ny * ny + nz * nz)
            value = coats[c, 2] * (1 - coats[c, 3] * (1 - facing**3))
            top = max((middle + min(side, 0.0) * half) / step_mm, 0.0)
            bottom = min((middle + max(side, 0.0) * half) / step_mm, len(echo) - 1.0)
            # The halves meet on a whole step, so that no seam shows between them.
            if side < 0 and half > step_mm:
                bottom = math.floor(bottom)
            elif half > step_mm:
                top = math.floor(top)
            if bottom <= top:
                continue
            first, last = int(top), int(bottom)
            echo[first] += (value - echo[first]) * (min(first + 1.0, bottom) - top)
            if last > first:
                for n in range(first + 1, last):
                    echo[np.uint64(n)] = value
                echo[last] += (value - echo[last]) * (bottom - last)
            for n in range(int(top + 0.5), int(bottom + 0.5)):
                coat_at[np.uint64(n)] = c


@kernel
def receive(
    pose: Floats,
    tubes: tuple[Floats, Floats, Floats],
    curves: Vector,
    swell: tuple[float, float],
    volume: Noise,
    grains: tuple[float, float],
    gel_mm: float,
    size_mm: tuple[float, float],
    slice_mm: float,
    speckle: Vector,
    out: Floats,
) -> None:
    """Fill `out` with echo amplitudes, the marker on the left.

    `swell` is the phase of the pulse and of the breath. `speckle` is its strength, then its
    grain's width and depth. `grains` pick the parts of the noise for tissue and for speckle.
    """
    rows, columns = out.shape
    (_, forms, coats), (grain, speckle_grain) = tubes, grains
    step_mm, pitch_mm = size_mm[1] / rows, size_mm[0] / columns
    steps = rows + int(12 / step_mm)
    echo, total = np.zeros(steps, np.float32), np.empty(steps, np.float32)
    coat_at = np.zeros(steps, np.uint8)
    ray = (pose[0, 2], pose[1, 2], max(pose[2, 2], 0.2))
    for column in range(columns):
        total[:] = 0
        x = y = z = gap_mm = 0.0
        for layer in (-1.0, 1.0, 0.0):  # the middle ray last, because its coats are kept
            across = size_mm[0] / 2 - (column + 0.5 + layer / 3) * pitch_mm
            x = pose[0, 3] + across * pose[0, 0] + layer * slice_mm / 3 * pose[0, 1]
            y = pose[1, 3] + across * pose[1, 0] + layer * slice_mm / 3 * pose[1, 1]
            z = pose[2, 3] + across * pose[2, 0] + layer * slice_mm / 3 * pose[2, 1]
            gap_mm = (_skin(curves, x, y) - z) / ray[2]
            gap_mm = (_skin(curves, x + gap_mm * ray[0], y + gap_mm * ray[1]) - z) / ray[2]
            x, y, z = x + gap_mm * ray[0], y + gap_mm * ray[1], z + gap_mm * ray[2]
            _paint((x, y, z), ray, tubes, curves, swell, volume, grain, step_mm, echo, coat_at)
            total += echo

        contact = min(max((gel_mm - gap_mm) / 1.2, 0.0), 1.0) ** 2
        gap_mm = min(max(gap_mm, -11.0), 6.0)
        passed = contact / 3
        for row in range(rows):
            depth_mm = (row + 0.5) * step_mm
            t = depth_mm - gap_mm * (1 - max(1 - depth_mm / _SQUEEZE_MM, 0.0) ** 2)
            at = min(max(t / step_mm - 0.5, 0.0), steps - 1.001)
            n = int(at)
            value = total[n] + (at - n) * (total[n + 1] - total[n])
            coat = coat_at[int(at + 0.5)]
            px, py, pz = x + t * ray[0], y + t * ray[1], z + t * ray[2]

            # Sheets lie where a field that is long in y and thin in z crosses zero.
            under = pz - 0.7 * _skin(curves, px, py)
            tube = int(coats[coat, 0])
            tx, ty = px - forms[tube, 5], py - forms[tube, 6]
            field, patch = _noise(volume, grain + tx / 3.0, ty / 9.0 + 0.02 * under, under / 0.9)
            sheet = max(1 - 9 * field * field, 0.0) * max(patch - 0.1, 0.0)
            value = value * max(1 + coats[coat, 6] * patch, 0.15) + 3.5 * coats[coat, 5] * sheet
            real, imaginary = _noise(
                volume,
                (px + 0.11 * pz) / speckle[1],
                (py + 0.07 * px) / speckle[1] + speckle_grain,
                pz / speckle[2] + 0.21 * py,
            )
            value *= 1 + speckle[0] * (0.9 * math.sqrt(real**2 + imaginary**2) - 1)
            out[row, column] = value * passed
            # Sheets scatter some of the beam, which streaks the tissue under them.
            passed *= max(1 - (coats[coat, 4] + 0.12 * coats[coat, 5] * sheet) * step_mm, 0.0)
            if contact < 1 and depth_mm < 8:  # in air, the lens rings
                ringing = max(math.cos(4.2 * depth_mm), 0.0) * (1 - depth_mm / 8) ** 3
                out[row, column] += 3 * (1 - contact) * ringing
