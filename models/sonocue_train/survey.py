"""What all the scans' poses and labels say about the views, before any image is read."""

from dataclasses import dataclass

import numpy as np

from sonocue.arrays import Floats, Ints
from sonocue.errors import InputError
from sonocue.exam.protocol import Protocol
from sonocue.geometry import distance_mm, motion_between, to_matrix
from sonocue.scans.format import UNLABELLED
from sonocue.scans.summary import FEWEST_LABELS
from sonocue_train.goals import Marks, middle, motions_to

_FINEST = np.array([0.5, 0.5, 0.5, 3.0, 3.0, 1.5])  # a hand cannot be asked for less
_STEERED = [0, 1, 3, 4, 5]  # pressure is no part of a view
_INSIDE, _OUTSIDE = 2.3, 3.7  # in tolerances; between them a frame stays unlabelled
_FLIPS = np.array([np.diag([-1.0, 1, 1, 1]), np.diag([1.0, -1, 1, 1])])
_SYMMETRIC_MM = 12.0


@dataclass(frozen=True)
class Survey:
    tolerances: Floats  # (view, 6): how far a view's frames typically lie from their goals
    flips: Floats | None  # (view, 4, 4): what makes a mirrored pose the other side's, if any does

    @classmethod
    def of(cls, marks: list[Marks], sides: list[int], protocol: Protocol) -> Survey:
        tolerances = []
        for view, name in enumerate(protocol.views):
            misses = [motions_to(scan[view], scan[view]) for scan in marks if view in scan]
            if not misses:
                raise InputError(
                    f"No training scan has {FEWEST_LABELS} frames labelled {name}: label more."
                )
            tolerances.append(np.sqrt(np.mean(np.concatenate(misses) ** 2, axis=0)))
        return cls(np.maximum(tolerances, _FINEST), _flips(marks, sides, protocol))

    @property
    def pinpoints(self) -> Ints:
        """The views whose labels all share one pose, and so do not show how far the view goes."""
        return np.flatnonzero((self.tolerances <= _FINEST).all(axis=1))

    def spread(self, labels: Ints, goals: Floats) -> Ints:
        """Label each frame whose pose is well inside one view, or well outside them all."""
        misses = self._misses(goals)
        guesses = np.nan_to_num(misses, nan=np.inf).argmin(axis=1)
        guesses[~(misses <= _INSIDE).any(axis=1)] = UNLABELLED
        # A view that the scan has no marks of could be anywhere in it.
        guesses[(misses > _OUTSIDE).all(axis=1)] = len(self.tolerances)
        return np.where(labels == UNLABELLED, guesses, labels)

    def showing(self, labels: Ints, goals: Floats) -> Floats:
        """(frame, view): 1 where the view shows, 0 where it does not, and NaN if that is unknown.

        A frame far from one view does not show it, even in a scan that lacks the others.
        """
        known = (labels != UNLABELLED)[:, None] | (self._misses(goals) > _OUTSIDE)
        return np.where(known, labels[:, None] == np.arange(len(self.tolerances)), np.nan)

    def _misses(self, goals: Floats) -> Floats:
        return np.asarray(np.linalg.norm((goals / self.tolerances)[..., _STEERED], axis=-1))


def _flips(marks: list[Marks], sides: list[int], protocol: Protocol) -> Floats | None:
    """A mirrored pose is left-handed, and reversing its x or its y mends that.

    Which one depends on where each view wants the marker. The right choice makes the ways from
    the home view to the others on one side into those on the other.
    """
    home = protocol.view_index(protocol.home)
    if len(protocol.sides) != 2 or len(protocol.views) < 2:
        return None
    ways = np.empty((2, len(protocol.views), 4, 4))
    for side, view in np.ndindex(ways.shape[:2]):
        scans = [
            m for m, s in zip(marks, sides, strict=True) if s == side and {home, view} <= m.keys()
        ]
        if not scans:
            return None
        motions = [motion_between(middle(scan[home]), middle(scan[view])) for scan in scans]
        ways[side, view] = to_matrix(np.median(motions, axis=0))
    mirrored = _FLIPS[:, None, None] @ ways[0, :, None] @ _FLIPS  # (home's flip, view, its flip)
    misses_mm = distance_mm(mirrored, ways[1, :, None])
    worst_mm = misses_mm.min(axis=2).max(axis=1)  # for each flip of the home view
    if worst_mm.min() > _SYMMETRIC_MM or np.ptp(worst_mm) < _SYMMETRIC_MM:
        return None  # neither fits, or both do, as for two views of one spot
    return np.asarray(_FLIPS[misses_mm[worst_mm.argmin()].argmin(axis=1)])
