"""Tracked scans of the phantom: an expert's tour of the six views, with much exploring."""

from pathlib import Path

import numpy as np
from scipy.signal import lfilter
from scipy.special import ndtr

from sonocue.arrays import Floats
from sonocue.exam.protocol import Protocol
from sonocue.phantom.expert import anywhere, on_view
from sonocue.phantom.subject import SIDES, Subject
from sonocue.phantom.views import VIEWS
from sonocue.scans.format import Scan, ScanInfo, write_scan

PROTOCOL = Protocol(views=VIEWS, home="sax_cca", sides=SIDES)
_FRAME_S = 0.47  # sparse frames cover more poses for their cost, and this is no pulse's period

# For each view: frames spent approaching, searching round it and resting on it, then how widely
# the search ranges (around, along, turn). The narrowest views get the most frames.
_LEGS = {
    "sax_cca": (9, 12, 9, (6.0, 10.0, 15.0)),
    "sax_bulb": (9, 12, 8, (6.0, 5.0, 15.0)),
    "sax_bifurcation": (9, 12, 8, (6.0, 5.0, 15.0)),
    "lax_cca": (10, 26, 14, (4.5, 9.0, 11.0)),
    "lax_ica": (12, 42, 16, (3.5, 5.0, 14.0)),
    "lax_eca": (12, 42, 16, (3.5, 5.0, 14.0)),
}
_AT_REST = (0.25, 0.25, 0.7)


def tour(subject: Subject, rng: np.random.Generator) -> Floats:
    """The placements of one scan."""
    legs: list[Floats] = []
    for view, (approach, search, rest, reach) in _LEGS.items():
        count = approach + search + rest
        freedom = _wander(rng, count, 0.5) * [8.0, 4.0, 1.0]
        freedom[:, 2] = ndtr(freedom[:, 2])
        leg = on_view(subject, view, freedom)

        closing = np.linspace(1.3, 0.5, approach + search)[:, None] * reach
        leg[:, :3] += _wander(rng, count, 0.6) * np.vstack([closing, np.tile(_AT_REST, (rest, 1))])
        # Each axis closes in at its own time, as when following one cue after another.
        done = np.linspace(0, 2, approach)[:, None] - rng.uniform(0, 1.2, 5)
        leg[:approach] += (anywhere(subject, rng) - leg[0]) * np.clip(1 - done, 0, 1)
        if legs:
            legs.append(np.linspace(legs[-1][-1], leg[0], 5)[1:-1])
        legs.append(leg)
    return subject.skin.confined(np.vstack(legs))


def record(subject: Subject, name: str, rng: np.random.Generator) -> Scan:
    poses = subject.skin.pose(tour(subject, rng))
    times_s = _FRAME_S * np.arange(len(poses))
    return Scan(
        ScanInfo(subject=name, side=subject.side, size_mm=subject.size_mm, simulated=True),
        np.stack([subject.render(pose, t) for pose, t in zip(poses, times_s, strict=True)]),
        poses,
        times_s,
        subject.labels(poses).astype(np.int8),
    )


def write_subject(root: Path, seed: int) -> None:
    """Scan both sides of one training subject, unless that is done already."""
    name = f"phantom-{seed:05d}"
    for index, side in enumerate(SIDES):
        folder = root / f"{name}-{side}"
        if not folder.exists():
            subject = Subject(seed, side, "default" if seed % 3 else "settings", "training")
            write_scan(folder, record(subject, name, np.random.default_rng([seed, index])))


def _wander(rng: np.random.Generator, count: int, memory: float) -> Floats:
    """Three smooth random signals of unit variance."""
    steps = rng.standard_normal((count, 3))
    steps[1:] *= np.sqrt(1 - memory**2)
    return np.asarray(lfilter([1.0], [1.0, -memory], steps, axis=0))
