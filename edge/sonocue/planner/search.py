"""Receding-horizon search over retrieved transitions.

From Schueler, van Gorp and van Sloun, "Ultrasound Operator Guidance Using World Modeling and
Retrieval Based Action Planning", whose equation numbers these are.
"""

import math
from typing import NamedTuple

import numpy as np

from sonocue.arrays import Floats, Ints, kernel
from sonocue.geometry import DEGREES_PER_MM
from sonocue.planner.atlas import CERTAIN, MOTION_UNIT, NOWHERE, STRIDES, VIEW_SLOT, Graph

STRIDES_TRIED = 3  # N_S
LANE_WIDTH = 5  # N_lane
COLLAPSE_EVERY = 2  # H_collapse
_STRIDE_WINDOWS = len(STRIDES) - STRIDES_TRIED + 1

# A path is a row: where it is, the slot of its first transition, the anchor and slot of its last,
# and, in a second table, its sums of view cost and of momentum cost.
_AT, _FIRST, _ANCHOR, _SLOT = range(4)


class Search(NamedTuple):
    horizon: int
    neighbours: int  # K, after the first hop
    straight_to_view: bool  # an anchor whose scan has the target goes there, and does not stride
    view_weight: float = 1.0  # the lambdas of equation 23
    momentum_weight: float = 0.3
    reversal_weight: float = 0.2
    coarsest: int = _STRIDE_WINDOWS - 1  # how many of the shortest strides a far state skips


@kernel
def best_in_lanes(
    graph: Graph, anchors: Ints, target: int, on_target: float, previous: Floats, search: Search
) -> tuple[Floats, Floats]:
    """The cost and first motion of the best trajectory from each anchor (equations 17 to 22).

    `on_target` is the live state's probability of the target, and `previous` the motion that was
    planned last. A lane with no way forward costs infinity.
    """
    views, neighbours, successors, motions = graph
    branching = search.neighbours * STRIDES_TRIED
    most = LANE_WIDTH * branching**COLLAPSE_EVERY
    paths, grown = np.empty((most, 4), np.int64), np.empty((most, 4), np.int64)
    sums, grown_sums = np.empty((most, 2)), np.empty((most, 2))
    slots = np.empty(STRIDES_TRIED, np.int64)
    costs, firsts = np.full(len(anchors), np.inf), np.zeros((len(anchors), 6))

    for lane, root in enumerate(anchors):
        count = _transitions(graph, root, target, on_target, search, slots)
        for n in range(count):
            at = np.int64(successors[root, slots[n]])
            paths[n] = at, slots[n], root, slots[n]
            sums[n] = 1 - views[at, target] / CERTAIN, 0.0

        for depth in range(2, search.horizon + 1):
            size = 0
            for n in range(count):
                here = paths[n, _AT]
                last = motions[paths[n, _ANCHOR], paths[n, _SLOT]]
                chance = views[here, target] / CERTAIN
                for rank in range(search.neighbours):
                    anchor = np.int64(neighbours[here, rank])
                    ways = _transitions(graph, anchor, target, chance, search, slots)
                    for slot in slots[:ways]:
                        at = np.int64(successors[anchor, slot])
                        grown[size] = at, paths[n, _FIRST], anchor, slot
                        grown_sums[size, 0] = sums[n, 0] + 1 - views[at, target] / CERTAIN
                        grown_sums[size, 1] = sums[n, 1]
                        if search.momentum_weight:  # or the largest table need not be read
                            onward = _dominant(motions[anchor, slot])
                            grown_sums[size, 1] += _turning(_dominant(last), onward)
                        size += 1
            if depth % COLLAPSE_EVERY == 0:
                count = _prune(views, target, grown[:size], grown_sums, paths, sums)
            else:
                paths, grown, sums, grown_sums, count = grown, paths, grown_sums, sums, size

        for n in range(count):  # equation 23
            first = motions[root, paths[n, _FIRST]]
            cost = (
                search.view_weight * sums[n, 0] / search.horizon
                + search.momentum_weight * sums[n, 1] / max(search.horizon - 1, 1)
                + search.reversal_weight * _turning(_dominant(previous), _dominant(first))
            )
            if cost < costs[lane]:
                costs[lane] = cost
                for axis in range(6):
                    firsts[lane, axis] = first[axis] * MOTION_UNIT
    return costs, firsts


@kernel
def _transitions(
    graph: Graph, anchor: int | np.int64, target: int, chance: float, search: Search, slots: Ints
) -> int:
    """Put in `slots` the transitions to try from an anchor (equations 10 to 14), and count them."""
    views, successors = graph.views, graph.successors
    if search.straight_to_view and successors[anchor, VIEW_SLOT + target] != NOWHERE:
        slots[0] = VIEW_SLOT + target
        return 1
    count = 0
    # Finer strides when close.
    shortest = min(int((1 - chance) * _STRIDE_WINDOWS), _STRIDE_WINDOWS - 1, search.coarsest)
    for stride in range(shortest, shortest + STRIDES_TRIED):
        ahead, behind = successors[anchor, 2 * stride], successors[anchor, 2 * stride + 1]
        if ahead != NOWHERE or behind != NOWHERE:
            back = ahead == NOWHERE or (
                behind != NOWHERE and views[behind, target] > views[ahead, target]
            )
            slots[count] = 2 * stride + back
            count += 1
    return count


@kernel
def _prune(
    views: Ints, target: int, paths: Ints, sums: Floats, kept: Ints, kept_sums: Floats
) -> int:
    """Keep the paths that end likeliest to be on the target. Of equals, the earlier stays."""
    count = min(len(paths), LANE_WIDTH)
    for place in range(count):
        best, best_chance = 0, -1
        for n in range(len(paths)):
            if paths[n, _AT] != NOWHERE and views[paths[n, _AT], target] > best_chance:
                best, best_chance = n, views[paths[n, _AT], target]
        for column in range(4):
            kept[place, column] = paths[best, column]
        kept_sums[place] = sums[best, 0], sums[best, 1]
        paths[best, _AT] = NOWHERE
    return count


@kernel
def _dominant(motion: Floats | Ints) -> tuple[int, float, int, float]:
    """The axis and size of a motion's largest shift and of its largest turn, on one scale."""
    shift, turn = 0, 3
    for axis in (1, 2):
        if abs(motion[axis]) > abs(motion[shift]):
            shift = axis
        if abs(motion[axis + 3]) > abs(motion[turn]):
            turn = axis + 3
    return shift, float(motion[shift]), turn, motion[turn] / DEGREES_PER_MM


@kernel
def _turning(a: tuple[int, float, int, float], b: tuple[int, float, int, float]) -> float:
    """One minus the cosine between two motions' dominant parts. Keeping still costs nothing."""
    lengths = math.sqrt((a[1] ** 2 + a[3] ** 2) * (b[1] ** 2 + b[3] ** 2))
    if lengths == 0:
        return 0.0
    return 1 - ((a[0] == b[0]) * a[1] * b[1] + (a[2] == b[2]) * a[3] * b[3]) / lengths
