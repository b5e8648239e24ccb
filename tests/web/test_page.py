from contextlib import contextmanager
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

from sonocue.guidance.cues import Advice, Axis, Cue, State
from sonocue.guidance.wording import words
from sonocue.web.app import create_app
from sonocue.web.server import serve

expect.set_options(timeout=15_000)  # only a failing test waits this long

TABLET = {"width": 1180, "height": 820}
LEFT, UP, RIGHT, DOWN = (-1, 0), (0, -1), (1, 0), (0, 1)
# Each cue's key, and the way that the cable end goes on the screen (for a rotation, the marker).
MOVES = {
    "a": (Cue(Axis.SLIDE, 1, 1), LEFT),
    "d": (Cue(Axis.SLIDE, -1, 1), RIGHT),
    "w": (Cue(Axis.SWEEP, 1, 1), UP),
    "s": (Cue(Axis.SWEEP, -1, 1), DOWN),
    "i": (Cue(Axis.FAN, 1, 1), UP),
    "k": (Cue(Axis.FAN, -1, 1), DOWN),
    "l": (Cue(Axis.ROCK, 1, 1), RIGHT),
    "j": (Cue(Axis.ROCK, -1, 1), LEFT),
    "e": (Cue(Axis.ROTATE, 1, 1), UP),
    "q": (Cue(Axis.ROTATE, -1, 1), DOWN),
}
SLIDE = Cue(Axis.SLIDE, 1, 3)


@pytest.fixture(scope="module")
def tab(browser, url):
    """One tab for most tests: opening it costs more than they do."""
    tab = browser.new_page(viewport=TABLET, reduced_motion="reduce", has_touch=True)
    problems = []
    tab.on("pageerror", lambda error: problems.append(error))
    tab.on("console", lambda message: message.type == "error" and problems.append(message.text))
    tab.on("request", lambda request: request.url.startswith(url) or problems.append(request.url))
    tab.goto(url)
    yield tab
    tab.close()
    assert problems == []


@pytest.fixture
def page(tab, station):
    expect(tab.locator("#reason")).to_have_text(station.showing.advice.reason)
    return tab


def guide(page, station, cue):
    station.show(advice=Advice(State.GUIDING, cue))
    expect(page.locator("#words")).to_have_text(words(cue))


def box(page, selector):
    return page.locator(selector).first.bounding_box()


def centre(page, selector):
    found = box(page, selector)
    return np.array([found["x"] + found["width"] / 2, found["y"] + found["height"] / 2])


@contextmanager
def holding(page, key):
    page.keyboard.down(key)
    yield
    page.keyboard.up(key)


def test_the_page_names_the_side_the_views_and_its_own_limits(page, station):
    expect(page.locator("#side")).to_have_text("Left")
    expect(page.locator("#target")).to_have_text("Bulb, short axis")
    expect(page.locator("#views li")).to_have_count(6)
    expect(page.locator("#views .reached")).to_contain_text(["CCA, short axis"])
    expect(page.locator("#views [aria-current]")).to_have_attribute("data-view", "sax_bulb")
    for notice in ("Simulated patient", "simulation alone", "not a medical device"):
        expect(page.get_by_text(notice)).to_be_visible()
    station.show(side=None, target=None, simulated_model=False)
    expect(page.locator("#side")).to_have_text("Not chosen")
    expect(page.get_by_text("simulation alone")).to_be_hidden()


def test_the_image_has_its_true_shape_and_a_scale_to_match(page, station):
    station.show(size_mm=(25.0, 50.0))
    expect(page.locator("#depth span").last).to_have_text("50")
    image = box(page, "#image")
    assert image["width"] / image["height"] == pytest.approx(0.5, abs=0.01)
    tick = centre(page, "#depth :text-is('20')")[1]
    assert tick == pytest.approx(image["y"] + 0.4 * image["height"], abs=1)
    assert centre(page, "#image-marker")[0] < image["x"]
    expect(page.locator("#image")).to_have_attribute("width", "64")
    grey = "(canvas, x) => canvas.getContext('2d').getImageData(x, 8, 1, 1).data[0]"
    row = [page.locator("#image").evaluate(grey, x) for x in (8, 56)]
    assert row == pytest.approx([200, 0], abs=4)
    station.show(image=None)
    expect(page.locator("#image")).to_be_hidden()


def test_the_ring_shows_the_collars_colours_clockwise_from_the_marker(page, station):
    station.lights, station.buzzing = [(led, 2 * led, 200) for led in range(16)], True
    expect(page.locator("#ring.vibrating")).to_be_visible()
    expect(page.locator('#ring [data-led="0"]')).to_have_css("fill", "rgb(0, 0, 200)")
    fills = page.locator("#ring [data-led]").evaluate_all(
        "ls => ls.map(l => l.getAttribute('fill'))"
    )
    assert fills == [f"rgb{rgb}" for rgb in station.lights]
    places = {'[data-led="0"]': LEFT, '[data-led="4"]': UP, ".marker": LEFT}
    for part, direction in places.items():
        offset = centre(page, f"#ring {part}") - centre(page, "#ring .band")
        assert offset / np.linalg.norm(offset) == pytest.approx(direction, abs=0.02)


@pytest.mark.parametrize("key", MOVES)
def test_words_picture_and_key_agree_with_the_cue(page, station, key):
    cue, direction = MOVES[key]
    part = "#probe-marker" if cue.axis == Axis.ROTATE else "#collar-top"
    at_rest = centre(page, part)
    guide(page, station, cue)
    moved = centre(page, part) - at_rest
    assert moved @ direction > 0.5 * np.linalg.norm(moved) > 0
    expect(page.locator(".cued")).to_have_text(key.upper())
    with holding(page, key):
        station.wait_for("steer", cue)
    station.wait_for("steer", None)


def test_the_probe_is_animated_unless_motion_is_reduced(page, station):
    guide(page, station, SLIDE)
    expect(page.locator("#size")).to_have_text("Large move")
    marker = page.locator("#probe-marker")
    still = marker.get_attribute("cx")
    page.wait_for_timeout(150)
    assert marker.get_attribute("cx") == still
    page.emulate_media(reduced_motion="no-preference")
    expect(marker).not_to_have_attribute("cx", still)
    page.emulate_media(reduced_motion="reduce")


def test_a_state_replaces_the_cue_and_its_reason_goes_in_as_text(page, station):
    guide(page, station, SLIDE)
    station.show(advice=Advice(State.LOST, reason="Go <b>back</b>."))
    expect(page.locator("#words")).to_have_text("Position unknown")
    expect(page.locator("#reason")).to_have_text("Go <b>back</b>.")
    expect(page.locator("#size")).to_be_hidden()
    expect(page.locator("#skin-arrows")).to_have_attribute("d", "")


def test_a_held_key_repeats_hurries_with_shift_and_ends_with_the_focus(page, station):
    with holding(page, "ArrowLeft"):
        assert ("take_over", True) in station.wait_for("steer", Cue(Axis.SLIDE, 1, 1))
        station.wait_for("steer", Cue(Axis.SLIDE, 1, 1))
        with holding(page, "Shift"):
            station.wait_for("steer", SLIDE)
        page.evaluate("dispatchEvent(new Event('blur'))")
        station.wait_for("steer", None)
    page.keyboard.press("Escape")
    station.wait_for("take_over", False)


def test_touch_alone_can_start_steer_and_hand_back(page, station):
    page.get_by_role("button", name="Right side").tap()
    station.wait_for("start", "right")
    page.get_by_role("button", name="Faster").tap()
    page.get_by_role("button", name="Lean towards light 12").tap()
    assert ("steer", Cue(Axis.FAN, -1, 3)) in station.wait_for("steer", None)
    page.get_by_role("button", name="Faster").tap()
    page.get_by_role("button", name="Hand back").tap()
    station.wait_for("take_over", False)


@pytest.mark.parametrize(("width", "height"), [(390, 844), (820, 1180), (1180, 820)])
def test_a_tablet_never_scrolls_and_a_phone_only_downwards(page, station, width, height):
    guide(page, station, Cue(Axis.ROTATE, -1, 3))
    page.set_viewport_size({"width": width, "height": height})
    root = page.locator("html")
    size = root.evaluate("root => [root.scrollWidth, root.scrollHeight]")
    page.set_viewport_size(TABLET)
    assert size[0] == width
    assert size[1] == height or width < 700


def test_the_cue_is_withdrawn_while_the_loop_stands_still(page, station):
    station.lights = [(255, 255, 255)] * 16
    guide(page, station, SLIDE)
    station.stalled = True
    expect(page.locator("#words")).to_have_text("No live guidance")
    expect(page.locator('#ring [data-led="0"]')).to_have_css("fill", "rgb(0, 0, 0)")
    expect(page.locator(".cued")).to_have_count(0)
    station.stalled = False
    expect(page.locator("#words")).to_have_text(words(SLIDE))


def test_the_page_withdraws_the_cue_and_reconnects_when_the_server_restarts(browser, station):
    with browser.new_context() as context:
        page = context.new_page()
        with serve(create_app(station), 0) as url:
            page.goto(url)
            guide(page, station, SLIDE)
        expect(page.locator("#words")).to_have_text("No live guidance")
        with serve(create_app(station), urlsplit(url).port):
            expect(page.locator("#words")).to_have_text(words(SLIDE))
