"""What the box would have shown for each frame of a recording."""

from collections.abc import Iterator
from dataclasses import replace

from sonocue.capture.recording import Recording
from sonocue.geometry import COMMON_SCALE
from sonocue.guidance.cues import Advice, Axis, Cue, State
from sonocue.guide import Guide
from sonocue.pipeline import Pipeline
from sonocue.screen.profile import Profile
from sonocue.snapshot import Snapshot

LOOKS_RIGHT = Advice(
    State.HOLD, reason="This looks like the view, but one still cannot confirm it."
)
_LARGER_FROM_MM = (3.0, 10.0)


def play(
    guide: Guide, recording: Recording, profile: Profile | None, side: str, target: str
) -> Iterator[Snapshot]:
    t = 0.0
    pipeline = Pipeline(guide, profile, None, lambda: t)
    guide.start(side, target)  # with no exam, the target stays for the whole recording
    for frame in recording:
        t = frame.t
        pipeline.step(frame)
        now = replace(pipeline.snapshot, side=side, target=target)
        yield _as_still(guide, now, side, target) if recording.count == 1 else now


def _as_still(guide: Guide, now: Snapshot, side: str, target: str) -> Snapshot:
    """A stream waits for more frames before it cues. A still gets its plan's main axis."""
    if now.image is None:
        return now
    seen = guide.assess(now.image, now.size_mm, side, target)
    if seen.motion is None:
        return now
    if max(seen.views, key=seen.views.__getitem__) == target:
        return replace(now, advice=LOOKS_RIGHT)
    motion_mm = COMMON_SCALE * seen.motion
    axis = max(Axis, key=lambda axis: abs(motion_mm[axis.component]))
    along_mm = float(motion_mm[axis.component])
    size = 1 + sum(abs(along_mm) >= mm for mm in _LARGER_FROM_MM)
    return replace(now, advice=Advice(State.GUIDING, Cue(axis, 1 if along_mm > 0 else -1, size)))
