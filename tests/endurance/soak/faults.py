"""Each fault starts when it is called, and has ended when it returns.

It may return its own test of recovery. Otherwise the collar must cue, and the page have a picture.
"""

import datetime
import signal
import socket
import time
from contextlib import ExitStack
from functools import partial

import httpx

from . import disk
from .exam import save_home_view, seek
from .panel import Scene
from .rig import BrokenError
from .tablet import open_page

_YEAR_S = 365 * 86400


def _last_a_while(rng):
    time.sleep(rng.uniform(0.7, 2.5))  # on either side of a read's timeout


def video(scene, rig, rng):
    rig.panel.scene = scene
    _last_a_while(rng)
    rig.panel.scene = Scene.LIVE


def collar_unplugged(rig, rng):
    rig.collar.unplug()
    _last_a_while(rng)
    rig.collar.plug()


def pages_stalled(rig, rng):
    """Pages ask without listening, or stop halfway through a request, and never say goodbye."""
    address = httpx.URL(rig.local_url)
    with ExitStack() as stack:
        for _ in range(rng.randint(1, 5)):
            page = stack.enter_context(open_page(rig.local_url, max_queue=1, close_timeout=0))
            stack.callback(page.socket.shutdown, socket.SHUT_RDWR)
            for _ in range(300):
                page.send('{"do": "read"}')
            half = stack.enter_context(socket.create_connection((address.host, address.port)))
            half.sendall(b"GET /js/main.js HTTP/1.1\r\nHost: local")
        _last_a_while(rng)


def model_swapped(rig, rng):
    """A new model waits for the exam to close, and the next cannot cue before a touch test."""
    demo = rig.call("GET", "/api/models")["running"] == "demo"
    wanted = rig.signed_id if demo else "demo"
    rig.call("PUT", "/api/models/active", {"id": wanted})
    _last_a_while(rng)
    rig.tablet.send("dismiss")
    return lambda: (
        rig.tablet.stage is None
        and rig.call("GET", "/api/models")["running"] == wanted
        and rig.tablet.live
    )


def clock_jumped(rig, rng):
    """And it stays wrong, as on a box with no battery."""
    rig.panel.clock_ahead_s = ahead_s = rng.uniform(-30, 30) * _YEAR_S
    rig.service.send_signal(signal.SIGUSR1)
    _last_a_while(rng)
    rig.sign_in()
    noted = datetime.datetime.fromisoformat(rig.call("GET", "/api/audit")[0]["clock"])
    if abs(noted.timestamp() - time.time() - ahead_s) > _YEAR_S / 12:
        raise BrokenError("The service's clock did not jump.")


def disk_full(rig, rng):
    with disk.filled(rig.disk):
        save_home_view(rig, status=507)
        rig.upload(status=507)
        rig.sign_in()
        _last_a_while(rng)

    def saves_again():
        save_home_view(rig)
        for saved in rig.call("GET", "/saved"):
            rig.call("DELETE", f"/saved/{saved['id']}", status=204)
        return True

    return lambda: cueing(rig) and saves_again()


def disk_full_at_a_load(rig, rng):
    """The demo model is unpacked whenever it is loaded, as at each start."""
    if rig.call("GET", "/api/models")["running"] == "demo":
        rig.until("the other model", model_swapped(rig, rng))
        seek(rig)
    rig.call("PUT", "/api/models/active", {"id": "demo"})
    with disk.filled(rig.disk):
        rig.tablet.send("dismiss")
        rig.until("safe mode", lambda: rig.tablet.reading["state"] == "fault")
    return lambda: rig.tablet.live


def empty_a_kernel(rig, rng):
    rng.choice(sorted(rig.kernels.rglob("*.nb[ic]"))).write_bytes(b"")


def cache_emptied(rig, rng):
    """The running box has its kernels. An upload's self-test is the next to read the cache."""
    empty_a_kernel(rig, rng)
    rig.upload()


def cueing(rig):
    return rig.collar.shows() and rig.tablet.live


FAULTS = {
    "grabber unplugged": partial(video, Scene.UNPLUGGED),
    "grabber silent": partial(video, Scene.SILENT),
    "grabber stuck": partial(video, Scene.STUCK),
    "video late": partial(video, Scene.LATE),
    "video cable out": partial(video, Scene.CARD),
    "scanner frozen": partial(video, Scene.FROZEN),
    "collar unplugged": collar_unplugged,
    "pages stalled": pages_stalled,
    "model swapped": model_swapped,
    "clock jumped": clock_jumped,
    "disk full": disk_full,
    "disk full at load": disk_full_at_a_load,
    "cache emptied": cache_emptied,
}
