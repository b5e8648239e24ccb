"""How often an exam notices each way of being turned round, and how often it stops for none."""

import datetime
from collections import Counter
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import typer

from sonocue.capture.frame import Frame
from sonocue.cli.console import BundleOption, JobsOption, SeedOption, print_json, progress_bars
from sonocue.evaluation.collar import LIMIT_S, follow, until_arrived
from sonocue.evaluation.draw import Case, draw_case
from sonocue.exam.events import Begin, Side
from sonocue.exam.record import Stage
from sonocue.guidance.cues import Advice, Axis
from sonocue.guide import Guide
from sonocue.phantom.expert import anywhere, near_home
from sonocue.phantom.operator import Hand
from sonocue.phantom.protocol import SIDES
from sonocue.phantom.skin import TURN
from sonocue.phantom.video import FRAME_S, Video
from sonocue.pipeline import Pipeline
from sonocue.workers import map_numbers

_TAP_S, _PLACED_S, _END_S = (0.6, 1.0), 1.3, 4.0
_guide = cache(Guide.open)


class _CollarTurnedRound(Pipeline):
    def step(self, frame: Frame) -> Advice:
        advice = super().step(frame)
        if advice.cue is None or advice.cue.axis is Axis.ROTATE:
            return advice
        return replace(advice, cue=replace(advice.cue, sign=-advice.cue.sign))


def set_up(
    guide: Guide, case: Case, *, end: int = 1, wrong_side: bool = False, turned: bool = False
) -> str:
    """Tap an end, and put the probe near the home view. Gives what came of it."""
    subject, rng, video = case.subject, np.random.default_rng(case.seed), Video(case.subject)
    placement = near_home(subject, guide.protocol.home, rng)
    placement[TURN] += 180 * turned
    hand = Hand(subject, placement, rng)
    pipeline = Pipeline(guide, video.region, None, lambda: video.t)
    pipeline.handle(Begin(date=datetime.date.min))
    pipeline.handle(Side(side=SIDES[SIDES.index(subject.side) - wrong_side]))
    for t in np.arange(0, _END_S, FRAME_S).tolist():
        video.lifted, video.finger = t < _PLACED_S, end * (_TAP_S[0] < t < _TAP_S[1])
        pipeline.step(video.frame(hand.move(np.zeros(6), FRAME_S), t))
        if (exam := pipeline.snapshot.exam) and (exam.problem or exam.stage is Stage.SCANNING):
            return str(exam.problem or exam.stage)
    return "waiting"


def scan(guide: Guide, case: Case, kind: type[Pipeline] = Pipeline) -> str:
    """Follow the cues to one view. Gives the problem that stopped guidance, if one did."""
    subject, rng, video = case.subject, np.random.default_rng(case.seed), Video(case.subject)
    pipeline = kind(guide, video.region, None, lambda: video.t)
    pipeline.start(subject.side, [case.target])
    for _ in until_arrived(follow(pipeline, video, anywhere(subject, rng), rng, LIMIT_S)):
        if (exam := pipeline.snapshot.exam) and exam.problem:
            return str(exam.problem)
    return "not_stopped"


def trials(seed: int, cohort: str, bundle: Path | None, number: int) -> dict[str, str]:
    guide, case = _guide(bundle), draw_case(number, seed, cohort)
    return {
        "all_correct": set_up(guide, case),
        "wrong_end_tapped": set_up(guide, case, end=-1),
        "wrong_side": set_up(guide, case, wrong_side=True),
        "probe_turned": set_up(guide, case, turned=True),
        "wrong_side_and_probe_turned": set_up(guide, case, wrong_side=True, turned=True),
        "scanning_correctly": scan(guide, case),
        "scanning_with_collar_turned": scan(guide, case, _CollarTurnedRound),
    }


def main(
    episodes: int = typer.Option(240, min=1),
    cohort: str = "default",
    seed: SeedOption = 0,
    jobs: JobsOption = None,
    bundle: BundleOption = None,
) -> None:
    with progress_bars() as progress:
        played = map_numbers(partial(trials, seed, cohort, bundle), episodes, jobs)
        rows = list(progress.track(played, episodes, description="Subjects"))
    print_json({name: Counter(row[name] for row in rows) for name in rows[0]})


if __name__ == "__main__":
    typer.run(main)
