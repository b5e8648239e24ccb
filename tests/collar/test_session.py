"""The host's and the collar's logic joined directly, in simulated time."""

import random
from collections import Counter, deque

import pytest

from sonocue_collar.firmware.device import Device
from sonocue_collar.firmware.framing import Deframer, frame
from sonocue_collar.firmware.protocol import SHOWS, spell_show
from sonocue_collar.firmware.ring import draw
from sonocue_collar.firmware.settings import Settings
from sonocue_collar.session import Session

MOUNTED = Settings(60, 80, 0, 1)
SLIDE = b"show guiding slide + 2"
FAULT = draw("fault", None, 0)


class Pair:
    """The host's clock is in seconds, and far from the collar's."""

    def __init__(self):
        self.host, self.collar, self.ms = Session(), Device(7, MOUNTED), 0
        self.answer(self.send())

    @property
    def now_s(self):
        return 5000 + self.ms / 1000

    def ask(self, text):
        return self.host.ask(text, self.now_s)

    def send(self, after_ms=0):
        self.ms += after_ms
        return self.host.transmit(self.now_s)

    def answer(self, line):
        reply = self.collar.receive(line, self.ms)
        self.host.receive(reply, self.now_s)
        return reply


@pytest.fixture
def pair():
    return Pair()


def test_no_order_goes_out_before_the_handshake():
    host = Session()
    host.ask(SLIDE, 0)
    hello = host.transmit(0)
    assert b" hello*" in hello
    host.receive(Device(7, MOUNTED).receive(hello, 0), 0)
    assert SLIDE in host.transmit(0)


def test_only_the_newest_follows_the_message_in_flight_and_each_counts_once(pair):
    pair.ask(SLIDE)
    first = pair.send()
    pair.ask(b"show lost")
    newest = pair.ask(b"show hold")
    assert pair.send(after_ms=99) == b""
    pair.host.receive(pair.answer(first), pair.now_s)
    assert (pair.host.acks, newest.status) == (1, None)
    pair.answer(pair.send())
    assert (pair.host.acks, newest.status) == (2, b"ok")
    assert pair.collar.pixels(pair.ms) == draw("hold", None, 0)
    assert b"hello" in pair.send(after_ms=101)


@pytest.mark.parametrize("lost", ["order", "reply"])
def test_a_withdrawal_gets_past_a_lost_message(pair, lost):
    pair.ask(SLIDE)
    line = pair.send()
    if lost == "reply":
        pair.collar.receive(line, pair.ms)
    pair.ask(b"show hold")
    pair.answer(pair.send(after_ms=101))
    pair.answer(pair.send())
    assert pair.collar.pixels(pair.ms) == draw("hold", None, 0)


def test_an_order_that_has_waited_250_ms_is_dropped(pair):
    pair.ask(SLIDE)
    assert b"hello" in pair.send(after_ms=251)


def test_a_cue_expires_500_ms_after_it_was_asked_for_however_late_it_came(pair):
    pair.ask(SLIDE)
    line = pair.send(after_ms=200)
    pair.collar.receive(line, 450)
    assert pair.collar.pixels(498) != FAULT
    assert pair.collar.pixels(500) == FAULT


def test_an_order_refused_for_a_reboot_goes_again_with_the_new_stamp(pair):
    pair.collar = Device(8, MOUNTED)
    order = pair.ask(SLIDE)
    assert b"stale" in pair.answer(pair.send())
    pair.answer(pair.send())
    assert (order.status, pair.host.acks) == (b"ok", 1)


@pytest.mark.parametrize(
    ("text", "version", "offset", "condition"),
    [
        (SLIDE, 2, 0, "repl"),
        (b"reply ok 7 1 0 0 0 1 60 80 0 1", 2, -1, "silent"),
        (b"reply ok 7 1 0 0 0 1 60 80 0 1", 3, 0, "wrong_version"),
        (b"reply wrong_version", 1, 0, "wrong_version"),
        (b"reply ok", 2, 0, "wrong_version"),
        (b"reply not_mounted 7 1 0 0 0 1 60 80 0 0", 2, 0, "not_mounted"),
    ],
    ids=["echo", "other message", "newer", "older", "no report", "refusal"],
)
def test_what_is_not_an_acknowledgement(pair, text, version, offset, condition):
    pair.ask(SLIDE)
    [(_, seq, _)] = Deframer().feed(pair.send())
    pair.host.receive(frame((seq + offset) % 65536, text, version), pair.now_s)
    assert b"hello" in pair.send(after_ms=101)
    assert (pair.host.acks, pair.host.condition) == (0, condition)


def test_presses_survive_lost_replies_and_a_reopened_port_but_not_a_reboot(pair):
    pair.collar.press("short")
    pair.collar.receive(pair.send(after_ms=101), pair.ms)
    pair.host.hang_up("absent")
    pair.collar.press("long")
    pair.answer(pair.send())
    pair.collar = Device(8, MOUNTED)
    pair.answer(pair.send(after_ms=101))
    assert list(pair.host.presses) == ["short", "long"]


def test_a_press_made_during_a_long_outage_does_not_act_when_it_ends(pair):
    pair.host.hang_up("absent")
    pair.collar.press("short")
    pair.answer(pair.send(after_ms=5000))
    pair.collar.press("long")
    pair.answer(pair.send(after_ms=101))
    assert list(pair.host.presses) == ["long"]


def test_presses_from_before_the_host_started_are_not_acted_on(pair):
    pair.collar.press("long")
    pair.host = Session()
    pair.answer(pair.send())
    assert (pair.host.condition, list(pair.host.presses)) == ("ready", [])


class BadWire:
    """Corrupts, cuts or repeats most of what it carries, and counts those messages."""

    def __init__(self, rng):
        self.rng, self.harmed, self.past = rng, 0, deque(maxlen=500)

    def carry(self, data):
        rng, pieces = self.rng, []
        for line in data.splitlines(keepends=True):
            self.past.append(line)
            at, harm = rng.randrange(len(line) - 2), rng.randrange(10)
            self.harmed += harm < 7
            if harm == 0:
                pieces += [line[:at] + bytes([line[at] ^ rng.randrange(1, 256)]) + line[at + 1 :]]
            elif harm == 1:
                pieces += [rng.choice([line[:at], line[at + 1 :], line[:at] + line[at + 1 :]])]
            elif harm == 2:
                pieces += [line[:at], line]
            elif harm < 7:
                back = rng.randrange(min(rng.choice([4, 500]), len(self.past)))
                pieces += rng.sample([line, self.past[-1 - back]], 2)
            else:
                pieces += [line]
        return pieces


def test_100_000_corrupted_cut_and_repeated_messages_each_way_show_no_old_or_wrong_cue(pair):
    rng = random.Random(0)
    out, back = BadWire(rng), BadWire(rng)
    asked = deque(maxlen=len(SHOWS) - 1)  # taken in turn, so no two of these are the same
    lit_ms, pressed, heard = 0, Counter(), Counter()

    def check():
        """What is lit was asked for in the last 500 ms, and no earlier than what was lit before."""
        nonlocal lit_ms
        if (shown := pair.collar._shown) != ("fault", None):
            lit_ms = next((ms for ms, show in asked if show == shown and ms >= lit_ms), None)
            assert lit_ms is not None
            assert pair.ms - lit_ms < 500

    step = 0
    while min(out.harmed, back.harmed) < 100_000:
        step += 1
        pair.ms += rng.choice([33, 33, 101, 101, 101, 101, 101, 400])
        if rng.random() < 0.9:
            asked.append((pair.ms, SHOWS[step % len(SHOWS)]))
            pair.ask(spell_show(*asked[-1][1]))
        if rng.random() < 0.02:
            pressed[kind := rng.choice(["short", "long"])] += 1
            pair.collar.press(kind)
        for _ in range(2):
            for piece in out.carry(pair.send()):
                replies = pair.collar.receive(piece, pair.ms)
                check()
                pair.host.receive(b"".join(back.carry(replies)), pair.now_s)
        heard.update(pair.host.presses)
        pair.host.presses.clear()

    pair.answer(pair.send(after_ms=101))
    assert heard + Counter(pair.host.presses) == pressed
    assert pair.host.acks > step / 3  # silence would pass every other check
