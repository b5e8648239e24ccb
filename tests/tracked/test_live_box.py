"""Tracked mode on the box, with the phantom's poses over a real socket."""

import datetime
import socket
import sys
import time
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from igtl import Server, sensor, spelt, transform
from playwright.sync_api import expect

from sonocue.appliance import Appliance
from sonocue.device.rig import Rig
from sonocue.exam.clip import Clip
from sonocue.exam.events import Begin, Practise, Side, Word
from sonocue.exam.record import SavedView
from sonocue.exam.saved import SavedViews
from sonocue.geometry import to_matrix
from sonocue.phantom.subject import Subject
from sonocue.phantom.video import Video
from sonocue.scans.recording.setup import Calibration
from sonocue.service.tracked import NO_PYIGTL, start_tracked, tracked_checks
from sonocue.snapshot import Tracking
from sonocue.tracked.guide import NO_POLICY

SUBJECT, TODAY = Subject(0, "right"), datetime.date(2027, 1, 7)
CALIBRATION = Calibration(probe_to_marker=np.eye(4).tolist(), force_to_probe=np.eye(3).tolist())


def pose(t):
    return SUBJECT.skin.pose(np.array([6 + 2 * np.sin(2 * t), -35 + 2 * np.cos(3 * t), 0, 0, 0]))


def tracking(t):
    return transform(pose(t), t)


def rig(address, **more):
    return Rig(address=spelt(address), device="Probe", calibration=CALIBRATION, lag_ms=0, **more)


class Scanner(Video):
    """It stands in for the grabber."""

    trouble = None

    def newest(self, timeout_s):
        time.sleep(timeout_s)
        return self.screen(pose(t := time.monotonic()), t)


@pytest.fixture
def tracked(guide, tmp_path):
    """An appliance, its tracked mode and the tracker's server."""
    scanner = Scanner(SUBJECT)
    with Server(tracking) as server:
        mode = start_tracked(guide.bundle, rig(server.address, force_device="Load"))
        with closing(mode.sensors):
            parts = guide, scanner.region, scanner, None, SavedViews(tmp_path)
            yield Appliance(*parts, allowed=True, tracked=mode), mode, server


def test_guidance_goes_on_from_video_while_the_tracker_is_out_and_says_so(tracked, until):
    box, mode, server = tracked

    def cued(sensed):
        now = box.snapshot
        return now.advice.cue and mode.guide.tracking == sensed != bool(now.tracking.trouble)

    box._pipeline.start("right", ["sax_bifurcation"])
    until(lambda: cued(True), box.step)
    server.messages = lambda t: None
    until(lambda: cued(False) and "dropped" in box.snapshot.tracking.trouble, box.step)
    assert tracked_checks(mode)[0].status == "warn"
    server.messages = tracking
    until(lambda: cued(True), box.step)


def test_practice_and_a_return_to_a_saved_view_never_use_the_tracker(tracked, guide, until):
    box, mode, _ = tracked
    until(lambda: mode.at(time.monotonic()), box.step)
    clip = Clip((SUBJECT.render(pose(0), 0),), SUBJECT.size_mm, 0)
    box._pipeline.start("right", returning=SavedView("right", "sax_cca", "CCA", TODAY, clip))
    until(lambda: mode.guide.look, box.step)
    assert (mode.guide.tracking, mode.at(time.monotonic())) == (False, None)
    assert box.snapshot.tracking is None

    for request in (Word(do="dismiss"), Practise(on=True)):
        box.ask(request)
    box.step()
    assert (box.snapshot.practice, box.snapshot.tracking) == (True, None)
    assert box._practice._pipeline._guide is guide


def test_the_probe_is_weighed_at_the_touch_test_for_that_exam_alone(tracked, until, monkeypatch):
    def in_air(t):
        turned = to_matrix(np.array([0, 0, 0, 20 * np.sin(5 * t), 20 * np.cos(5 * t), 0]))
        return transform(turned, t) + sensor(turned[:3, :3].T @ [0, 0.2, 0] + [1, 2, 3])

    monkeypatch.setattr("sonocue.tracked.mode._WEIGH_S", 1.0)
    box, mode, server = tracked
    server.messages = in_air
    for request in (Begin(date=TODAY), Side(side="right")):
        box.ask(request)
    until(lambda: box.snapshot.tracking == Tracking(force=True), box.step)
    assert mode.sensors.load.offset_n == pytest.approx([1, 2, 3], abs=0.3)
    box.ask(Begin(date=TODAY))
    box.step()
    assert not box.snapshot.tracking.force


def test_with_no_policy_or_no_pyigtl_it_says_why_it_is_video_only(guide, tmp_path, monkeypatch):
    with Server(tracking) as server:
        assert (
            start_tracked(replace(guide.bundle, policy_model=None), rig(server.address))
            == NO_POLICY
        )
        monkeypatch.setitem(sys.modules, "pyigtl", None)
        why = start_tracked(guide.bundle, rig(server.address))
    scanner = Scanner(SUBJECT)
    box = Appliance(guide, scanner.region, scanner, None, SavedViews(tmp_path), True, tracked=why)
    assert box.snapshot.tracking.trouble == tracked_checks(why)[0].fix == NO_PYIGTL


def test_a_technician_turns_it_on_and_both_pages_follow_the_tracker(box, browser, tmp_path):
    expect.set_options(timeout=30_000)
    technician = box.set_up()
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    for wrong, words in (({"address": "18944"}, "HOST:PORT"), ({"camera": "usb"}, "grabber")):
        body = {"tracker": rig(address).model_dump() | wrong}
        assert words in technician.put("/api/settings", json=body).json()["detail"]

    (tmp_path / "probe.json").write_text(CALIBRATION.model_dump_json())
    with browser.new_page() as staff, browser.new_page() as operator:
        staff.goto(f"{box.local_url}/manage/#health")
        staff.get_by_role("link", name="Sign in").first.click()
        staff.get_by_label("User name").fill("technician")
        staff.get_by_label("Password").fill(box.password)
        staff.get_by_role("button", name="Sign in").click()
        staff.get_by_label("Use a tracker").check()
        staff.get_by_label("OpenIGTLink server").fill(spelt(address))
        staff.get_by_label("Marker's transform").fill("Probe")
        staff.get_by_label("Video lag").fill("130")
        staff.get_by_label("Calibration").set_input_files(tmp_path / "probe.json")
        staff.get_by_role("button", name="Save tracked mode").click()
        expect(staff.locator(".verdict", has_text="Video only")).to_contain_text("No tracker")
        assert f"Probe at {spelt(address)}" in technician.get("/api/audit").text

        operator.goto(box.local_url)
        expect(operator.locator("#untracked")).to_contain_text("No tracker answers")
        with Server(tracking, address[1]):
            expect(operator.locator("#tracked")).to_be_visible()
            expect(operator.locator("#untracked")).to_be_hidden()
        operator.close()
        expect(staff.get_by_label("Run the model on")).to_contain_text("LiteRT")
        with staff.expect_response(lambda response: response.request.method == "PUT"):
            staff.get_by_role("button", name="Save settings").click()
        assert box.service.config.settings.rig  # the other form has not undone it
        staff.get_by_label("Use a tracker").uncheck()
        staff.get_by_role("button", name="Save tracked mode").click()
        expect(staff.locator("main")).to_contain_text("Tracked mode is off")
    box.settle()
    assert (box.service.tracked, box.page().read()["tracking"]) == (None, None)
