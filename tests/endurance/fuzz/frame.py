"""A JPEG that was damaged on its way from the grabber never stops the loop."""

from contextlib import suppress

from sonocue.capture.frame import Frame
from sonocue.screen.decode import DamagedFrameError
from sonocue.screen.gate import Gate

from .inputs import patched
from .scanner import JPEGS, PROFILE

_HEADER_BYTES = 650


def attempt(dice, _):
    gate, jpeg = Gate(PROFILE), dice.PickValueInList(JPEGS)
    if dice.ConsumeBool():  # so that the damaged one gets only a glance
        gate.look(Frame(jpeg, 0.0))
    at = jpeg.index(b"\xff\xc0")  # the picture's size, and how its colour is sampled
    parts = jpeg[:at], jpeg[at : at + 19], jpeg[at + 19 : _HEADER_BYTES], jpeg[_HEADER_BYTES:]
    with suppress(DamagedFrameError):
        gate.look(Frame(b"".join(patched(dice, part) for part in parts), 0.1))
