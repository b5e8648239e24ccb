"""The firmware and the host talk, while a line drops messages and adds others with true CRCs."""

import random

from sonocue_collar.firmware import protocol, ring
from sonocue_collar.firmware.device import Device
from sonocue_collar.firmware.framing import VERSION, Deframer, frame
from sonocue_collar.firmware.settings import CLOCKWISE, FACTORY, checked
from sonocue_collar.session import Session

from .inputs import chunk, patched, some

_MOUNTED = FACTORY._replace(direction=CLOCKWISE)
_ORDERS = [protocol.spell_show(*show) for show in protocol.SHOWS]
_ORDERS += [protocol.spell_set(_MOUNTED), protocol.spell_set(FACTORY), protocol.SELFTEST] * 4


def attempt(dice, _):
    random.seed(0)  # for the host's first sequence number
    device, host, now_ms = Device(1, _MOUNTED), Session(), 0
    for _ in some(dice, 12):
        now_ms += dice.ConsumeIntInRange(0, 255)
        host.ask(dice.PickValueInList(_ORDERS), now_ms / 1000)
        replies = device.receive(_carried(dice, host.transmit(now_ms / 1000)), now_ms)
        assert len(Deframer().feed(replies)) == replies.count(b"\n"), "a reply is unreadable"
        host.receive(_carried(dice, replies), now_ms / 1000)
        assert len(device.pixels(now_ms)) == ring.LEDS
        assert checked(list(device.settings))
        device.vibrating(now_ms)
    now_ms += ring.SELFTEST_MS if device.testing(now_ms) else protocol.EXPIRY_MS
    assert device.pixels(now_ms) == ring.draw("fault", None, now_ms), "an order outlived its time"


def _carried(dice, data):
    if dice.ConsumeBool():
        version = dice.PickValueInList([VERSION, VERSION, VERSION, 1, 10**70])
        messages = Deframer().feed(data)
        data = b"".join(frame(seq, patched(dice, text), version) for _, seq, text in messages)
    if dice.ConsumeBool():
        data = chunk(dice, 120) + patched(dice, data)
    cut, deframer = dice.ConsumeIntInRange(0, len(data)), Deframer()
    assert deframer.feed(data[:cut]) + deframer.feed(data[cut:]) == Deframer().feed(data)
    return data
