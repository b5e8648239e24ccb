import datetime
import re
import secrets
from contextlib import contextmanager
from dataclasses import replace
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

from sonocue.exam import wording
from sonocue.exam.clip import Clip
from sonocue.exam.events import Return
from sonocue.exam.record import Outcome, Problem, SavedView, Stage
from sonocue.exam.saved import StorageError
from sonocue.guidance.cues import Advice, Axis, Cue, State
from sonocue.guidance.wording import words
from sonocue.simulated.lesson import TAUGHT, lesson_step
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
# Timers fire in order however busy the machine is, which a stopwatch outside would not survive.
A_SECOND_AFTER_THE_LAST_READING = """
const parse = JSON.parse;
let clock, timer;
JSON.parse = (text) => {
  const reading = parse(text);
  if (reading?.t !== undefined && reading.t !== clock) {
    clock = reading.t;
    window.aSecondLater = undefined;
    clearTimeout(timer);
    timer = setTimeout(() => {
      window.aSecondLater = document.querySelector("#offline:modal") ? "grey" : "live";
    }, 1000);
  }
  return reading;
};
"""
FROZEN = Advice(State.PAUSED, reason="The picture is frozen.")


@pytest.fixture(scope="module")
def tab(browser, url):
    """One tab for most tests: opening it costs more than they do."""
    tab = browser.new_page(viewport=TABLET, reduced_motion="reduce", has_touch=True)
    problems = []
    tab.on("pageerror", lambda error: problems.append(error))

    def note(message):
        refusal = message.location["url"].startswith(f"{url}/saved")  # which some tests provoke
        if message.type == "error" and not refusal:
            problems.append(message.text)

    tab.on("console", note)
    tab.on("request", lambda request: request.url.startswith(url) or problems.append(request.url))
    tab.goto(url)
    yield tab
    tab.close()
    assert problems == []


@pytest.fixture
def page(tab, station):
    """In an exam of its own, which closes any dialog that the last test left open."""
    name = secrets.token_hex(8)
    station.show(
        advice=Advice(State.IDLE, reason=name), exam=replace(station.showing.exam, id=name)
    )
    expect(tab.locator("#reason")).to_have_text(name)
    yield tab
    tab.set_viewport_size(TABLET)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def reach(page, station, stage, **changes):
    """Move the exam to a stage, or with None close it."""
    station.show(exam=stage and replace(station.showing.exam, stage=stage, **changes))
    expect(page.locator("body")).to_have_attribute("data-screen", stage or "start")


def a_view(side="left", title="CCA, short axis"):
    clip = Clip((np.full((64, 48), 90, np.uint8),), (30.0, 40.0), 0)
    return SavedView(side, "sax_cca", title, datetime.date(2026, 3, 9), clip)


def summarise(page, station):
    first, second, *others = station.showing.exam.results
    results = (
        replace(first, clip=a_view().clip),
        replace(second, outcome=Outcome.NOT_OBTAINED, time_s=61.0, tries=2),
        *(replace(other, outcome=Outcome.SKIPPED) for other in others),
    )
    reach(page, station, Stage.SUMMARY, results=results)


def sent_so_far(page, station):
    """The commands that nobody has waited for. They keep order, so one more flushes them."""
    page.locator("#practise").dispatch_event("click")
    return station.wait_for("practice", True)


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
    station.show(simulated_model=False)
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


def test_touch_alone_can_steer_and_hand_back(page, station):
    page.get_by_role("button", name="Faster").tap()
    page.get_by_role("button", name="Lean towards light 12").tap()
    assert ("steer", Cue(Axis.FAN, -1, 3)) in station.wait_for("steer", None)
    page.get_by_role("button", name="Faster").tap()
    page.get_by_role("button", name="Hand back").tap()
    station.wait_for("take_over", False)


@pytest.mark.parametrize("returning", [None, a_view()], ids=["exam", "return"])
@pytest.mark.parametrize(("width", "height"), [(390, 844), (768, 1024), (1024, 768)])
def test_scanning_fits_the_screen_with_targets_for_a_glove(page, station, width, height, returning):
    page.set_viewport_size({"width": width, "height": height})
    reach(page, station, Stage.SCANNING, going_home=True, returning=returning)
    station.show(practice=True)
    guide(page, station, Cue(Axis.ROTATE, -1, 3))
    for part in ("#side", "#target", "#image", "#detour", "#words", "#ring", "#skip"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    size = page.locator("html").evaluate("root => [root.scrollWidth, root.scrollHeight]")
    assert size[0] == width
    assert size[1] == height or width < 700
    sizes = "all => all.flatMap(one => [one.offsetWidth, one.offsetHeight])"
    assert min(page.get_by_role("button").evaluate_all(sizes)) >= 48


@pytest.mark.parametrize(
    ("zone", "date"), [("Pacific/Auckland", "2027-03-02"), ("America/Lima", "2027-03-01")]
)
def test_an_exam_is_dated_by_the_browsers_own_calendar(browser, url, station, zone, date):
    station.show(exam=None)
    with browser.new_page(timezone_id=zone) as page:
        page.clock.set_fixed_time("2027-03-01T20:00:00Z")
        page.goto(url)
        button(page, "Start exam").click()
        station.wait_for("begin", date)


def test_the_start_offers_only_what_the_box_can_do_and_says_what_is_wrong(page, station):
    station.can_return = False
    station.show(advice=Advice(State.NO_SIGNAL, reason="Check the cable."))
    reach(page, station, None)
    expect(page.locator("#trouble")).to_have_text("No video signal Check the cable.")
    expect(button(page, "Return to a saved view")).to_be_disabled()
    expect(button(page, "Practice")).to_be_hidden()
    station.can_practise = True
    button(page, "Practice").click()
    station.wait_for("practice", True)


def test_the_patients_right_is_on_the_viewers_left_and_no_side_is_the_default(page, station):
    reach(page, station, Stage.SIDE, results=())
    page.keyboard.press("Enter")
    picture = box(page, "#sides img")
    for side, across in (("right", 0.4), ("left", 0.6)):
        page.mouse.click(
            picture["x"] + across * picture["width"], picture["y"] + 0.65 * picture["height"]
        )
        assert station.wait_for("side", side) == []


def test_other_sides_than_right_and_left_get_plain_buttons(page, station, monkeypatch):
    protocol = station.protocol.model_copy(update={"sides": ("front", "back")})
    monkeypatch.setattr(station, "protocol", protocol)
    reach(page, station, Stage.SIDE, results=())
    button(page, "Back side").click()
    station.wait_for("side", "back")
    expect(page.locator("#sides img")).to_have_count(0)


@pytest.mark.parametrize(("side", "towards"), [("right", -1), ("left", 1)])
def test_the_probe_is_drawn_on_the_chosen_side_and_never_mirrored(page, station, side, towards):
    station.show(side=side)
    reach(page, station, Stage.PLACE)
    probe = centre(page, "#placed image")[0]
    assert np.sign(probe - centre(page, "#placement")[0]) == towards
    assert centre(page, "#placed .towards")[0] < probe


def test_a_mirrored_picture_is_overruled_only_on_purpose(page, station):
    station.show(advice=wording.mirrored("left"))
    reach(page, station, Stage.PLACE, problem=Problem.MIRRORED)
    button(page, "Confirm side").click()
    page.keyboard.press("Enter")  # the focus is on Cancel
    button(page, "Change side").click()
    button(page, "Right side").click()
    assert station.wait_for("side", "right") == []
    button(page, "Confirm side").click()
    button(page, "Carry on").click()
    station.wait_for("confirm_side")


def test_the_buttons_follow_the_view_and_wait_while_paused(page, station):
    offered = page.locator("#actions").get_by_role("button")
    expect(offered).to_have_text(["Finish", "Skip"])
    button(page, "Skip").dblclick()  # a bounce
    page.get_by_role("button", name="Probable ICA").click()
    assert station.wait_for("pick", "left", "lax_ica") == [("skip",)]
    station.show(target="sax_cca")
    expect(offered).to_have_text(["Finish", "Repeat", "Next"])
    for name in ("Repeat", "Next"):
        button(page, name).click()
        station.wait_for(name.lower())
    station.show(advice=FROZEN)
    expect(page.locator(":is(#actions, #views) button:enabled:visible")).to_have_text(["Finish"])


def test_the_summary_tells_each_outcome_and_asks_before_it_is_dismissed(page, station):
    summarise(page, station)
    expect(page.locator(".card p")).to_have_text(
        ["View reached4 s", "Not obtained61 s, 2 tries", *["Skipped"] * 4]
    )
    expect(button(page, "Save view")).to_have_count(1)
    button(page, "Dismiss").click()
    button(page, "Cancel").click()
    button(page, "Scan again").nth(1).click()
    assert station.wait_for("pick", "left", "sax_bulb") == []
    button(page, "Dismiss").click()
    button(page, "Dismiss exam").click()
    station.wait_for("dismiss")


def test_a_failed_save_says_why_in_the_boxs_words(page, station, monkeypatch):
    def full(_):
        raise StorageError("The disk is <b>full</b>.")

    monkeypatch.setattr(station.saved, "save", full)
    summarise(page, station)
    button(page, "Save view").click()
    expect(page.get_by_role("dialog", name="View not saved")).to_contain_text("is <b>full</b>.")


def test_nothing_of_an_exam_stays_on_the_page_once_it_has_gone(page, station):
    exam_id = station.showing.exam.id
    summarise(page, station)
    button(page, "Save view").click()
    expect(page.get_by_role("dialog")).to_contain_text("7 January 2027")
    code = page.locator("#message .code").inner_text()
    assert f"exam/{exam_id}" in page.content()
    reach(page, station, None)
    expect(page.locator("body")).not_to_contain_text(code)
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.locator("#image")).to_have_attribute("width", "0")
    assert f"exam/{exam_id}" not in page.content()


def test_a_return_needs_the_code_and_three_ticks_and_remembers_none(page, station):
    code = station.saved.save(a_view())
    reach(page, station, None)
    field, ticks = page.get_by_label("Code from"), page.get_by_role("checkbox")

    def look_up(typed):
        field.fill(typed)
        field.press("Enter")

    button(page, "Return to a saved view").click()
    look_up("0000-0000")
    expect(page.get_by_role("alert")).to_contain_text("No view on this box has that code")
    look_up(code.lower())
    for name in ("Side Left", "View CCA, short axis", "Date 9 March 2026"):
        expect(button(page, "Start return")).to_be_disabled()
        page.get_by_role("checkbox", name=name).check()
    expect(button(page, "Start return")).to_be_enabled()
    page.keyboard.press("Escape")
    expect(page.locator("#recall")).not_to_contain_text("March")

    button(page, "Return to a saved view").click()
    expect(field).to_have_value("")
    look_up(code)
    expect(ticks).to_have_count(3)
    expect(button(page, "Start return")).to_be_disabled()
    for tick in ticks.all():
        tick.check()
    button(page, "Start return").click()
    (asked,) = station.calls.get(timeout=15)
    assert isinstance(asked, Return)
    assert asked.saved.date == a_view().date


def test_a_saved_view_is_deleted_only_after_asking(page, station):
    code = station.saved.save(a_view())
    reach(page, station, None)
    button(page, "Saved views").click()
    page.get_by_role("button", name="Delete Left · CCA, short axis, 9 March 2026").click()
    button(page, "Cancel").click()
    assert code not in page.content()
    assert len(station.saved.entries()) == 1
    page.get_by_role("button", name="Delete Left").click()
    button(page, "Delete view").click()
    expect(page.get_by_text("No saved views")).to_be_visible()
    assert station.saved.entries() == []


def test_thousands_of_saved_views_come_a_page_at_a_time_and_can_be_searched(
    page, station, monkeypatch
):
    station.saved.save(a_view("right"))
    station.saved.save(a_view("left"))
    right, left = sorted(station.saved.entries(), key=lambda one: one.label.side, reverse=True)
    monkeypatch.setattr(station.saved, "entries", lambda: [left] * 4999 + [right])
    reach(page, station, None)
    button(page, "Saved views").click()
    expect(page.get_by_text("Newest 50 of 5,000")).to_be_visible()
    button(page, "Show more").click()
    expect(page.locator("#saved li")).to_have_count(100)
    page.get_by_role("searchbox").fill("march right")
    expect(page.locator("#saved li strong")).to_have_text(["Right · CCA, short axis"])


def test_practice_is_marked_on_every_screen_and_asks_before_losing_its_exam(page, station):
    station.show(practice=True)
    for stage in Stage:
        reach(page, station, stage)
        expect(page.get_by_text("This is not a patient")).to_be_in_viewport()
    button(page, "End practice").click()
    assert sent_so_far(page, station) == []
    button(page.get_by_role("dialog"), "End practice").click()
    station.wait_for("practice", False)


def test_the_lesson_lights_the_key_and_moves_on_from_a_pause_that_it_only_shows(page, station):
    def teach(state):
        lesson = lesson_step(1 + [advice.state for advice in TAUGHT].index(state))
        station.show(exam=None, practice=True, lesson=lesson, advice=lesson.taught)
        expect(page.get_by_text(f"step {lesson.step} of {len(TAUGHT)}")).to_be_visible()

    teach(State.GUIDING)
    expect(page.get_by_role("button", name="Slide towards")).to_have_class(re.compile("cued"))
    teach(State.PAUSED)
    button(page, "Next").click()
    station.wait_for("next")


def test_keys_do_not_steer_through_a_dialog(page, station):
    reach(page, station, Stage.PLACE)
    button(page, "Change side").click()
    page.keyboard.type("wasd")
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert sent_so_far(page, station) == []


def test_the_cue_is_withdrawn_while_the_loop_stands_still(page, station):
    station.lights = [(255, 255, 255)] * 16
    guide(page, station, SLIDE)
    station.stalled = True
    expect(page.get_by_text("No live guidance")).to_be_visible()
    expect(page.locator("#words")).to_be_empty()
    expect(page.locator('#ring [data-led="0"]')).to_have_css("fill", "rgb(0, 0, 0)")
    expect(page.locator(".cued")).to_have_count(0)
    station.stalled = False
    expect(page.locator("#words")).to_have_text(words(SLIDE))


def test_a_second_without_the_box_leaves_even_a_dialog_grey_and_inert(browser, url, station):
    with browser.new_page() as page:
        page.add_init_script(A_SECOND_AFTER_THE_LAST_READING)
        page.goto(url)
        summarise(page, station)
        button(page, "Dismiss").click()
        confirm = centre(page, "#message .primary")
        station.stalled = True
        assert page.wait_for_function("() => window.aSecondLater").json_value() == "grey"
        for part in ("main", "#message"):
            expect(page.locator(part)).to_have_css("filter", "grayscale(1)")
        page.keyboard.press("Escape")
        page.mouse.click(*confirm)
        assert sent_so_far(page, station) == []
        station.stalled = False
        button(page, "Dismiss exam").click()
        station.wait_for("dismiss")


def test_the_page_withdraws_the_cue_and_reconnects_when_the_server_restarts(browser, station):
    with browser.new_context() as context:
        page = context.new_page()
        with serve(create_app(station), 0) as url:
            page.goto(url)
            guide(page, station, SLIDE)
        expect(page.get_by_text("No live guidance")).to_be_visible()
        with serve(create_app(station), urlsplit(url).port):
            expect(page.locator("#words")).to_have_text(words(SLIDE))
            expect(page.get_by_text("No live guidance")).to_be_hidden()
