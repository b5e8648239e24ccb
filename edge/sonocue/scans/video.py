"""A video of the scanner's screen, with a tracker's log. Only the B-mode image is kept."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from sonocue.capture.frame import Frame
from sonocue.capture.recording import Recording, open_recording
from sonocue.encoder.preprocess import Canvas
from sonocue.errors import InputError
from sonocue.replay.survey import profile_for
from sonocue.scans.calibration import BAD_POSE, squared
from sonocue.scans.interpolate import poses_at
from sonocue.scans.pose_table import read_poses
from sonocue.scans.recording.setup import Calibration, read_model
from sonocue.scans.source import Options, Source, Tracked
from sonocue.screen.gate import INSPECT_S, Gate, Picture
from sonocue.screen.profile import Profile
from sonocue.screen.repeats import Repeats

NOT_LIVE = "not live B-mode"
_START = "give the time of its first frame, on their clock, with --start-s."
_BRIDGED_S = 0.2  # a hand strays from a straight line over any longer
_FROZEN_S = 0.5  # a scanner may repeat an image for less, as it is slower than its video


def open_video(path: Path, options: Options) -> Source:
    recording = _timed(open_recording(path, options.fps or math.nan))
    log = options.poses or path.with_suffix(".csv")
    if not options.poses and not log.exists():
        raise InputError(f"A video needs its poses: give --poses, or put {log.name} beside it.")
    if not options.calibration:
        raise InputError(
            "The calibration is never guessed: give --calibration, as JSON with probe_to_marker."
        )
    calibration = np.array([read_model(Calibration, options.calibration).probe_to_marker])
    times_s, poses = read_poses(log)
    if options.start_s is None and abs(times_s[0]) > _BRIDGED_S:
        raise InputError(f"Its poses begin at {times_s[0]:.2f} s, not at 0: {_START}")
    poses = poses @ squared(calibration)
    profile = profile_for(
        recording, options.profile, options.marker, options.size_mm, options.region
    )
    if profile is None:
        raise InputError("No linear image was found in it: give its pixels with --region.")

    def frames() -> Iterator[Tracked | str]:
        overlaps = False
        for shown_s, picture in live_pictures(recording, profile):
            t = shown_s + (options.start_s or 0)
            overlaps |= times_s[0] <= t <= times_s[-1]
            after = int(np.searchsorted(times_s, t))
            near = slice(max(after - 1, 0), after + 1)
            pose, valid = poses_at(np.array([t]), times_s[near], poses[near], _BRIDGED_S)
            if picture is None:
                yield NOT_LIVE
            else:
                yield Tracked(picture, pose[0], t) if valid[0] else BAD_POSE
        if not overlaps:
            raise InputError(
                f"Its poses run from {times_s[0]:.2f} to {times_s[-1]:.2f} s, and miss it: {_START}"
            )

    return Source(recording.count, frames, gated=True)


def live_pictures(
    frames: Iterable[Frame], profile: Profile
) -> Iterator[tuple[float, Picture | None]]:
    """Each frame's time, and its picture if it is live.

    A frozen picture would take the poses of a probe that has moved on. Both a freeze and colour
    take a moment to show for what they are, so the frames just before go too.
    """
    gate, repeats, canvas = Gate(profile), Repeats(), Canvas()
    held, new_s = deque[tuple[float, Picture]](), 0.0
    for frame in frames:
        seen = gate.look(frame)
        if isinstance(seen, Picture):
            if not repeats.is_repeat(canvas.fit(seen.image, seen.size_mm)):
                new_s = frame.t
            if frame.t - new_s < _FROZEN_S:
                held.append((frame.t, seen))
                while new_s - held[0][0] >= INSPECT_S:
                    yield held.popleft()
                continue
        yield from ((t, None) for t, _ in held)
        yield frame.t, None
        held.clear()
    yield from held


def _timed(recording: Recording) -> Recording:
    """A guess at the rate would give each frame the pose of another moment."""

    def frames() -> Iterator[Frame]:
        for number, frame in enumerate(recording):
            if math.isnan(frame.t):
                raise InputError(f"Frame {number} has no time of its own: give the rate as --fps.")
            yield frame

    return Recording(recording.path, recording.count, frames)
