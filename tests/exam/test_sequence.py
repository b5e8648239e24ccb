from sonocue.exam.sequence import GIVE_UP_S, LINGER_S, Exam
from sonocue.guidance.cues import State


def test_an_arrival_lingers_and_then_the_next_view_begins():
    exam = Exam("left", ["a", "b"])
    exam.update(State.GUIDING, 0)
    exam.update(State.ARRIVED, 5)
    assert (exam.reached, exam.target) == ({"a"}, "a")
    assert exam.update(State.ARRIVED, 5 + LINGER_S)
    assert exam.target == "b"


def test_a_view_that_cannot_be_found_is_left_unreached():
    exam = Exam("left", ["a"])
    exam.update(State.GUIDING, 0)
    assert not exam.update(State.LOST, GIVE_UP_S - 1)
    assert exam.update(State.GUIDING, GIVE_UP_S)
    assert (exam.reached, exam.target) == (set(), None)


def test_the_exam_never_moves_on_while_the_scanner_is_frozen():
    exam = Exam("left", ["a", "b"])
    exam.update(State.ARRIVED, 0)
    assert not exam.update(State.PAUSED, 10 * GIVE_UP_S)
    assert not exam.update(State.HOLD, 10 * GIVE_UP_S + 0.1)
