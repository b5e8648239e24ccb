import re
from pathlib import Path

import pytest

from sonocue.guidance.cues import Axis, State
from sonocue_collar.firmware import protocol
from sonocue_collar.firmware.device import Device
from sonocue_collar.firmware.framing import Deframer

SHOWS = [(state, None) for state in State if state != State.GUIDING] + [
    (State.GUIDING, (axis, sign, size)) for axis in Axis for sign in (1, -1) for size in (1, 2, 3)
]


def test_all_that_guidance_can_say_survives_the_wire_as_printable_text():
    for show in SHOWS:
        line = protocol.encode_show(65535, *show)
        assert re.fullmatch(rb"[ -~]+\n", line)
        [(_, seq, text)] = Deframer().feed(line)
        assert (seq, protocol.decode_show(text)) == (65535, show)
        assert protocol.decode_reply(text) is None


@pytest.mark.parametrize(
    ("state", "cue"),
    [
        ("dancing", None),
        ("guiding", None),
        ("hold", ("slide", 1, 1)),
        ("guiding", ("press", 1, 1)),
        ("guiding", ("slide", 0, 1)),
        ("guiding", ("slide", 1, 4)),
    ],
)
def test_what_the_language_lacks_cannot_be_encoded(state, cue):
    with pytest.raises(ValueError, match="cannot show"):
        protocol.encode_show(1, state, cue)


def test_a_reply_may_carry_more_after_its_status():
    assert protocol.decode_reply(b"reply ok 42") == protocol.OK


def test_the_documented_exchanges_are_real():
    page = (Path(__file__).parents[2] / "docs/collar.md").read_bytes()
    exchanges = re.findall(rb"^host +(#.*\n)collar +(#.*\n)", page, re.MULTILINE)
    assert exchanges[0][0] == protocol.encode_show(41, "guiding", ("slide", 1, 2))
    for request, reply in exchanges:
        assert Device().receive(request, 0) == reply
