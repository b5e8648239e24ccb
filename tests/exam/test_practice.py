"""Practice on the box, with its collar on a real serial line and its clock in the test's hands."""

import datetime
from dataclasses import replace

import numpy as np
import pytest

from sonocue import Guide
from sonocue.appliance import Appliance
from sonocue.exam.clip import Clip
from sonocue.exam.events import Begin, Practise, Return, Side, Word
from sonocue.exam.record import SavedView
from sonocue.exam.saved import SavedViews
from sonocue.guidance.cues import Axis, Cue, State
from sonocue.phantom.acts import Act
from sonocue.simulated.practice import ON_SKIN, PREPARING, UNATTENDED_S
from sonocue_collar.emulator import Emulator
from sonocue_collar.link import Link

TODAY = datetime.date(2027, 1, 7)


class Rig:
    """It stands in for the grabber too, which has no picture until it is given an `act`."""

    trouble = "No video grabber is plugged in."

    def __init__(self, guide, scanner, scan, collar, link, saved):
        self.t, self.act, self.collar, self.link = 0.0, None, collar, link
        (self._video, profile), self._scan = scanner, scan
        self.box = Appliance(guide, profile, self, link, saved, False, lambda: self.t)

    def newest(self, _):
        return next(self._scan(self._video, [self.t], self.act)) if self.act else None

    def step(self, *requests, seconds=0.04):
        for request in requests:
            self.box.ask(request)
        self.t += seconds
        self.box.step()
        self.link.wait(1)
        return self.box.snapshot

    def press(self):
        self.collar.press("short")
        self.step()  # the collar's reply to this brings the press
        return self.step()

    def until(self, wanted):
        for _ in range(600):
            while self.step().advice is PREPARING:
                self.t -= 0.04
            if wanted(self.box.snapshot):
                return self.box.snapshot
        pytest.fail(f"It stayed at {self.box.snapshot.advice}")


@pytest.fixture
def make(taught, scan, tmp_path):
    with Emulator() as collar, Link(collar.port) as link:
        link.wait_for(lambda status: status.report, 5)
        yield lambda guide: Rig(guide, taught(), scan, collar, link, SavedViews(tmp_path))


@pytest.fixture
def rig(make, guide):
    rig = make(guide)
    rig.step(Practise(on=True))
    return rig


def test_the_button_steps_through_every_sign_and_then_opens_an_exam(rig):
    taught, now = [], rig.box.snapshot
    while now.lesson:
        assert (now.practice, now.paused, now.lesson.step) == (True, False, len(taught) + 1)
        taught.append(now.advice)
        if now.advice.state is State.ARRIVED:
            assert rig.collar.pixels() == now.ring()
        now = rig.press()
    assert {advice.state for advice in taught} == set(State)
    assert len({advice.cue for advice in taught if advice.cue}) == 10
    assert now.exam.stage == "side"


def test_only_the_matching_move_steps_the_lesson(rig):
    cue = rig.step(Word(do="next")).advice.cue
    for move in (Cue(cue.axis, -cue.sign, 1), Cue(Axis.FAN, cue.sign, 1)):
        rig.box.steer(move)
        assert rig.step().lesson.step == 2
    rig.box.steer(Cue(cue.axis, cue.sign, 1))
    assert [rig.step().lesson.step for _ in range(2)] == [3, 3]


def test_a_learner_reaches_a_view_and_no_cue_outlives_practice(rig):
    def steering(now):
        rig.box.steer(now.advice.cue)
        return now.advice.state is State.ARRIVED

    rig.step(Begin(date=TODAY), Side(side="left"))
    rig.until(steering)
    for _ in range(40):
        rig.step()
    assert rig.press().target == "sax_bulb"
    rig.until(lambda now: now.advice.cue)
    now = rig.step(Practise(on=False))
    assert (now.practice, now.exam, now.advice.state) == (False, None, "idle")
    assert rig.step(seconds=0.5).advice.reason == rig.trouble


@pytest.mark.parametrize("act", [Act.LIVE, Act.COLOUR, Act.SHALLOWER])
def test_no_practice_cue_shows_while_the_real_probe_may_be_on_a_patient(rig, act):
    cue, rig.act = rig.step(Word(do="next")).advice.cue, act
    assert rig.step().advice is ON_SKIN
    assert rig.collar.pixels() == rig.box.snapshot.ring()
    for rig.act in (Act.FROZEN, None):  # neither shows that it was lifted
        assert rig.step(Word(do="next"), seconds=5).advice is ON_SKIN
    rig.act = Act.AIR
    assert [rig.step(seconds=1.5).advice.cue for _ in range(3)] == [None, None, cue]


def test_a_scanner_left_frozen_does_not_stop_practice(rig):
    rig.act = Act.FROZEN
    assert rig.step(Word(do="next")).advice.cue


def test_practice_ends_by_itself_when_nobody_is_there(rig):
    assert rig.step(seconds=UNATTENDED_S - 1).practice
    rig.box.steer(Cue(Axis.FAN, 1, 1))
    rig.step()
    assert rig.step(seconds=UNATTENDED_S - 1).practice
    assert not rig.step(seconds=2).practice


def test_a_press_made_with_no_exam_does_not_act_later(make, guide):
    rig = make(guide)
    rig.step(seconds=0.4)  # a new box waits a moment for video before it says anything more
    rig.press()
    rig.step(Practise(on=True))
    assert rig.step().lesson.step == 1


def test_practice_never_interrupts_an_exam(make, guide):
    now = make(guide).step(Begin(date=TODAY), Practise(on=True))
    assert (now.practice, now.exam.stage) == (False, "side")


def test_there_is_no_practice_for_another_anatomy(make, bundle):
    protocol = bundle.manifest.protocol.model_copy(update={"sides": ("near", "far")})
    manifest = bundle.manifest.model_copy(update={"protocol": protocol})
    rig = make(Guide(replace(bundle, manifest=manifest)))
    assert (rig.box.can_practise, rig.step(Practise(on=True)).practice) == (False, False)


def test_a_view_saved_in_practice_never_reaches_the_box_or_a_real_exam(rig, tmp_path):
    clip = Clip((np.zeros((32, 32), np.uint8),), (38.0, 40.0), 0)
    saved = SavedView("left", "sax_cca", "CCA", TODAY, clip)
    rig.box.saved_views(practice=True).save(saved)
    assert not list(tmp_path.iterdir())
    assert rig.step(Practise(on=False), Return(saved, TODAY, practice=True)).exam is None
