"""Sensors over a real socket. Arrivals are timed by a clock that the test turns."""

import socket
import subprocess
import sys
from contextlib import ExitStack, closing
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest
from igtl import sensor, spelt, transform

from sonocue.capture import grabber
from sonocue.device.home import Home
from sonocue.device.rig import Rig
from sonocue.errors import InputError
from sonocue.geometry import to_matrix
from sonocue.scans.recording import tracker
from sonocue.scans.recording.setup import Calibration
from sonocue.tracked.live import LATE, LiveSensors

TO_MARKER = to_matrix(np.array([12, -30, 140, 20, -70, 35.0]))
SENSOR = to_matrix(np.array([0, 0, 0, 0, 0, 90.0]))[:3, :3]
CALIBRATION = Calibration(probe_to_marker=TO_MARKER.tolist(), force_to_probe=SENSOR.tolist())


def sliding(t):
    return to_matrix(np.array([10 * t, 0, 0, 0, 0, 5 * t]))


def turning(t):
    return to_matrix(np.array([0, 0, 0, 20 * np.sin(6 * t), 20 * np.cos(6 * t), 0]))


@pytest.fixture
def connect(monkeypatch, until):
    """Gives the sensors, and a function that sends them a pose for each of some times."""
    clock, names = SimpleNamespace(now=0.0), count()
    monkeypatch.setattr(tracker, "time", SimpleNamespace(monotonic=lambda: clock.now))

    def connect(robot=False, **options):
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        given = {"device": "Probe", "force_device": "Load", "lag_ms": 130} | options
        rig = Rig(address=spelt(listener.getsockname()), calibration=CALIBRATION, **given)
        sensors = stack.enter_context(closing(LiveSensors(rig, robot=robot)))
        server = stack.enter_context(listener.accept()[0])

        def send(hand, times, pressed_n=None, arrival=None):
            for t in times:
                clock.now, last = arrival or t, f"End{next(names)}"
                data = transform(hand(t) @ np.linalg.inv(TO_MARKER), t)
                if pressed_n is not None:
                    weight_n = hand(t)[:3, :3].T @ [0, 3.0, 0]
                    data += sensor(SENSOR.T @ (weight_n + np.array([1, 2, 3 - pressed_n])))
                server.sendall(data + transform(TO_MARKER, t, last))
                until(lambda last=last: f"{last} (TRANSFORM)" in sensors.tracker._heard)

        return sensors, send

    with ExitStack() as stack:
        yield connect


def test_a_frame_gets_the_pose_at_which_it_was_scanned_until_tracking_is_stale(connect):
    sensors, send = connect()
    assert sensors.at(1.0) is None
    send(sliding, np.linspace(1, 2, 21))
    sensed = sensors.at(2.01)
    assert sensed.pose == pytest.approx(sliding(1.88), abs=1e-3)
    assert sensed.newest == pytest.approx(sliding(2.0), abs=1e-3)
    assert (sensed.lag_s, sensed.force_n, sensed.camera) == (0.13, None, None)
    assert sensors.at(2.14).pose == pytest.approx(sliding(2.0), abs=1e-3)
    assert sensors.at(2.16) is None

    send(sliding, [2.2, 2.25])
    assert sensors.at(2.26) is None  # fresh again, but this frame was scanned in the gap
    assert sensors.at(2.35)


def test_a_burst_that_the_network_held_back_is_not_taken_as_new(connect):
    sensors, send = connect()
    send(sliding, np.linspace(1, 2, 21))
    send(sliding, np.linspace(2.05, 2.5, 10), arrival=3.0)
    assert (sensors.at(3.0), sensors.trouble) == (None, LATE)


@pytest.mark.parametrize("robot", [False, True])
def test_only_a_robot_may_stand_quite_still_and_only_while_its_stamps_run(connect, robot):
    sensors, send = connect(robot)
    send(lambda t: sliding(1), np.linspace(1, 2, 11))
    assert bool(sensors.at(2.0)) == robot
    send(lambda t: sliding(1), [2.0], arrival=3.0)
    assert "lost" in sensors.tracker.trouble


def test_force_is_given_less_weight_and_offset_and_only_once_weighed(connect):
    sensors, send = connect()
    send(sliding, np.linspace(0.1, 1, 40), pressed_n=0)
    with pytest.raises(InputError, match="hardly turned"):
        sensors.weigh(0.0)
    assert sensors.at(1.0).force_n is None
    send(turning, np.linspace(1.02, 2, 40), pressed_n=0)
    sensors.weigh(1.01)
    send(sliding, [2.05], pressed_n=4)
    assert sensors.at(2.05).force_n == pytest.approx([0, 0, -4], abs=0.01)
    send(sliding, [2.15, 2.25])
    assert sensors.at(2.25).force_n is None


def test_a_frame_gets_the_photograph_of_its_own_moment(connect, dongle, monkeypatch, until):
    monkeypatch.setattr(grabber, "Grabber", dongle.grabber)
    monkeypatch.setattr(grabber, "time", SimpleNamespace(monotonic=lambda: 1.5))
    sensors, send = connect(camera="macrosilicon")
    send(sliding, np.linspace(1, 2, 11))
    until(lambda: sensors.at(1.63).camera is not None)
    assert sensors.at(1.63).camera.mean(axis=1) == pytest.approx(90, abs=3)
    assert sensors.at(1.9).camera is None


def test_settings_with_no_tracker_are_read_and_written_as_ever(tmp_path):
    old = '{"format":1,"name":"Room2","grabber":null,"provider":"litert"}'
    (tmp_path / "settings.json").write_text(old)
    home = Home(tmp_path)
    assert (home.settings().name, home.settings().rig) == ("Room2", None)
    home.save_settings(home.settings())
    assert "".join((tmp_path / "settings.json").read_text().split()) == old


def test_the_box_loads_nothing_of_tracked_mode_until_it_is_on():
    code = "import sys, sonocue.service.serving; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pyigtl", "sonocue.tracked.live", "sonocue.tracked.guide"} & set(loaded)
