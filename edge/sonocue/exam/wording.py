"""Plain words for an exam's stages and problems. The anatomy's own come from the bundle."""

from sonocue.exam.record import Problem, Record, Stage
from sonocue.guidance import wording
from sonocue.guidance.cues import Advice, State

NO_EXAM = Advice(State.IDLE, reason="Start an exam on the page.")
CHOOSE_SIDE = Advice(State.IDLE, reason="Choose the side that you are about to scan.")
LIFT = Advice(State.IDLE, reason="Lift the probe off the skin, then tap the end under the lit LED.")
TAP = Advice(
    State.IDLE,
    reason="Hold the probe in the air, with gel on it, and tap the end under the lit LED.",
)
WRONG_END = Advice(
    State.FAULT,
    reason="The tap showed at the wrong end of the picture. The collar may be turned round, or "
    "the scanner's image flipped. Put that right, then tap the end under the lit LED again.",
)
CONTRARY = Advice(
    State.FAULT,
    reason="The picture kept moving against the cue. Check that the collar has not turned on the "
    "probe and that the image is not flipped. Then press the button, and repeat the touch test.",
)
CHECKING_SIDE = Advice(State.HOLD, reason="Keep still while the side is checked.")
NOT_OBTAINED = Advice(State.LOST, reason="Getting no closer. This view is marked not obtained.")
EARLIER_KEPT = Advice(State.LOST, reason="Getting no closer. The earlier picture is kept.")
FINISHED = Advice(State.IDLE, reason="Look over the summary. Nothing is kept unless you save it.")

_HEADLINES = {
    (Stage.SIDE, State.IDLE): "Choose a side",
    (Stage.TOUCH, State.IDLE): "Tap the lit end",
    (Stage.PLACE, State.NO_CONTACT): "Place the probe",
    (Stage.SUMMARY, State.IDLE): "Summary",
    (Problem.WRONG_END, State.FAULT): "Wrong end",
    (Problem.CONTRARY, State.FAULT): "Check the collar",
    (Problem.MIRRORED, State.FAULT): "Picture looks mirrored",
    (Problem.MIRRORED, State.NO_CONTACT): "Place the probe",
    (Problem.UNSURE, State.LOST): "Side not confirmed",
}


def place(home: str) -> Advice:
    return Advice(State.NO_CONTACT, reason=f"Put the probe on the skin, with gel, at: {home}.")


def unsure(home: str) -> Advice:
    return Advice(
        State.LOST,
        reason=f"The side cannot be told from here. Go to: {home}. "
        "Or check the side and the marker yourself, and press the button.",
    )


def mirrored(side: str) -> Advice:
    return Advice(
        State.FAULT,
        reason=f"This does not look like the {side} side. "
        "Turn the probe round, or change the side.",
    )


def stuck(home: str) -> Advice:
    return Advice(State.LOST, reason=f"Getting no closer. Follow the lights back to: {home}.")


def headline(advice: Advice, exam: Record | None) -> str:
    """The one line to read from arm's length."""
    special = _HEADLINES.get((exam.problem or exam.stage, advice.state)) if exam else None
    return special or wording.headline(advice)
