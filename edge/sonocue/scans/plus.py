"""PLUS sequence files, with their XML calibration."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sonocue.arrays import Floats
from sonocue.errors import InputError
from sonocue.scans.calibration import (
    Layout,
    lay_out,
    parse_matrix,
    read_plus_calibration,
    screened,
)
from sonocue.scans.sequence import Sequence, read_sequence
from sonocue.scans.source import BAD_IMAGE, Options, Source, Tracked, scan_name
from sonocue.screen.box import Box

_TRACKER = "Tracker"


def open_plus(path: Path, options: Options) -> Source:
    sequence = read_sequence(path)
    calibration = options.calibration or path.with_name(f"{scan_name(path.name)}.xml")
    if not options.calibration and not calibration.exists():
        raise InputError(
            "The calibration is never guessed: give PLUS's XML with --calibration, "
            f"or put it beside the file as {calibration.name}."
        )
    fixed, clip = read_plus_calibration(calibration)
    sensor, poses, faults = _poses(sequence, list(fixed), options.reference)
    layout = _layout(sequence, fixed[sensor], clip, options.region)
    times = sequence.per_frame.get("Timestamp", {})
    statuses = sequence.per_frame.get("Status", {}) | sequence.per_frame.get("ImageStatus", {})
    side, subject, simulated = (
        sequence.fields.get(f"sonocue{name}") for name in ("side", "subject", "simulated")
    )
    origin = {"true": True, "false": False}.get((simulated or "").lower())

    def frames() -> Iterator[Tracked | str]:
        for number, image in enumerate(sequence.images()):
            picture = layout.picture(image)
            fault = faults[number] if statuses.get(number, "OK") == "OK" else BAD_IMAGE
            pose = poses[number] @ layout.probe_to_sensor
            yield fault or Tracked(picture, pose, _seconds(times.get(number, "")))

    return Source(sequence.count, frames, side, subject, origin)


def _layout(sequence: Sequence, to_sensor: Floats, clip: Box | None, region: Box | None) -> Layout:
    """A calibration is for the orientation MF, whatever the file's own."""
    orientation = sequence.fields.get("ultrasoundimageorientation", "")
    if orientation[:2] not in ("MF", "MN", "UF", "UN"):
        raise InputError(
            f"Its UltrasoundImageOrientation is {orientation or 'missing'}, and the marker's side "
            "is never guessed: save it as MF, MN, UF or UN."
        )
    marker_left, face_up = orientation[0] == "U", orientation[1] == "F"
    (width, height), flip = sequence.size, np.eye(4)
    whole = Box(0, 0, width, height)
    box = clip.overlap(whole) if clip else whole
    if marker_left:
        flip[0], box = [-1, 0, 0, width - 1], Box(width - box.right, box.top, box.width, box.height)
    if not face_up:
        flip[1] = [0, -1, 0, height - 1]
        box = Box(box.left, height - box.bottom, box.width, box.height)
    return lay_out(to_sensor @ flip, sequence.size, region or box, marker_left, face_up)


def _poses(
    sequence: Sequence, fixed: list[str], reference: str | None
) -> tuple[str, Floats, list[str]]:
    """Which of the frames fixed to the image was tracked, its poses, and their faults."""

    def has(start: str, end: str) -> bool:
        return f"{start}To{end}Transform" in sequence.per_frame

    def read(start: str, end: str) -> tuple[Floats, list[str]]:
        name = f"{start}To{end}Transform"
        texts, statuses = sequence.per_frame[name], sequence.per_frame.get(f"{name}Status", {})
        matrices = np.full((sequence.count, 4, 4), np.nan)
        for number, text in texts.items():
            if number < sequence.count and statuses.get(number, "OK") == "OK":
                matrices[number] = parse_matrix(text)
        poses, faults = screened(matrices)
        if all(faults):
            other = f", or use --reference {_TRACKER}" if start == reference else ""
            raise InputError(f"{start}To{end} is never valid and rigid: record it again{other}.")
        return poses, faults

    # A reference on the patient takes out their movements, so it is used wherever there is one.
    if reference is None:
        worn = has("Reference", _TRACKER) or any(has(sensor, "Reference") for sensor in fixed)
        reference = "Reference" if worn else _TRACKER
    for sensor in fixed:
        if has(sensor, reference):
            return sensor, *read(sensor, reference)
        if has(sensor, _TRACKER) and has(reference, _TRACKER):
            (probe, faults), (base, more) = read(sensor, _TRACKER), read(reference, _TRACKER)
            either = [one or other for one, other in zip(faults, more, strict=True)]
            return sensor, np.linalg.inv(base) @ probe, either
    names = [n.removesuffix("Transform") for n in sequence.per_frame if n.endswith("Transform")]
    raise InputError(
        f"Nothing leads from {' or '.join(fixed)} to {reference} "
        f"(it has {', '.join(names) or 'no transforms'}): check --calibration and --reference."
    )


def _seconds(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.nan
