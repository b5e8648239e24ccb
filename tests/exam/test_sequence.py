"""The exam's state machine, handed scripted verdicts."""

import datetime

import numpy as np
import pytest

from sonocue.exam.clip import Clip
from sonocue.exam.events import Pick, Seen, Side, Word
from sonocue.exam.protocol import Protocol
from sonocue.exam.record import SavedView
from sonocue.exam.sequence import Exam
from sonocue.exam.touch import Touch
from sonocue.guidance.cues import Advice, Axis, Cue, State
from sonocue.guide import Look
from sonocue.screen.gate import Picture

PROTOCOL = Protocol(
    views={"sax_cca": "Home", "sax_bulb": "Second", "lax_cca": "Third"},
    home="sax_cca",
    sides=("right", "left"),
)
HOME, SECOND, THIRD = PROTOCOL.views
TODAY = datetime.date(2027, 1, 7)
FRAME_S = 1 / 8


class Script:
    def __init__(self, bundle, returning=None):
        self.t, self.choices, self._bundle = 0.0, 0, bundle
        self.exam = Exam("id", PROTOCOL, TODAY, self._choose, returning=returning)

    def _choose(self, candidates, side, view):
        self.choices += 1
        return candidates.best(self._bundle, side, view)

    def show(self, state, seconds=FRAME_S, *, grey=0, known=True, chance=0.9, mm=9.0, **verdicts):
        """What the operator is shown for each frame, while the guide says `state`."""
        image, shown = np.full((32, 32), grey, np.uint8), []
        advice = Advice(State(state), Cue(Axis.SLIDE, 1, 1) if state == "guiding" else None)
        look = None if state in ("no_contact", "idle") else Look(image, known, chance, mm)
        for _ in range(round(seconds / FRAME_S)):
            self.t += FRAME_S
            seen = Seen(self.t, Picture(image, (38.0, 40.0)), advice, look, **verdicts)
            shown.append(self.exam.see(seen))
        return shown

    def states(self, *arguments, **options):
        return {advice.state for advice in self.show(*arguments, **options)}

    def do(self, *words):
        for word in words:
            self.exam.handle(Word(do=word))

    def place(self):
        self.show("hold", agrees=True)

    def reach(self, grey=0):
        self.show("arrived", 2, grey=grey)

    def freeze(self, seconds):
        self.exam.pause()
        self.t += seconds

    def fail(self):
        self.show("guiding", 30 + 2.5 + 15 + 30 + 2.5 + 0.5)

    def result(self, view, side="left"):
        return next(r for r in self.exam.record.results if (r.side, r.view) == (side, view))

    @property
    def outcomes(self):
        return [result.outcome for result in self.exam.record.results]

    @property
    def at(self):
        return self.exam.stage, self.exam.record.problem


@pytest.fixture
def touching(bundle):
    script = Script(bundle)
    script.exam.handle(Side(side="left"))
    return script


@pytest.fixture
def placing(touching):
    touching.show("idle", touch=Touch.MARKER_END)
    return touching


@pytest.fixture
def scanning(placing):
    placing.place()
    return placing


def test_nothing_starts_until_a_side_is_chosen(bundle):
    script = Script(bundle)
    script.do("next", "repeat", "skip", "confirm_side", "other_side")
    assert script.states("guiding", 3, agrees=True, touch=Touch.MARKER_END) == {"idle"}
    assert (script.at, script.exam.side, script.exam.aim) == (("side", None), None, None)


def test_a_side_is_finished_with_the_button_alone(scanning):
    for view in PROTOCOL.views:
        scanning.show("guiding", 3)
        assert scanning.states("arrived", 60) == {"arrived"}
        assert scanning.exam.aim.view == view
        scanning.do("next")
    assert (scanning.at, scanning.outcomes) == (("summary", None), ["reached"] * 3)
    assert scanning.result(SECOND).time_s == pytest.approx(3, abs=0.2)
    assert scanning.states("guiding") == {"idle"}


def test_a_tap_at_the_wrong_end_blocks_the_exam_until_one_at_the_right_end(touching):
    assert touching.states("idle", touch=Touch.OTHER_END) == {"fault"}
    touching.do("confirm_side", "skip")
    assert touching.at == ("touch", "wrong_end")
    touching.show("idle", touch=Touch.MARKER_END)
    assert touching.at == ("place", None)


def test_motion_against_the_cue_stops_guidance_until_the_touch_test_passes_again(scanning):
    scanning.do("skip")
    assert scanning.states("guiding", contrary=True) == {"fault"}
    assert scanning.at == ("touch", "contrary")
    scanning.do("next")
    assert scanning.states("guiding", 3, agrees=True) == {"idle"}
    scanning.show("idle", touch=Touch.MARKER_END)
    scanning.place()
    assert (scanning.at, scanning.exam.target) == (("scanning", None), SECOND)


def test_no_direction_is_given_until_the_picture_agrees_with_the_side(placing):
    assert placing.states("no_contact", 3) == {"no_contact"}
    assert placing.states("guiding", 1.5) == {"hold"}
    assert placing.states("arrived", 1) == {"hold", "lost"}
    assert placing.at == ("place", "unsure")
    assert "Home" in placing.show("guiding")[0].reason
    assert placing.show("guiding", 0.25, agrees=True)[-1].cue


def test_an_unrecognised_picture_neither_passes_nor_offers_to_carry_on(placing):
    assert placing.show("lost", 3, known=False, agrees=True)[-1].state == "lost"
    placing.do("next", "confirm_side")
    assert placing.at == ("place", None)


@pytest.mark.parametrize("word", ["next", "confirm_side"])
def test_carrying_on_when_unsure_leaves_the_mirror_check_running(placing, word):
    placing.show("hold", 2.5)
    placing.do(word, word)
    assert (placing.at, placing.exam.target) == (("scanning", None), HOME)
    assert placing.states("guiding", agrees=False) == {"fault"}


def test_neither_the_button_nor_a_lift_overrules_a_mirrored_picture(placing):
    placing.show("guiding", agrees=False)
    placing.show("no_contact", 6)
    assert placing.states("guiding", 3) == {"fault"}
    placing.do("next", "repeat", "skip")
    assert placing.at == ("place", "mirrored")
    placing.place()
    assert placing.at == ("scanning", None)


def test_a_confirmed_side_holds_only_until_the_probe_is_lifted_for_5_s(placing):
    placing.show("guiding", agrees=False)
    placing.do("confirm_side")
    placing.show("no_contact", 4)
    assert placing.states("guiding", 1, agrees=False) == {"guiding"}
    placing.show("no_contact", 5)
    assert placing.states("guiding", agrees=False) == {"fault"}


def test_a_contradiction_withdraws_the_cue_and_what_the_try_had_reached(scanning):
    scanning.show("arrived", 2, grey=1, chance=1.0)
    assert scanning.states("guiding", agrees=False) == {"fault"}
    assert (scanning.result(HOME).outcome, scanning.result(HOME).clip) == ("pending", None)
    scanning.place()
    scanning.reach(grey=2)
    assert {image.max() for image in scanning.result(HOME).clip.images} == {2}


def test_a_view_reached_before_a_lift_survives_a_mirrored_picture_after_it(scanning):
    scanning.reach(grey=1)
    scanning.show("no_contact", 5)
    scanning.show("hold", 2.5)
    scanning.do("next")
    scanning.show("guiding", agrees=False)
    assert (scanning.result(HOME).outcome, scanning.result(HOME).clip.image.max()) == ("reached", 1)


def test_after_5_s_off_the_skin_the_side_is_checked_and_the_same_view_resumes(scanning):
    scanning.do("skip")
    scanning.show("no_contact", 4.5)
    assert scanning.at == ("scanning", None)
    scanning.show("no_contact", 1)
    assert (scanning.at, scanning.exam.aim.view) == (("place", None), HOME)
    scanning.place()
    assert (scanning.exam.aim.view, scanning.result(SECOND).tries) == (SECOND, 1)


@pytest.mark.parametrize(("before_s", "after_s"), [(0.5, 0), (0, 0.5)])
@pytest.mark.parametrize(("frozen_s", "state"), [(3, "guiding"), (20, "hold")])
def test_a_freeze_beside_a_lift_is_time_off_the_skin(scanning, before_s, after_s, frozen_s, state):
    scanning.show("no_contact", before_s)
    scanning.freeze(frozen_s)
    scanning.show("no_contact", after_s)
    assert scanning.show("guiding", 1)[-1].state == state


def test_a_view_that_resumes_has_its_guard_against_a_double_press_and_its_30_s_anew(scanning):
    scanning.show("guiding", 25)
    scanning.show("no_contact", 5)
    scanning.show("hold", 2.5)
    scanning.do("next", "next")
    assert (scanning.states("guiding", 25), scanning.exam.target) == ({"guiding"}, HOME)


def test_the_button_moves_on_from_a_reached_view_even_after_a_lift(scanning):
    scanning.reach()
    scanning.show("no_contact", 6)
    scanning.do("next", "next")
    assert (scanning.at, scanning.exam.target) == (("place", None), SECOND)


def test_a_double_press_skips_nothing_unseen(scanning):
    scanning.reach()
    scanning.do("next")
    scanning.show("guiding", 1.25)
    scanning.do("next")
    assert scanning.exam.target == SECOND
    scanning.show("guiding", 0.25)
    scanning.do("next")
    assert scanning.outcomes == ["reached", "skipped", "pending"]


def test_while_paused_requests_are_dropped_and_no_time_passes(scanning):
    scanning.show("guiding", 29)
    before = scanning.exam.record
    scanning.freeze(600)
    scanning.do("next", "skip", "repeat")
    scanning.exam.handle(Pick(side="left", view=THIRD))
    assert scanning.states("guiding", 1) == {"guiding"}
    assert (scanning.exam.record, scanning.exam.target) == (before, HOME)
    scanning.exam.pause()
    scanning.do("finish")
    assert scanning.outcomes == ["skipped"] * 3


def test_time_off_the_skin_is_not_time_spent_trying(scanning):
    for _ in range(10):
        scanning.show("no_contact", 4)
        assert scanning.states("guiding", 2.5) == {"guiding"}


def test_a_slow_approach_is_never_cut_short(scanning):
    for mm in range(40, 0, -4):
        assert scanning.states("guiding", 10, mm=mm) == {"guiding"}


def test_one_lucky_frame_is_no_progress(scanning):
    scanning.show("guiding", 20)
    scanning.show("guiding", mm=0.0)
    assert "lost" in scanning.states("guiding", 11)


def test_30_s_without_progress_leads_home_and_a_second_time_gives_the_view_up(scanning):
    scanning.do("skip")
    assert scanning.states("guiding", 30) == {"guiding"}
    assert {(a.state, a.reason[-5:]) for a in scanning.show("guiding", 2)} == {("lost", "Home.")}
    assert scanning.show("guiding", 3)[-1].cue
    assert (scanning.exam.aim.view, scanning.exam.target) == (HOME, SECOND)
    assert scanning.exam.record.going_home
    assert scanning.states("arrived") == {"hold"}
    assert (scanning.exam.aim.view, scanning.result(SECOND).outcome) == (SECOND, "pending")
    assert "not obtained" in scanning.show("guiding", 31)[-1].reason
    scanning.show("guiding", 2)
    assert (scanning.result(SECOND).outcome, scanning.result(SECOND).tries) == ("not_obtained", 2)
    assert scanning.exam.target == THIRD


@pytest.mark.parametrize("end", [Script.fail, lambda script: script.do("skip")])
def test_a_repeat_that_comes_to_nothing_keeps_the_view(scanning, end):
    scanning.reach(grey=1)
    scanning.do("repeat")
    end(scanning)
    result = scanning.result(HOME)
    assert (result.outcome, result.clip.image.max(), scanning.exam.target) == ("reached", 1, SECOND)


def test_a_repeat_that_succeeds_replaces_the_picture(scanning):
    scanning.show("arrived", 2, grey=1, chance=1.0)
    scanning.do("repeat")
    scanning.reach(grey=2)
    assert (scanning.result(HOME).clip.image.max(), scanning.result(HOME).tries) == (2, 2)


def test_the_picture_is_chosen_soon_after_arriving_and_once_more_on_leaving(scanning):
    scanning.show("arrived", 2, grey=1, chance=0.4)
    assert scanning.result(HOME).clip.image.max() == 1
    scanning.show("arrived", 10, grey=2, chance=1.0)
    scanning.do("next")
    assert (scanning.result(HOME).clip.image.max(), scanning.choices) == (2, 2)


@pytest.mark.parametrize("lifted_s", [0, 1, 6])  # with no lift, a freeze hides the move
@pytest.mark.parametrize("arrives_first", [True, False])
def test_a_picture_never_comes_from_across_a_lift_or_a_freeze(scanning, lifted_s, arrives_first):
    def elsewhere():
        scanning.show("guiding", 1, grey=2, chance=1.0, agrees=True)

    def arrive():
        scanning.show("arrived", 1, grey=1, chance=0.4, agrees=True)

    first, second = (arrive, elsewhere) if arrives_first else (elsewhere, arrive)
    first()
    scanning.show("no_contact", lifted_s) if lifted_s else scanning.freeze(60)
    second()
    scanning.do("finish")
    assert {image.max() for image in scanning.result(HOME).clip.images} == {1}


def test_views_passed_over_by_a_pick_come_round_again(scanning):
    scanning.exam.handle(Pick(side="left", view=THIRD))
    scanning.do("skip")
    assert (scanning.exam.target, scanning.outcomes) == (HOME, ["pending", "pending", "skipped"])


def test_the_other_side_keeps_the_results_and_needs_placing_but_no_touch_test(scanning):
    scanning.reach()
    scanning.do("finish", "other_side")
    assert scanning.exam.side is None
    scanning.exam.handle(Side(side="right"))
    assert scanning.at == ("place", None)
    assert scanning.outcomes == ["reached", "skipped", "skipped", *["pending"] * 3]
    scanning.place()
    scanning.exam.handle(Pick(side="left", view=SECOND))
    assert (scanning.at, scanning.exam.side) == (("place", None), "left")


def test_a_side_chosen_by_mistake_leaves_no_trace_but_one_with_results_stays(placing):
    placing.show("guiding", agrees=False)
    placing.exam.handle(Side(side="right"))
    assert (placing.at, {r.side for r in placing.exam.record.results}) == (
        ("place", None),
        {"right"},
    )
    placing.place()
    placing.exam.handle(Pick(side="left", view=HOME))
    placing.reach()
    placing.show("no_contact", 5)
    placing.exam.handle(Side(side="left"))
    assert (placing.result(HOME, "right").outcome, len(placing.outcomes)) == ("reached", 6)


def test_a_return_has_one_view_a_fixed_side_and_the_saved_image_as_its_goal(bundle):
    clip = Clip((np.zeros((32, 32), np.uint8),), (38.0, 40.0), 0)
    script = Script(bundle, SavedView("left", THIRD, "Third", TODAY, clip))
    script.exam.handle(Side(side="right"))
    script.show("idle", touch=Touch.MARKER_END)
    assert (script.exam.side, script.exam.aim.view, script.exam.aim.saved) == ("left", HOME, None)
    script.place()
    assert (script.exam.aim.view, script.exam.aim.saved) == (THIRD, clip)
    script.show("guiding", 34)
    assert (script.exam.aim.view, script.exam.aim.saved) == (HOME, None)
    script.reach()
    script.do("next", "other_side")
    assert (script.at, script.outcomes) == (("summary", None), ["reached"])
