"""Real sensors: the recorder's tracker, force sensor and camera, read as they arrive."""

import math
import struct
import time
from collections import deque
from contextlib import suppress

import numpy as np

from sonocue.arrays import Floats, Image
from sonocue.capture import grabber
from sonocue.device.rig import Rig
from sonocue.errors import InputError
from sonocue.scans.interpolate import poses_at
from sonocue.scans.recording.clock import on_our_clock
from sonocue.scans.recording.force import Load, weigh
from sonocue.scans.recording.journal import FORCE, POSE, Kind, Record
from sonocue.scans.recording.tracker import Tracker, parse_address
from sonocue.screen.decode import DamagedFrameError, Screen
from sonocue.tracked.sensed import Sensed

STALE_S = 0.15  # and the longest gap that is bridged
LATE = "The tracker's poses are late, or have gaps. Check its marker and its network."
_KEPT_S = 30.0
_SAID_S = 1.0  # a miss is reported for this long, so that it can be read
_MOST_WEIGHED = 200
_CAMERA_SIZE, _CAMERA_S = (640, 480), 0.1


class _Stream:
    """The last half minute of one device's messages, timed on our clock."""

    def __init__(self, kind: Kind, body: struct.Struct) -> None:
        self._kind, self._width = kind, body.size // 8
        self._rows: Floats = np.empty((0, 1 + self._width))  # arrival, stamp, then the values
        self.times_s, self._kept = on_our_clock(np.empty(0), np.empty(0))

    def add(self, records: list[Record]) -> None:
        if new := [record for record in records if record.kind == self._kind]:
            bodies = np.frombuffer(b"".join(record.body for record in new), "<f8")
            rows = np.column_stack([[record.t for record in new], bodies.reshape(-1, self._width)])
            old = np.searchsorted(self._rows[:, 0], new[-1].t - _KEPT_S)
            self._rows = np.concatenate([self._rows[old:], rows])
            # By their stamps, so that a burst which the network held back is not taken as new.
            self.times_s, self._kept = on_our_clock(self._rows[:, 1], self._rows[:, 0])

    def is_fresh(self, t: float) -> bool:
        return bool(len(self.times_s) and t - self.times_s[-1] <= STALE_S)

    def values(self, which: slice) -> Floats:
        return self._rows[self._kept[which], 2:]


class LiveSensors:
    """One thread reads it, and never waits. Any may ask for its troubles.

    It gives no force until the probe has been weighed. Photographs are kept for two seconds, in
    memory, and go nowhere but to the caller.
    """

    def __init__(self, rig: Rig, *, robot: bool = False) -> None:
        """A robot must answer at once, and may report the same pose twice."""
        self.rig, self._lag_s = rig, max(rig.lag_ms, 0) / 1000  # no later pose has come yet
        self._to_marker = np.array(rig.calibration.probe_to_marker)
        self._to_probe = np.array(rig.calibration.force_to_probe or np.eye(3))
        self._poses, self._forces = _Stream(Kind.POSE, POSE), _Stream(Kind.FORCE, FORCE)
        self._photographs: deque[tuple[float, Image]] = deque(maxlen=64)
        self._missed_at = -math.inf
        self.load: Load | None = None
        self.tracker = Tracker(
            parse_address(rig.address), rig.device, rig.force_device, wait=robot, rests=robot
        )
        self.camera = grabber.Grabber(rig.camera, _CAMERA_SIZE) if rig.camera else None

    @property
    def trouble(self) -> str | None:
        missed = time.monotonic() - self._missed_at < _SAID_S
        return self.tracker.trouble or (LATE if missed else None)

    def at(self, t: float) -> Sensed | None:
        self._gather()
        if (pose := self._pose(t)) is None:
            self._missed_at = time.monotonic()
            return None
        newest = self._probe(slice(-1, None))
        force_n = None
        if self.load and self._forces.is_fresh(t):  # the newest, since a limit cannot wait
            read_n = self._forces.values(slice(-1, None)) @ self._to_probe.T
            force_n = self.load.removed(read_n, newest)[0]
        return Sensed(pose, newest[0], self._lag_s, force_n, self._photograph(t - self._lag_s))

    def weigh(self, since: float) -> None:
        """The probe has been turned about in the air since then. If it has not, this raises."""
        self._gather()
        times_s, forces_s = self._poses.times_s, self._forces.times_s
        if not len(forces_s):
            raise InputError("No force has arrived: check the sensor.")
        first, end = np.searchsorted(times_s, [max(since, forces_s[0]), forces_s[-1]])
        chosen = slice(first, end, max((end - first) // _MOST_WEIGHED, 1))
        forces_n = self._forces.values(slice(None)) @ self._to_probe.T
        read_n = [np.interp(times_s[chosen], forces_s, axis) for axis in forces_n.T]
        self.load = weigh(np.column_stack(read_n), self._probe(chosen))

    def close(self) -> None:
        self.tracker.close()
        if self.camera:
            self.camera.close()

    def _gather(self) -> None:
        records = self.tracker.take()
        self._poses.add(records)
        self._forces.add(records)
        if self.camera and (frame := self.camera.newest(0)):
            with suppress(DamagedFrameError):
                screen = Screen(frame, 2, colour=False)
                self._photographs.append((frame.t, screen.grey(screen.whole)))

    def _pose(self, t: float) -> Floats | None:
        if not self._poses.is_fresh(t):
            return None
        times_s = self._poses.times_s
        scanned_s = min(t - self._lag_s, times_s[-1])  # video with little lag beats its pose here
        after = np.searchsorted(times_s, scanned_s)
        pair = slice(max(after - 1, 0), after + 1)
        poses, known = poses_at(np.array([scanned_s]), times_s[pair], self._probe(pair), STALE_S)
        return poses[0] if known[0] else None

    def _probe(self, which: slice) -> Floats:
        markers = self._poses.values(which).reshape(-1, 3, 4)
        poses = np.tile(np.eye(4), (len(markers), 1, 1))
        poses[:, :3] = markers @ self._to_marker
        return poses

    def _photograph(self, t: float) -> Image | None:
        taken_s, image = min(
            self._photographs, key=lambda one: abs(one[0] - t), default=(math.inf, None)
        )
        return image if abs(taken_s - t) <= _CAMERA_S else None
