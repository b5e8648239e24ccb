"""`sonocue robot` and a simulated arm on the phantom, joined by real sockets."""

import json
import os
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from types import SimpleNamespace

import numpy as np
import pyigtl
import pytest
from igtl import Server, sensor, spelt, transform

from sonocue.capture import grabber, v4l2
from sonocue.device.allowed import set_allowed
from sonocue.geometry import length_mm, motion_between, to_matrix
from sonocue.phantom.acts import Act
from sonocue.phantom.arm import Arm
from sonocue.phantom.contact import force_n
from sonocue.scans.recording.setup import Calibration
from sonocue.tracked import bench
from sonocue.tracked.robot import NO_PICTURE, STALE, TOO_HARD
from sonocue.tracked.targets import Targets, TargetsLostError

BED = to_matrix(np.array([400, -100, 150, 100, 20, -40.0]))
MOUNTING = to_matrix(np.array([12, -30, 140, 20, -70, 35.0]))
CALIBRATION = Calibration(probe_to_marker=MOUNTING.tolist(), force_to_probe=np.eye(3).tolist())
MESSAGE_BYTES = 106


class Cell:
    """The robot and the scanner. It waves the probe in the air until it is placed."""

    def __init__(self, video, listener):
        self.video, self.listener, self._rng = video, listener, np.random.default_rng(0)
        start = video.subject.skin.pose(np.array([8, -45, -15, 0, 0.0]))
        self.arm, self.targets = Arm(video.subject, start, BED, MOUNTING), []
        self.placed, self.reporting, self.enabled, self.pushed_n = False, True, True, 0.0
        video.act, video.wire = Act.AIR, "bgr"

    def place(self):
        self.placed, self.video.act = True, Act.LIVE

    def picture(self):
        return self.video.screen(self.arm.pose, time.monotonic()).data

    def messages(self, t):
        flange, newtons = self.arm.flange, np.array([1, 2, 3 - self.pushed_n])
        if self.placed:
            newtons += force_n(self.video.subject.skin, self.arm.pose, np.zeros(()), self._rng)
        else:
            flange = flange @ to_matrix(np.array([0, 0, 0, np.sin(9 * t), np.cos(9 * t), 0]) * 20)
        return (transform(flange, t, "Flange") if self.reporting else b"") + sensor(newtons)

    def obey(self):
        with suppress(OSError), self.listener.accept()[0] as client, client.makefile("rb") as sent:
            while data := sent.read(MESSAGE_BYTES):
                message = pyigtl.TransformMessage()
                message.unpack(message.parse_header(data[:58]), data[58:])
                assert message.device_name == "FlangeTarget"
                self.targets.append(message.matrix)
                if self.enabled:
                    self.arm.move(message.matrix, 1 / 30)

    def apart_mm(self, flange):
        return length_mm(motion_between(self.arm.flange @ MOUNTING, flange @ MOUNTING))


@pytest.fixture
def cell(taught, dongle, bundle, tmp_path, monkeypatch):
    video, profile = taught()
    (tmp_path / "profile.json").write_text(profile.model_dump_json())
    (tmp_path / "calibration").write_text(CALIBRATION.model_dump_json())
    set_allowed(tmp_path, bundle.manifest, True)
    monkeypatch.setattr("sonocue.bundle.archive.open_bundle", lambda _: bundle)  # it is open
    monkeypatch.setattr(bench, "_WEIGH_EVERY_S", 0.2)
    monkeypatch.setattr(grabber, "Grabber", dongle.grabber)
    monkeypatch.setattr(v4l2, "find_grabber", partial(v4l2.find_grabber, links=dongle.links))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        cell = Cell(video, listener)
        dongle.picture = cell.picture

        def answer(*_, **__):
            assert not cell.targets
            cell.place()
            time.sleep(0.3)
            return True

        monkeypatch.setattr("typer.confirm", answer)
        with Server(cell.messages) as cell.server:
            cell.program = threading.Thread(target=cell.obey, daemon=True)
            cell.program.start()
            yield cell
        listener.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def options(cell, tmp_path):
    given = {"side": "right", "task": "lax_cca", "device": "Flange", "force_device": "Load"}
    given |= {"tracker": spelt(cell.server.address), "send_to": spelt(cell.listener.getsockname())}
    given |= {"calibration": tmp_path / "calibration", "lag_ms": 30, "state": tmp_path}

    def spelt_out(**changes):
        flags = [f"--{name.replace('_', '-')}={one}" for name, one in (given | changes).items()]
        return ["robot", "--json", *flags, "--most-s=600", "--bench-phantom"]

    return spelt_out


def test_it_moves_the_arm_holds_for_each_cause_and_ends_on_a_hold(
    cell, options, command, until, monkeypatch
):
    said, usual = [""], signal.getsignal(signal.SIGINT)
    monkeypatch.setattr("sonocue.cli.robot.notes", SimpleNamespace(print=said.append))
    monkeypatch.setattr("sonocue.tracked.hunt._LEAST_TRIES", 10**6)  # so that it never finishes

    def moves():
        start = cell.arm.flange
        until(lambda: cell.apart_mm(start) > 1)

    def holds(words):
        until(lambda: words in said[-1] and "Holding" in said[-1])
        until(lambda: (np.array(cell.targets[-8:]) == cell.targets[-1]).all())

    def technician():
        until(lambda: cell.targets)
        try:
            moves()
            cell.reporting = False
            holds(STALE)
            cell.reporting = True
            moves()
            cell.video.act = Act.FROZEN
            holds("frozen")
            cell.video.act = Act.LIVE
            moves()
            cell.pushed_n = 12.0
            holds(TOO_HARD)
            cell.pushed_n = 0.0
            moves()
        finally:
            if signal.getsignal(signal.SIGINT) is not usual:  # or it would end the tests
                os.kill(os.getpid(), signal.SIGINT)

    with ThreadPoolExecutor() as pool:
        done = pool.submit(technician)
        status, out, _ = command(*options())
        done.result()
    cell.program.join(30)
    result = json.loads(out)
    assert (status, result["ended"], result["targets"]) == (1, "Stopped.", len(cell.targets))
    assert result["peak_force_n"] > 12
    assert {STALE, NO_PICTURE, TOO_HARD} <= set(result["holds"])


@pytest.mark.parametrize("mishap", ["not following", "error"])
def test_a_mishap_ends_on_a_hold(cell, options, command, monkeypatch, mishap):
    def look(self, real=bench.Bench._look):
        if cell.targets and cell.apart_mm(cell.targets[-1]) > 0.3:
            raise RuntimeError
        return real(self)

    cell.enabled = False
    if mishap == "error":
        monkeypatch.setattr(bench.Bench, "_look", look)
        with pytest.raises(RuntimeError):
            command(*options())
    else:
        assert json.loads(command(*options())[1])["ended"] == bench.NOT_FOLLOWING
    cell.program.join(30)
    assert cell.apart_mm(cell.targets[-1]) < 0.01 < max(map(cell.apart_mm, cell.targets)) < 5.1


def test_a_task_that_ends_by_itself_is_a_success(cell, options, command, bundle, monkeypatch):
    eager = bundle.policy.terms.model_copy(update={"threshold": 1e-6})
    monkeypatch.setattr(bundle.policy, "terms", eager)
    monkeypatch.setattr("sonocue.tracked.hunt._LEAST_TRIES", 0)
    monkeypatch.setattr("sonocue.tracked.hunt._LOWEST_BAR", 0)
    status, out, _ = command(*options(task="sweep"))
    cell.program.join(30)
    assert (status, json.loads(out)["done"], bool(cell.targets)) == (0, True, True)


def test_it_refuses_before_it_sends_anything(cell, options, refused, tmp_path, bundle, monkeypatch):
    assert "not for use on people" in refused(*options()[:-1])
    assert "sweep" in refused(*options(task="knee"))
    assert "HOST:PORT" in refused(*options(send_to="18944"))
    assert "measured pose" in refused(*options(device="FlangeTarget"))
    assert "force_device" in refused(*options(force_device=""))
    monkeypatch.setattr(bench, "_FIRST_S", 0.2)
    assert "needs both pose and force" in refused(*options(force_device="Absent"))
    set_allowed(tmp_path, bundle.manifest, False)
    assert "sonocue allow" in refused(*options())
    assert not cell.targets


@pytest.mark.parametrize("state", ["blocked", "lost"])
def test_a_connection_that_fails_is_reset_and_not_drained(state, until):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
        with Targets(listener.getsockname(), "T") as targets, listener.accept()[0] as robot:
            if state == "lost":
                robot.close()
            with pytest.raises(TargetsLostError, match=state):
                until(lambda: targets.send(BED))
            if state == "blocked":
                with pytest.raises(ConnectionResetError):
                    b"".join(iter(lambda: robot.recv(4096), b""))
