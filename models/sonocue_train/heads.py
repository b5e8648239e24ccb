"""The heads that shape the state in training and are then thrown away.

The view, inverse-dynamics and forward-dynamics heads are those of Schueler et al. (equation 3).
Ours adds the motion to each view, so that neighbouring states need the same cue.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from sonocue.geometry import COMMON_SCALE
from sonocue.guidance.cues import Axis
from sonocue.scans.format import UNLABELLED
from sonocue_train.network import STATE_SIZE

_AXES = [axis.component for axis in Axis]
_AXIS_WEIGHTS = [0.25 if axis in (Axis.FAN, Axis.ROCK) else 1.0 for axis in Axis]
_BINS = 31
# The heads read a shaken state, so whatever matters must move the state a long way: that is what
# makes cosine distance a measure of how different two frames' cues are.
_SHAKE = 0.04


class Heads(nn.Module):
    def __init__(self, views: int, goal_head: bool) -> None:
        super().__init__()
        self.view = nn.Linear(STATE_SIZE, views + 1)
        self.goal = _mlp(STATE_SIZE, 256, views * len(_AXES) * _BINS) if goal_head else None
        self.inverse = _mlp(2 * STATE_SIZE, 128, 6)
        self.forward_model = _mlp(STATE_SIZE + 6, 128, STATE_SIZE)
        self.axis_weights = nn.Buffer(torch.tensor(_AXIS_WEIGHTS), persistent=False)
        self.scale = nn.Buffer(torch.tensor(COMMON_SCALE).float(), persistent=False)
        self.bins = nn.Buffer(torch.linspace(-4.6, 4.6, _BINS), persistent=False)

    def shape(self, states: Tensor, labels: Tensor, goals: Tensor, actions: Tensor) -> Tensor:
        """The loss of some frames' states, followed by those of the frames `actions` away."""
        shaken = (states + _SHAKE * torch.randn_like(states)) * STATE_SIZE**0.5
        before, after = shaken.chunk(2)
        action = self._squash(actions)
        inverse = functional.smooth_l1_loss(self.inverse(torch.cat([before, after], 1)), action)
        foreseen = self.forward_model(torch.cat([before, action], 1))
        forward = 1 - functional.cosine_similarity(foreseen, states.chunk(2)[1].detach()).mean()
        goal = self._goal_loss(self.goal(shaken), goals) if self.goal else 0.0
        return 3 * goal + 0.2 * (view_loss(self.view(shaken), labels) + inverse + forward)

    def _goal_loss(self, logits: Tensor, goals: Tensor) -> Tensor:
        """A histogram for each axis, since two opposite motions can look alike."""
        known = goals[..., 0].isfinite()
        goals = goals.nan_to_num()
        misses = (self._squash(goals)[..., _AXES, None] - self.bins) / 0.22
        wanted = (-0.5 * misses**2).clamp(min=-60).softmax(-1)
        logs = logits.view_as(wanted).log_softmax(-1)
        losses = -(wanted * logs).sum(-1) @ self.axis_weights / self.axis_weights.sum()
        # The last millimetres decide an arrival.
        weights = known * (1 + 4 * torch.exp(-(goals * self.scale).norm(dim=-1) / 8))
        return torch.sum(losses * weights) / weights.sum().clamp(min=1)

    def _squash(self, motions: Tensor) -> Tensor:
        """Linear within a millimetre or so, and logarithmic beyond."""
        return torch.asinh(motions * self.scale / 1.5)


def view_loss(logits: Tensor, labels: Tensor) -> Tensor:
    # Summed, because the mean over a batch with no labels is NaN.
    total = functional.cross_entropy(logits, labels, ignore_index=UNLABELLED, reduction="sum")
    return total / (labels != UNLABELLED).sum().clamp(min=1)


def _mlp(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))
