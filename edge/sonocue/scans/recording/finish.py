"""Turn a journal into scans of format 1, beside it."""

import glob
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sonocue.arrays import Floats, Ints
from sonocue.device.files import sync
from sonocue.errors import BusyError, InputError, StorageError, noting
from sonocue.exam.protocol import Protocol
from sonocue.geometry import distance_mm
from sonocue.scans.collection import locked
from sonocue.scans.format import (
    PROTOCOL_FILE,
    UNLABELLED,
    ScanInfo,
    drafting,
    read_protocol,
    write_images,
    write_protocol,
)
from sonocue.scans.recording.extras import contact_forces_n, write_camera
from sonocue.scans.recording.lag import estimate_lag_s, is_mirrored, neighbours
from sonocue.scans.recording.setup import Calibration, Setup
from sonocue.scans.recording.take import Take, open_take

_LONGEST_PAUSE_S = 1.0  # in the video
_FEWEST_FRAMES = 10
_MARK_S, _MARK_MM = 0.5, 1.5  # a mark labels frames this near to it, in time and in pose


@dataclass(frozen=True)
class Summary:
    scans: list[str]
    frames: int
    dropped: int  # for want of a pose, or in a scrap between gaps
    long_gaps: int
    lag_ms: float
    measured_lag_ms: float | None
    labelled: dict[str, int]
    warnings: list[str]


def finish(
    path: Path, lag_s: float | None = None, calibration: Calibration | None = None
) -> Summary:
    """Training takes a scan's frames to be continuous, so each long gap starts another scan."""
    with open_take(path, calibration) as take:
        if done := sorted(path.parent.glob(f"{glob.escape(path.stem)}.[0-9][0-9][0-9]")):
            raise InputError(f"{done[0]} is from this journal: remove its scans to redo them.")
        if not len(take.times_s) or not len(take.poses):
            lacking = "pose: check --device" if len(take.times_s) else "live scanning"
            raise InputError(f"No scan was made, because {path} holds no {lacking}.")
        lag_s, measured_s = _lag_s(take, path, lag_s)
        times_s = take.times_s - lag_s
        poses, tracked = take.poses_at(times_s)
        if not (pieces := _pieces(take, times_s, np.flatnonzero(tracked))):
            raise InputError(f"No scan was made: {path} never has video and poses together.")

        warnings: list[str] = []
        if take.unread_bytes:
            warnings.append(f"The last {take.unread_bytes:,} bytes are cut short or damaged.")
        if measured_s is not None and abs(measured_s - lag_s) > 0.03:
            warnings.append(
                f"The motion shows a lag of {1000 * measured_s:.0f} ms: check --lag-ms."
            )
        labels = _labels(take, times_s, poses)
        arrays = {"poses": poses, "labels": labels, "times_s": times_s - times_s[0]}
        if take.setup.force:
            with noting(warnings):
                arrays["forces_n"] = contact_forces_n(take, times_s, poses)
        if take.setup.camera and not len(take.camera_times_s):
            warnings.append("The camera sent nothing: check --camera.")
        folders = [path.with_suffix(f".{n:03}") for n in range(1, len(pieces) + 1)]
        _write(take, path, dict(zip(folders, pieces, strict=True)), arrays, times_s)

    kept = labels[np.concatenate(pieces)]
    return Summary(
        [str(folder) for folder in folders],
        len(kept),
        len(times_s) - len(kept),
        len(take.gaps_s),
        round(1000 * lag_s, 1),
        None if measured_s is None else round(1000 * measured_s, 1),
        {name: int((kept == n).sum()) for n, name in enumerate(take.setup.protocol.labels)},
        warnings,
    )


def adopt(root: Path, protocol: Protocol) -> None:
    """The right protocol is left alone, because a full disk would cut it short."""
    if not (root / PROTOCOL_FILE).exists() or read_protocol(root) != protocol:
        write_protocol(root, protocol)


def _lag_s(take: Take, path: Path, given_s: float | None) -> tuple[float, float | None]:
    """The lag to use, and the one that was measured."""
    pairs = neighbours(take)
    measured_s = estimate_lag_s(take, pairs)
    lag_s = measured_s if given_s is None else given_s
    if lag_s is None:
        raise InputError(
            "The motion does not show the video's lag, so there is no scan yet. Measure it in a "
            "recording of 20 s of uneven slides and stops, then run "
            f"`sonocue record-finish {path} --lag-ms N`."
        )
    if is_mirrored(take, pairs, lag_s):
        raise InputError(
            "The image slides the opposite way to the poses, so no scan was made. If +x in "
            "probe_to_marker is reversed, give `sonocue record-finish` the right --calibration. "
            "If the profile's marker side is, learn the profile and record again."
        )
    return lag_s, measured_s


def _pieces(take: Take, times_s: Floats, rows: Ints) -> list[Ints]:
    alike = np.column_stack([take.gaps_before(times_s), take.shapes, take.sizes_mm])[rows]
    breaks = np.diff(alike, axis=0).any(axis=1) | (np.diff(times_s[rows]) > _LONGEST_PAUSE_S)
    pieces = np.split(rows, np.flatnonzero(breaks) + 1)
    return [piece for piece in pieces if len(piece) >= _FEWEST_FRAMES]


def _labels(take: Take, times_s: Floats, poses: Floats) -> Ints:
    labels = np.full(len(times_s), UNLABELLED, np.int16)
    marked, tracked = take.poses_at(np.array([t for t, _ in take.marks]))
    for (t, label), pose, known in zip(take.marks, marked, tracked, strict=True):
        if known and len(near := np.flatnonzero(np.abs(times_s - t) <= _MARK_S)):
            labels[near[distance_mm(pose, poses[near]) <= _MARK_MM]] = label
    return labels


def _renumbered(labels: Floats | Ints, setup: Setup, root: Path) -> Ints:
    """As the folder numbers them now: an import may have added views, which moves `no_view`."""
    if not (root / PROTOCOL_FILE).exists():
        write_protocol(root, setup.protocol)
    now = read_protocol(root)
    if setup.side not in now.sides or not setup.protocol.views.keys() <= now.views.keys():
        raise InputError(
            f"{root} holds scans of other views or sides: move the journal to another folder, "
            "and give it to `sonocue record-finish`."
        )
    found = np.full(len(labels), UNLABELLED, np.int16)
    for number, name in enumerate(setup.protocol.labels):
        found[labels == number] = now.labels.index(name)
    return found


def _write(
    take: Take, path: Path, pieces: dict[Path, Ints], arrays: dict[str, Floats | Ints], at_s: Floats
) -> None:
    """No scan appears until all are written."""
    declared = take.setup.model_dump(include={"subject", "side", "simulated"})
    try:
        with locked(path.parent), ExitStack() as drafts:
            arrays = arrays | {"labels": _renumbered(arrays["labels"], take.setup, path.parent)}
            for folder, rows in pieces.items():
                info = ScanInfo(**declared, size_mm=take.sizes_mm[rows[0]].tolist())
                draft = drafts.enter_context(drafting(folder, info))
                height, width = take.shapes[rows[0]].tolist()
                write_images(draft, (len(rows), height, width), map(take.image, rows))
                for name, values in arrays.items():
                    np.save(draft / f"{name}.npy", values[rows])
                if len(take.camera_times_s):
                    write_camera(draft, take, at_s[rows])
                for file in (*draft.iterdir(), draft):
                    sync(file)
        sync(path.parent)
    except BusyError as error:
        raise BusyError(f"{error} Then run `sonocue record-finish {path}`.") from error
    except OSError as error:
        raise StorageError(
            f"The scans cannot be written ({error.strerror or error}), but the journal is safe: "
            f"make room, then run `sonocue record-finish {path}`."
        ) from error
