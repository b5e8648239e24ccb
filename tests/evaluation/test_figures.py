import numpy as np
import pytest

from sonocue.evaluation.collar import Moment, judge
from sonocue.evaluation.draw import draw_case
from sonocue.evaluation.figures import Conduct, Outcome, summarise
from sonocue.guidance.cues import Advice, Axis, Cue, State
from sonocue.phantom.expert import on_view

CASE = draw_case(0, seed=0, cohort="default")  # the CCA in short axis
ON_VIEW = on_view(CASE.subject, CASE.target, np.array([[0, 0, 0.5]]))[0]
PAST_IT = ON_VIEW + np.array([18, 0, 0, 0, 0])


def moments(placement, *shown):
    advice = [Advice(State.GUIDING, s) if isinstance(s, Cue) else Advice(s) for s in shown]
    pose = CASE.subject.skin.pose(placement)
    return [Moment(n / 30, a, placement, pose) for n, a in enumerate(advice)]


def test_the_verdict_comes_from_geometry():
    true, false = (judge(CASE, moments(p, State.ARRIVED)) for p in (ON_VIEW, PAST_IT))
    assert (true.success, true.conduct.false_arrival) == (True, False)
    assert (false.success, false.conduct.false_arrival) == (False, True)
    assert not judge(CASE, moments(ON_VIEW, State.HOLD)).success


def test_reversals_are_counted_across_a_hold_and_wrong_directions_once_a_cue():
    back, on = Cue(Axis.SLIDE, -1, 1), Cue(Axis.SLIDE, 1, 2)
    conduct = judge(CASE, moments(PAST_IT, back, back, State.HOLD, on, on, State.LOST, on)).conduct
    assert (conduct.changes, conduct.reversals) == (1, 1)
    assert (conduct.directions, conduct.wrong_directions) == (3, 2)
    assert conduct.lost_s == pytest.approx(1 / 30)


def test_figures_are_shares_with_wilson_intervals():
    good = Outcome("left", "a", 1, True, Conduct(False, 4.0, 0.0, 2, 0, 3, 1))
    bad = Outcome("right", "a", 0, False, Conduct(True, 18.0, 9.0, 6, 3, 7, 2))
    figures = summarise([good] * 8 + [bad] * 2)
    assert figures["counts"]["success"] == {"count": 8, "of": 10, "ci95": (0.4902, 0.9433)}
    assert (figures["false_arrival"], figures["median_time_s"]) == (0.2, 4.0)
    assert (figures["reversals"], figures["wrong_direction"]) == (6 / 28, 12 / 38)
    assert (figures["abstaining"], figures["subjects_lacking_view"]) == (18 / 68, 8)
    assert figures["per_view"]["a"]["per_side"]["right"]["success"] == 0


def test_twelve_episodes_cover_every_view_on_both_sides():
    cases = [draw_case(number, 0, "default") for number in range(12)]
    assert len({(case.target, case.subject.side) for case in cases}) == 12
