import zlib
from itertools import pairwise

import pytest

from sonocue_collar.firmware.device import Device
from sonocue_collar.firmware.framing import frame
from sonocue_collar.firmware.protocol import encode_show
from sonocue_collar.firmware.ring import draw

SLIDE = ("guiding", ("slide", 1, 2))
FAULT = draw("fault", None, 0)


def showing(show):
    device = Device()
    device.receive(encode_show(1, *show), 0)
    return device


def beats(device, start_ms, show=None):
    """Count the motor's starts over three seconds, renewing `show` if there is one."""
    motor = [False]
    for now_ms in range(start_ms, start_ms + 3000, 20):
        if show:
            device.receive(encode_show(1, *show), now_ms)
        motor.append(device.vibrating(now_ms))
    assert not motor[-1]
    return sum(now and not before for before, now in pairwise(motor))


def test_a_collar_with_no_host_yet_draws_fault_and_keeps_still():
    device = Device()
    assert device.pixels(0) == FAULT
    assert beats(device, 0) == 0


def test_a_message_is_forgotten_500_ms_after_its_last_renewal():
    device = showing(SLIDE)
    assert device.receive(encode_show(2, *SLIDE), 400) == frame(2, b"reply ok")
    assert device.pixels(899) == draw(*SLIDE, 899)
    assert device.pixels(900) == FAULT


def test_junk_damage_and_echoes_get_no_answer_and_renew_nothing():
    device = showing(SLIDE)
    damaged = encode_show(2, *SLIDE).replace(b"+", b"-")
    assert device.receive(b"AT\r\n" + damaged + frame(1, b"reply ok"), 400) == b""
    assert device.pixels(499) == draw(*SLIDE, 499)
    assert device.pixels(500) == FAULT


@pytest.mark.parametrize(
    ("body", "reply"),
    [
        (b"2 9 show hold", b"reply wrong_version"),
        (b"1 9 show guiding press + 1", b"reply not_understood"),
        (b"1 9 show guiding", b"reply not_understood"),
        (b"1 9 dance", b"reply not_understood"),
    ],
)
def test_a_refused_message_withdraws_the_cue(body, reply):
    device = showing(SLIDE)
    assert device.receive(b"#%s*%08x\n" % (body, zlib.crc32(body)), 10) == frame(9, reply)
    assert device.pixels(10) == FAULT


@pytest.mark.parametrize(
    ("show", "count"),
    [
        (SLIDE, 0),
        (("guiding", ("slide", -1, 2)), 1),
        (("guiding", ("slide", 1, 3)), 1),
        (("idle", None), 0),
        (("hold", None), 0),
        (("arrived", None), 2),
        (("no_contact", None), 0),
        (("paused", None), 0),
        (("lost", None), 3),
        (("no_signal", None), 3),
        (("fault", None), 3),
    ],
)
def test_a_change_vibrates_once_however_often_it_is_renewed(show, count):
    assert beats(showing(SLIDE), 400, show) == count


def test_a_silent_host_is_felt_once():
    assert beats(showing(SLIDE), 400) == 3


def test_a_cue_that_returns_after_expiring_ticks_again():
    assert beats(showing(SLIDE), 600, SLIDE) == 1
