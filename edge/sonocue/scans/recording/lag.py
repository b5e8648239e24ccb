"""How far the video runs behind the tracker.

Two things in the image follow the probe: it changes most when the probe moves most, and the tissue
drifts sideways as the probe slides. The lag is the shift in time at which they follow best.
"""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.stats import rankdata

from sonocue.arrays import Floats, Ints
from sonocue.encoder.preprocess import Canvas
from sonocue.scans.recording.take import Take

LAGS_S = np.arange(-0.2, 0.6001, 0.002)
_FEWEST_PAIRS, _MOST_PAIRS = 60, 3000
_APART, _NEIGHBOURS_S = 3, 0.5  # frames; any closer, and the pulse outweighs a slow hand
_SMOOTH_S = 0.025  # or the lags at which interpolation averages the tracker's noise would win
_POINTS_MM = np.array([[-12, 0, 10, 1], [12, 0, 10, 1], [0, 0, 28, 1]]).T  # in the image
_LEAST_FIT = 0.6  # which one correlation of 0.7 gives
_RIVAL_S, _RIVAL_FIT = 0.1, 0.2  # any lag this far from the best must fit this much worse
_HALVES_S = 0.025


@dataclass(frozen=True)
class Pairs:
    """Neighbouring frames, and what the images alone say happened between them."""

    times_s: Floats  # (pair, 2)
    change: Floats
    shift: Floats  # of the tissue, towards higher columns


def neighbours(take: Take) -> Pairs:
    """Only those that are tracked whatever the lag, and no more than are needed."""
    before_s, after_s = take.times_s[:-_APART], take.times_s[_APART:]
    earliest_s, latest_s = before_s - LAGS_S[-1], after_s - LAGS_S[0]
    usable = (after_s - before_s < _NEIGHBOURS_S) & take.poses_at(earliest_s)[1]
    usable &= take.gaps_before(earliest_s) == take.gaps_before(latest_s)
    usable &= latest_s < take.pose_times_s.max(initial=-np.inf)
    usable &= (take.sizes_mm[:-_APART] == take.sizes_mm[_APART:]).all(axis=1)
    firsts: Ints = np.flatnonzero(usable)
    firsts = firsts[:: len(firsts) // _MOST_PAIRS + 1]

    @lru_cache(maxsize=2 * _APART + 1)
    def smooth(frame: int) -> Floats:
        canvas = Canvas().fit(take.image(frame), tuple(take.sizes_mm[frame]))
        return np.asarray(cv2.GaussianBlur(canvas.astype(np.float32), (0, 0), 1.0), np.float32)

    change, shift = np.zeros((2, len(firsts)))
    for n, first in enumerate(firsts):
        before, after = smooth(first), smooth(first + _APART)
        slope, difference = np.gradient(before + after, axis=1) / 2, after - before
        change[n] = np.abs(difference).mean()
        shift[n] = -(slope * difference).sum() / ((slope**2).sum() + 1e-6)
    return Pairs(np.column_stack([before_s[firsts], after_s[firsts]]), change, shift)


def estimate_lag_s(take: Take, pairs: Pairs) -> float | None:
    """None unless one lag fits well, no other does, and each half of the recording agrees."""
    if len(pairs.change) < _FEWEST_PAIRS:
        return None
    points = take.poses[:, :3] @ _POINTS_MM
    steps = np.diff(points.mean(axis=2), axis=0, prepend=0)
    slid = np.cumsum((steps * take.poses[:, :3, 0]).sum(axis=1))
    width = _SMOOTH_S / np.median(np.diff(take.pose_times_s))
    *tracks, slid = gaussian_filter1d(np.vstack([points.reshape(-1, 9).T, slid]), width)

    def travel(track: Floats) -> Floats:
        """(lag, pair)"""
        ends = (np.interp(t - LAGS_S[:, None], take.pose_times_s, track) for t in pairs.times_s.T)
        return np.asarray(-np.subtract(*ends))

    signs = (sum(travel(track) ** 2 for track in tracks), pairs.change), (travel(slid), pairs.shift)
    half = len(pairs.change) // 2
    whole, *halves = (
        np.sum([_fit(np.asarray(told)[:, part], seen[part]) for told, seen in signs], axis=0)
        for part in (slice(None), slice(half), slice(half, None))
    )
    best = whole.argmax()
    distance_s = np.abs(LAGS_S - LAGS_S[best])
    clear = (
        whole[best] > _LEAST_FIT
        and 0 < best < len(LAGS_S) - 1
        and whole[best] - whole[distance_s > _RIVAL_S].max() > _RIVAL_FIT
        and all(distance_s[part.argmax()] < _HALVES_S for part in halves)
    )
    return float(LAGS_S[best]) if clear else None


def is_mirrored(take: Take, pairs: Pairs, lag_s: float) -> bool:
    """Columns run along -x, so tissue drifts to higher ones as the probe moves to its marker."""
    if len(pairs.shift) < _FEWEST_PAIRS:
        return False
    before, after = (take.poses_at(times_s - lag_s)[0] for times_s in pairs.times_s.T)
    along_x = (np.linalg.inv(before) @ after @ _POINTS_MM)[:, 0].mean(axis=1)
    return bool(_correlation(along_x, pairs.shift) < -0.5)


def _fit(rows: Floats, other: Floats) -> Floats:
    """Fits add up as log-likelihoods do, so the sign that the motion shows better counts more."""
    return np.asarray(-np.log(1.02 - np.maximum(_correlation(rows, other), 0) ** 2))


def _correlation(rows: Floats, other: Floats) -> Floats:
    """Of ranks, because the image's change levels off as the motion grows."""
    rows, other = rankdata(rows, axis=-1), rankdata(other)
    rows, other = rows - rows.mean(axis=-1, keepdims=True), other - other.mean()
    scale = np.linalg.norm(rows, axis=-1) * np.linalg.norm(other)
    return np.asarray(rows @ other / (scale + 1e-12))
