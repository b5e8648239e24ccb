"""The `replay` protocol of Schueler et al. (section IV-B), which needs only a tracked scan."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.interpolate import PchipInterpolator

from sonocue.arrays import Floats, Image
from sonocue.errors import InputError
from sonocue.evaluation.draw import Case, draw_case
from sonocue.evaluation.figures import Backtracking, Outcome, Still, spaced
from sonocue.geometry import length_mm, motion_between, to_matrix
from sonocue.guide import Guide
from sonocue.phantom.tours import PROTOCOL, TOUR_FRAME_S, tour
from sonocue.scans.format import read_protocol, read_scan, scan_folders

STEPS = 20
_DENSITY = 14  # fills a training tour in to 30 frames a second


@dataclass(frozen=True)
class Recording:
    subject: str
    side: str
    size_mm: tuple[float, float]
    poses: Floats
    labels: list[str | None]
    image: Callable[[int], Image]


@dataclass(frozen=True)
class Trial:
    recording: Recording
    target: str
    start: int
    lacking: int  # how many scans were passed over because they lack the target

    @classmethod
    def draw(
        cls, recording: Recording, target: str, lacking: int, rng: np.random.Generator
    ) -> Trial:
        starts = [n for n, label in enumerate(recording.labels) if label != target]
        return cls(recording, target, int(rng.choice(starts)), lacking)


@dataclass(frozen=True)
class Journey:
    frames: list[int]
    motions: list[Floats]  # the plan at each frame but the last


def play(guide: Guide, trial: Trial) -> Journey:
    """Follow the plans, each snapped to the nearest recorded frame, until they touch the target."""
    scan, frames, motions = trial.recording, [trial.start], list[Floats]()
    while len(motions) < STEPS and scan.labels[at := frames[-1]] != trial.target:
        previous = motions[-1] if motions else None
        seen = guide.assess(scan.image(at), scan.size_mm, scan.side, trial.target, previous)
        if seen.motion is None:
            break
        motions.append(np.array(seen.motion))
        wanted = scan.poses[at] @ to_matrix(motions[-1])
        frames.append(_nearest(scan.poses, wanted))
    return Journey(frames, motions)


def judge(trial: Trial, journey: Journey) -> Outcome:
    scan, backtracking = trial.recording, None
    success = scan.labels[journey.frames[-1]] == trial.target
    if success and len(journey.motions) > 2:  # as in their figure 5
        turned = scan.poses[journey.frames[:-1], None, :3, :3]
        shifts, turns = (turned @ np.reshape(journey.motions, (-1, 2, 3, 1)))[..., 0].swapaxes(0, 1)
        backtracking = Backtracking(_backtracks(shifts), _backtracks(turns))
    return Outcome(scan.side, trial.target, trial.lacking, success, backtracking=backtracking)


def film(trial: Trial, journey: Journey) -> list[Still]:
    scan = trial.recording
    return [
        Still(scan.image(at), f"Step {step}", scan.labels[at] or "unlabelled")
        for step, at in spaced(list(enumerate(journey.frames)))
    ]


def on_phantom(number: int, seed: int, cohort: str, population: str) -> Trial:
    rng, lacking = np.random.default_rng([seed, number]), 0
    while True:  # a subject can have a view that its tour happens to miss
        case = draw_case(number, int(rng.integers(1 << 62)), cohort, population)
        recording = _toured(case, f"Subject {number + 1}")
        lacking += case.lacking + (case.target not in recording.labels)
        if case.target in recording.labels:
            return Trial.draw(recording, case.target, lacking, rng)


def in_scans(root: Path, target: str, number: int, seed: int) -> Trial:
    rng, names = np.random.default_rng([seed, number]), dict(enumerate(read_protocol(root).labels))
    folders = scan_folders(root)
    for lacking, choice in enumerate(rng.permutation(len(folders))):
        scan = read_scan(folders[choice])
        info, labels = scan.info, [names.get(label) for label in scan.labels.tolist()]
        if 0 < labels.count(target) < len(labels):
            recording = Recording(
                info.subject, info.side, info.size_mm, scan.poses, labels, scan.images.__getitem__
            )
            return Trial.draw(recording, target, lacking, rng)
    raise InputError(f"No scan in {root} reaches {target}: label a scan that shows it.")


def _nearest(poses: Floats, wanted: Floats) -> int:
    """A motion is no shorter than its shift, so most poses need no rotation worked out."""
    shifts_mm = np.linalg.norm(poses[:, :3, 3] - wanted[:3, 3], axis=1)
    bound_mm = length_mm(motion_between(wanted, poses[shifts_mm.argsort()[:32]])).min()
    near = np.flatnonzero(shifts_mm <= bound_mm + 1e-3)
    return int(near[length_mm(motion_between(wanted, poses[near])).argmin()])


def _backtracks(vectors: Floats) -> tuple[int, int]:
    moving = vectors[vectors.any(axis=1)]
    onward = np.sum(moving[1:] * moving[:-1], axis=1)
    return int(np.sum(onward <= 0)), len(onward)


def _toured(case: Case, name: str) -> Recording:
    subject = case.subject
    stops = tour(subject, np.random.default_rng(case.seed))
    at = np.arange(0, len(stops) - 1, 1 / _DENSITY)
    poses = subject.skin.pose(PchipInterpolator(np.arange(len(stops)), stops)(at))
    return Recording(
        name,
        subject.side,
        subject.size_mm,
        poses,
        [PROTOCOL.labels[label] for label in subject.labels(poses)],
        cache(lambda n: subject.render(poses[n], n * TOUR_FRAME_S / _DENSITY)),
    )
