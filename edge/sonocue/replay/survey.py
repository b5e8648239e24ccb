"""What is known of a recording's screen: its profile, or else what the recording itself shows."""

from itertools import chain
from pathlib import Path

from sonocue.capture.recording import Recording
from sonocue.errors import InputError
from sonocue.screen.box import Box
from sonocue.screen.crop import Marker
from sonocue.screen.learn import Live, NoImageError, learn
from sonocue.screen.marks import Mark
from sonocue.screen.profile import Profile, read_profile
from sonocue.screen.sample import thinned

_SURVEY_S = 1.0


def profile_for(
    recording: Recording,
    path: Path | None,
    marker: Marker | None,
    size_mm: tuple[float, float] | None,
    image: Box | None,
) -> Profile | None:
    if path:
        return read_profile(path)
    if not marker or not size_mm:
        raise InputError(
            "The marker's side and the scale are never guessed: "
            "give --profile, or both --marker left|right and --size-mm WIDTHxDEPTH."
        )
    return survey(recording, marker, size_mm, image)


def survey(
    recording: Recording, marker: Marker, size_mm: tuple[float, float], image: Box | None = None
) -> Profile | None:
    """A profile for this recording alone, from the first second that shows a linear image."""
    frames = iter(recording)
    for first in frames:
        screens = list(thinned(chain([first], frames), _SURVEY_S))
        try:
            profile = learn(marker, [Live(size_mm, screens, {"image": image} if image else {})])
        except NoImageError:
            continue
        depth = profile.depths[0]
        marks = {"marker": depth.marker, "ruler": depth.ruler}
        doubtful = {name: None for name, mark in marks.items() if _within(mark, depth.image)}
        return profile.model_copy(update={"depths": (depth.model_copy(update=doubtful),)})
    return None


def _within(mark: Mark | None, image: Box) -> bool:
    """With nobody to confirm it, a mark inside the image may be tissue that kept still."""
    return mark is not None and mark.box.overlap(image).area > mark.box.area / 2
