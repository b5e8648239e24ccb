"""The policy of Bi et al.: a base condition, a force residual, a velocity field and termination.

Motions here are on the common scale, with turns counted as millimetres.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from sonocue.geometry import DEGREES_PER_MM, KNEE_MM
from sonocue_train.network import STATE_SIZE

STIFFNESS = 3.0  # k, with which the field pulls a stray pose back to the chunk
_MM_PER_RADIAN = math.degrees(1) / DEGREES_PER_MM
_FRAME, _PAIR, _BASE, _CAMERA, _POOLS = 128, 96, 160, 24, 4
_FURTHEST = 4.6  # on the squashed scale, about 100 mm


class Condition(NamedTuple):
    base: Tensor
    trajectory: Tensor  # the base, with the force's residual
    guesses: Tensor  # each frame's own idea of the way, squashed
    remaining: Tensor  # and that of its whole history


class FlowPolicy(nn.Module):
    def __init__(self, labels: int, sides: int, ends: list[int]) -> None:
        """`ends` has the view at which each task ends."""
        super().__init__()
        self.ends = nn.Buffer(torch.tensor(ends), persistent=False)
        self.patches = nn.ModuleList([nn.Linear(4 * 4, 12), nn.Linear(2 * 2 * 12, 24)])
        self.camera = nn.Linear(4 * 4 * 24, _CAMERA)
        self.sensed = nn.Linear(STATE_SIZE + labels + _CAMERA + 12, 256)
        self.aim = nn.Embedding(sides * len(ends), 2 * 256)
        nn.init.normal_(self.aim.weight, std=0.3)
        self.frame = _mlp(256, 256, _FRAME + 6)
        self.now, self.then = nn.Linear(_FRAME, _PAIR), nn.Linear(_FRAME, _PAIR)
        self.apart = nn.Linear(18, _PAIR)
        self.pair = nn.Sequential(nn.ReLU(), nn.Linear(_PAIR, _PAIR), nn.ReLU())
        self.attention = nn.Linear(_PAIR, 6 + _POOLS)
        self.fuse = _mlp(_FRAME + _PAIR + 12, 256, _BASE - 1)
        self.force = _mlp(_BASE + 4, 64, _BASE)
        self.field = nn.Sequential(_mlp(_BASE + 7, 128, 128), nn.SiLU(), nn.Linear(128, 6))
        self.termination = _mlp(_BASE, 128, 1)

    def condition(
        self,
        looks: Tensor,
        thumbnails: Tensor,
        poses: Tensor,
        known: Tensor,
        forces_n: Tensor,
        side: Tensor,
        task: Tensor,
    ) -> Condition:
        """For the last few frames of each run: as many as `known` and `forces_n` have rows."""
        asked = known.shape[1]
        sensed = [looks, self._photographed(thumbnails), _described(poses, 12.0)]
        gain, bias = self.aim(side * len(self.ends) + task)[:, None].chunk(2, -1)
        hidden = functional.silu(self.sensed(torch.cat(sensed, -1)) * (1 + gain) + bias)
        frames, guesses = self.frame(hidden).split([_FRAME, 6], -1)
        now, guess = frames[:, -asked:], guesses[:, -asked:]

        # The poses carry each earlier frame's guess into this one exactly. What is learnt is how
        # far to trust it, and what two frames show together that neither does alone.
        apart = _between(poses[:, -asked:], poses)
        carried = _carried(unsquashed(guesses.detach()), apart)
        evidence = torch.cat([_described(apart, KNEE_MM), squashed(carried)], -1)
        pairs = self.pair(
            self.now(now)[:, :, None] + self.then(frames)[:, None] + self.apart(evidence)
        )
        trust = self.attention(pairs).masked_fill(~known[..., None], -1e4).softmax(2)
        agreed = squashed((trust[..., :6] * carried).sum(2))
        pooled = torch.einsum("rakp,rakpc->rapc", trust[..., 6:], pairs.unflatten(-1, (_POOLS, -1)))
        change, fused = self.fuse(torch.cat([now, pooled.flatten(2), agreed, guess], -1)).split(
            [6, _BASE - 7], -1
        )
        remaining = agreed + change
        end = (STATE_SIZE + self.ends[task])[:, None, None].expand(-1, asked, 1)
        base = torch.cat([remaining, fused, looks[:, -asked:].gather(2, end)], -1)

        felt = ~forces_n[..., :1].isnan()
        force = torch.where(felt, forces_n, 0.0)
        force = torch.cat([force * 0.5, (0.2 + force[..., 2:].abs()).log()], -1)
        return Condition(
            base, base + felt * self.force(torch.cat([base, force], -1)), guess, remaining
        )

    def velocity(self, condition: Condition, at: Tensor, progress: Tensor) -> Tensor:
        """v(a, τ). Its term in `a` alone is known, and so need not be learnt."""
        inputs = torch.cat([condition.trajectory, squashed(at), 2 * progress - 1], -1)
        return 3 * unsquashed(self.field(inputs)) - STIFFNESS * at

    def over(self, condition: Condition) -> Tensor:
        """The logit of the task being over. It knows no force, and changes nothing before it."""
        logits: Tensor = self.termination(condition.base.detach())
        return logits[..., 0]

    def _photographed(self, thumbnails: Tensor) -> Tensor:
        """Convolutions that do not overlap, which a CPU trains much faster as dense layers."""
        mean = thumbnails.mean((2, 3), keepdim=True)
        maps = (3 * (thumbnails - mean) / (mean + 1)).flatten(0, 1)[..., None]
        for size, layer in zip((4, 2), self.patches, strict=True):
            cells = maps.shape[1] // size
            patches = maps.view(len(maps), cells, size, cells, -1).transpose(2, 3).flatten(3)
            maps = layer(patches).relu()
        features: Tensor = self.camera(maps.view(*thumbnails.shape[:2], -1))
        return features


def squashed(motions: Tensor) -> Tensor:
    return torch.asinh(motions / KNEE_MM)


def unsquashed(motions: Tensor) -> Tensor:
    return KNEE_MM * torch.sinh(motions.clamp(-_FURTHEST, _FURTHEST))


def _between(starts: Tensor, ends: Tensor) -> Tensor:
    """(run, start, end, 3, 4): each of `ends` as seen from each of `starts`."""
    back = starts[..., :3, :3].mT
    turned = torch.einsum("rsij,rejk->rseik", back, ends[..., :3, :])
    shift = turned[..., 3:] - (back @ starts[..., :3, 3:])[:, :, None]
    return torch.cat([turned[..., :3], shift], -1)


def _described(poses: Tensor, knee_mm: float) -> Tensor:
    turn = _MM_PER_RADIAN * (poses[..., :3, :3] - torch.eye(3, device=poses.device))
    return torch.asinh(torch.cat([poses[..., :3, 3], turn.flatten(-2)], -1) / knee_mm)


def _carried(motions: Tensor, apart: Tensor) -> Tensor:
    """Turns are added as vectors, which is exact when they are about one axis."""
    turn, shift = apart[..., :3], apart[..., 3]
    skew = (turn - turn.mT)[..., (2, 0, 1), (1, 2, 0)] / 2
    angle = (
        ((turn[..., 0, 0] + turn[..., 1, 1] + turn[..., 2, 2] - 1) / 2).clamp(-0.99, 0.9999).acos()
    )
    offset = torch.cat([shift, skew * (_MM_PER_RADIAN * angle / angle.sin())[..., None]], -1)
    return offset + torch.einsum(
        "rseij,rehj->rsehi", turn, torch.unflatten(motions, -1, (2, 3))
    ).flatten(-2)


def _mlp(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.SiLU(), nn.Linear(hidden, outputs))
