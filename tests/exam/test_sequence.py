import numpy as np

from sonocue.exam.sequence import GIVE_UP_S, LINGER_S, Exam
from sonocue.guidance.cues import State


def show(exam, state, start, end):
    for t in np.arange(start, end, 0.1):
        exam.update(state, t)
    return exam.reached, exam.target


def test_an_arrival_lingers_and_then_the_next_view_begins():
    exam = Exam("left", ["a", "b"])
    show(exam, State.GUIDING, 0, 5)
    assert show(exam, State.ARRIVED, 5, 4.8 + LINGER_S) == ({"a"}, "a")
    assert show(exam, State.HOLD, 4.8 + LINGER_S, 7) == ({"a"}, "b")


def test_a_view_that_cannot_be_found_is_left_unreached():
    exam = Exam("left", ["a"])
    assert show(exam, State.LOST, 0, GIVE_UP_S - 1) == (set(), "a")
    assert show(exam, State.GUIDING, GIVE_UP_S - 1, GIVE_UP_S + 1) == (set(), None)


def test_neither_a_freeze_nor_an_outage_counts_as_trying():
    exam = Exam("left", ["a", "b"])
    show(exam, State.PAUSED, 0, 2 * GIVE_UP_S)
    assert show(exam, State.GUIDING, 9 * GIVE_UP_S, 9 * GIVE_UP_S + 1) == (set(), "a")
