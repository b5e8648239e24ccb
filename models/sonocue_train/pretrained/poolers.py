"""Two attentive poolers on the frozen tokens: one for the state, one for the view alone."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from rich.progress import Progress
from torch import Tensor, nn
from torch.nn import functional

from sonocue.arrays import Ints
from sonocue.geometry import motion_between
from sonocue.scans.format import UNLABELLED
from sonocue_train import cluster
from sonocue_train.fit import fit
from sonocue_train.frames import Frames
from sonocue_train.heads import Heads, view_loss
from sonocue_train.network import DECOY_COORDINATE, HIDDEN, STATE_SIZE, Residual
from sonocue_train.pretrained.tokens import Tokens

_WIDTH = 96
_QUERIES = 8
_PAIRS = 48
_LABELLED = 16  # of the pairs, at least
_VIEW_BATCH = 48
_RATE = 2e-3


class Pooler(nn.Module):
    """Learned queries attend to a frame's tokens. What they find, and the side, give the output."""

    def __init__(self, tokens: Tokens, frames: Frames, outputs: int) -> None:
        super().__init__()
        cells, width = tokens.shape
        self.narrow = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, _WIDTH))
        # Where a thing lies decides the cue, and rotary embeddings leave that out of the tokens.
        self.places = nn.Parameter(0.5 * torch.randn(1, cells, _WIDTH))
        self.queries = nn.Parameter(torch.randn(1, _QUERIES, _WIDTH))
        self.attention = nn.MultiheadAttention(_WIDTH, 4, dropout=0.1, batch_first=True)
        # Frames of one anatomy have much the same tokens, and the norm takes out what they share.
        self.gather = nn.Sequential(
            nn.Linear(_QUERIES * _WIDTH, HIDDEN, bias=False), nn.BatchNorm1d(HIDDEN)
        )
        self.side = nn.Embedding(int(frames.side.max()) + 1, HIDDEN)
        nn.init.normal_(self.side.weight, std=0.1)
        mix = nn.Sequential(nn.Linear(HIDDEN, HIDDEN), nn.GELU(), nn.Linear(HIDDEN, HIDDEN))
        self.late = nn.Sequential(Residual(mix), nn.Linear(HIDDEN, outputs))

    def forward(self, tokens: Tensor, sides: Tensor) -> Tensor:
        with cluster.half_precision(tokens.device):
            cells = self.narrow(tokens.float()) + self.places
            found, _ = self.attention(self.queries.expand(len(cells), -1, -1), cells, cells)
            outputs: Tensor = self.late(self.gather(found.flatten(1)) + self.side(sides))
        return outputs.float()


class StatePooler(Pooler):
    def __init__(self, tokens: Tokens, frames: Frames) -> None:
        super().__init__(tokens, frames, STATE_SIZE)
        self.real = nn.Buffer(torch.arange(STATE_SIZE) != DECOY_COORDINATE, persistent=False)

    def forward(self, tokens: Tensor, sides: Tensor) -> Tensor:
        return functional.normalize(super().forward(tokens, sides) * self.real)


class _Pairs(NamedTuple):
    """Some frames, then a near one of each one's scan."""

    tokens: Tensor
    sides: Tensor
    labels: Tensor
    goals: Tensor
    actions: Tensor  # the motion within each pair


class _Labelled(NamedTuple):
    tokens: Tensor
    sides: Tensor
    labels: Tensor


def train_states(
    tokens: Tokens, frames: Frames, goal_head: bool, steps: int, path: Path, progress: Progress
) -> Pooler:
    """The pooler of equation 2, shaped by a view head and the heads of equation 3."""
    torch.manual_seed(0)
    pooler, heads = StatePooler(tokens, frames), Heads(frames.goals.shape[1], goal_head)
    training, labelled = _training_entries(tokens, frames)
    scans = frames.scan[tokens.rows]

    def batch_at(number: int) -> _Pairs:
        rng = np.random.default_rng([5, number])
        first = np.append(rng.choice(training, _PAIRS - _LABELLED), rng.choice(labelled, _LABELLED))
        start, end = (np.searchsorted(scans, scans[first], edge) for edge in ("left", "right"))
        second = np.clip(first + rng.choice([-2, -1, 1, 2], _PAIRS), start, end - 1)
        entries = np.append(first, second)
        rows = tokens.rows[entries]
        actions = motion_between(*np.split(frames.poses[rows], 2)).astype(np.float32)
        facts = frames.side[rows], frames.labels[rows], frames.goals[rows], actions
        return _Pairs(tokens[entries], *map(torch.from_numpy, facts))

    def loss_of(batch: _Pairs) -> Tensor:
        states = pooler(batch.tokens, batch.sides)
        return heads.shape(states, batch.labels, batch.goals, batch.actions)

    model = nn.ModuleList([pooler, heads]).to(cluster.device())
    fit(model, batch_at, loss_of, steps, path, progress, "Training the state pooler", _RATE)
    return pooler


def train_views(
    tokens: Tokens, frames: Frames, steps: int, path: Path, progress: Progress
) -> Pooler:
    """The pooler and head of equation 4. It gives logits."""
    torch.manual_seed(1)
    pooler = Pooler(tokens, frames, frames.goals.shape[1] + 1).to(cluster.device())
    _, labelled = _training_entries(tokens, frames)

    def batch_at(number: int) -> _Labelled:
        entries = np.random.default_rng([6, number]).choice(labelled, _VIEW_BATCH)
        facts = frames.side[tokens.rows[entries]], frames.labels[tokens.rows[entries]]
        return _Labelled(tokens[entries], *map(torch.from_numpy, facts))

    def loss_of(batch: _Labelled) -> Tensor:
        return view_loss(pooler(batch.tokens, batch.sides), batch.labels)

    fit(pooler, batch_at, loss_of, steps, path, progress, "Training the view pooler", _RATE)
    return pooler


def _training_entries(tokens: Tokens, frames: Frames) -> tuple[Ints, Ints]:
    """All that are not held out, and the labelled among them."""
    entries = np.flatnonzero(~frames.held_out[tokens.rows])
    return entries, entries[frames.labels[tokens.rows[entries]] != UNLABELLED]
