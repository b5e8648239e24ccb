"""Recording the phantom, whose poses and lag are known: from journals, then over a real socket."""

import errno
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from itertools import cycle
from pathlib import Path
from types import SimpleNamespace

import cv2
import httpx
import numpy as np
import pytest
from dongles import Dongle
from igtl import THEIR_CLOCK_S, Server, sensor, transform
from playwright.sync_api import expect
from rich.progress import Progress

from sonocue.capture import grabber, v4l2
from sonocue.capture.frame import Frame
from sonocue.encoder.preprocess import Canvas
from sonocue.errors import InputError, StorageError
from sonocue.exam.protocol import Protocol
from sonocue.geometry import length_mm, motion_between, to_matrix
from sonocue.phantom.acts import Act
from sonocue.phantom.subject import Subject
from sonocue.scans.collection import open_collection
from sonocue.scans.format import read_protocol, read_scan, scan_folders, write_protocol
from sonocue.scans.recording.finish import finish
from sonocue.scans.recording.journal import (
    FORCE,
    MARK,
    PICTURE,
    POSE,
    SPARE_BYTES,
    Journal,
    Kind,
    Record,
)
from sonocue.scans.recording.recorder import Recorder
from sonocue.scans.recording.setup import Calibration, Setup
from sonocue.scans.recording.sieve import IN_AIR, Sieve
from sonocue.scans.recording.take import open_take
from sonocue.scans.recording.tracker import Tracker
from sonocue.web import record as record_page
from sonocue.web.server import serve
from sonocue_collar.emulator import Emulator
from sonocue_collar.link import Link
from sonocue_train.frames import Frames
from sonocue_train.prepare import Split, prepare

SUBJECT = Subject(0, "right")
VIEWS = Protocol(views={"sax_cca": "<b>CCA</b>"}, home="sax_cca", sides=("right",))
TO_MARKER = to_matrix(np.array([12, -30, 140, 20, -70, 35.0]))
TO_TRACKER = to_matrix(np.array([200, -100, 1500, 100, 20, -40.0]))
SENSOR = to_matrix(np.array([0, 0, 0, 0, 0, 90.0]))[:3, :3]
CALIBRATION = Calibration(probe_to_marker=TO_MARKER.tolist(), force_to_probe=SENSOR.tolist())
SETUP = Setup(subject="a", side="right", simulated=True, protocol=VIEWS, calibration=CALIBRATION)
OTHER = SETUP.model_copy(update={"subject": "b"})
LAG_S = 0.137


def uneven(t):
    return 3 * np.sin(3.7 * t) + 1.5 * np.sin(8.3 * t + 1), -35 + 2 * np.sin(1.7 * t), 0, 0, 0


def pausing(t):
    """At rest from 2 s to 3 s."""
    return uneven(t - np.clip(t - 2, 0, 1))


@cache
def pose(hand, t):
    return SUBJECT.skin.pose(np.array(hand(t), float))


def marker(hand, t):
    return TO_TRACKER @ pose(hand, t) @ np.linalg.inv(TO_MARKER)


@cache
def picture(hand, t):
    return SUBJECT.render(pose(hand, t - LAG_S), t)


def write_journal(path, hand=uneven, *, hidden=(), paused=(), more=(), flip=1, setup=SETUP):
    """Six seconds. Nothing is tracked in the `hidden` spans, nor seen in the `paused` ones."""
    rng = np.random.default_rng(0)
    with Journal(path, setup.model_dump_json().encode()) as journal:
        for t in np.arange(360) / 60:
            if not any(start < t < end for start, end in hidden):
                noisy = marker(hand, t) + np.eye(4, k=3) * rng.normal(0, 0.03)
                body = POSE.pack(THEIR_CLOCK_S + t, *noisy[:3].flat)
                journal.append(Record(Kind.POSE, t + rng.exponential(0.005), body))
        for t in np.arange(6, 180) / 30:
            if not any(start < t < end for start, end in paused):
                image = picture(hand, t)[:, ::flip]
                body = PICTURE.pack(*image.shape, *SUBJECT.size_mm) + image.tobytes()
                journal.append(Record(Kind.PICTURE, t, body))
        for record in more:
            journal.append(record)
    return path


def miss_mm(scan, hand, first_s):
    truth = TO_TRACKER @ np.array([pose(hand, first_s - LAG_S + t) for t in scan.times_s])
    return length_mm(motion_between(scan.poses, truth)).max()


def mark(t, label=0):
    return Record(Kind.MARK, t, MARK.pack(label))


@pytest.fixture
def path(tmp_path):
    (tmp_path / "scans").mkdir()
    return tmp_path / "scans/a-1.journal"


def test_a_short_gap_is_bridged_and_a_long_one_ends_the_scan(path):
    summary = finish(write_journal(path, hidden=[(1.0, 1.1), (4.0, 4.5)]), LAG_S)
    before, after = map(read_scan, scan_folders(path.parent))
    assert summary.measured_lag_ms == pytest.approx(1000 * LAG_S, abs=10)
    assert (summary.long_gaps, summary.dropped) == (1, 15)
    assert np.diff(before.times_s).max() == pytest.approx(1 / 30)
    assert after.times_s[0] - before.times_s[-1] > 0.5
    assert max(miss_mm(scan, uneven, 0.2) for scan in (before, after)) < 0.3
    assert (before.images[0] == picture(uneven, 0.2)).all()
    with pytest.raises(InputError, match="remove its scans"):
        finish(path)


@pytest.mark.parametrize(
    ("spans", "scans"),
    [
        ({"paused": [(2, 2.7)]}, 1),
        ({"paused": [(2, 3.5)]}, 2),
        ({"paused": [(2, 2.7)], "hidden": [(2.0, 2.4)]}, 2),
    ],
)
def test_a_long_pause_ends_the_scan_and_so_does_a_gap_inside_a_short_one(path, spans, scans):
    assert len(finish(write_journal(path, **spans), LAG_S).scans) == scans


@pytest.mark.parametrize(
    "hand",
    [
        lambda t: (0, -35, 0, 0, 0),
        lambda t: (0, -50 + 5 * t, 0, 0, 0),
        lambda t: (np.sin(6 * np.pi * t), -35, 0, 0, 0),
    ],
    ids=["still", "steady", "rhythmic"],
)
def test_a_lag_that_the_motion_does_not_show_is_asked_for(path, hand, command, refused):
    assert "--lag-ms" in refused("record-finish", write_journal(path, hand))
    assert list(path.parent.iterdir()) == [path]
    summary = json.loads(command("record-finish", path, "--lag-ms", 137, "--json")[1])
    assert (summary["frames"], summary["measured_lag_ms"]) == (174, None)


def test_a_given_lag_that_the_motion_contradicts_is_questioned(path):
    assert "check --lag-ms" in finish(write_journal(path), 0.0).warnings[0]


def test_a_reversed_marker_side_is_refused(path):
    with pytest.raises(InputError, match="reversed"):
        finish(write_journal(path, flip=-1))


def test_a_reversed_calibration_is_refused_and_can_be_corrected(path, tmp_path, command, refused):
    wrong = Calibration(probe_to_marker=(TO_MARKER * [-1, -1, 1, 1]).tolist())
    write_journal(path, setup=SETUP.model_copy(update={"calibration": wrong}))
    assert "reversed" in refused("record-finish", path, "--lag-ms", 137)
    (tmp_path / "right").write_text(CALIBRATION.model_dump_json())
    assert command("record-finish", path, "--calibration", tmp_path / "right")[0] == 0
    assert miss_mm(read_scan(path.with_suffix(".001")), uneven, 0.2) < 0.3


def test_a_mark_labels_only_the_frames_at_its_pose_and_can_be_taken_back(path):
    more = [mark(2.9), mark(5.0, 1), Record(Kind.UNDO, 5.5), mark(99.0, 1)]
    scan = read_scan(Path(finish(write_journal(path, pausing, more=more)).scans[0]))
    labelled_s = scan.times_s[scan.labels == 0] + 0.2 - LAG_S
    assert set(scan.labels) == {-1, 0}
    assert labelled_s[0] == pytest.approx(2.4, abs=0.04)
    assert 3.0 < labelled_s[-1] < 3.3


def test_recovery_waits_for_an_import_and_follows_the_views_that_it_added(path, refused):
    write_protocol(path.parent, VIEWS)
    write_journal(path, pausing, more=[mark(2.5, 1), mark(5.0)])
    with open_collection(path.parent) as collection:
        assert "record-finish" in refused("record-finish", path)
        collection.widen(collection.views_with(("bulb",)), "left", None)
    summary = finish(path)
    labels, names = read_scan(Path(summary.scans[0])).labels, read_protocol(path.parent).labels
    assert names == ("sax_cca", "bulb", "no_view")
    assert [names[n] for n in dict.fromkeys(labels[labels >= 0])] == ["no_view", "sax_cca"]
    assert summary.labelled["no_view"] == (labels == 2).sum()


def test_a_journal_is_not_finished_among_scans_of_other_views(path, refused):
    write_protocol(path.parent, Protocol(views={"knee": "Knee"}, home="knee", sides=("right",)))
    assert "other views" in refused("record-finish", write_journal(path))


def test_force_and_camera_are_given_to_each_frame_and_never_made_up(path):
    def reading(t, probe, pressed_n):
        newtons = SENSOR.T @ (probe[:3, :3].T @ [0, 3.0, 0] + [1, 2, 3 - pressed_n])
        return Record(Kind.FORCE, t, FORCE.pack(500 + t, *newtons))

    more = [reading(t, TO_TRACKER @ pose(uneven, t), t) for t in np.arange(300) / 60]
    more += [Record(Kind.CAMERA, t, b"%d" % t) for t in (1.0, 2.0)]
    setup = SETUP.model_copy(update={"force": True, "camera": True})
    unweighed = write_journal(path.with_stem("b"), more=more, setup=setup)
    summary = finish(unweighed)
    assert "not weighed" in summary.warnings[0]
    assert not Path(summary.scans[0], "forces_n.npy").exists()

    for t in 7 + np.arange(200) / 60:
        probe = to_matrix(np.array([0, 0, 0, 30 * np.sin(2 * t), 30 * np.cos(3 * t), 0]))
        body = POSE.pack(THEIR_CLOCK_S + t, *(probe @ np.linalg.inv(TO_MARKER))[:3].flat)
        more += [Record(Kind.POSE, t, body), reading(t, probe, 0)]
    write_journal(path, more=[*more, Record(Kind.WEIGH, 7.0)], setup=setup)
    folder = Path(finish(path, LAG_S).scans[0])
    times_s, forces_n = read_scan(folder).times_s + 0.2 - LAG_S, np.load(folder / "forces_n.npy")
    sensed = times_s < 299 / 60
    assert np.abs(forces_n - np.outer(times_s, [0, 0, -1]))[sensed].max() < 0.01
    assert np.isnan(forces_n[~sensed]).all()
    jpegs, spans = (folder / "camera.mjpeg").read_bytes(), np.load(folder / "camera_spans.npy")
    expected = [b"1" if abs(t - 1) < 0.1 else b"2" if abs(t - 2) < 0.1 else b"" for t in times_s]
    assert [jpegs[start:end] for start, end in spans] == expected


def test_a_disk_that_fills_while_finishing_leaves_the_journal_and_no_scan(path, monkeypatch):
    def save(file, values, real=np.save):
        if ".002" in str(file):
            raise OSError(errno.ENOSPC, "No space left on device")
        real(file, values)

    write_journal(path, hidden=[(4.0, 4.5)])
    with monkeypatch.context() as patch:
        patch.setattr(np, "save", save)
        with pytest.raises(StorageError, match="record-finish"):
            finish(path)
    assert {file.name for file in path.parent.iterdir()} == {path.name, "protocol.json"}
    assert len(finish(path).scans) == 2


@pytest.mark.parametrize("act", [Act.FROZEN, Act.CINE, Act.COLOUR, Act.WORKLIST, Act.AIR])
def test_not_one_frame_but_live_tissue_is_stored(taught, screens, act):
    sieve, shown = Sieve(taught()[1]), [*screens(Act.LIVE)[:11], *screens(act)]
    stored = [one for n, data in enumerate(shown) for one in sieve.sift(Frame(data, n / 30))]
    assert stored
    assert stored[-1].t <= 10 / 30
    assert sieve.shut
    assert (sieve.shut is IN_AIR) == (act is Act.AIR)  # where the camera is still stored


def test_a_picture_waits_well_under_a_second_and_none_is_kept_in_memory(taught, screens):
    sieve, live = Sieve(taught()[1]), cycle(screens(Act.LIVE))

    def waits_s(numbers):
        return [n / 30 - one.t for n in numbers for one in sieve.sift(Frame(next(live), n / 30))]

    assert max(waits_s(range(20))) < 0.3
    tracemalloc.start()
    stored = len(waits_s(range(20, 120)))
    held_bytes = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert stored == 100
    assert held_bytes < 30 * len(sieve.sift(Frame(next(live), 4.0))[0].body)


def tracking(t):
    return transform(marker(uneven, t), t) + transform(TO_MARKER, t, "Stylus") + sensor([1, 2, 3])


@pytest.fixture
def server():
    with Server(tracking) as server:
        yield server


@pytest.mark.parametrize(
    ("messages", "words"),
    [
        (lambda t: transform(TO_MARKER, t, "Stylus"), "sends Stylus"),
        (lambda t: transform(np.eye(4), t), "lost"),
        (lambda t: transform(marker(uneven, t), t, TransformStatus="MISSING"), "lost"),
        (lambda t: transform(marker(uneven, t) * [-1, 1, 1, 1], t), "right-handed"),
        (lambda t: transform(marker(uneven, t) * np.nan, t), "rigid"),
        (lambda t: b"HTTP/1.1 400 Bad Request\r\n" * 4, "does not speak"),
        (lambda t: None, "dropped"),
    ],
)
def test_a_bad_stream_gives_no_pose_and_says_why_until_it_mends(server, until, messages, words):
    server.messages = messages
    with Tracker(server.address, "Probe") as tracker:
        until(lambda: words in tracker.trouble)
        assert not tracker.take()
        server.messages = tracking
        until(tracker.take)


def test_a_tracker_that_repeats_its_last_pose_has_lost_the_probe(server, until):
    server.messages = lambda t: transform(TO_MARKER, t)
    with Tracker(server.address, "Probe") as tracker:
        until(lambda: "lost" in (tracker.trouble or ""))
        assert len(tracker.take()) == 1


@pytest.fixture
def options(path, tmp_path, server, dongle, screens, taught, monkeypatch):
    """For `sonocue record`, with the fake grabber plugged in and no collar."""
    write_protocol(path.parent, VIEWS)
    dongle.picture = cycle(screens(Act.LIVE)).__next__
    monkeypatch.setattr(grabber, "Grabber", dongle.grabber)
    monkeypatch.setattr(v4l2, "find_grabber", partial(v4l2.find_grabber, links=dongle.links))
    for name, model in {"profile": taught()[1], "calibration": CALIBRATION}.items():
        (tmp_path / name).write_text(model.model_dump_json())
    given = {
        "tracker": "{}:{}".format(*server.address),
        "profile": tmp_path / "profile",
        "calibration": tmp_path / "calibration",
        "collar": tmp_path / "no-collar",
    } | {"device": "Probe", "subject": "a", "side": "right", "port": 0}

    def spelt(**changes):
        named = {name.replace("_", "-"): value for name, value in (given | changes).items()}
        flags = [f"--{name}={value}" for name, value in named.items() if value is not None]
        return ["record", str(path.parent), "--simulated", "--json", *flags]

    return spelt


def test_without_the_extra_it_says_how_to_install_it(options, refused, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyigtl.messages", None)
    assert "sonocue[scans]" in refused(*options())


def test_what_must_be_declared_is_demanded(options, refused, path, tmp_path):
    for name in ("tracker", "device", "calibration", "side"):
        assert f"--{name}" in refused(*options(**{name: None}))
    assert "use one of right" in refused(*options(side="left"))
    assert "HOST:PORT" in refused(*options(tracker="18944"))
    assert "--subject" in refused(*options(subject="../a"))
    assert "scanner's grabber" in refused(*options(camera="macrosilicon"))
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        assert "No tracker" in refused(*options(tracker="{}:{}".format(*unanswered.getsockname())))
    for matrix, words in ((TO_MARKER, "force_to_probe"), (TO_MARKER * [-1, 1, 1, 1], "handed")):
        (tmp_path / "calibration").write_text(json.dumps({"probe_to_marker": matrix.tolist()}))
        assert words in refused(*options(force_device="Load"))
    assert [file.name for file in path.parent.iterdir()] == ["protocol.json"]


def test_the_phantom_is_recorded_with_its_lag_and_poses_and_training_reads_it(
    options, command, dongle, taught, path, tmp_path, monkeypatch, until
):
    video, stamps_s, recorders = taught()[0], [time.monotonic()], []
    video.wire = "bgr"

    def show():
        stamps_s.append(min(time.monotonic(), stamps_s[-1] + 0.1))  # a busy machine makes no gap
        return video.screen(pose(uneven, stamps_s[-1] - LAG_S), stamps_s[-1]).data

    def expert():
        until(lambda: recorders)
        try:
            until(lambda: recorders[0].frames > 10)
            until(
                lambda: len(recorders[0].marks) >= 3,
                lambda: [collar.press("short"), time.sleep(0.3)],
            )
            marked_s = time.monotonic()
            until(lambda: recorders[0].frames > 120 and stamps_s[-1] > marked_s + 1)
        finally:
            recorders[0].stop()

    dongle.picture, dongle.stamp = show, lambda: stamps_s[-1]
    create = record_page.create_record_app
    monkeypatch.setattr(
        record_page, "create_record_app", lambda r: recorders.append(r) or create(r)
    )
    with Emulator() as collar, ThreadPoolExecutor() as pool:
        done = pool.submit(expert)
        status, out, errors = command(*options(collar=collar.port))
        done.result()
    assert status == 0, errors
    summary, scans = json.loads(out), [read_scan(one) for one in scan_folders(path.parent)]
    assert summary["lag_ms"] == pytest.approx(1000 * LAG_S, abs=15)
    with open_take(path) as take:
        assert max(miss_mm(scan, uneven, take.times_s[0]) for scan in scans) < 0.5
        assert not len(take.camera_times_s)
    crop = taught()[1].depths[0].image
    assert np.less_equal(scans[0].images.shape[1:], (crop.height, crop.width)).all()

    finish(write_journal(path.with_stem("b"), pausing, more=[mark(2.5)], setup=OTHER))
    with Progress(disable=True) as progress:
        folders, views = scan_folders(path.parent), read_protocol(path.parent)
        prepare(Split.of(folders, views), views, Canvas(), 0, tmp_path / "frames", progress)
    prepared = Frames.open(tmp_path / "frames", Canvas().shape)
    ours = prepared.scan < len(scans)
    assert ours.sum() == summary["frames"]
    assert (
        (prepared.labels[ours & prepared.marked] == 0).sum() == summary["labelled"]["sax_cca"] > 0
    )


def test_a_full_disk_stops_it_with_scans_of_what_it_has(options, command, path, monkeypatch):
    def usage(_):
        return SimpleNamespace(free=SPARE_BYTES + 1_000_000 - path.stat().st_size)

    monkeypatch.setattr(shutil, "disk_usage", usage)
    status, out, errors = command(*options(lag_ms=0))
    assert (status, "nearly full" in errors) == (1, True)
    assert path.stat().st_size < 550_000
    assert sum(len(read_scan(one).poses) for one in scan_folders(path.parent)) > 10
    assert not json.loads(out)["warnings"]


BOX = """
import functools, itertools, pathlib, sys, numpy, dongles
from sonocue.capture import grabber, v4l2
from sonocue.cli.main import main
root = pathlib.Path(sys.argv.pop(1))
dongle = dongles.Dongle(root)
dongle.present, dongle.picture = True, itertools.cycle(numpy.load(root / "screens.npy")).__next__
grabber.Grabber = dongle.grabber
v4l2.find_grabber = functools.partial(v4l2.find_grabber, links=dongle.links)
main()
"""


def test_a_kill_loses_nothing_that_the_page_had_counted(options, screens, path, tmp_path, until):
    np.save(tmp_path / "screens.npy", screens(Act.LIVE))
    arguments = [sys.executable, "-c", BOX, tmp_path, *options()]
    plugins = Path(sys.modules["dongles"].__file__).parent
    with subprocess.Popen(arguments, cwd=plugins, stderr=subprocess.PIPE, text=True) as box:
        try:
            url = re.search(r"http://[\d.:]+", box.stderr.readline())[0]
            with httpx.Client(base_url=url, trust_env=False, timeout=30) as page:
                until(
                    lambda: page.get("/recording").json()["frames"] > 25, partial(time.sleep, 0.1)
                )
                counted = page.get("/recording").json()["frames"]
        finally:
            os.kill(box.pid, signal.SIGKILL)
    assert box.returncode == -signal.SIGKILL
    with path.open("ab") as file:
        file.write(mark(1.0).packed()[:-1])
    summary = finish(path, 0.0)
    assert summary.frames + summary.dropped >= counted
    assert sum(len(read_scan(one).poses) for one in scan_folders(path.parent)) == summary.frames
    assert any("cut short" in warning for warning in summary.warnings)


def test_the_page_and_the_collar_mark_views_and_the_camera_follows_the_gate(
    path, tmp_path, server, dongle, screens, taught, browser, until
):
    (tmp_path / "camera").mkdir()
    webcam = Dongle(tmp_path / "camera")
    webcam.plug()
    dongle.picture = cycle(screens(Act.FROZEN)).__next__
    setup = SETUP.model_copy(update={"force": True, "camera": True})
    expect.set_options(timeout=30_000)
    with (
        Journal(path, setup.model_dump_json().encode()) as journal,
        dongle.grabber() as video,
        webcam.grabber(size=(640, 480)) as camera,
        Tracker(server.address, "Probe", "Load") as tracker,
        Emulator() as collar,
        Link(collar.port) as link,
        browser.new_page() as page,
        ThreadPoolExecutor() as pool,
    ):
        recorder = Recorder(setup, journal, Sieve(taught()[1]), video, tracker, camera, link)
        loop = pool.submit(lambda: [recorder.step() for _ in iter(lambda: recorder.stopped, True)])
        try:
            with serve(record_page.create_record_app(recorder), 0) as url:
                page.goto(url)
                view = page.get_by_role("button", name="<b>CCA</b>")
                expect(page.locator("#sources")).to_contain_text("The scanner is")
                view.click()
                expect(page.get_by_role("alert")).to_contain_text("Nothing was marked")

                live_s, dongle.picture = time.monotonic(), cycle(screens(Act.LIVE)).__next__
                until(lambda: recorder.frames and link.connected)
                until(lambda: recorder.marks, lambda: [view.click(), time.sleep(0.2)])
                expect(view).to_contain_text(re.compile(r"\d mark"))
                collar.press("long")
                expect(page.locator("[aria-current=true]")).to_contain_text("None of the views")
                page.get_by_text("Undo").click()
                page.get_by_text("Weigh the probe", exact=True).click()
                expect(page.locator("#prompt")).to_contain_text("in the air")
                foreign = {"Origin": "http://other.invalid"}
                refusal = httpx.post(f"{url}/recording/stop", headers=foreign, trust_env=False)
                assert (refusal.status_code, recorder.stopped) == (403, False)
                page.get_by_text("Stop and save").click()
                expect(page.locator("#prompt")).to_contain_text("Stopped")
                assert recorder.stopped
        finally:
            recorder.stop()
        loop.result()
        recorder.step()
    with open_take(path) as take:
        assert (len(take.marks), take.weighed_s > live_s) == (len(recorder.marks), True)
        assert take.forces_n[0].tolist() == [1, 2, 3]
        assert take.camera_times_s[0] > live_s - 1 / 3
        photograph = cv2.imdecode(np.frombuffer(take.photograph(0), np.uint8), cv2.IMREAD_COLOR)
        assert np.abs(photograph.astype(int) - 90).max() < 20
