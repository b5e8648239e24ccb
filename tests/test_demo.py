"""The live demo, as a visitor sees it."""

import datetime
import threading

import numpy as np
import pytest
from playwright.sync_api import expect

from sonocue.exam.events import Begin, Return, Side, Word
from sonocue.exam.record import SavedView
from sonocue.phantom.video import FRAME_S
from sonocue.simulated.demo import Demo
from sonocue.web.app import create_app
from sonocue.web.server import serve
from sonocue_collar.emulator import Emulator
from sonocue_collar.link import Link

TODAY = datetime.date(2027, 1, 7)


@pytest.fixture
def demo(guide):
    with Emulator() as collar, Link(collar.port) as link:
        yield Demo(guide, collar, link, seed=1)


def play(demo, until, *requests):
    for request in requests:
        demo.ask(request)
    limit = demo.t + 30
    demo.step(demo.t + FRAME_S)
    demo.run_live(lambda: demo.t < limit and not until(demo.snapshot), hurry=True)
    assert until(demo.snapshot), demo.snapshot.advice
    return demo.snapshot.exam


def test_a_visitor_sees_cues_and_can_take_the_probe(demo, browser, until):
    def travelled():
        return demo.simulation.video.subject.skin.travel(start, hand.placement)

    play(demo, lambda now: now.target == "sax_bulb")
    stop = threading.Event()
    loop = threading.Thread(target=demo.run_live, args=[lambda: not stop.is_set()])
    loop.start()
    try:
        with serve(create_app(demo), 0) as url, browser.new_page() as page:
            page.goto(url)
            expect(page.locator("#take-over")).to_be_visible(timeout=30_000)
            page.keyboard.down("e")
            until(lambda: demo.manual)
            taken_at = demo.t
            until(lambda: demo.t > taken_at)  # the simulated operator's last step is over
            hand = demo.simulation.stand_in.hand
            start = hand.placement
            until(lambda: travelled()[5] > 4)  # further than one unrepeated move goes
    finally:
        stop.set()
        loop.join()
    np.testing.assert_allclose(travelled()[:5], 0, atol=1e-6)


def test_it_leaves_the_choices_to_a_visitor_but_still_taps_and_places(demo):
    def waited():
        for _ in range(4):
            demo.step(demo.t + 10)
        return demo.snapshot.exam and demo.snapshot.exam.stage

    demo.take_over(True)
    demo.ask(Begin(date=TODAY))
    assert waited() == "side"
    play(demo, lambda now: now.exam.stage == "scanning", Side(side="right"))
    demo.take_over(False)
    for word, stage in (("finish", "summary"), ("dismiss", None)):
        demo.ask(Word(do=word))
        assert waited() == stage


def test_a_return_brings_back_the_same_patient_on_another_day(demo):
    reached = play(demo, lambda now: now.exam.results and now.exam.results[0].clip).results[0]
    first = demo.simulation.video.subject
    play(demo, bool, Begin(date=TODAY), Side(side=reached.side))
    assert not np.array_equal(demo.simulation.video.subject.centrelines, first.centrelines)

    views = demo.saved_views(practice=False)
    code = views.save(SavedView(reached.side, reached.view, reached.title, TODAY, reached.clip))
    play(demo, bool, Return(views.load(code), TODAY))
    later = demo.simulation.video.subject
    np.testing.assert_array_equal(later.centrelines, first.centrelines)
    assert later.scanner != first.scanner
