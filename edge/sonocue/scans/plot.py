"""A contact sheet: for each scan, some frames, the probe's path, its motion and its labels."""

from pathlib import Path

import cv2
import numpy as np

from sonocue.arrays import Floats, Image
from sonocue.geometry import motion_between
from sonocue.scans.format import Scan, read_scan
from sonocue.scans.summary import Summary

MOST_SCANS = 40
_CELL, _GAP, _TITLE, _FRAMES, _CHART, _STRIP = 150, 10, 26, 3, 420, 14
_WIDTH = (_FRAMES + 1) * (_CELL + _GAP) + _CHART + 2 * _GAP
_MOST_POINTS = 4000
_INK, _PAPER, _FAINT = (40, 40, 40), 255, (205, 205, 205)
# Okabe and Ito's colours, which colour-blind readers can tell apart, as BGR.
_COLOURS = [
    *((0, 159, 230), (233, 180, 86), (115, 158, 0), (178, 114, 0)),
    *((0, 94, 213), (167, 121, 204), (66, 228, 240)),
]

type Colour = tuple[int, int, int]


def plot(root: Path, summary: Summary) -> bytes:
    """A PNG of up to MOST_SCANS scans, spread evenly over the folder."""
    views = summary.protocol.views if summary.protocol else {}
    colours = {view: _COLOURS[index % len(_COLOURS)] for index, view in enumerate(views)}
    colours |= {"no_view": _INK, "unlabelled": _FAINT}
    chosen = np.unique(np.linspace(0, len(summary.scans) - 1, MOST_SCANS).round().astype(int))
    rows = _legend(colours)
    for entry in (summary.scans[index] for index in chosen if summary.scans):
        origin = "simulated" if entry.simulated else "real"
        size = "{:.0f}x{:.0f} mm".format(*entry.size_mm)
        title = f"{entry.name}: {entry.side}, {origin}, {entry.frames} frames of {size}"
        rows.append(_row(read_scan(root / entry.name), title, list(colours.values())))
    return cv2.imencode(".png", np.vstack(rows))[1].tobytes()


def _legend(colours: dict[str, Colour]) -> list[Image]:
    rows, left = [_blank(_TITLE, _WIDTH)], _GAP
    for name, colour in colours.items():
        width = 36 + cv2.getTextSize(name, cv2.FONT_HERSHEY_SIMPLEX, 0.45, 1)[0][0]
        if left + width > _WIDTH:
            rows, left = [*rows, _blank(_TITLE, _WIDTH)], _GAP
        rows[-1][9:21, left : left + 12] = colour
        _write(rows[-1], name, left + 16, 20)
        left += width
    return rows


def _row(scan: Scan, title: str, colours: list[Colour]) -> Image:
    shown = np.linspace(0, len(scan.images) - 1, _FRAMES).astype(int)
    marks = np.array(colours, np.uint8)[np.clip(scan.labels, -1, len(colours) - 2)]
    cells = [_frame(scan.images[index], scan.info.size_mm) for index in shown]
    cells += [_path(scan, marks), _chart(scan, marks)]
    heading = _blank(_TITLE, _WIDTH)
    _write(heading, title, _GAP, 19)
    gap = _blank(_CELL, _GAP)
    return np.vstack([heading, np.hstack([gap, *(part for c in cells for part in (c, gap))])])


def _frame(image: Image, size_mm: tuple[float, float]) -> Image:
    width, height = (max(round(_CELL * mm / max(size_mm)), 1) for mm in size_mm)
    cell = _blank(_CELL, _CELL)
    cell[:height, :width] = cv2.resize(image, (width, height), None, 0, 0, cv2.INTER_AREA)[
        ..., None
    ]
    cv2.circle(cell, (7, 7), 4, _COLOURS[0], -1, cv2.LINE_AA)  # the marker's side
    return cell


def _path(scan: Scan, marks: Image) -> Image:
    """Over the skin, as seen from the cable's end in the first frame."""
    path_mm = (np.linalg.inv(scan.poses[0]) @ scan.poses)[:, :2, 3]
    span_mm = max(float(np.ptp(path_mm, axis=0).max()), 1.0)
    middle_mm = (path_mm.min(axis=0) + path_mm.max(axis=0)) / 2
    points = ((middle_mm - path_mm) * (_CELL - 36) / span_mm + _CELL / 2).astype(np.int32)
    cell = _blank(_CELL, _CELL)
    cv2.polylines(cell, [points], False, _FAINT, 1, cv2.LINE_AA)
    labelled = np.flatnonzero(scan.labels >= 0)
    for index in labelled[np.argsort(-scan.labels[labelled])]:  # views over no_view
        cv2.circle(cell, points[index].tolist(), 2, marks[index].tolist(), -1)
    _write(cell, f"path, {span_mm:.0f} mm across", 2, _CELL - 3, 0.4)
    return cell


def _chart(scan: Scan, marks: Image) -> Image:
    """Distance and turn from the first frame, where a tracker's jumps stand out. Labels below."""
    step = -(-len(scan.poses) // _MOST_POINTS)
    motions = motion_between(scan.poses[0], scan.poses[::step])
    times_s = scan.times_s - scan.times_s.min()
    columns = (times_s / max(times_s.max(), 1e-9) * (_CHART - 2)).astype(np.int32)
    cell, height = _blank(_CELL, _CHART), (_CELL - _STRIP) // 2
    for index, words in enumerate(("moved up to {:.0f} mm", "turned up to {:.0f} deg")):
        sizes: Floats = np.linalg.norm(motions[:, 3 * index : 3 * index + 3], axis=1)
        rows = (index + 1) * height - 4 - sizes / max(float(sizes.max()), 1) * (height - 20)
        line = np.column_stack([columns[::step], rows]).astype(np.int32)
        cv2.polylines(cell, [line], False, _INK, 1, cv2.LINE_AA)
        _write(cell, words.format(sizes.max()), 0, index * height + 11, 0.4)
    _write(cell, f"over {times_s.max():.1f} s", _CHART - 90, 11, 0.4)
    cell[-_STRIP:] = _FAINT
    ends = np.maximum(np.append(columns[1:], _CHART), columns + 2)
    for frame in np.flatnonzero(scan.labels >= 0):
        cell[-_STRIP:, columns[frame] : ends[frame]] = marks[frame]
    return cell


def _blank(height: int, width: int) -> Image:
    return np.full((height, width, 3), _PAPER, np.uint8)


def _write(image: Image, text: str, left: int, base: int, scale: float = 0.45) -> None:
    cv2.putText(image, text, (left, base), cv2.FONT_HERSHEY_SIMPLEX, scale, _INK, 1, cv2.LINE_AA)
