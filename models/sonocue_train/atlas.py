"""Build the atlas: whole scans, encoded by the very model that will query them."""

from itertools import batched

import numpy as np
from rich.progress import Progress

from sonocue.arrays import Floats, Ints
from sonocue.encoder.runtimes import Encoder
from sonocue.geometry import length_mm, motion_between, to_motion, travel_mm
from sonocue.planner.atlas import (
    CERTAIN,
    MOTION_UNIT,
    NOWHERE,
    STRIDES,
    Atlas,
    Graph,
    new_index,
)
from sonocue.scans.format import UNLABELLED
from sonocue_train.frames import Frames
from sonocue_train.network import DECOY_COORDINATE

NEIGHBOURS = 10
_APART_MM = 2.0
_BLOCK = 1024  # encodings to stack at a time: apart, each takes several times its size


def encode_rows(
    encoder: Encoder, frames: Frames, rows: Ints, progress: Progress, title: str
) -> tuple[Floats, Floats]:
    states, views = [], []
    for block in batched(progress.track(rows.tolist(), description=title), _BLOCK, strict=False):
        encodings = [encoder.encode(frames.canvases[row], int(frames.side[row])) for row in block]
        states.append(np.stack([e.state for e in encodings]))
        views.append(np.stack([e.views for e in encodings]))
    return np.concatenate(states), np.concatenate(views)


def build_atlas(
    encoder: Encoder, frames: Frames, side: int, most_states: int, progress: Progress
) -> Atlas:
    scans = _chosen_scans(frames, side, most_states)
    rows = np.concatenate(scans)
    states, views = encode_rows(encoder, frames, rows, progress, "Building the atlas")
    labels = frames.labels[rows]
    labelled = labels != UNLABELLED
    views[labelled] = np.eye(views.shape[1])[labels[labelled]]

    successors, motions, poses, start = [], [], [], 0
    for scan in scans:
        ends, moves = _transitions(frames.poses[scan], frames.labels[scan], frames.goals[scan])
        successors.append(np.where(ends == NOWHERE, NOWHERE, ends + start).astype(np.int32))
        motions.append(np.round(moves / MOTION_UNIT).astype(np.int16))
        poses.append(to_motion(frames.poses[scan]).astype(np.float32))
        start += len(scan)

    # A scan's few frames that pass for decoys must not make every decoy look familiar.
    states[:, DECOY_COORDINATE] = 0
    index = new_index(states / np.linalg.norm(states, axis=1, keepdims=True))
    graph = Graph(
        np.round(views * CERTAIN).astype(np.uint8),
        index.search(states, NEIGHBOURS).keys.astype(np.int32),
        np.concatenate(successors),
        np.concatenate(motions),
    )
    for table in graph:  # as when mapped, or Numba would compile the search again for the clips
        table.flags.writeable = False
    return Atlas(index, graph, np.concatenate(poses))


def _chosen_scans(frames: Frames, side: int, most_states: int) -> list[Ints]:
    """The rows of as many of a side's training scans as fit. The last may be cut short.

    Neighbours should be different people, so if some must go, near-duplicates go first.
    """
    rows = np.flatnonzero((frames.side == side) & ~frames.held_out)
    scans = frames.by_scan(rows)
    if len(rows) <= most_states:
        return scans
    chosen, room = [], most_states
    for n in np.random.default_rng(0).permutation(len(scans)):
        chosen.append(_thinned(frames, scans[n])[:room])
        if not (room := room - len(chosen[-1])):
            break
    return chosen


def _thinned(frames: Frames, rows: Ints) -> Ints:
    return np.extract(np.diff(travel_mm(frames.poses[rows]) // _APART_MM, prepend=-1), rows)


def _transitions(poses: Floats, labels: Ints, goals: Floats) -> tuple[Ints, Floats]:
    """Where each slot of each frame of one scan leads, and by what motion."""
    ends = np.arange(len(poses))[:, None] + np.outer(STRIDES, [1, -1]).ravel()
    ends[(ends < 0) | (ends >= len(poses))] = NOWHERE
    strides = motion_between(poses[:, None], poses[ends])
    strides[ends == NOWHERE] = 0

    # A transition to a view ends on the labelled frame that is nearest the middle of it.
    arrivals = np.full(goals.shape[:2], NOWHERE)
    for view in range(goals.shape[1]):
        inside = np.flatnonzero(labels == view)
        if len(inside) and np.isfinite(goals[0, view, 0]):
            arrivals[:, view] = inside[length_mm(goals[inside, view]).argmin()]
    return np.hstack([ends, arrivals]), np.hstack([strides, np.nan_to_num(goals)])
