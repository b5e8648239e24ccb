"""The box at work: a fake grabber, a real serial line and the real page."""

import json
import re
import signal
import subprocess
import sys
import threading
import time
from functools import partial
from itertools import cycle
from pathlib import Path

import pytest
from playwright.sync_api import expect
from websockets.sync.client import connect

from sonocue.appliance import Appliance
from sonocue.capture.v4l2 import find_grabber
from sonocue.cli import footage
from sonocue.exam.saved import SavedViews
from sonocue.phantom.acts import Act
from sonocue.screen import reasons
from sonocue.web.app import create_app
from sonocue.web.server import serve
from sonocue_collar.emulator import Emulator
from sonocue_collar.link import Link


@pytest.fixture
def showing(dongle, screens):
    def show(act):
        dongle.picture = cycle(screens(act)).__next__

    show(Act.LIVE)
    return show


@pytest.fixture
def box(dongle, showing, guide, taught, until, tmp_path):
    with dongle.grabber() as grabber, Emulator() as collar, Link(collar.port) as link:
        box = Appliance(guide, taught()[1], grabber, link, SavedViews(tmp_path), allowed=True)
        until(lambda: box.snapshot.image is not None and link.acks, box.step)
        yield box


def test_a_stalled_read_withdraws_the_cue_while_it_blocks_and_is_cured(box, dongle, until):
    dongle.stalled = True
    until(lambda: box.snapshot.advice is reasons.STALLED, box.step)
    dongle.timeout.set()
    until(lambda: dongle.opened == 2 and box.snapshot.image is not None, box.step)


def test_cut_jpegs_withdraw_the_cue_until_they_stop(box, dongle, until):
    dongle.cut = True
    until(lambda: box.snapshot.advice is reasons.DAMAGED, box.step)
    dongle.cut = False
    until(lambda: box.snapshot.image is not None, box.step)


def test_a_grabber_that_comes_back_green_and_pink_is_restarted(box, dongle, showing, until):
    showing(Act.SWAPPED)
    until(lambda: dongle.opened == 2, box.step)


def test_the_page_shows_the_rate_and_no_picture_while_the_gate_is_shut(box, showing, browser):
    stop = threading.Event()
    loop = threading.Thread(target=lambda: [box.step() for _ in iter(stop.is_set, True)])
    loop.start()
    expect.set_options(timeout=30_000)
    try:
        with serve(create_app(box), 0) as url, browser.new_page() as page:
            page.goto(url)
            page.locator("#begin").click()
            page.locator("#sides").get_by_role("button", name="Left").click()
            expect(page.locator("#side")).to_have_text("Left")
            expect(page.locator("#image")).to_be_visible()
            expect(page.locator("#rate")).to_have_text(re.compile(r"[1-9]\d* new images a second"))
            expect(page.get_by_text("Simulated patient")).to_be_hidden()
            expect(page.locator("#take-over")).to_be_hidden()
            showing(Act.WORKLIST)
            expect(page.locator("#reason")).to_have_text(reasons.MENU.reason)
            expect(page.locator("#image")).to_be_hidden()
    finally:
        expect.set_options(timeout=None)
        stop.set()
        loop.join()


def test_run_waits_for_a_grabber_says_what_is_missing_and_stops_cleanly(taught, tmp_path, until):
    (tmp_path / "profile.json").write_text(taught()[1].model_dump_json())
    (tmp_path / "saved" / ".cut-short").mkdir(parents=True)
    options = ["--state", tmp_path, "--port", "0", "--grabber", "no-such-name"]
    command = [Path(sys.executable).with_name("sonocue"), "run", *options]
    with (
        Emulator() as collar,
        subprocess.Popen(
            [*command, "--collar", collar.port], stderr=subprocess.PIPE, text=True
        ) as run,
    ):
        try:
            address = re.search(r"http://(\S+)", run.stderr.readline())[1]
            with connect(f"ws://{address}/live", proxy=None) as page:

                def reason():
                    page.send('{"do": "read"}')
                    return json.loads(page.recv())["reason"]

                until(lambda: "No video grabber" in reason())
            until(lambda: [n for n, rgb in enumerate(collar.pixels()) if any(rgb)] == [2, 10])
        finally:
            run.send_signal(signal.SIGTERM)
        said = run.stderr.read()
    assert "sonocue allow" in said
    assert f"The collar at {collar.port} is ready" in said
    assert run.returncode == 0
    kept = sorted(file.name for file in tmp_path.rglob("*"))
    assert kept == ["access.json", "profile.json", "saved", "tls.pem"]


def test_a_profile_is_learnt_and_checked_from_the_grabber(
    command, dongle, showing, tmp_path, monkeypatch
):
    def oblige(request, *_, **__):
        showing({"Scan": Act.LIVE, "Freeze": Act.FROZEN, "Play": Act.CINE}[request.split()[0]])
        sent = dongle.sent
        while dongle.sent < sent + 3:
            time.sleep(0.01)

    monkeypatch.setattr("typer.prompt", oblige)
    monkeypatch.setattr(footage, "Grabber", lambda name, _: dongle.grabber(name))
    monkeypatch.setattr(footage, "find_grabber", partial(find_grabber, links=dongle.links))
    monkeypatch.setattr(footage, "SAMPLE_S", 1.5)
    monkeypatch.setenv("SONOCUE_STATE", str(tmp_path / "box"))
    status, _, said = command("profile", "learn", "--marker", "left", "--depth", "38x40", "--yes")
    assert (status, dongle.opened, "MJPG 1280x720" in said) == (0, 1, True)
    showing(Act.LIVE)
    status, out, _ = command("profile", "check", "--video", "grabber")
    assert (status, "frames passed at 40 mm" in out) == (0, True), out
