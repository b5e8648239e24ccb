"""The `collar` protocol: a simulated operator follows the cues, and geometry gives the verdict."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import groupby, pairwise

import numpy as np

from sonocue.arrays import Floats
from sonocue.evaluation.draw import Case
from sonocue.evaluation.figures import Conduct, Outcome, Still, spaced
from sonocue.geometry import COMMON_SCALE, to_matrix
from sonocue.guidance.cues import Advice, State
from sonocue.guidance.wording import headline
from sonocue.guide import Guide
from sonocue.phantom.demonstration import BED_SD
from sonocue.phantom.expert import anywhere, way_to_view
from sonocue.phantom.operator import Hand, Operator
from sonocue.phantom.protocol import PROTOCOL
from sonocue.phantom.rig import Rig
from sonocue.phantom.video import FRAME_S, Video
from sonocue.pipeline import Pipeline
from sonocue.screen.profile import Profile
from sonocue.tracked.guide import TrackedGuide

LIMIT_S = 30.0
_NEGLIGIBLE_MM = 0.25  # the search for the nearest pose is no finer than this


@dataclass(frozen=True)
class Moment:
    t: float
    advice: Advice
    placement: Floats  # where the hand is now
    shown_pose: Floats  # where the probe was for the frame that the guide saw


def play(
    guide: Guide, case: Case, video: Video | None = None, profile: Profile | None = None
) -> Iterator[Moment]:
    """Each frame of one episode, up to the first arrival."""
    subject, rng = case.subject, np.random.default_rng(case.seed)
    start = anywhere(subject, rng)
    while subject.verdict(subject.skin.pose(start), case.target):
        start = anywhere(subject, rng)
    video, rig = video or Video(subject), None
    if isinstance(guide, TrackedGuide):
        noise = np.random.default_rng([case.seed, 2])
        guide.attach(rig := Rig(subject, to_matrix(noise.normal(0, BED_SD)), noise))
    pipeline = Pipeline(guide, profile or video.region, None, lambda: video.t)
    guide.start(subject.side, case.target)
    return until_arrived(follow(pipeline, video, start, rng, LIMIT_S, rig))


def follow(
    pipeline: Pipeline,
    video: Video,
    start: Floats,
    rng: np.random.Generator,
    limit_s: float,
    rig: Rig | None = None,
) -> Iterator[Moment]:
    """An operator follows whatever the pipeline shows."""
    hand = Hand(video.subject, start, rng)
    operator = Operator(video.subject, hand, rng)
    for frame in range(round(limit_s / FRAME_S)):
        t = frame * FRAME_S
        pose = operator.move(t, FRAME_S)
        if rig:
            rig.measure(pose)
        advice = pipeline.step(video.frame(pose, t))
        operator.see(advice, t)
        yield Moment(t, advice, hand.placement, video.shown_pose)


def until_arrived(moments: Iterable[Moment]) -> Iterator[Moment]:
    for moment in moments:
        yield moment
        if moment.advice.state is State.ARRIVED:
            return


def succeeded(case: Case, moments: list[Moment]) -> bool:
    last = moments[-1]
    return last.advice.state is State.ARRIVED and case.subject.verdict(last.shown_pose, case.target)


def judge(case: Case, moments: list[Moment]) -> Outcome:
    subject, success = case.subject, succeeded(case, moments)
    way = partial(way_to_view, subject, case.target, known=case.examples)
    return Outcome(subject.side, case.target, case.lacking, success, conduct(moments, success, way))


def conduct(moments: list[Moment], success: bool, way_from: Callable[[Floats], Floats]) -> Conduct:
    """`way_from` gives the motion from a placement to the goal."""
    last = moments[-1]
    before = [None, *(moment.advice.cue for moment in moments[:-1])]
    cues = [
        (cue, moment.placement)
        for moment, previous in zip(moments, before, strict=True)
        if (cue := moment.advice.cue) and cue != previous
    ]
    changes = list(pairwise(cue for cue, _ in groupby(cue for cue, _ in cues)))
    ways = [(cue, way_from(at)) for cue, at in cues]
    # Inside the view there is no way to it, so a cue there is neither right nor wrong.
    onward_mm = [c.sign * (way * COMMON_SCALE)[c.axis.component] for c, way in ways if way.any()]
    return Conduct(
        false_arrival=last.advice.state is State.ARRIVED and not success,
        time_s=last.t,
        lost_s=FRAME_S * sum(moment.advice.state is State.LOST for moment in moments[:-1]),
        changes=len(changes),
        reversals=sum(cue.reverses(previous) for previous, cue in changes),
        directions=len(onward_mm),
        wrong_directions=sum(bool(mm < -_NEGLIGIBLE_MM) for mm in onward_mm),
    )


def film(case: Case, moments: list[Moment]) -> list[Still]:
    return [
        Still(
            case.subject.render(moment.shown_pose, moment.t),
            f"{moment.t:.1f} s: {headline(moment.advice)}",
            PROTOCOL.labels[case.subject.labels(moment.shown_pose)[0]],
        )
        for moment in spaced(moments)
    ]
