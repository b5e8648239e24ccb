"""The link against a pseudo-terminal whose far end the test plays by hand."""

import os
import select
import time
import zlib

import pytest

from sonocue_collar import link as link_module
from sonocue_collar.firmware.device import EXPIRY_MS
from sonocue_collar.firmware.framing import Deframer, frame
from sonocue_collar.link import Link

PATIENCE_S = 10
SLIDE = ("guiding", ("slide", 1, 2))


class FarEnd:
    def __init__(self):
        self.fd, self._host_fd = os.openpty()
        self.port = os.ttyname(self._host_fd)
        self._deframer = Deframer()

    def hear(self, timeout_s=PATIENCE_S):
        """The next (seq, text), or None if the line stays quiet."""
        while select.select([self.fd], [], [], timeout_s)[0]:
            for _, seq, text in self._deframer.feed(os.read(self.fd, 1)):
                return seq, text
        return None

    def say(self, data):
        os.write(self.fd, data)

    def unplug(self):
        if self.fd is not None:
            os.close(self.fd)
            os.close(self._host_fd)
            self.fd = None


@pytest.fixture
def limits(monkeypatch):
    """Sets the link's deadlines, which start out too long for a busy machine to trip."""

    def set_limits(reply_s=PATIENCE_S, age_s=PATIENCE_S):
        monkeypatch.setattr(link_module, "REPLY_TIMEOUT_S", reply_s)
        monkeypatch.setattr(link_module, "MAX_AGE_S", age_s)

    set_limits()
    return set_limits


@pytest.fixture
def collar():
    far_end = FarEnd()
    yield far_end
    far_end.unplug()


@pytest.fixture
def link(collar, limits):
    with Link(collar.port) as link:
        yield link
        collar.unplug()


def acknowledge(collar):
    seq, text = collar.hear()
    collar.say(frame(seq, b"reply ok"))
    return text


def test_an_acknowledgement_counts_once(link, collar):
    link.show(*SLIDE)
    assert collar.hear() == (1, b"show guiding slide + 2")
    assert not link.connected
    collar.say(frame(1, b"reply ok") * 2)
    link.show("hold")
    acknowledge(collar)
    assert link.wait(PATIENCE_S)
    assert (link.acks, link.connected) == (2, True)


def test_only_the_newest_follows_the_message_in_flight(link, collar):
    link.show(*SLIDE)
    seq, _ = collar.hear()
    link.show("guiding", ("fan", -1, 1))
    link.show("hold")
    assert collar.hear(0.05) is None
    collar.say(frame(seq, b"reply ok"))
    seq, text = collar.hear()
    assert text == b"show hold"
    assert not link.wait(0)
    collar.say(frame(seq, b"reply ok"))
    assert link.wait(PATIENCE_S)


def test_a_withdrawal_gets_past_a_message_that_is_never_answered(link, collar, limits):
    link.show(*SLIDE)
    acknowledge(collar)
    assert link.wait(PATIENCE_S)
    limits(reply_s=0.05)
    link.show(*SLIDE)
    collar.hear()
    link.show("lost")
    assert collar.hear()[1] == b"show lost"
    assert not link.connected


def test_the_real_deadlines_let_a_withdrawal_out_before_it_goes_stale():
    assert 2 * link_module.REPLY_TIMEOUT_S <= link_module.MAX_AGE_S < EXPIRY_MS / 1000


def test_nothing_is_sent_twice_but_a_late_answer_still_counts(link, collar, limits):
    limits(reply_s=0.01)
    link.show(*SLIDE)
    seq, _ = collar.hear()
    assert collar.hear(0.1) is None
    collar.say(frame(seq, b"reply ok"))
    assert link.wait(PATIENCE_S)
    assert collar.hear(0.1) is None


def test_a_message_that_went_stale_while_waiting_is_dropped(link, collar, limits):
    link.show("idle")
    seq, _ = collar.hear()
    limits(age_s=0.01)
    link.show(*SLIDE)
    time.sleep(0.02)
    collar.say(frame(seq, b"reply ok"))
    assert collar.hear(0.1) is None


@pytest.mark.parametrize(
    "answer",
    [
        frame(1, b"show hold"),
        frame(2, b"reply ok"),
        frame(1, b"reply not_understood"),
        frame(1, b"reply ok").replace(b"*", b" *"),
        b"#2 1 reply ok*%08x\n" % zlib.crc32(b"2 1 reply ok"),
    ],
    ids=["echo", "other message", "refusal", "damaged", "other version"],
)
def test_what_is_not_an_acknowledgement(link, collar, answer):
    link.show("hold")
    assert collar.hear() == (1, b"show hold")
    collar.say(answer)
    assert not link.wait(0.05)
    assert (link.acks, link.connected) == (0, False)


def test_sequence_numbers_wrap_and_show_does_not_wait_for_the_collar(link, collar):
    link.show("idle")
    seq, _ = collar.hear()
    for _ in range(65535):
        link.show("hold")
    collar.say(frame(seq, b"reply ok"))
    assert collar.hear() == (0, b"show hold")
    collar.say(frame(0, b"reply ok"))
    assert link.wait(PATIENCE_S)


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_vanished_port_raises_nothing(link, collar):
    link.show(*SLIDE)
    acknowledge(collar)
    assert link.wait(PATIENCE_S)
    collar.unplug()
    link.show("hold")
    assert not link.wait(PATIENCE_S)
    assert not link.connected
    link.show("idle")


def test_a_missing_port_is_an_error_at_the_start(tmp_path):
    with pytest.raises(OSError, match="could not open"):
        Link(str(tmp_path / "ttyACM0"))
