"""Streaming flow learning: the chunks, and the loss that makes the field follow them."""

import torch
from torch import Tensor
from torch.nn import functional

from sonocue.geometry import COMMON_SCALE
from sonocue_train.policy.examples import Batch
from sonocue_train.policy.network import STIFFNESS, Condition, FlowPolicy, squashed

_SPEED_MM = 14.0  # in a chunk's time, at most
_CLOSING = 2.0  # nearer, the distance falls by this many factors of e in that time
_PRESSING = 3.0  # and so does any error in pressure
_SPREAD_MM = 1.0  # sigma
_POSITIVE_WEIGHT = 2.0
_SHAKE = 0.2  # of the encoder's answers, so that no subject can be known by heart
_AXIS_WEIGHTS = (1.0, 1.0, 0.1, 0.4, 0.4, 1.0)  # pressure is no part of a view, and tilt is little


def chunk(goals: Tensor, planes: Tensor, progress: Tensor) -> tuple[Tensor, Tensor]:
    """ξ(τ) and ξ'(τ): towards the goal, easing off near it, and down or up to the skin."""
    way = goals.clone()
    way[..., 2] = (planes[..., 1:] * goals[..., :2]).sum(-1)
    press = functional.pad(planes[..., :1], (2, 3))
    rate = (_SPEED_MM / way.norm(dim=-1, keepdim=True)).clamp(max=_CLOSING)
    left, unpressed = torch.exp(-rate * progress), torch.exp(-_PRESSING * progress)
    return (
        way * (1 - left) + press * (1 - unpressed),
        way * rate * left + press * _PRESSING * unpressed,
    )


def condition_of(policy: FlowPolicy, batch: Batch) -> Condition:
    looks = batch.looks + _SHAKE * policy.training * torch.randn_like(batch.looks)
    return policy.condition(looks, *batch[1:7])


def loss_of(policy: FlowPolicy, batch: Batch) -> Tensor:
    condition, known = condition_of(policy, batch), batch.goals[..., 0].isfinite()
    goals = batch.goals.nan_to_num() * batch.goals.new_tensor(COMMON_SCALE)
    weights = known * (1 + 3 * torch.exp(-goals.norm(dim=-1) / 6))
    weights = weights / weights.sum().clamp(min=1)

    # Draw a ~ N(ξ(τ), sigma² exp(-2kτ)), and regress v(a, τ) onto ξ'(τ) - k (a - ξ(τ)).
    progress = torch.rand_like(goals[..., :1])
    on_chunk, velocity = chunk(goals, batch.planes, progress)
    stray = _SPREAD_MM * torch.exp(-STIFFNESS * progress) * torch.randn_like(goals)
    error = policy.velocity(condition, on_chunk + stray, progress) - (velocity - STIFFNESS * stray)
    flow = _huber(error / (3 + velocity.norm(dim=-1, keepdim=True)).sqrt() / 2)

    axes = goals.new_tensor(_AXIS_WEIGHTS)
    way = _huber(condition.remaining - squashed(goals)) + 0.4 * _huber(
        condition.guesses - squashed(goals)
    )
    judged = batch.over.isfinite() & known
    termination = functional.binary_cross_entropy_with_logits(
        policy.over(condition),
        batch.over.nan_to_num(),
        judged / judged.sum().clamp(min=1),
        reduction="sum",
        pos_weight=goals.new_tensor(_POSITIVE_WEIGHT),
    )
    return ((way @ axes + 0.5 * flow.sum(-1)) * weights).sum() + termination


def _huber(errors: Tensor) -> Tensor:
    """Nearly the absolute error, so that a frame which could be either of two is not their mean."""
    return functional.smooth_l1_loss(errors, torch.zeros_like(errors), reduction="none", beta=0.15)
