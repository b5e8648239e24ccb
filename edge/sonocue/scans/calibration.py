"""Our probe frame, derived from where a calibration puts the image."""

from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from scipy.spatial.transform import Rotation

from sonocue.arrays import Floats, Image
from sonocue.errors import InputError
from sonocue.scans.rigid import are_rigid
from sonocue.screen.box import Box, Size
from sonocue.screen.gate import Picture
from sonocue.screen.profile import SIZE_MM, SMALLEST_IMAGE
from sonocue.table import folded

BAD_POSE = "invalid pose"
NOT_RIGID = "non-rigid pose"
_RIGID_WITHIN = 0.02
_MOST_SHEAR_DEG = 5.0
_MOST_BYTES = 4 << 20


@dataclass(frozen=True)
class Layout:
    """How a file's pixels become a picture, and where its probe frame is."""

    region: Box
    steps: tuple[int, int]  # for rows and columns: -1 where they run the other way to ours
    size_mm: tuple[float, float]
    probe_to_sensor: Floats

    def picture(self, stored: Image) -> Picture:
        image = stored[self.region.pixels][:: self.steps[0], :: self.steps[1]]
        return Picture(np.ascontiguousarray(image), self.size_mm)


def lay_out(
    pixel_to_sensor: Floats, size: Size, region: Box, marker_left: bool, face_up: bool
) -> Layout:
    """`pixel_to_sensor` places the centre of the stored pixel (column, row), counted from 0."""
    if not region.fits(size) or min(region.width, region.height) < SMALLEST_IMAGE:
        raise InputError(
            f"The region {region} is not an image of {SMALLEST_IMAGE} pixels or more each way "
            f"inside its {size[0]}x{size[1]} frames: check --region and the calibration."
        )
    steps = (1 if face_up else -1, 1 if marker_left else -1)
    x, z = -steps[1] * pixel_to_sensor[:3, 0], steps[0] * pixel_to_sensor[:3, 1]
    across_mm, down_mm = np.linalg.norm([x, z], axis=1).tolist()
    size_mm = round(across_mm * region.width, 4), round(down_mm * region.height, 4)
    if not all(SIZE_MM[0] <= mm <= SIZE_MM[1] for mm in size_mm):
        raise InputError(
            f"The calibration makes the image {size_mm[0]:.3g} by {size_mm[1]:.3g} mm: "
            "give the one for this probe and depth, from pixels to millimetres."
        )
    x, z = x / across_mm, z / down_mm
    if abs(x @ z) > np.sin(np.radians(_MOST_SHEAR_DEG)):
        raise InputError("The calibration's rows and columns are not square: calibrate again.")
    # The third column is ignored: no pixel depends on it, and some calibrations have it reversed.
    frame = np.eye(4)
    frame[:3, :3] = np.column_stack([x, np.cross(z, x), z])
    face = region.top if face_up else region.bottom
    frame[:, 3] = pixel_to_sensor @ [region.centre[0] - 0.5, face - 0.5, 0, 1]
    return Layout(region, steps, size_mm, squared(frame[None])[0])


def squared(matrices: Floats) -> Floats:
    """The nearest exactly rigid transforms."""
    exact = np.tile(np.eye(4), (len(matrices), 1, 1))
    exact[:, :3, :3] = Rotation.from_matrix(matrices[:, :3, :3]).as_matrix()
    exact[:, :3, 3] = matrices[:, :3, 3]
    return exact


def screened(matrices: Floats) -> tuple[Floats, list[str]]:
    """Each pose, and its fault or an empty string. One with a fault is the identity."""
    rigid, known = are_rigid(matrices, _RIGID_WITHIN), np.isfinite(matrices).all(axis=(1, 2))
    faults = np.where(rigid, "", np.where(known, NOT_RIGID, BAD_POSE))
    return squared(np.where(rigid[:, None, None], matrices, np.eye(4))), faults.tolist()


def parse_matrix(text: str) -> Floats:
    """Sixteen numbers, row by row. Anything else gives NaN."""
    try:
        return np.array(text.split(), float).reshape(4, 4)
    except ValueError:
        return np.full((4, 4), np.nan)


def read_plus_calibration(path: Path) -> tuple[dict[str, Floats], Box | None]:
    """Image to each frame that is fixed to it, and the part of the image that PLUS would use."""
    try:
        root = ElementTree.fromstring(_small(path))
        links = [
            (link.attrib["From"], link.attrib["To"], parse_matrix(link.get("Matrix", "")))
            for link in root.iterfind(".//CoordinateDefinitions/Transform[@From][@To]")
        ]
        last = {(start, end): matrix for start, end, matrix in links}
        for start, end, matrix in links:
            if not np.array_equal(matrix, last[start, end], equal_nan=True):
                raise ValueError(f"it has two Transforms from {start} to {end}")
        fixed: dict[str, Floats] = {"Image": np.eye(4)}
        for start, end, matrix in links * len(links[:8]):
            if start in fixed and end not in fixed:
                fixed[end] = matrix @ fixed[start]
            elif end in fixed and start not in fixed:
                fixed[start] = np.linalg.inv(matrix) @ fixed[end]
        del fixed["Image"]
        if not fixed or not np.isfinite(list(fixed.values())).all():
            raise ValueError("it has no Transform of 16 numbers from Image")
        found = root.find(".//VolumeReconstruction[@ClipRectangleOrigin][@ClipRectangleSize]")
        if found is None:
            return fixed, None
        left, top, *_ = map(int, found.attrib["ClipRectangleOrigin"].split())
        width, height, *_ = map(int, found.attrib["ClipRectangleSize"].split())
        return fixed, Box(left, top, width, height) if width > 0 and height > 0 else None
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(
            f"{path} is not a PLUS calibration ({error}): give the XML that fCal saved."
        ) from error


def read_tusrec_calibration(path: Path) -> Floats:
    """Pixels to millimetres, then image to tool: each is four lines of four numbers."""
    rows = []
    for line in folded(_small(path).decode("utf-8-sig", "replace")).replace('"', "").splitlines():
        cells = line.replace(",", "." if ";" in line else " ").replace(";", " ").split()
        try:
            rows.append([float(cell) for cell in cells])
        except ValueError:
            continue  # a title
    rows = [row for row in rows if len(row) == 4 and np.isfinite(row).all()]
    if len(rows) != 8:
        raise InputError(
            f"{path} has {len(rows)} rows of four plain numbers, where two 4x4 matrices have 8: "
            "give TUS-REC's calib_matrix.csv."
        )
    return np.reshape(rows, (2, 4, 4))


def _small(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_MOST_BYTES)
