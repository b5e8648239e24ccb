"""Does the int8 encoder still answer as the float one did, on each runtime that a box may use?"""

from dataclasses import dataclass

import numpy as np

from sonocue.arrays import Floats, Ints
from sonocue.errors import InputError
from sonocue.planner.atlas import Atlas
from sonocue.scans.format import UNLABELLED

_MOST_LOSS = 0.01  # of view accuracy
_LEAST_SHARED = 0.7
_NEIGHBOURS = 10

Answers = tuple[Floats, Floats]
"""Some frames' states, and their scores for each label."""


@dataclass(frozen=True)
class Fidelity:
    view_accuracy: float
    cosine: float  # to the float state
    shared: float  # of the float state's nearest stored states

    @classmethod
    def of(
        cls, answers: Answers, exact: Floats, labels: Ints, sides: Ints, atlases: list[Atlas]
    ) -> Fidelity:
        """`exact` holds the float states of the same frames."""
        states, views = answers
        shared = [
            np.isin(*(atlases[side].nearest(z, _NEIGHBOURS)[0] for z in pair)).mean()
            for side, *pair in zip(sides, states, exact, strict=True)
        ]
        right = np.sum(views.argmax(axis=1) == labels) / max(np.sum(labels != UNLABELLED), 1)
        return cls(float(right), float(np.vecdot(states, exact).mean()), float(np.mean(shared)))

    def require_near(self, exact: Fidelity, runtime: str) -> None:
        if (loss := exact.view_accuracy - self.view_accuracy) > _MOST_LOSS:
            cause = f"loses {100 * loss:.1f} points of view accuracy"
        elif self.shared < _LEAST_SHARED:
            cause = f"finds only {self.shared:.0%} of the same neighbours"
        else:
            return
        raise InputError(
            f"In int8 on {runtime} the encoder {cause}, so no bundle was written: "
            "train for longer, or use the plain student."
        )
