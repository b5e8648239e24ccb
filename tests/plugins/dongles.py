"""A grabber behind OpenCV's V4L2 back end, behaving as both are documented to."""

import threading
import time

import cv2
import numpy as np
import pytest

from sonocue.capture.grabber import Grabber
from sonocue.phantom.grabber import send

MS2109 = {("YUYV", 640, 480): 30, ("YUYV", 1280, 720): 10, ("MJPG", 1280, 720): 30}


class Dongle:
    def __init__(self, root):
        self.links, self.modes, self.flat = root / "v4l", MS2109, True
        self.picture = lambda: np.full((720, 1280, 3), 90, np.uint8)
        self.opened = self.held = self.sent = self.plugs = 0
        self.cut = self.stalled = self.present = False
        self.stamp = lambda: 0.0
        self.timeout = threading.Event()  # set it to end a stalled read

    def plug(self, port="0:1.1"):
        self.plugs += 1
        for index in (0, 1):  # the second node is metadata
            node = self.links.parent / f"video{2 * self.plugs + index}"
            node.touch()
            for name in ("by-id/usb-MACROSILICON_USB_Video", f"by-path/platform-xhci-usb-{port}"):
                link = self.links / f"{name}-video-index{index}"
                link.parent.mkdir(parents=True, exist_ok=True)
                link.unlink(missing_ok=True)
                link.symlink_to(node)
        self.present = True

    def unplug(self):
        self.present = False
        for link in self.links.glob("*/*"):
            link.unlink()

    def grabber(self, name=None, size=(1280, 720)):
        return Grabber(name, size, links=self.links, open_capture=lambda _: Capture(self))


class Capture:
    def __init__(self, dongle):
        dongle.opened, dongle.held = dongle.opened + 1, dongle.held + 1
        self.dongle, self.plug, self.convert = dongle, dongle.plugs, True
        self.mode, self.width = next(iter(dongle.modes)), None

    def isOpened(self):  # noqa: N802
        return True  # even once it is unplugged

    def set(self, key, value):
        fourcc, *size = self.mode
        if key == cv2.CAP_PROP_CONVERT_RGB:
            self.convert = bool(value)
        elif key == cv2.CAP_PROP_FRAME_WIDTH:
            self.width = value  # it waits for the height
        elif key == cv2.CAP_PROP_FRAME_HEIGHT:
            size = [self.width, value]
        elif key == cv2.CAP_PROP_FOURCC:
            fourcc = int(value).to_bytes(4, "little").decode()
        offered = [mode for mode in self.dongle.modes if mode[0] == fourcc] or [self.mode]
        self.mode = min(offered, key=lambda mode: abs(mode[1] - size[0]))
        return True  # even when it has refused

    def get(self, key):
        return {
            cv2.CAP_PROP_FOURCC: int.from_bytes(self.mode[0].encode(), "little"),
            cv2.CAP_PROP_FRAME_WIDTH: self.mode[1],
            cv2.CAP_PROP_FRAME_HEIGHT: self.mode[2],
            cv2.CAP_PROP_FPS: self.dongle.modes.get(self.mode, 0),
            cv2.CAP_PROP_POS_MSEC: 1000 * self.dongle.stamp(),
        }[key] * 1.0

    def read(self):
        dongle = self.dongle
        time.sleep(1 / 30)
        if dongle.stalled:  # and it stays so until it is reopened
            dongle.timeout.wait()
            dongle.stalled, self.plug = False, None
        if not dongle.present or self.plug != dongle.plugs:
            return False, None
        fourcc, *size = self.mode if self.mode in dongle.modes else next(iter(dongle.modes))
        picture = cv2.resize(dongle.picture(), size)
        dongle.sent += 1
        if self.convert:
            return True, picture
        if fourcc == "MJPG":
            jpeg = send(picture, "mjpeg")
            jpeg = jpeg[: len(jpeg) // 2] + b"\xff\xd9" if dongle.cut else jpeg
            return True, np.frombuffer(jpeg, np.uint8)[None]
        raw = send(picture, "yuyv")
        return True, raw.reshape(1, -1) if dongle.flat else raw

    def release(self):
        self.dongle.held -= 1


@pytest.fixture
def dongle(tmp_path):
    dongle = Dongle(tmp_path)
    dongle.plug()
    yield dongle
    dongle.timeout.set()


@pytest.fixture
def until():
    def wait(condition, work=lambda: time.sleep(0.005)):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline, "it never came about"
            work()

    return wait
