"""The real link and the firmware, joined by a pseudo-terminal."""

import os
import select
import termios
import threading
import time

import pytest
from serial.tools import list_ports
from serial.tools.list_ports_common import ListPortInfo

from sonocue_collar import ports
from sonocue_collar.emulator import Emulator
from sonocue_collar.firmware.protocol import CUES
from sonocue_collar.firmware.ring import draw
from sonocue_collar.firmware.settings import Settings
from sonocue_collar.link import Link


def drawing(collar, state, cue=None):
    return lambda: collar.pixels() == draw(state, cue, 0)


def test_cues_reach_the_ring_and_the_motor(eventually):
    steady = [cue for cue in CUES if cue[0] in ("slide", "sweep")]
    with Emulator() as collar, Link(collar.port) as link:
        assert not collar.vibrating
        for cue in steady:
            assert eventually(drawing(collar, "guiding", cue), link, "guiding", cue)
        assert eventually(lambda: collar.vibrating, link, "lost")
        assert eventually(lambda: link.acks >= len(steady), link, "idle")


def test_a_hung_loop_lets_the_collar_expire_and_a_revived_one_takes_it_back(eventually):
    with Emulator() as collar, Link(collar.port) as link:
        assert eventually(drawing(collar, "arrived"), link, "arrived")
        assert eventually(drawing(collar, "fault"))
        assert eventually(drawing(collar, "hold"), link, "hold")


def test_closing_delivers_the_last_message_and_frees_the_port(eventually):
    with Emulator() as collar:

        def parting_message_shows():
            with Link(collar.port) as link:
                link.show("guiding", ("slide", 1, 3))
                link.show("idle")
            return drawing(collar, "idle")()

        assert eventually(parting_message_shows)
        assert eventually(parting_message_shows)


def test_closing_the_emulator_unplugs_it(eventually):
    with Emulator() as collar, Link(collar.port) as link:
        assert eventually(lambda: link.connected, link, "idle")
        collar.close()
        assert eventually(lambda: link.status.condition == "absent")
        link.show("hold")
        assert not link.wait(0.05)
    link.show("idle")  # a late call from a loop that is shutting down


def test_an_unplugged_emulators_link_does_not_talk_to_the_next_terminal(eventually):
    with Emulator() as collar, Link(collar.port) as link:
        assert eventually(lambda: link.connected)
        collar.close()
        assert eventually(lambda: link.status.condition == "absent")
        ends = [os.openpty() for _ in range(8)]
        assert not select.select([far for far, _ in ends], [], [], 0.6)[0]
    for far, near in ends:
        os.close(far)
        os.close(near)


def test_presses_arrive_once_even_while_nothing_is_shown(eventually):
    with Emulator() as collar, Link(collar.port) as link:
        assert eventually(lambda: link.connected)
        for kind in ("short", "long", "short"):
            collar.press(kind)
            assert eventually(lambda kind=kind: link.presses() == [kind])
        assert link.presses() == []


def test_settings_get_through_while_the_loop_is_showing(eventually):
    settings, done = Settings(20, 30, 4, 2), threading.Event()
    with Emulator() as collar, Link(collar.port) as link:
        loop = threading.Thread(target=eventually, args=[done.is_set, link, "hold"])
        loop.start()
        link.configure(settings)
        done.set()
        loop.join()
        assert link.wait_for(lambda status: status.report, 10).report.settings == settings


def test_show_does_not_wait_for_a_port_that_takes_nothing():
    far_end, near_end = os.openpty()
    with Link(os.ttyname(near_end)) as link:
        termios.tcflow(near_end, termios.TCOOFF)  # every write now runs into its timeout
        start_s = time.monotonic()
        for _ in range(2000):
            link.show("hold")
        assert time.monotonic() - start_s < 10  # at one timeout each, it would be 100 s
        assert link.wait_for(lambda status: status.condition == "silent", 10).condition == "silent"
    os.close(far_end)
    os.close(near_end)


def test_a_missing_port_is_an_error_at_the_start(tmp_path):
    with pytest.raises(OSError, match="could not open"):
        Link(str(tmp_path / "ttyACM0"))


def test_only_micropython_boards_are_ever_opened(monkeypatch):
    listed = [ListPortInfo(f"ttyACM{n}", skip_link_detection=True) for n in range(3)]
    listed[0].vid, listed[0].pid = 0x2E8A, 0x000A  # an RP2040 that runs something else
    listed[2].vid, listed[2].pid = 0x2E8A, 0x0005
    monkeypatch.setattr(list_ports, "comports", lambda: listed)
    assert ports.any_board() == ["ttyACM2"]
