"""The real link and the firmware, joined by a pseudo-terminal."""

import time

from sonocue_collar.emulator import Emulator
from sonocue_collar.firmware.protocol import CUES
from sonocue_collar.firmware.ring import draw
from sonocue_collar.link import Link

PATIENCE_S = 10


def eventually(check, link=None, show=()):
    """Poll `check`, renewing `show` as a guidance loop would, so that a busy machine can pass."""
    deadline_s = time.monotonic() + PATIENCE_S
    while time.monotonic() < deadline_s:
        if link:
            link.show(*show)
            link.wait(0.5)
        if check():
            return True
        time.sleep(0.01)
    return False


def drawing(collar, state, cue=None):
    return lambda: collar.pixels() == draw(state, cue, 0)


def test_cues_reach_the_ring_and_the_motor():
    steady = [cue for cue in CUES if cue[0] in ("slide", "sweep")]
    with Emulator() as collar, Link(collar.port) as link:
        assert not collar.vibrating
        for cue in steady:
            assert eventually(drawing(collar, "guiding", cue), link, ("guiding", cue))
        assert eventually(lambda: collar.vibrating, link, ("lost",))
        assert link.acks >= len(steady)


def test_a_hung_loop_lets_the_collar_expire_and_a_revived_one_takes_it_back():
    with Emulator() as collar, Link(collar.port) as link:
        assert eventually(drawing(collar, "arrived"), link, ("arrived",))
        assert eventually(drawing(collar, "fault"))
        assert eventually(drawing(collar, "hold"), link, ("hold",))


def test_closing_delivers_the_last_message_and_frees_the_port():
    with Emulator() as collar:

        def parting_message_shows():
            with Link(collar.port) as link:
                link.show("guiding", ("slide", 1, 3))
                link.show("idle")
            return drawing(collar, "idle")()

        assert eventually(parting_message_shows)
        assert eventually(parting_message_shows)


def test_closing_the_emulator_unplugs_it():
    with Emulator() as collar, Link(collar.port) as link:
        assert eventually(lambda: link.connected, link, ("idle",))
        collar.close()
        assert eventually(lambda: not link.connected)
