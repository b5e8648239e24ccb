"""A recorder's journal, with a true CRC on each record."""

import json

import numpy as np

from sonocue.phantom.protocol import PROTOCOL
from sonocue.scans.recording import journal
from sonocue.scans.recording.journal import Kind, Record
from sonocue.scans.recording.setup import Calibration, Setup
from sonocue.scans.recording.take import open_take

from .inputs import chunk, edited, patched, perhaps_refused, some

_SETUP = Setup(
    subject="a",
    side="left",
    simulated=True,
    protocol=PROTOCOL,
    calibration=Calibration(probe_to_marker=np.eye(4).tolist()),
).model_dump(mode="json")


def attempt(dice, folder):
    records, t = [Record(Kind.SETUP, 0.0, json.dumps(edited(dice, _SETUP)).encode())], 0.0
    for _ in some(dice, 12):
        kind, t = dice.ConsumeIntInRange(0, len(Kind)), t + dice.ConsumeFloatInRange(0, 0.3)
        stamp = dice.ConsumeFloat() if dice.ConsumeBool() else t  # the tracker's own
        bodies = {
            Kind.PICTURE: journal.PICTURE.pack(2, 3, 38, 40) + bytes(6),
            Kind.POSE: journal.POSE.pack(stamp, *np.eye(3, 4).flat),
            Kind.FORCE: journal.FORCE.pack(stamp, 0, 0, 1),
            Kind.MARK: journal.MARK.pack(0),
        }
        records.append(Record(kind, t, patched(dice, bodies.get(kind) or chunk(dice, 4))))
    path = folder / "journal"
    path.write_bytes(patched(dice, journal.MAGIC + b"".join(map(Record.packed, records))))
    with perhaps_refused(), open_take(path) as take:
        for number in range(len(take.times_s)):
            take.image(number)
        assert (np.diff(take.pose_times_s) > 0).all()
