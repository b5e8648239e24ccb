"""The examiner: a second network, for the questions that are not asked of every frame.

The encoder's state leaves out whatever is particular to one patient. The examiner's keeps it, so
it can tell the way from one image of a patient to another.
"""

from dataclasses import dataclass

import numpy as np

from sonocue.arrays import Floats, Image
from sonocue.encoder.onnx import open_session
from sonocue.encoder.preprocess import standardise


@dataclass(frozen=True)
class Impression:
    latent: Floats  # a map of features
    facing: Floats  # (side, 2): the probability of each side, as it should look and mirrored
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

    def look(self, canvas: Image, side: int) -> Impression:
        inputs = {"image": standardise(canvas)[None, None], "side": np.array([side])}
        latent, facing, merits = self._look.run(["latent", "facing", "merits"], inputs)
        return Impression(latent, facing.reshape(-1, 2), merits[0])

    def compare(self, live: Floats, goal: Floats, side: int) -> Comparison:
        """Takes two impressions' latents."""
        centres, spreads, weights, nearness = self._compare.run(
            ["centres", "spreads", "weights", "nearness"],
            {"live": live, "goal": goal, "side": np.array([side])},
        )
        return Comparison(centres[0], spreads[0], weights[0], nearness.item())
