"""What the gate makes of a recording, to check a profile by."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from sonocue.arrays import Image
from sonocue.capture.frame import Frame
from sonocue.screen import reasons
from sonocue.screen.decode import DamagedFrameError
from sonocue.screen.gate import Gate, Picture
from sonocue.screen.learn import Live, NotLive
from sonocue.screen.misfit import misfit
from sonocue.screen.profile import NEEDED, Profile
from sonocue.screen.sample import Sample

_LOOKALIKE = (
    "It passes as another depth: set the scanner to this one and record it again, "
    "or place the depth's label with --box ruler=..."
)


@dataclass
class Tally:
    passed: Counter[tuple[float, float]] = field(default_factory=Counter)  # by the image's size
    refused: Counter[str] = field(default_factory=Counter)  # by reason
    images_per_s: float = 0.0  # at the end

    @property
    def frames(self) -> int:
        return self.passed.total() + self.refused.total()

    @property
    def mostly_passed(self) -> bool:
        return self.passed.total() >= 0.95 * self.frames


def tally(profile: Profile, frames: Iterable[Frame]) -> Tally:
    gate, counts = Gate(profile), Tally()
    for frame in frames:
        try:
            seen = gate.look(frame)
        except DamagedFrameError:
            seen = reasons.DAMAGED
        if isinstance(seen, Picture):
            counts.passed[seen.size_mm] += 1
        else:
            counts.refused[seen.reason] += 1
        counts.images_per_s = gate.rate.per_s(frame.t)
    return counts


def faults(profile: Profile, lives: Sequence[Live], others: Sequence[NotLive]) -> list[str]:
    """Where a profile misjudges the very recordings that it was learnt from."""

    def judged(screens: list[Image]) -> Tally:
        return tally(profile, (Frame(screen, t) for t, screen in enumerate(screens)))

    found = []
    for live in lives:
        if (crop := live.boxes.get("image")) and (
            how := misfit(Sample.of(live.screens), crop, live.size_mm)
        ):
            found.append(how)
            continue
        counts = judged(live.screens)
        if counts.passed[live.size_mm] <= counts.frames / 2:
            why = max(counts.refused, key=counts.refused.__getitem__, default=_LOOKALIKE)
            found.append(f"The recording at {live.size_mm[1]:g} mm does not pass the gate. {why}")
    reported = set(NEEDED) - {sign.mode for sign in profile.signs}  # by `Profile.problems`
    return found + [
        f"The {other.mode} recording passes as live: place its mark with --box {other.mode}=..."
        for other in others
        if other.mode not in reported and judged(other.screens).passed
    ]
