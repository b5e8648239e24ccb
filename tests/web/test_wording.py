import numpy as np
import pytest

from sonocue.geometry import to_matrix
from sonocue.guidance.cues import Advice, Axis, Cue, State
from sonocue.guidance.wording import headline, words

CUES = [Cue(axis, sign, 1) for axis in Axis for sign in (1, -1)]
DIRECTIONS = {
    "towards the marker": (1, 0),
    "away from the marker": (-1, 0),
    "towards light 4": (0, 1),
    "towards light 12": (0, -1),
}


def travel(cue, point):
    return (to_matrix(cue.velocity) @ [*point, 1] - [*point, 1])[:2]


def test_the_ten_cues_read_differently():
    assert len({words(cue) for cue in CUES}) == 10


@pytest.mark.parametrize("cue", [cue for cue in CUES if cue.axis != Axis.ROTATE], ids=words)
def test_the_part_that_is_named_goes_where_the_words_say(cue):
    part = (0, 0, -80) if "cable end" in words(cue) else (0, 0, 0)
    (direction,) = (xy for phrase, xy in DIRECTIONS.items() if words(cue).endswith(phrase))
    moved = travel(cue, part)
    assert moved / np.linalg.norm(moved) == pytest.approx(direction)


@pytest.mark.parametrize("sign", [1, -1])
def test_clockwise_carries_the_marker_towards_light_4(sign):
    cue = Cue(Axis.ROTATE, sign, 1)
    assert (travel(cue, (20, 0, 0))[1] > 0) == (" clockwise" in words(cue))


def test_every_state_has_a_headline_of_its_own():
    states = [state for state in State if state != State.GUIDING]
    assert len({headline(Advice(state)) for state in states}) == len(states)
    assert headline(Advice(State.ARRIVED)) == "View reached"
