"""How far placement lands from where its rule would, given the true landmarks and surface."""

import time
from dataclasses import dataclass
from functools import partial

import numpy as np
import typer
from scipy.optimize import least_squares

from sonocue.arrays import Floats
from sonocue.cli.console import JobsOption, SeedOption, print_json, progress_bars
from sonocue.errors import InputError
from sonocue.geometry import motion_between, to_matrix
from sonocue.phantom.depth import landmarks, on_skin, shipped_rules, shoot
from sonocue.phantom.protocol import SIDES
from sonocue.phantom.skin import Skin
from sonocue.phantom.subject import Subject
from sonocue.tracked.placement import Placer
from sonocue.workers import map_numbers

_TIMED_SIZES = ((640, 480), (1920, 1080))


@dataclass(frozen=True)
class Trial:
    position_mm: float
    orientation_deg: float
    normal_deg: float
    off_artery_mm: float  # across the skin: the rule's own miss, with the errors above
    clear_of_jaw: bool


def true_pose(skin: Skin, task: str) -> Floats:
    rules, points = shipped_rules(), landmarks(skin)
    rule, axis = rules.tasks[task], points[rules.axis[1]] - points[rules.axis[0]]
    target = np.average([points[name] for name in rule.between], 0, list(rule.between.values()))
    target += rule.along_mm * axis / np.linalg.norm(axis)
    square = on_skin(skin, *least_squares(lambda p: on_skin(skin, *p)[:3, 3] - target, [0, 0]).x)
    x, y, _ = axis @ square[:3, :3]
    return square @ to_matrix(np.array([0] * 5 + [np.degrees(np.arctan2(-x, y)) + rule.turn_deg]))


def trial(seed: int, cohort: str, population: str, number: int) -> Trial | None:
    """Tasks and sides come in turn, each on a subject of its own. None if it is refused."""
    rng, tasks = np.random.default_rng([seed, number]), list(shipped_rules().tasks)
    task, side = tasks[number % len(tasks)], SIDES[number // len(tasks) % len(SIDES)]
    subject = Subject(int(rng.integers(1 << 62)), side, cohort, population)
    shot = shoot(subject.skin, rng)
    try:
        pose = Placer(shipped_rules(), side, task).pose(shot.frame, shot.clicks)
    except InputError:
        return None
    true = true_pose(subject.skin, task)
    miss = motion_between(true, pose)
    artery = (subject.centrelines[0] - pose[:3, 3]) @ pose[:3, :2]
    placement = np.array([*pose[:2, 3], np.degrees(np.arcsin(pose[1, 0])), 0, 0])
    return Trial(
        position_mm=float(np.linalg.norm(miss[:3])),
        orientation_deg=float(np.linalg.norm(miss[3:])),
        normal_deg=float(np.degrees(np.arccos(np.clip(true[:3, 2] @ pose[:3, 2], -1, 1)))),
        off_artery_mm=float(np.linalg.norm(artery, axis=1).min()),
        clear_of_jaw=bool(pose[1, 3] <= subject.skin.highest_mm(placement)),
    )


def place_ms(size: tuple[int, int]) -> float:
    """The median time from a frame and its landmarks to an answer."""
    rules, skin, times = shipped_rules(), Subject(0, SIDES[0]).skin, []
    for seed, task in enumerate(rules.tasks):
        shot, placer = shoot(skin, np.random.default_rng(seed), size), Placer(rules, SIDES[0], task)
        started = time.process_time()
        try:
            placer.pose(shot.frame, shot.clicks)
        except InputError:
            continue
        times.append(time.process_time() - started)
    return 1000 * float(np.median(times))


def main(
    episodes: int = typer.Option(700, min=14),
    cohort: str = "default",
    population: str = "test",
    seed: SeedOption = 0,
    jobs: JobsOption = None,
) -> None:
    with progress_bars() as progress:
        played = map_numbers(partial(trial, seed, cohort, population), episodes, jobs)
        trials = [one for one in progress.track(played, episodes, description="Subjects") if one]

    def spread(name: str) -> dict[str, float]:
        median, p95, most = np.percentile([getattr(one, name) for one in trials], [50, 95, 100])
        return {"median": round(median, 2), "p95": round(p95, 2), "most": round(most, 2)}

    errors = "position_mm", "orientation_deg", "normal_deg", "off_artery_mm"
    print_json(
        {
            "episodes": episodes,
            "refused": (episodes - len(trials)) / episodes,
            "into_jaw": sum(not one.clear_of_jaw for one in trials) / len(trials),
            **{name: spread(name) for name in errors},
            "place_ms": {f"{w}x{h}": round(place_ms((w, h)), 2) for w, h in _TIMED_SIZES},
        }
    )


if __name__ == "__main__":
    typer.run(main)
