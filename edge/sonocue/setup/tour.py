"""Every sign that the collar can make, and how each should look."""

from dataclasses import dataclass

from sonocue.guidance.cues import Advice, Axis, State
from sonocue.guidance.wording import headline
from sonocue.snapshot import message
from sonocue_collar.firmware.haptics import PATTERNS
from sonocue_collar.firmware.ring import draw
from sonocue_collar.status import Direction


@dataclass(frozen=True)
class Sign:
    words: str
    ring: list[tuple[int, int, int]]
    moving: str | None
    buzzes: int


def drawn(advice: Advice) -> Sign:
    cue, moving = advice.cue, None
    if cue and cue.axis is Axis.ROTATE:
        moving = str(Direction.CLOCKWISE if cue.sign > 0 else Direction.ANTICLOCKWISE)
    elif advice.state is State.LOST or (cue and cue.axis in (Axis.FAN, Axis.ROCK)):
        moving = "pulsing"
    buzzes, _ = PATTERNS.get(advice.state, (0, 0))
    return Sign(headline(advice), draw(*message(advice), 0), moving, buzzes)
