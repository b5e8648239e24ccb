"""The `follow-up` protocol: save a view in one visit, and be guided back to it in another."""

import datetime
from dataclasses import dataclass
from itertools import count

import numpy as np

from sonocue.arrays import Floats
from sonocue.errors import InputError
from sonocue.evaluation import collar
from sonocue.evaluation.draw import Case, draw_case
from sonocue.evaluation.figures import FollowUp, Outcome
from sonocue.exam.clip import Clip
from sonocue.exam.record import SavedView
from sonocue.geometry import motion_between
from sonocue.guidance.cues import State
from sonocue.guide import Guide
from sonocue.phantom.expert import anywhere, from_ideal_mm
from sonocue.phantom.video import Video
from sonocue.phantom.visits import another_visit
from sonocue.pipeline import Pipeline

LIMIT_S = 60.0
WITHIN = (5.0, 10.0)  # millimetres and degrees
START_AWAY = (20.0, 30.0)
_MOST_SUBJECTS = 30
_ANOTHER_SUBJECT = 1_200_000  # added to an episode's number, it keeps the view and the side


@dataclass(frozen=True)
class Saved:
    clip: Clip
    pose: Floats  # of its chosen frame
    arrival_pose: Floats


def episode(guide: Guide, number: int, seed: int, cohort: str, population: str) -> Outcome:
    """A subject whose first visit reaches no view has nothing to return to, and is passed over."""
    lacking = 0
    for attempt in range(_MOST_SUBJECTS):
        case = draw_case(number + attempt * _ANOTHER_SUBJECT, seed, cohort, population)
        lacking += case.lacking
        if saved := first_visit(guide, case):
            return judge(case, lacking, attempt, saved, second_visit(guide, case, saved))
    raise InputError(f"This bundle never reached {case.target}, so it has no view to return to.")


def first_visit(guide: Guide, case: Case) -> Saved | None:
    """An exam of the one view, until it has chosen a picture. A false arrival is saved too."""
    subject, rng, video = case.subject, np.random.default_rng(case.seed), Video(case.subject)
    pipeline = Pipeline(guide, video.region, None, lambda: video.t)
    pipeline.start(subject.side, [case.target])
    poses, arrivals = dict[bytes, Floats](), []
    for now in collar.follow(pipeline, video, anywhere(subject, rng), rng, collar.LIMIT_S):
        image, exam = pipeline.snapshot.image, pipeline.snapshot.exam
        if image is not None:
            poses[image.tobytes()] = now.shown_pose
        if now.advice.state is State.ARRIVED:
            arrivals.append(now.shown_pose)
        if exam and (clip := exam.results[0].clip):
            return Saved(clip, poses[clip.image.tobytes()], arrivals[0])
    return None


def second_visit(guide: Guide, case: Case, saved: Saved) -> list[collar.Moment]:
    rng = np.random.default_rng([case.seed, 2])
    video = Video(subject := another_visit(case.subject, rng))
    starts = (anywhere(subject, rng) for _ in count())
    start = next(s for s in starts if any(_miss(subject.skin.pose(s), saved) >= START_AWAY))
    pipeline = Pipeline(guide, video.region, None, lambda: video.t)
    view = SavedView(subject.side, case.target, case.target, datetime.date.min, saved.clip)
    pipeline.start(subject.side, returning=view)
    return list(collar.until_arrived(collar.follow(pipeline, video, start, rng, LIMIT_S)))


def judge(
    case: Case, lacking: int, unreached: int, saved: Saved, moments: list[collar.Moment]
) -> Outcome:
    subject, last = case.subject, moments[-1]
    arrived, miss = last.advice.state is State.ARRIVED, _miss(last.shown_pose, saved)
    success = arrived and all(miss <= WITHIN)
    conduct = collar.conduct(
        moments, success, lambda placement: motion_between(subject.skin.pose(placement), saved.pose)
    )
    visits = FollowUp(
        unreached,
        from_ideal_mm(subject, case.target, saved.arrival_pose),
        from_ideal_mm(subject, case.target, saved.pose),
        (float(miss[0]), float(miss[1])) if arrived else None,
    )
    return Outcome(subject.side, case.target, lacking, success, conduct, follow_up=visits)


def _miss(pose: Floats, saved: Saved) -> Floats:
    return np.asarray(np.linalg.norm(motion_between(pose, saved.pose).reshape(2, 3), axis=1))
