"""What the learned baselines share. They learn from the atlas, so they need only a bundle."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from rich.progress import Progress
from torch import Tensor, nn

from sonocue.arrays import Floats
from sonocue.bundle.archive import Bundle
from sonocue.geometry import compress, expand
from sonocue.planner.atlas import MOTION_UNIT, NOWHERE, VIEW_SLOT, Atlas
from sonocue.planner.planner import Plan
from sonocue_train.fit import fit

STEPS = 1000
_BATCH, _WIDTH = 384, 192
_MOST_STATES = 200_000  # from each side


@dataclass(frozen=True)
class Transitions:
    """Random stored states, each with one recorded transition. Motions are compressed."""

    before: Tensor
    after: Tensor
    motion: Tensor
    goals_before: Tensor  # (state, view, 6), and NaN where the scan lacks the view
    goals_after: Tensor


class Experience:
    def __init__(self, bundle: Bundle) -> None:
        self._bundle, self._sides = bundle, list[tuple[Tensor, Tensor, Tensor]]()
        for side, atlas in enumerate(bundle.atlases):
            rows = np.arange(min(len(atlas.index), _MOST_STATES))
            ends, motions = atlas.graph.successors[rows], atlas.graph.motions[rows]
            motions = np.where(
                (ends == NOWHERE)[..., None], np.nan, compress(motions * MOTION_UNIT)
            )
            ends = np.where(ends < len(rows), ends, NOWHERE)
            states = self.sided(atlas.states(rows), side)
            self._sides.append((states, torch.from_numpy(ends), torch.from_numpy(motions).float()))
        self.state_size = states.shape[1]
        self.views = len(bundle.manifest.protocol.views)

    def sided(self, states: Floats, side: int) -> Tensor:
        """States at about unit variance, with the side after them."""
        one_hot = np.tile(np.eye(len(self._bundle.atlases))[side], (len(states), 1))
        return torch.from_numpy(np.hstack([states * states.shape[1] ** 0.5, one_hot])).float()

    def live(self, atlas: Atlas, state: Floats) -> Tensor:
        side = next(n for n, other in enumerate(self._bundle.atlases) if other is atlas)
        return self.sided(state[None], side)

    def draw(self, slots: range) -> Transitions:
        parts = []
        for states, ends, motions in self._sides:
            rows = torch.randint(len(states), (_BATCH // len(self._sides),))
            slot = torch.randint(slots.start, slots.stop, rows.shape)
            rows, slot = (part[ends[rows, slot] != NOWHERE] for part in (rows, slot))
            end, goals = ends[rows, slot], motions[:, VIEW_SLOT:]
            parts.append((states[rows], states[end], motions[rows, slot], goals[rows], goals[end]))
        return Transitions(*(torch.cat(column) for column in zip(*parts, strict=True)))


def mlp(inputs: int, outputs: int) -> nn.Module:
    hidden = [nn.Linear(inputs, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, _WIDTH), nn.ReLU()]
    return nn.Sequential(*hidden, nn.Linear(_WIDTH, outputs))


def miss(guess: Tensor, truth: Tensor) -> Tensor:
    """The mean absolute error where the truth is known."""
    known = truth.isfinite()
    return ((guess - truth.nan_to_num()).abs() * known).sum() / known.sum().clamp(min=1)


def learn(model: nn.Module, loss: Callable[[], Tensor]) -> None:
    torch.set_num_threads(1)  # so that every process of an evaluation gets the same weights
    with tempfile.TemporaryDirectory() as scratch:
        checkpoint, quiet = Path(scratch) / "model", Progress(disable=True)
        fit(model, lambda _: (), lambda _: loss(), STEPS, checkpoint, quiet, "")
    model.requires_grad_(False)


def one_vote(compressed: Tensor, gain: float, atlas: Atlas, state: Floats) -> Plan:
    return Plan(gain * expand(compressed.numpy())[None], np.ones(1), atlas.similarity(state))
