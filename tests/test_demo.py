"""The live demo, as a visitor sees it."""

import threading

import numpy as np
from playwright.sync_api import expect

from sonocue.demo import Demo
from sonocue.web.app import create_app
from sonocue.web.server import serve
from sonocue_collar.emulator import Emulator
from sonocue_collar.link import Link


def test_a_visitor_sees_cues_and_can_take_the_probe(guide, browser):
    with Emulator() as collar, Link(collar.port) as link:
        demo, stop = Demo(guide, collar, link, seed=1), threading.Event()
        loop = threading.Thread(target=demo.run_live, args=[lambda: not stop.is_set()])
        loop.start()
        try:
            with serve(create_app(demo), 0) as url, browser.new_page() as page:
                page.goto(url)
                expect(page.locator("#views li.reached").first).to_be_visible(timeout=90_000)
                page.keyboard.down("e")
                page.wait_for_timeout(1500)
                assert demo.manual
                start = demo.hand.placement
                page.wait_for_timeout(1500)
                page.keyboard.up("e")
                motion = demo.subject.skin.travel(start, demo.hand.placement)
        finally:
            stop.set()
            loop.join()
    assert motion[5] > 1
    np.testing.assert_allclose(motion[:5], 0, atol=1e-6)
    assert link.acks > 0
