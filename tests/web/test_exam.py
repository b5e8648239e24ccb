"""A whole visit and a later return, in a browser, against the real pipeline and the phantom."""

import json
import threading
import time
from zipfile import ZipFile

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from sonocue.exam.events import Word
from sonocue.exam.record import Stage
from sonocue.simulated.demo import Demo
from sonocue.web.app import create_app
from sonocue.web.server import serve
from sonocue_collar.emulator import Emulator
from sonocue_collar.link import Link

PATIENCE_MS = 180_000  # only a failing test waits this long
OUTCOMES = {"reached": "View reached", "skipped": "Skipped", "not_obtained": "Not obtained"}


@pytest.fixture
def demo(guide):
    """Waiting at the start. Its simulated operator taps, scans and presses the collar's button."""
    with Emulator() as collar, Link(collar.port) as link:
        demo, stop = Demo(guide, collar, link, seed=1), threading.Event()
        demo.ask(Word(do="dismiss"))  # so that it leaves the page's controls to us
        loop = threading.Thread(target=demo.run_live, args=[lambda: not stop.is_set(), True])
        loop.start()
        try:
            yield demo
        finally:
            stop.set()
            loop.join()


@pytest.fixture
def open_page(demo, browser):
    # A small, still page leaves more of the processor to the phantom.
    phone = {"viewport": {"width": 390, "height": 844}, "reduced_motion": "reduce"}
    with serve(create_app(demo), 0) as url, browser.new_context(**phone) as context:
        context.set_default_timeout(PATIENCE_MS)
        errors = []
        context.on("weberror", lambda error: errors.append(error.error))

        def opened():
            page = context.new_page()
            page.goto(url)
            return page

        yield opened
    assert errors == []


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def wait_for(page, screen):
    page.locator(f"body[data-screen={screen}]").wait_for()


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("link", name=name).click()
    return started.value.path()


def grey(png):
    return cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE)


def test_a_two_sided_exam_a_save_and_a_return(demo, open_page):
    page = open_page()
    press(page, "Start exam")
    press(page, "Right side")
    wait_for(page, "summary")  # by the collar's button alone
    press(page, "Other side")
    press(page, "Left side")
    page.locator("#views li.reached").first.wait_for()  # the guide misses a view now and then
    press(page, "Finish")

    card = page.locator(".card.reached[data-side=left]").first
    view, title = card.get_attribute("data-view"), card.get_by_role("heading").inner_text()
    press(card, "Save view")
    code = page.locator("#message .code").inner_text()
    date = page.locator("#message p").first.inner_text().splitlines()[1]
    press(page, "Close")
    card.get_by_text(code).wait_for()

    # The downloads agree with the page.
    summary = json.loads(download(page, "JSON").read_text())
    results = summary["results"]
    assert [(one["side"], one["view"]) for one in results] == [
        (side, name) for side in ("right", "left") for name in demo.protocol.views
    ]
    expect(page.locator(".outcome")).to_have_text([OUTCOMES[one["outcome"]] for one in results])
    reached = [one for one in results if one["outcome"] == "reached"]
    assert results[-1]["outcome"] == "skipped"
    assert {one["side"] for one in reached} == {"right", "left"}
    (saved,) = (one for one in results if one["code"])
    assert (saved["side"], saved["view"], saved["code"]) == ("left", view, code)
    with ZipFile(download(page, "Pictures (zip)")) as archive:
        pictures = {one["picture"]: grey(archive.read(one["picture"])) for one in reached}
    assert all(picture.std() > 10 for picture in pictures.values())
    with page.expect_popup() as popup:
        page.get_by_role("link", name="Printable page").click()
    popup.value.get_by_text(code).wait_for()
    assert popup.value.locator("img").count() == len(reached)
    popup.value.close()

    # Another page shows the same exam, and dismissing it there clears this one.
    other = open_page()
    wait_for(other, "summary")
    assert other.locator("#results").inner_html() == page.locator("#results").inner_html()
    press(other, "Dismiss")
    press(other, "Dismiss exam")
    wait_for(page, "start")
    assert code not in page.content()
    other.close()

    assert demo.can_return
    press(page, "Return to a saved view")
    page.get_by_label("Code from").fill(code.lower().replace("-", " "))
    press(page, "Find view")
    for name in ("Side Left", f"View {title}", f"Date {date}"):
        page.get_by_role("checkbox", name=name).check()
    press(page, "Start return")
    goal = page.get_by_role("img", name="The saved picture").evaluate("image => image.src")
    np.testing.assert_array_equal(grey(page.request.get(goal).body()), pictures[saved["picture"]])
    # A return can miss too, and its second try would take as long as the rest of this test.
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while (exam := demo.snapshot.exam).stage is not Stage.SUMMARY and exam.results[0].tries < 2:
        assert time.monotonic() < deadline, f"The return stopped at {exam.stage}: {exam.problem}"
        page.wait_for_timeout(100)
    missed = exam.results[0].tries > 1
    if missed:
        demo.ask(Word(do="finish"))
    wait_for(page, "summary")
    expect(page.locator(".card h4")).to_have_text([title, title])
    again = json.loads(download(page, "JSON").read_text())
    (result,) = again["results"]
    assert (result["side"], result["view"]) == ("left", view)
    assert again["return_to_date"] == summary["date"]
    assert missed or (result["outcome"] == "reached" and result["picture"])
