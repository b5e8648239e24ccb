"""Tracked scans of the phantom: an expert's tour of the six views, with much exploring."""

from typing import Literal

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.signal import lfilter
from scipy.special import ndtr
from scipy.stats import loguniform

from sonocue.arrays import Floats, Ints
from sonocue.geometry import length_mm
from sonocue.phantom.expert import anywhere, examples, on_view
from sonocue.phantom.protocol import VIEWS
from sonocue.phantom.skin import FAN, TURN
from sonocue.phantom.subject import Subject
from sonocue.phantom.visits import another_visit
from sonocue.scans.format import UNLABELLED, Scan, ScanInfo

TOUR_FRAME_S = 0.47  # sparse frames cover more poses for their cost, and this is no pulse's period
EXPERT_FRAME_S = 1 / 30
_EXPERT_LABELLED = 0.026
_LAB_FRAMES = 3572  # two minutes, and 250,000 frames from 35 subjects

Tour = Literal["tour", "expert", "lab", "visits"]

# For each view: frames spent approaching, searching round it and resting on it, then how widely
# the search ranges (around, along, turn). The narrowest views get the most frames.
_LEGS = {
    "sax_cca": (10, 18, 6, (5.0, 10.0, 20.0)),
    "sax_bulb": (10, 18, 7, (5.0, 4.5, 20.0)),
    "sax_bifurcation": (10, 18, 7, (5.0, 4.5, 20.0)),
    "lax_cca": (14, 28, 11, (4.0, 9.0, 11.0)),
    "lax_ica": (16, 40, 13, (3.2, 5.0, 13.0)),
    "lax_eca": (16, 40, 13, (3.2, 5.0, 13.0)),
}
REACHES = {view: reach for view, (*_, reach) in _LEGS.items()}
_AT_REST = (0.35, 0.35, 1.5)
_TILT_SD = 8.0
_LEAST_TURN = -25.0
_WRONG_WAY_SHARE = 0.25  # of legs, so that the atlas knows the way back

_VISITS = 5
_HUBS, _TRIES = 24, 10  # poses to come back to, and frames round each
_MISSES = ([0.3, 0.3, 1.5, 1.5, 1.0], [2.5, 4.0, 16.0, 14.0, 6.0])  # the range of each spread


def tour(subject: Subject, rng: np.random.Generator) -> Floats:
    """The placements of one scan."""
    legs: list[Floats] = []
    for view, (approach, search, rest, reach) in _LEGS.items():
        count = approach + search + rest
        freedom = _wander(rng, count)
        lean, spread = tilt(subject, view)
        freedom[:, :2] = lean + spread * freedom[:, :2]
        freedom[-rest:, 1] = (freedom[-rest:, 1] + lean[1]) / 2  # at rest the face lies flatter
        freedom[:, 2] = ndtr(freedom[:, 2])
        leg = on_view(subject, view, freedom)

        # Heavy tails: someone following cues is often far off on one axis and close on the rest.
        closing = np.linspace(1.2, 0.6, approach + search)[:, None] * reach
        miss = np.sinh(_wander(rng, count).clip(-2.2, 2.2)) / 1.2
        leg[:, :3] += miss * np.vstack([closing, np.tile(_AT_REST, (rest, 1))])
        # The exam turns the probe from short axis to long, and seldom far the other way.
        if rng.random() > _WRONG_WAY_SHARE:
            leg[:, TURN] = np.where(leg[:, TURN] < _LEAST_TURN, -leg[:, TURN], leg[:, TURN])
        done = np.linspace(0, 2, approach)[:, None] - rng.uniform(0, 1.3, 5)
        leg[:approach] += (anywhere(subject, rng) - leg[0]) * np.clip(1 - done, 0, 1)
        if legs:
            legs.append(np.linspace(legs[-1][-1], leg[0], 5)[1:-1])
        legs.append(leg)
    return subject.skin.confined(np.vstack(legs))


def expert_tour(subject: Subject, rng: np.random.Generator) -> Floats:
    """The placements of a scan like the paper's: from view to view, with a little hunting."""
    stops = [anywhere(subject, rng)]
    for view, reach in REACHES.items():
        lean, spread = tilt(subject, view)
        freedom = [*(lean + 0.5 * spread * rng.standard_normal(2)), rng.random()]
        middle = on_view(subject, view, np.array([freedom]))[0]
        for closing in (0.8, 0.5, 0.25, 0.05, 0.05):
            stops.append(middle + closing * rng.standard_normal(5) * [*reach, 4.0, 3.0])
    ways_mm = length_mm(subject.skin.travel(np.array(stops[:-1]), np.array(stops[1:])))
    times_s = np.cumsum([0, *(1.4 + ways_mm / 8)])
    path = PchipInterpolator(times_s, stops)(np.arange(0, times_s[-1], EXPERT_FRAME_S))
    return subject.skin.confined(path)


def lab_tour(subject: Subject, rng: np.random.Generator) -> Floats:
    """The placements of a tour as unbroken video, which is what a lab would record."""
    stops = tour(subject, rng)
    path = PchipInterpolator(np.linspace(0, _LAB_FRAMES - 1, len(stops)), stops)
    return subject.skin.confined(path(np.arange(_LAB_FRAMES)))


def record(subject: Subject, name: str, kind: Tour, rng: np.random.Generator) -> Scan:
    if kind == "visits":
        return record_visits(subject, name, rng)
    walk = {"tour": tour, "expert": expert_tour, "lab": lab_tour}[kind]
    poses = subject.skin.pose(walk(subject, rng))
    times_s = (TOUR_FRAME_S if kind == "tour" else EXPERT_FRAME_S) * np.arange(len(poses))
    labels = subject.labels(poses).astype(np.int8)
    return Scan(
        ScanInfo(subject=name, side=subject.side, size_mm=subject.size_mm, simulated=True),
        np.stack([subject.render(pose, t) for pose, t in zip(poses, times_s, strict=True)]),
        poses,
        times_s,
        labels if kind == "tour" else _thinned(labels, rng),
    )


def record_visits(subject: Subject, name: str, rng: np.random.Generator) -> Scan:
    """A tour, then tries at returning to some of its poses, with each frame from any visit."""
    placements = tour(subject, rng)
    shown = np.flatnonzero(subject.labels(subject.skin.pose(placements)) < len(VIEWS))
    hubs = np.tile(placements[rng.choice(shown, _HUBS)], (_TRIES, 1))
    placements = np.vstack([placements, _near(subject, hubs, rng)])

    visits = [subject, *(another_visit(subject, rng) for _ in range(_VISITS - 1))]
    whose = rng.integers(_VISITS, size=len(placements))
    poses = np.stack([visit.skin.pose(placements) for visit in visits])[whose, range(len(whose))]
    times_s = TOUR_FRAME_S * np.arange(len(poses))
    return Scan(
        ScanInfo(subject=name, side=subject.side, size_mm=subject.size_mm, simulated=True),
        np.stack([visits[n].render(*at) for n, *at in zip(whose, poses, times_s, strict=True)]),
        poses,
        times_s,
        subject.labels(poses).astype(np.int8),
    )


def _near(subject: Subject, hubs: Floats, rng: np.random.Generator) -> Floats:
    """Someone following cues gets the artery right first, and may still be well off in angle."""
    misses = loguniform.rvs(*_MISSES, size=hubs.shape, random_state=rng)
    misses *= rng.standard_normal(hubs.shape)
    tries, artery = hubs + misses, [0, 0, subject.anatomy.artery_depth_mm, 1]
    leant = np.hstack([hubs[:, :TURN], tries[:, TURN:]])
    tries[:, :TURN] += ((subject.skin.pose(hubs) - subject.skin.pose(leant)) @ artery)[:, :TURN]
    return subject.skin.confined(tries)


def _thinned(labels: Ints, rng: np.random.Generator) -> Ints:
    """The paper's share of labelled frames, spread evenly over the labels."""
    present, thinned = np.unique(labels), np.full_like(labels, UNLABELLED)
    for label in present:
        rows = rng.permutation(np.flatnonzero(labels == label))
        thinned[rows[: round(_EXPERT_LABELLED * len(labels) / len(present))]] = label
    return thinned


def tilt(subject: Subject, view: str) -> tuple[Floats, Floats]:
    """The middle and spread of the expert's fan and rock. Under a low jaw, the probe must lean."""
    tilts = examples(subject, view)[:, FAN:]
    if len(tilts) and (np.abs(tilts.mean(axis=0)) > [3.0, 1.5]).any():
        return 1.1 * tilts.mean(axis=0), np.maximum(0.7 * tilts.std(axis=0), [4.0, 4.0])
    return np.zeros(2), np.full(2, _TILT_SD)


def _wander(rng: np.random.Generator, count: int, memory: float = 0.5) -> Floats:
    """Three smooth random signals of unit variance."""
    steps = rng.standard_normal((count, 3))
    steps[1:] *= np.sqrt(1 - memory**2)
    return np.asarray(lfilter([1.0], [1.0, -memory], steps, axis=0))
