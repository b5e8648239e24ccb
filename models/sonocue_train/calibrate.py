"""Fit a bundle's confidence and thresholds to the subjects that training held out."""

import numpy as np
import torch
from scipy.optimize import minimize_scalar
from torch import nn

from sonocue.arrays import Floats, Ints
from sonocue.bundle.manifest import Thresholds
from sonocue.exam.protocol import Protocol
from sonocue.planner.atlas import Atlas
from sonocue_train.frames import Frames
from sonocue_train.heads import view_loss
from sonocue_train.learner import outputs
from sonocue_train.survey import Survey

_MOST_FRAMES = 6000
_UNRECOGNISED_SHARE = 0.0005
# Another scanner's frames lie further out than held-out ones do. Decoys are further still, near 0.
_MARGIN = 0.12
_TEMPERATURES = (1.0, 5.0)
# Guidance goes wherever the network is surest, and so finds the errors that tempering averages
# away. This, over the root of the number of subjects, is added to the logit of no view.
_DOUBT, _MOST_DOUBT = 5.6, 1.5


def unseen_rows(frames: Frames, graded: Ints | None = None) -> Ints:
    """Enough held-out frames to measure by, from among the `graded` rows if any are given."""
    rows = np.flatnonzero(frames.held_out) if graded is None else graded[frames.held_out[graded]]
    return rows[:: 1 + len(rows) // _MOST_FRAMES]


@torch.no_grad()
def temper(encoder: nn.Module, frames: Frames, subjects: int) -> None:
    """A network that has met few people is too sure of a new one, and would arrive falsely."""
    rows = unseen_rows(frames)
    logits, labels = outputs(encoder, frames, rows)[1], torch.from_numpy(frames.labels[rows])
    best = minimize_scalar(lambda t: float(view_loss(logits / t, labels)), bounds=_TEMPERATURES)
    for weight in encoder.get_submodule("views").parameters():
        weight.div_(best.x)
    encoder.get_parameter("views.bias")[-1] += min(_DOUBT / subjects**0.5, _MOST_DOUBT)


def thresholds(
    states: Floats, sides: Ints, atlases: list[Atlas], survey: Survey, protocol: Protocol
) -> Thresholds:
    """`states` are those of held-out frames."""
    cosines = [atlases[side].similarity(z) for side, z in zip(sides, states, strict=True)]
    return Thresholds(
        recognised=round(float(np.quantile(cosines, _UNRECOGNISED_SHARE)) - _MARGIN, 3),
        tolerances=dict(zip(protocol.views, survey.tolerances.round(2).tolist(), strict=True)),
    )
