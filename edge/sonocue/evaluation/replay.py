"""The `replay` protocol of Schueler et al. (section IV-B), which needs only a tracked scan."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sonocue.arrays import Floats, Image
from sonocue.evaluation.figures import Backtracking, Outcome, Still, spaced
from sonocue.geometry import distance_mm, to_matrix
from sonocue.guide import Guide

STEPS = 20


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


def _nearest(poses: Floats, wanted: Floats) -> int:
    """A motion is no shorter than its shift, so most poses need no rotation worked out."""
    shifts_mm = np.linalg.norm(poses[:, :3, 3] - wanted[:3, 3], axis=1)
    bound_mm = distance_mm(wanted, poses[shifts_mm.argsort()[:32]]).min()
    near = np.flatnonzero(shifts_mm <= bound_mm + 1e-3)
    return int(near[distance_mm(wanted, poses[near]).argmin()])


def _backtracks(vectors: Floats) -> tuple[int, int]:
    moving = vectors[vectors.any(axis=1)]
    onward = np.sum(moving[1:] * moving[:-1], axis=1)
    return int(np.sum(onward <= 0)), len(onward)
