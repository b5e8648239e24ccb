"""A stereo depth camera's view of a subject's skin, and someone who clicks on its landmarks."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from sonocue.arrays import Floats, Image
from sonocue.errors import InputError
from sonocue.geometry import to_matrix
from sonocue.phantom.skin import HOLLOW_LEVEL_MM, Skin
from sonocue.phantom.subject import Subject
from sonocue.scans.recording.setup import read_model
from sonocue.tracked.placement import Pixels, Placer
from sonocue.tracked.rgbd import DepthFrame, Intrinsics
from sonocue.tracked.rules import SHIPPED_RULES, Rules

CLICK_MM = 2.0  # SD, each way across the picture
_FOCAL_WIDTHS = 0.95  # a field of 55 degrees
# The stereo pair matches at a resolution of its own, whatever the colour picture's.
_BASELINE_MM, _STEREO_FOCAL_PX, _DISPARITY_SD_PX, _DISPARITY_STEP_PX = 50.0, 600.0, 0.1, 1 / 32
_STEREO_WIDTH_PX = _STEREO_FOCAL_PX / _FOCAL_WIDTHS
_HALF_WIDTH_MM, _LEVELS_MM, _COUCH_MM = 75.0, (-150.0, 75.0), 110.0
_RETAKES = 8


@dataclass(frozen=True)
class Shot:
    """The neck's frame stands for the tracker's."""

    frame: DepthFrame
    clicks: Pixels


@cache
def shipped_rules() -> Rules:
    return read_model(Rules, SHIPPED_RULES)


def placed(subject: Subject, task: str, rng: np.random.Generator) -> Floats:
    """Where placement has the probe first touch the skin. A refused picture is taken again."""
    placer = Placer(shipped_rules(), subject.side, task)
    for _ in range(_RETAKES):
        shot = shoot(subject.skin, rng)
        with suppress(InputError):
            return placer.pose(shot.frame, shot.clicks)
    raise RuntimeError(f"Placement refused {_RETAKES} pictures of one neck.")


def landmarks(skin: Skin) -> dict[str, Floats]:
    """The same for one neck every time. Only the jaw's level is tied to what lies beneath."""
    rng = np.random.default_rng(np.array([skin.curve_medial, skin.curve_lateral]).view(np.uint64))
    # The neck's frame is centred on the artery, which nobody can see: so they all stray together.
    aside_mm = rng.normal(0, 4)
    midline_mm = aside_mm + rng.normal(-34, 3)
    places = {
        "jaw_angle": (aside_mm + rng.normal(14, 4), skin.jaw_mm + rng.normal(3, 2)),
        "larynx": (midline_mm, np.clip(rng.normal(-10, 9), -35, skin.jaw_mm)),
        "sternal_notch": (midline_mm + rng.normal(0, 3), np.clip(rng.normal(-90, 12), -120, -65)),
    }
    return {name: on_skin(skin, skin.lateral * x, y)[:3, 3] for name, (x, y) in places.items()}


def on_skin(skin: Skin, around_mm: float, along_mm: float) -> Floats:
    """Square on the skin in short axis, touching without pressing."""
    pose = skin.pose(np.array([around_mm, along_mm, 0, 0, 0]))
    pose[:3, 3] -= skin.indent_mm * pose[:3, 2]
    return pose


def shoot(skin: Skin, rng: np.random.Generator, size: tuple[int, int] = (640, 480)) -> Shot:
    lens = aim(skin, rng, size)
    to_camera, clicks = np.linalg.inv(np.array(lens.camera_to_tracker)), {}
    for name, point in landmarks(skin).items():
        seen = to_camera[:3] @ [*point, 1] + [*rng.normal(0, CLICK_MM, 2), 0]
        column, row = lens.pixels(seen).tolist()
        clicks[name] = column, row
    return Shot(DepthFrame(_measured(true_depth_mm(skin, lens), rng), lens), clicks)


def aim(skin: Skin, rng: np.random.Generator, size: tuple[int, int] = (640, 480)) -> Intrinsics:
    """A camera 35 to 60 cm away, up to 25 degrees off square, and roughly on the neck."""
    middle = np.array([-10 * skin.lateral, -35, 0]) + rng.uniform(-15, 15, 3)
    facing = to_matrix(np.array([*middle, *rng.uniform(-25, 25, 2), 0]))
    back = to_matrix(np.array([0, 0, -rng.uniform(350, 600), 0, 0, 180 + rng.uniform(-30, 30)]))
    width, height = size
    focal = _FOCAL_WIDTHS * width
    return Intrinsics(
        width=width,
        height=height,
        fx=focal,
        fy=focal,
        cx=(width - 1) / 2,
        cy=(height - 1) / 2,
        camera_to_tracker=(facing @ back).tolist(),
    )


def true_depth_mm(skin: Skin, lens: Intrinsics) -> Floats:
    """Each ray meets one half of the skin or the other, both quadrics, or else the couch."""
    pose = np.array(lens.camera_to_tracker, np.float32)
    across = (np.arange(lens.width, dtype=np.float32) - lens.cx) / lens.fx
    down = (np.arange(lens.height, dtype=np.float32)[:, None] - lens.cy) / lens.fy
    dx, dy, dz = (right * across + (below * down + ahead) for right, below, ahead in pose[:3, :3])
    (x, y, z), along = pose[:3, 3], np.float32(skin.curve_along)
    up = y - HOLLOW_LEVEL_MM
    depth = np.maximum((_COUCH_MM - z) / dz, 0)
    for sign, curve in ((skin.lateral, skin.curve_lateral), (-skin.lateral, skin.curve_medial)):
        a = curve * dx * dx - along * dy * dy
        b = 2 * curve * x * dx - 2 * along * up * dy - dz
        c = curve * x * x - along * up * up - z
        with np.errstate(invalid="ignore", divide="ignore"):
            hit = 2 * c / (np.sqrt(b * b - 4 * a * c) - b)
            out, level = sign * (x + hit * dx), y + hit * dy
        inside = (out >= 0) & (out < _HALF_WIDTH_MM)
        np.copyto(depth, hit, where=inside & (level > _LEVELS_MM[0]) & (level < _LEVELS_MM[1]))
    return np.asarray(depth)


def picture(skin: Skin, lens: Intrinsics) -> Image:
    """The colour picture, in BGR: skin lit from the camera, with a dimple at each landmark."""
    rows, columns = np.indices((lens.height, lens.width), float)
    pose = np.array(lens.camera_to_tracker)
    rays = lens.rays(columns, rows) @ pose[:3, :3].T
    points = pose[:3, 3] + rays * true_depth_mm(skin, lens)[..., None]
    normals = np.cross(np.gradient(points, axis=1), np.gradient(points, axis=0))
    light = np.abs(normals @ pose[:3, 2]) / np.linalg.norm(normals, axis=-1)
    for point in landmarks(skin).values():
        light *= 1 - 0.4 * np.exp(-((points - point) ** 2).sum(axis=-1) / 18)
    colours = np.where(points[..., 2:] > _COUCH_MM - 1, [110, 85, 60], [140, 165, 215])
    return np.asarray(colours * light[..., None], np.uint8)


def _measured(depth_mm: Floats, rng: np.random.Generator) -> Floats:
    """Errors are in disparity, so they grow with the square of the distance."""
    height, width = depth_mm.shape

    def field(grain_px: int) -> Floats:
        """Noise with an SD of about 1, alike over so many of the stereo pair's pixels."""
        across = round(_STEREO_WIDTH_PX / grain_px)
        coarse = rng.standard_normal((across * height // width, across), np.float32)
        fine = cv2.resize(coarse / 0.86, (width, height), interpolation=cv2.INTER_CUBIC)
        return np.asarray(fine, np.float32)

    product = _BASELINE_MM * _STEREO_FOCAL_PX
    disparity = product / depth_mm + _DISPARITY_SD_PX * (0.8 * field(3) + 0.6 * field(16))
    steps = np.round(disparity / _DISPARITY_STEP_PX)
    measured = np.round(product / _DISPARITY_STEP_PX / steps)
    # Matching fails in specks, in patches where skin shines, and beside every edge.
    spread = cv2.morphologyEx(depth_mm, cv2.MORPH_GRADIENT, np.ones((width // 128 | 1,) * 2))
    measured[(field(3) > 1.9) | (field(20) > 1.7) | (spread > 12)] = 0
    return np.asarray(measured)
