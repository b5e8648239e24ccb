"""The way back to one patient's saved image, whose latent state is the goal.

Schueler et al. (section IV-D) cost each trajectory by its cosine to that state. But stored states
are other people's, and cannot say where this patient's image lies within a view. So the examiner
compares the live state and feature maps with the goal's directly.
"""

import numpy as np

from sonocue.arrays import Floats, Image
from sonocue.encoder.examiner import Examiner
from sonocue.geometry import expand

TOLERANCE = np.array([1.2, 1.2, 1.2, 2.4, 2.4, 2.4])
_NEAR_ENOUGH = 0.68  # counts as certain; any less, and false arrivals grow faster than true ones
# Each part of the mixture votes at these Laplace quantiles, in an order of its own on each axis.
_SHARES = (np.arange(6) + 0.5) / 6
_QUANTILES = np.where(_SHARES < 0.5, np.log(2 * _SHARES), -np.log(2 * (1 - _SHARES)))
_DRAWS = np.random.default_rng(0).permuted(np.tile(_QUANTILES[:, None], 6), axis=0)


class Returning:
    def __init__(self, examiner: Examiner, goal: Image, state: Floats, side: int) -> None:
        self._examiner, self._side = examiner, side
        self._goal = examiner.look(goal, state, side)

    def votes(self, canvas: Image, state: Floats) -> tuple[Floats, Floats, float]:
        """Motions that might lead to the goal, their weights, and how near it is from 0 to 1."""
        live = self._examiner.look(canvas, state, self._side)
        way = self._examiner.compare(live, self._goal, self._side)
        votes = way.centres[:, None] + way.spreads[:, None] * _DRAWS
        weights = np.repeat(way.weights.astype(float) / len(_DRAWS), len(_DRAWS))
        return (
            expand(votes.reshape(-1, 6).clip(-5, 5)),
            weights,
            min(way.nearness / _NEAR_ENOUGH, 1.0),
        )
