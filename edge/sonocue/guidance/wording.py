"""Plain words for cues and states.

A probe can be held any way round on either side of the neck, so the words name only what moves
with it: the marker, the cable end and the collar's lights, counted clockwise from the marker.
"""

from sonocue.guidance.cues import Advice, Axis, Cue, State

_CUES = {
    (Axis.SLIDE, +1): "Slide towards the marker",
    (Axis.SLIDE, -1): "Slide away from the marker",
    (Axis.SWEEP, +1): "Sweep sideways towards light 4",
    (Axis.SWEEP, -1): "Sweep sideways towards light 12",
    # The cable end is at -z, which a turn about +x carries to +y and a turn about +y to -x.
    (Axis.FAN, +1): "Lean the cable end towards light 4",
    (Axis.FAN, -1): "Lean the cable end towards light 12",
    (Axis.ROCK, +1): "Lean the cable end away from the marker",
    (Axis.ROCK, -1): "Lean the cable end towards the marker",
    (Axis.ROTATE, +1): "Rotate clockwise, seen from the cable end",
    (Axis.ROTATE, -1): "Rotate anticlockwise, seen from the cable end",
}

_STATES = {
    State.IDLE: "Ready",
    State.HOLD: "Hold still",
    State.ARRIVED: "View reached",
    State.NO_CONTACT: "No skin contact",
    State.PAUSED: "Guidance paused",
    State.LOST: "Position unknown",
    State.NO_SIGNAL: "No video signal",
    State.FAULT: "Guidance stopped",
}


def words(cue: Cue) -> str:
    return _CUES[cue.axis, cue.sign]


def headline(advice: Advice) -> str:
    """The one line to read from arm's length: the move, or else the state."""
    return words(advice.cue) if advice.cue else _STATES[advice.state]
