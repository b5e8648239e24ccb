"""One scan's frames compounded into a volume, which can be sliced where the probe never was."""

import math

import numpy as np
from scipy.ndimage import uniform_filter
from scipy.spatial import KDTree

from sonocue.arrays import Floats, Image, Ints, kernel
from sonocue.encoder.preprocess import Canvas

_MOST_VOXELS = 40_000_000  # a box of about 17 cm each way
_GAP_VOXELS = 7  # a gap between frames is bridged if it is narrower than this
_FAINT = 0.02  # the least weight at which a voxel counts as seen
_SLICE_MM = 1.4  # beyond this far from its plane, a recorded frame shows nothing of the tissue
_NEAREST = 20
_CHECKED = 100  # frames
_COMPOUNDED_WEIGHT = 0.01
_LANDMARKS = np.array([[-15, 0, 18, 1], [15, 0, 18, 1], [0, 0, 4, 1]]).T


class TooLargeError(Exception):
    pass


class Volume:
    def __init__(
        self, canvases: Image, poses: Floats, size_mm: tuple[float, float], canvas: Canvas
    ) -> None:
        """`size_mm` is the width and depth of the images."""
        rows, columns = canvas.shape
        self._canvases, self._slice_pixels = canvases, _SLICE_MM / canvas.pixel_mm
        # From a pixel's column, distance from the plane and row, to the probe's frame.
        self._to_probe = np.diag([-canvas.pixel_mm, canvas.pixel_mm, canvas.pixel_mm, 1])
        self._to_probe[:3, 3] = np.array([columns - 1, 0, 1]) * canvas.pixel_mm / 2
        margin = max(math.ceil((columns - size_mm[0] / canvas.pixel_mm) / 2), 0)
        self._inside = margin, columns - margin, min(int(size_mm[1] / canvas.pixel_mm), rows)

        corners = [[column, 0, row, 1] for column in (0, columns) for row in (0, rows)]
        reach = (poses @ self._to_probe @ np.transpose(corners))[:, :3] / canvas.pixel_mm
        low, high = reach.min(axis=(0, 2)) - 2, reach.max(axis=(0, 2)) + 2
        if np.prod(high - low) > _MOST_VOXELS:
            raise TooLargeError
        self._to_voxels = np.diag([*[1 / canvas.pixel_mm] * 3, 1])
        self._to_voxels[:3, 3] = -low
        planes = self._to_voxels @ poses @ self._to_probe
        self._from_voxels = np.linalg.inv(planes)
        # A frame serves a probe that is turned round just as well.
        self._poses = KDTree(_landmarks(np.concatenate([poses, poses * [-1, -1, 1, 1]])))

        sums = np.zeros((*np.ceil(high - low).astype(int), 2), np.float32)
        _spread(canvases, planes, self._inside, sums)
        sums += 0.3 * uniform_filter(sums, (*[_GAP_VOXELS] * 3, 1))
        seen = sums[..., 1] > _FAINT
        sums[..., 0] *= seen / np.maximum(sums[..., 1], _FAINT)
        sums[..., 1] = seen
        self._voxels = sums
        some = slice(None, None, 1 + len(planes) // _CHECKED)
        self.consistency = self._consistency(planes[some], canvases[some])

    def slices(self, placings: Floats) -> tuple[Floats, Floats]:
        """The canvas at each placing, and how much of each pixel any frame saw, from 0 to 1.

        A placing is an affine map from a probe's frame to the scan's. Compounding blurs, because
        tissue gives under the probe. So where frames from a similar pose pass close by, their own
        pixels are used.
        """
        planes = self._to_voxels @ placings @ self._to_probe
        nearest = self._poses.query(_landmarks(placings), np.arange(1, _NEAREST + 1))[1]
        nearest %= len(self._canvases)
        to_nearest = self._from_voxels[nearest] @ planes[:, None]
        out = np.empty((2, len(planes), *self._canvases.shape[1:]), np.float32)
        _slice(self._voxels, planes, out)
        _sharpen(self._canvases, nearest, to_nearest, self._inside, self._slice_pixels, out[0])
        return out[0], out[1]

    def _consistency(self, planes: Floats, canvases: Image) -> float:
        """How well the volume gives its frames back, which it cannot if the poses are wrong."""
        out, (left, right, bottom) = np.empty((2, *canvases.shape), np.float32), self._inside
        _slice(self._voxels, planes, out)
        both = np.stack([out[0], canvases])[..., :bottom, left:right]
        detail = uniform_filter(both, (1, 1, 3, 3)) - uniform_filter(both, (1, 1, 15, 15))
        return float(np.corrcoef(detail.reshape(2, -1))[0, 1])


def _landmarks(poses: Floats) -> Floats:
    return np.asarray((poses @ _LANDMARKS)[:, :3].reshape(len(poses), -1))


@kernel
def _at(plane: Floats, row: int, column: int) -> tuple[float, float, float]:
    return (
        plane[0, 0] * column + plane[0, 2] * row + plane[0, 3],
        plane[1, 0] * column + plane[1, 2] * row + plane[1, 3],
        plane[2, 0] * column + plane[2, 2] * row + plane[2, 3],
    )


@kernel
def _share(at: float, further: int) -> float:
    """The weight of the cell at or after a position, in linear interpolation."""
    return at - int(at) if further else 1 - at + int(at)


@kernel
def _spread(canvases: Image, planes: Floats, inside: tuple[int, int, int], sums: Floats) -> None:
    left, right, bottom = inside
    for canvas, plane in zip(canvases, planes):  # noqa: B905, as Numba has no strict
        # Where the probe has lifted off the skin, a column is dark and says nothing of the tissue.
        echoes = canvas[bottom // 4 : bottom].sum(axis=0) + 1.0
        trust = np.minimum(echoes / (0.6 * np.median(echoes[left:right])), 1.0) ** 4
        for column in range(left, right):
            for row in range(bottom):
                x, y, z = _at(plane, row, column)
                for i, j, k in np.ndindex(2, 2, 2):
                    weight = trust[column] * _share(x, i) * _share(y, j) * _share(z, k)
                    sums[int(x) + i, int(y) + j, int(z) + k, 0] += weight * canvas[row, column]
                    sums[int(x) + i, int(y) + j, int(z) + k, 1] += weight


@kernel
def _slice(voxels: Floats, planes: Floats, out: Floats) -> None:
    wide, long, deep, _ = voxels.shape
    for n, row, column in np.ndindex(out.shape[1], out.shape[2], out.shape[3]):
        x, y, z = _at(planes[n], row, column)
        grey = seen = 0.0
        if 0 <= x < wide - 1 and 0 <= y < long - 1 and 0 <= z < deep - 1:
            for i, j, k in np.ndindex(2, 2, 2):
                weight = _share(x, i) * _share(y, j) * _share(z, k)
                grey += weight * voxels[int(x) + i, int(y) + j, int(z) + k, 0]
                seen += weight * voxels[int(x) + i, int(y) + j, int(z) + k, 1]
        out[0, n, row, column], out[1, n, row, column] = grey / max(seen, 1e-6), seen


@kernel
def _sharpen(
    canvases: Image,
    nearest: Ints,
    to_nearest: Floats,
    inside: tuple[int, int, int],
    thickness: float,
    out: Floats,
) -> None:
    left, right, bottom = inside
    for n, greys in enumerate(out):
        weights = np.full(greys.shape, _COMPOUNDED_WEIGHT, np.float32)
        greys *= _COMPOUNDED_WEIGHT
        for rank in range(nearest.shape[1]):
            canvas, plane = canvases[nearest[n, rank]], to_nearest[n, rank]
            for row, column in np.ndindex(greys.shape):
                x, off, z = _at(plane, row, column)
                if abs(off) < thickness and left <= x < right - 1 and -1 < z < bottom - 1:
                    weight = (1 - (off / thickness) ** 2) ** 4 / (1 + rank)
                    for i, k in np.ndindex(2, 2):
                        share = weight * _share(x, i) * _share(max(z, 0.0), k)
                        greys[row, column] += share * canvas[int(z) + k, int(x) + i]
                    weights[row, column] += weight
        greys /= weights
