"""What the operator does between faults, so that each one strikes while a direction is lit."""

import time

from sonocue.phantom.protocol import PROTOCOL

from .film import SIDE
from .panel import Scene

_FAR_VIEW = "lax_cca"  # the filmed hand never gets there
_TAP = ((Scene.AIR, 0.7), (Scene.FINGER, 0.3), (Scene.AIR, 0.2))


def seek(rig):
    if rig.tablet.stage != "scanning":
        _begin(rig)
    rig.tablet.send("pick", side=SIDE, view=_FAR_VIEW)
    time.sleep(0.1)  # for the last try's cue to go
    rig.until("a direction", lambda: rig.collar.shows() == "direction")


def save_home_view(rig, **expected):
    view = {"exam": rig.tablet.reading["exam"]["id"], "side": SIDE, "view": PROTOCOL.home}
    rig.call("POST", "/saved", view, **expected)


def _begin(rig):
    tablet = rig.tablet
    rig.until("a picture", lambda: tablet.live)
    tablet.send("begin", date="2027-01-07")
    tablet.send("side", side=SIDE)
    rig.until("the touch test", lambda: tablet.stage == "touch")
    rig.until("a tap to count", lambda: _tap(rig) != "touch")
    rig.panel.scene = Scene.LIVE
    rig.until("the home view", lambda: tablet.reading["exam"]["results"][0]["picture"])


def _tap(rig):
    for rig.panel.scene, seconds in _TAP:
        time.sleep(seconds)
    return rig.tablet.stage
