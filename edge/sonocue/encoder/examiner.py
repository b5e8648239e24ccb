"""The examiner: a second network, for the questions that are not asked of every frame.

The encoder's state leaves out whatever is particular to one patient. The examiner's maps keep
it, so it can tell the way from one image of a patient to another.
"""

from dataclasses import dataclass

import numpy as np

from sonocue.arrays import Floats, Image, Ints
from sonocue.encoder.onnx import open_session
from sonocue.encoder.preprocess import standardise


@dataclass(frozen=True)
class Impression:
    state: Floats
    maps: Floats  # of features
    merits: Floats  # for each view; they rank one patient's frames, and mean nothing alone


@dataclass(frozen=True)
class Comparison:
    """The motion from one image to another, as a mixture on the scale of `geometry.compress`."""

    centres: Floats  # (part, 6)
    spreads: Floats  # (part, 6)
    weights: Floats
    nearness: float  # 1 where the two share a pose, and 0 beyond about 5 mm or 10 degrees


class Examiner:
    def __init__(self, look: bytes, compare: bytes) -> None:
        self.models = look, compare
        self._look, self._compare = open_session(look), open_session(compare)
        self._no_state = np.zeros(self._look.get_inputs()[1].shape[1], np.float32)

    def facing(self, canvas: Image) -> Floats:
        """(side, 2): the probability of each side, as it should look and mirrored."""
        inputs = _inputs(canvas, self._no_state, 0)  # it depends on neither
        return np.asarray(self._look.run(["facing"], inputs)[0]).reshape(-1, 2)

    def look(self, canvas: Image, state: Floats, side: int) -> Impression:
        """`state` is the encoder's, for the same canvas."""
        maps, merits = self._look.run(["maps", "merits"], _inputs(canvas, state, side))
        return Impression(state, maps, merits[0])

    def compare(self, live: Impression, goal: Impression, side: int) -> Comparison:
        states = np.concatenate([live.state, goal.state])[None]
        centres, spreads, weights, nearness = self._compare.run(
            ["centres", "spreads", "weights", "nearness"],
            {"live": live.maps, "goal": goal.maps, "states": states, "side": np.array([side])},
        )
        return Comparison(centres[0], spreads[0], weights[0], nearness.item())


def _inputs(canvas: Image, state: Floats, side: int) -> dict[str, Floats | Ints]:
    return {
        "image": standardise(canvas)[None, None],
        "state": state[None],
        "side": np.array([side]),
    }
