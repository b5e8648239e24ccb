"""The `replay` protocol of Schueler et al. (section IV-B), which needs only a tracked scan."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.interpolate import PchipInterpolator

from sonocue.arrays import Floats, Image
from sonocue.errors import InputError
from sonocue.evaluation.draw import Case, draw_case
from sonocue.evaluation.figures import Outcome
from sonocue.geometry import length_mm, motion_between, to_matrix
from sonocue.guide import Guide
from sonocue.phantom.tours import PROTOCOL, TOUR_FRAME_S, tour
from sonocue.scans.format import read_protocol, read_scan, scan_folders

STEPS = 20
_DENSITY = 14  # fills a training tour in to 30 frames a second


@dataclass(frozen=True)
class Recording:
    side: str
    size_mm: tuple[float, float]
    poses: Floats
    labels: list[str | None]
    image: Callable[[int], Image]


def replay(guide: Guide, recording: Recording, target: str, rng: np.random.Generator) -> bool:
    """Whether the plans, each snapped to the nearest recorded frame, touch the target."""
    at = int(rng.choice([n for n, label in enumerate(recording.labels) if label != target]))
    motion = None
    for _ in range(STEPS):
        seen = guide.assess(recording.image(at), recording.size_mm, recording.side, target, motion)
        if seen.motion is None:
            return False
        motion = np.array(seen.motion)
        wanted = recording.poses[at] @ to_matrix(motion)
        at = int(length_mm(motion_between(wanted, recording.poses)).argmin())
        if recording.labels[at] == target:
            return True
    return False


def on_phantom(guide: Guide, number: int, seed: int, cohort: str, population: str) -> Outcome:
    rng, lacking = np.random.default_rng([seed, number]), 0
    while True:  # a subject can have a view that its tour happens to miss
        case = draw_case(number, int(rng.integers(1 << 62)), cohort, population)
        recording = _toured(case)
        lacking += case.lacking + (case.target not in recording.labels)
        if case.target in recording.labels:
            success = replay(guide, recording, case.target, rng)
            return Outcome(recording.side, case.target, lacking, success)


def on_scans(guide: Guide, number: int, seed: int, root: Path) -> Outcome:
    rng, names = np.random.default_rng([seed, number]), read_protocol(root).labels
    target = list(guide.protocol.views)[number % len(guide.protocol.views)]
    folders = scan_folders(root)
    for lacking, choice in enumerate(rng.permutation(len(folders))):
        scan = read_scan(folders[choice])
        labels = [dict(enumerate(names)).get(label) for label in scan.labels.tolist()]
        if 0 < labels.count(target) < len(labels):
            info = scan.info
            recording = Recording(
                info.side, info.size_mm, scan.poses, labels, scan.images.__getitem__
            )
            return Outcome(info.side, target, lacking, replay(guide, recording, target, rng))
    raise InputError(f"No scan in {root} reaches {target}: label a scan that shows it.")


def _toured(case: Case) -> Recording:
    subject = case.subject
    stops = tour(subject, np.random.default_rng(case.seed))
    at = np.arange(0, len(stops) - 1, 1 / _DENSITY)
    poses = subject.skin.pose(PchipInterpolator(np.arange(len(stops)), stops)(at))
    return Recording(
        subject.side,
        subject.size_mm,
        poses,
        [PROTOCOL.labels[label] for label in subject.labels(poses)],
        lambda n: subject.render(poses[n], at[n] * TOUR_FRAME_S),
    )
