"""The frame of a recording that shows a view best."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice

from sonocue.capture.recording import Recording
from sonocue.errors import InputError
from sonocue.exam.ranking import coarse_to_fine, merit
from sonocue.guidance.cues import Advice
from sonocue.guide import Guide
from sonocue.screen.gate import Gate, Picture
from sonocue.screen.profile import Profile


@dataclass(frozen=True)
class Found:
    number: int  # from 0
    t: float
    picture: Picture
    chance: float  # that it shows the view
    shows: bool  # the view is its likeliest label
    merit: float


def best_frame(
    guide: Guide, recording: Recording, profile: Profile | None, side: str, target: str
) -> tuple[Found, int]:
    """It, and how many frames were scored. The recording is read twice and never held whole."""
    best: Found | None = None
    why = ""

    def score(numbers: Collection[int]) -> dict[int, tuple[float, float]]:
        nonlocal best, why
        gate, scores = Gate(profile), dict[int, tuple[float, float]]()
        for number, frame in enumerate(islice(recording, max(numbers, default=-1) + 1)):
            if number not in numbers:
                continue
            if isinstance(picture := gate.look(frame), Advice):
                why = picture.reason
                continue
            seen = guide.assess(picture.image, picture.size_mm, side, target)
            if not seen.recognised:
                why = "The picture is not recognised."
                continue
            # A merit ranks frames, and is no test of what they show.
            shows = seen.views[target] == max(seen.views.values())
            worth = merit(guide.bundle, picture.image, picture.size_mm, side, target)
            scores[number] = shows, worth
            if best is None or (shows, worth) > (best.shows, best.merit):
                best = Found(number, frame.t, picture, seen.views[target], shows, worth)
        return scores

    scored = len(coarse_to_fine(recording.count, score))
    if best is None:
        raise InputError(f"No frame of {recording.path} could be ranked. {why}")
    return best, scored
