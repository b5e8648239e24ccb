"""A depth camera's frame. Its axes are OpenCV's: x to the right, y down and z away."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image as Pillow
from pydantic import BaseModel, ConfigDict, Field, field_validator

from sonocue.arrays import Floats, Image
from sonocue.errors import InputError, one_line
from sonocue.scans.recording.setup import is_rigid

MOST_PIXELS_ACROSS = 4096
type _Row = tuple[float, float, float, float]


class Intrinsics(BaseModel):
    """Of the colour picture, free of distortion, to which the depth is aligned."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    width: int = Field(gt=0, le=MOST_PIXELS_ACROSS)
    height: int = Field(gt=0, le=MOST_PIXELS_ACROSS)
    fx: float = Field(ge=50, le=20_000)
    fy: float = Field(ge=50, le=20_000)
    cx: float = Field(ge=0, le=MOST_PIXELS_ACROSS)
    cy: float = Field(ge=0, le=MOST_PIXELS_ACROSS)
    depth_unit_mm: float = Field(default=1.0, gt=0)
    camera_to_tracker: tuple[_Row, _Row, _Row, _Row] | None = None

    @field_validator("camera_to_tracker")
    @classmethod
    def _is_rigid(cls, rows: tuple[_Row, ...] | None) -> tuple[_Row, ...] | None:
        if rows and not is_rigid(np.array(rows)):
            raise ValueError("it must be rigid and right-handed, row by row")
        return rows

    def rays(self, columns: Floats, rows: Floats) -> Floats:
        """The points that these pixels see at a depth of 1."""
        x, y = (columns - self.cx) / self.fx, (rows - self.cy) / self.fy
        return np.stack([x, y, np.ones_like(x)], axis=-1)

    def pixels(self, points: Floats) -> Floats:
        return np.asarray(
            points[..., :2] / points[..., 2:] * [self.fx, self.fy] + [self.cx, self.cy]
        )

    def require_size(self, what: str, shape: tuple[int, ...]) -> None:
        if shape != (self.height, self.width):
            raise InputError(
                f"The {what} is {'x'.join(map(str, shape[::-1]))}, and the intrinsics are for "
                f"{self.width}x{self.height}: align the depth to the colour picture, and give "
                "that picture's intrinsics."
            )


@dataclass(frozen=True)
class DepthFrame:
    depth: Floats  # along z, in the intrinsics' unit; zero or NaN where there is none
    intrinsics: Intrinsics

    def __post_init__(self) -> None:
        self.intrinsics.require_size("depth image", self.depth.shape)

    def points_about(self, pixel: Floats, radians: float, across: int) -> tuple[Floats, float]:
        """The measured points in a square about a pixel, and the solid angle that each covers.

        A fine camera is thinned to about `across` points a side, so that time does not grow.
        """
        lens = self.intrinsics
        reach = radians * np.array([lens.fx, lens.fy])
        step = max(1, int(2 * reach.min() / across))
        size = lens.width, lens.height
        left, top = np.clip(np.round(pixel - reach), 0, size).astype(int)
        right, bottom = np.clip(np.round(pixel + reach) + 1, 0, size).astype(int)
        window = self.depth[top:bottom:step, left:right:step]
        rows, columns = np.nonzero(np.isfinite(window) & (window > 0))
        depth_mm = window[rows, columns].astype(float) * lens.depth_unit_mm
        rays = lens.rays(left + float(step) * columns, top + float(step) * rows)
        return rays * depth_mm[:, None], step**2 / (lens.fx * lens.fy)


def read_rgbd(colour: Path, depth: Path, intrinsics: Intrinsics) -> tuple[Image, DepthFrame]:
    """The colour picture, in BGR, and its depth."""
    picture = np.asarray(_read("colour picture", colour, intrinsics).convert("RGB"))
    depths = _read("depth image", depth, intrinsics)
    if not depths.mode.startswith(("I", "F")):
        raise InputError(f"{depth} is a picture, not depths: save them as a 16-bit PNG.")
    frame = DepthFrame(np.asarray(depths, np.float32), intrinsics)
    return np.ascontiguousarray(picture[..., ::-1]), frame


def _read(what: str, path: Path, intrinsics: Intrinsics) -> Pillow.Image:
    with path.open("rb") as file:
        try:
            image = Pillow.open(file, formats=["PNG", "JPEG", "TIFF"])
            if image.size == (intrinsics.width, intrinsics.height):  # or it may be huge
                image.load()
        except (OSError, SyntaxError, ValueError, Pillow.DecompressionBombError) as error:
            raise InputError(
                f"Cannot read {path} ({one_line(error)}): give a PNG, JPEG or TIFF file."
            ) from error
    intrinsics.require_size(what, image.size[::-1])
    return image
