"""Stored states from one side's scans, and the recorded motions that lead between them."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sonocue.arrays import Floats, Ints
from sonocue.planner.mapped import Index, MappedIndex

STRIDES = (1, 2, 4, 8, 16)
VIEW_SLOT = 2 * len(STRIDES)
"""A state's transitions: forwards then backwards by each stride, then one to each view."""
NOWHERE = -1
MOTION_UNIT = 0.05  # millimetres or degrees
CERTAIN = 255
_POSE_STEPS = 16  # to a millimetre or a degree; finer is noise, and does not compress
_INDEX_FILE = "index.usearch"


class Graph(NamedTuple):
    """One row for each state."""

    views: NDArray[np.uint8]  # (state, label): probability, from 0 to CERTAIN
    neighbours: NDArray[np.int32]  # (state, rank): equation 9, worked out in advance
    successors: NDArray[np.int32]  # (state, slot): where a transition ends, or NOWHERE
    motions: NDArray[np.int16]  # (state, slot, 6): its motion, in MOTION_UNIT


@dataclass(frozen=True)
class Atlas:
    index: Index
    graph: Graph
    poses: Floats  # (state, 6), each in its own scan's reference frame

    def nearest(self, state: Floats, count: int) -> tuple[Ints, Floats]:
        """The most similar stored states, and their cosines to this one."""
        matches = self.index.search(state, count, threads=1)
        return matches.keys.astype(np.int64), 1 - matches.distances

    def similarity(self, state: Floats) -> float:
        return float(self.nearest(state, 1)[1][0])

    def states(self, rows: Ints) -> Floats:
        stored = np.array(self.index.get(rows.astype(np.uint64), "f32"), np.float32)
        return np.asarray(stored / np.linalg.norm(stored, axis=1, keepdims=True))

    def save(self, folder: Path) -> None:
        folder.mkdir()
        self.index.save(folder / _INDEX_FILE)
        poses = np.round(self.poses * _POSE_STEPS) / _POSE_STEPS
        for name, array in {**self.graph._asdict(), "poses": poses}.items():
            np.save(folder / name, array)

    @classmethod
    def open(cls, folder: Path) -> Atlas:
        """Map the files into memory. Check their hashes first: usearch trusts what it maps."""
        *tables, poses = (
            np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))
            for name in (*Graph._fields, "poses")
        )
        atlas = cls(MappedIndex(folder / _INDEX_FILE), Graph(*tables), poses)
        atlas._check()
        return atlas

    def _check(self) -> None:
        """The search follows these tables with no bounds checks of its own."""
        views, neighbours, successors, motions = self.graph
        count, slots = len(self.index), VIEW_SLOT + views.shape[1] - 1
        if not (
            len(views) == len(neighbours) == count
            and successors.shape == (count, slots)
            and motions.shape == (count, slots, 6)
            and 0 <= neighbours.min() <= neighbours.max() < count
            and NOWHERE <= successors.min() <= successors.max() < count
        ):
            raise ValueError("the atlas's tables do not match its index")


def new_index(states: Floats) -> Index:
    index = Index(ndim=states.shape[1], metric="cos", dtype="i8", connectivity=10)
    index.add(np.arange(len(states)), states, threads=1)
    return index
