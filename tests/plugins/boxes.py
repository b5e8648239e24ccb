"""A whole box in this process, with a fake grabber, an emulated collar and real HTTPS."""

import json
import ssl
import threading
from contextlib import ExitStack
from functools import cache
from itertools import cycle

import httpx
import pytest
from websockets.sync.client import connect

from sonocue.device.home import Home
from sonocue.phantom.acts import Act
from sonocue.service.config import Pinned
from sonocue.service.serving import serving
from sonocue_collar.emulator import Emulator
from sonocue_collar.link import Link


def pytest_addoption(parser):
    parser.addoption("--api-examples", type=int, default=8, help="Requests to fuzz a route with.")


class RunningBox:
    password = "correct horse battery"

    def __init__(self, state, dongle, screens, profile, until):
        self.state, self.profile, self._until = state, profile, until
        self._dongle, self._screens, self._stack = dongle, screens, ExitStack()
        self.show(Act.LIVE)

    def start(self):
        enter, stop = self._stack.enter_context, threading.Event()
        self.collar = enter(Emulator())
        parts = Home(self.state), Pinned(), self._open_video, enter(Link(self.collar.port))
        self.service, (self.local_url, self.url) = enter(serving(*parts, 0, 0, "127.0.0.1"))
        loop = threading.Thread(target=self._turn, args=[stop])
        loop.start()
        self._stack.callback(loop.join)
        self._stack.callback(stop.set)
        self.secret = self.service.access.known.secret
        self.trust = ssl.create_default_context(cafile=self.state / "tls.pem")
        self.trust.check_hostname = False
        self.settle()
        self._until(lambda: self.service.video.given_t)

    def stop(self):
        self._stack.close()

    def restart(self):
        """It comes back at new addresses."""
        self.stop()
        self.start()

    def settle(self):
        """Wait until the loop has acted on every change."""
        self._until(lambda: not self.service.loading)
        t = self.service.station.snapshot.t
        self._until(lambda: self.service.station.snapshot.t != t)

    def show(self, act):
        """It returns once the grabber is sending that."""
        self._dongle.picture, sent = cycle(self._screens(act)).__next__, self._dongle.sent
        self._until(lambda: not self._dongle.held or self._dongle.sent > sent + 3)

    def client(self, role=None):
        client = httpx.Client(base_url=self.url, verify=self.trust, trust_env=False, timeout=300)
        self._stack.callback(client.close)
        if role is None:
            return client
        access = self.service.access
        if access.known.secret:
            access.claim(self.secret, "technician", self.password)
        if role == "operator":
            pairing = {"code": self.service.sessions.pairing_code(), "name": "operator"}
            client.post("/api/pair", json=pairing).raise_for_status()
            return client
        if not access.named(role):
            account = {"user": role, "role": role, "password": self.password}
            self.client("technician").post("/api/accounts", json=account).raise_for_status()
        session = client.post("/api/session", json={"user": role, "password": self.password})
        client.headers["Authorization"] = f"Bearer {session.raise_for_status().json()['token']}"
        return client

    def set_up(self):
        """As a technician leaves it: guiding with the demo model."""
        technician = self.client("technician")
        technician.put("/api/setup")
        technician.put("/api/setup/profile", content=self.profile.model_dump_json())
        technician.put("/api/models/demo/allowed", json={"allowed": True})
        technician.delete("/api/setup")
        self.settle()
        return technician

    def page(self):
        """The operator's socket, over loopback."""
        url = self.local_url.replace("http", "ws") + "/live"
        return Page(self._stack.enter_context(connect(url, proxy=None)))

    def _open_video(self, name, size):
        return self._dongle.grabber(name, size)

    def _turn(self, stop):
        while not stop.is_set():
            self.service.step()


class Page:
    def __init__(self, socket):
        self.socket = socket

    def send(self, do, **fields):
        self.socket.send(json.dumps({"do": do, **fields}))

    def read(self):
        self.send("read")
        return json.loads(self.socket.recv(30))


@pytest.fixture(scope="session")
def screens(taught, scan):
    @cache
    def doing(act):
        video = taught()[0]
        wire, video.wire = video.wire, "bgr"
        try:
            return [frame.data for frame in scan(video, range(12), act)]
        finally:
            video.wire = wire

    return doing


@pytest.fixture
def box(tmp_path, dongle, screens, taught, until):
    box = RunningBox(tmp_path / "state", dongle, screens, taught()[1], until)
    try:
        box.start()
        yield box
    finally:
        box.stop()
