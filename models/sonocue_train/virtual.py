"""Virtual subjects: a scanned one stretched, perhaps mirrored, and scanned again along a new path.

An affine map takes planes to planes, so the labelled poses carry over, and with them every goal.
"""

from dataclasses import dataclass

import numpy as np
from scipy.stats import loguniform

from sonocue.arrays import Floats, Image
from sonocue.encoder.preprocess import Canvas
from sonocue.geometry import to_matrix
from sonocue_train.goals import Marks, middle
from sonocue_train.volume import Volume

FRAMES = 250  # of each virtual subject
_SIZE = 0.13  # the deviation of the logarithm of its scale
_SHAPE = np.array([[0.06, 0.06, 0], [0.04, 0.08, 0], [0, 0, 0.06]])  # none tilts the skin
_NUDGE = np.array([2.5, 2.5, 0.0, 4.0, 2.5, 8.0])
_NUDGE_SIZES = (0.2, 2.2)
_FROM_MARKS = 0.3  # of the frames; the others are nudged from anywhere in the scan
_LEAST_SEEN = 0.95  # of a slice's pixels
_WIDTHS = (0.88, 1.15)  # as shares of the scan's own


@dataclass(frozen=True)
class Virtual:
    canvases: Image
    poses: Floats
    marks: Marks


class Original:
    """A scan, in a frame of its own: the skin lies about z = 0, and x is the first view's."""

    def __init__(
        self,
        canvases: Image,
        poses: Floats,
        marks: Marks,
        size_mm: tuple[float, float],
        canvas: Canvas,
    ) -> None:
        own = middle(poses)
        own[:3, 0] = middle(marks[min(marks)])[:3, 0]
        own[:3, 1] = _unit(np.cross(own[:3, 2], own[:3, 0]))
        own[:3, 0] = np.cross(own[:3, 1], own[:3, 2])
        self._poses = np.linalg.inv(own) @ poses
        self._marks = {view: np.linalg.inv(own) @ shown for view, shown in marks.items()}
        self.volume = Volume(canvases, self._poses, size_mm, canvas)
        contacts = self._poses[:, :3, 3]
        self._skin = np.linalg.lstsq(_quadratic(contacts), contacts[:, 2], rcond=1e-6)[0]
        self._pixels = np.minimum(size_mm, (canvas.width_mm, canvas.depth_mm)) / canvas.pixel_mm

    def rescanned(self, flips: Floats | None, rng: np.random.Generator) -> Virtual:
        """With `flips`, as the other side."""
        warp, scale = np.eye(4), np.exp(_SIZE * rng.standard_normal())
        warp[:3, :3] = scale * (np.eye(3) + _SHAPE * rng.standard_normal((3, 3)))
        poses, marks = self._path(rng), self._marks
        if flips is not None:
            warp[:, 0] *= -1
            turns = np.array([middle(shown)[:3, 0] for shown in marks.values()])
            poses = poses @ flips[list(marks)][(poses[:, :3, 0] @ turns.T).argmax(axis=1)]
            marks = {view: shown @ flips[view] for view, shown in marks.items()}
        poses = _rigid(warp @ poses)

        greys, seen = self.volume.slices(np.linalg.inv(warp) @ poses)
        columns, rows = self._pixels * [rng.uniform(*_WIDTHS), scale]
        margin = max(round((greys.shape[2] - columns) / 2), 0)
        shown = np.s_[:, : int(rows) - 2, margin : greys.shape[2] - margin]
        canvases = np.zeros(greys.shape, np.uint8)
        canvases[shown] = (greys * (seen > 0.1))[shown].round()
        whole = seen[shown].mean(axis=(1, 2)) >= _LEAST_SEEN
        warped = {view: _rigid(warp @ own) for view, own in marks.items()}
        return Virtual(canvases[whole], poses[whole], warped)

    def _path(self, rng: np.random.Generator) -> Floats:
        """Recorded poses, each nudged and put back on the skin."""
        marked = np.concatenate(list(self._marks.values()))
        count = round(_FROM_MARKS * FRAMES)
        rows = np.sort(rng.integers(len(self._poses), size=FRAMES - count))
        starts = np.concatenate(
            [self._poses[rows], marked[np.sort(rng.choice(len(marked), count))]]
        )
        sizes = loguniform.rvs(*_NUDGE_SIZES, size=(FRAMES, 1), random_state=rng)
        sizes[-count:] /= 2
        # Turning about a point in the tissue keeps what is there in the image.
        pivots = to_matrix(np.outer(rng.uniform(0, 25, FRAMES), [0, 0, 1, 0, 0, 0]))
        nudges = to_matrix(sizes * _NUDGE * rng.standard_normal((FRAMES, 6)))
        poses = starts @ pivots @ nudges @ np.linalg.inv(pivots)
        rise = (_quadratic(poses[:, :3, 3]) - _quadratic(starts[:, :3, 3])) @ self._skin
        poses[:, 2, 3] = starts[:, 2, 3] + rise
        return np.asarray(poses)


def _quadratic(points: Floats) -> Floats:
    x, y = points[:, 0], points[:, 1]
    return np.column_stack([np.ones(len(x)), x, y, x * x, x * y, y * y])


def _rigid(placings: Floats) -> Floats:
    """The poses with the same planes and the same points of contact."""
    poses = placings.copy()
    x, z = _unit(placings[:, :3, 0]), placings[:, :3, 2]
    y = _unit(np.cross(z, x))
    poses[:, :3, :3] = np.stack([x, y, np.cross(x, y)], axis=-1)
    return poses


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))
