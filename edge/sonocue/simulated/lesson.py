"""The collar's language, one sign at a time."""

from sonocue.guidance.cues import Advice, Axis, Cue, State
from sonocue.snapshot import LessonStep

SIZE = 2

_CUES = {
    Axis.SLIDE: "A steady white arc: move the whole probe towards it. Wider means faster.",
    Axis.SWEEP: "A steady white arc at the side: move the whole probe towards it.",
    Axis.FAN: "A pulsing blue arc: keep the probe's face in place, and lean the cable end to it.",
    Axis.ROCK: "A pulsing blue arc at one end: keep the face in place, and lean towards it.",
    Axis.ROTATE: "Two circling lights: turn the probe on the spot, the way that they go.",
}
_STATES = {
    State.HOLD: "Dim green: keep still while the view is checked.",
    State.ARRIVED: "Bright green and two buzzes: the view is reached. "
    "A short press moves on, and a long one tries the view again.",
    State.NO_CONTACT: "Four white lights: the probe is off the skin, or needs gel.",
    State.PAUSED: "Four dim blue lights: the scanner is frozen, or not in plain B-mode.",
    State.LOST: "Four pulsing blue lights and three buzzes: go back to the home view.",
    State.NO_SIGNAL: "Two yellow lights: the box is getting no video. Check the cable.",
    State.FAULT: "Four yellow lights: guidance has stopped. The page says why.",
}
_OPENING = "One dim light shows the marker's end. Press the collar's button to see the next sign."

TAUGHT = (
    Advice(State.IDLE, reason=_OPENING),
    *(
        Advice(State.GUIDING, Cue(axis, sign, SIZE), _CUES[axis])
        for axis in Axis
        for sign in (1, -1)
    ),
    *(Advice(state, reason=reason) for state, reason in _STATES.items()),
)


def lesson_step(step: int) -> LessonStep | None:
    """None after the last."""
    return LessonStep(step, len(TAUGHT), TAUGHT[step - 1]) if step <= len(TAUGHT) else None
