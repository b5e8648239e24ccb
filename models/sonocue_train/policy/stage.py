"""From scans and a bundle's encoder to its policy."""

from functools import partial

import numpy as np
import onnx
import torch
from rich.progress import Progress
from torch import Tensor, nn

from sonocue.bundle.archive import Bundle
from sonocue.errors import InputError
from sonocue.exam.protocol import Protocol
from sonocue.geometry import COMMON_SCALE
from sonocue.tracked.policy import CHUNK_S, HISTORY, STEP_S, STEPS, SWEEP, TERMS, Policy, Terms
from sonocue_train import cluster
from sonocue_train.export import to_onnx
from sonocue_train.fit import fit
from sonocue_train.policy.examples import Examples, Runs, gather
from sonocue_train.policy.flow import condition_of, loss_of
from sonocue_train.policy.network import FlowPolicy, unsquashed
from sonocue_train.prepare import Split
from sonocue_train.recipe import Recipe
from sonocue_train.work import Work, once

_VALIDATION_BATCHES = 40
_LEAST_PRECISION = 0.97  # of the held-out frames that it would stop on
_LEAST_RECALL = 0.3
_THRESHOLDS = np.linspace(0.5, 0.99, 50)
_NEAR_MM = 10.0


def tasks_of(protocol: Protocol, sweep: tuple[str, str] | None) -> dict[str, str]:
    """Each task, and the view at which it ends."""
    for view in sweep or ():
        protocol.view_index(view)
    if sweep and (SWEEP in protocol.views or sweep[0] == sweep[1]):
        raise InputError(f"--sweep needs two different views, and no view named {SWEEP}.")
    return {view: view for view in protocol.views} | ({SWEEP: sweep[1]} if sweep else {})


def train_policy(
    bundle: Bundle,
    split: Split,
    tasks: dict[str, str],
    recipe: Recipe,
    work: Work,
    progress: Progress,
) -> tuple[Policy, Examples, dict[str, float]]:
    """The policy, what it learnt from, and how it does on the held-out subjects."""
    manifest, protocol = bundle.manifest, bundle.manifest.protocol
    ends = [protocol.view_index(view) for view in tasks.values()]
    sweep = recipe.sweep and (protocol.view_index(recipe.sweep[0]), ends[-1])
    encoder = once(
        work.next("encoder", bundle.encoder.model), lambda to: to.write_bytes(bundle.encoder.model)
    )
    make = partial(gather, split, manifest, encoder, sweep, progress=progress)
    columns = list(Examples.__annotations__)  # so that a stage with others is made afresh
    examples = Examples.open(once(work.next("examples", sweep, columns), make))
    runs, training = partial(Runs, examples, recipe.anchored), ~examples.held_out
    for number, side in enumerate(protocol.sides):
        taught = np.isfinite(examples.goals[training & (examples.side == number), :, 0]).any(axis=0)
        if not taught.all():
            raise InputError(
                f"No training scan of the {side} side demonstrates {list(tasks)[taught.argmin()]}: "
                "record it, with the probe on the skin throughout, and mark its views."
            )
    if not len(runs(True).starts):
        raise InputError("The held-out scans are too short to check a policy: record longer ones.")

    torch.manual_seed(0)
    policy = FlowPolicy(len(protocol.labels), len(protocol.sides), ends).to(cluster.device())
    steps = recipe.policy_steps
    checkpoint = work.next("policy", steps, recipe.anchored)
    fit(
        policy,
        runs(False),
        partial(loss_of, policy),
        steps,
        checkpoint,
        progress,
        "Training the policy",
    )
    figures = _validated(policy.cpu(), runs(True))
    terms = Terms(
        tasks=tasks,
        threshold=figures["threshold"],
        camera=bool(examples.thumbnails.any(axis=(1, 2))[training].any()),
        force=bool(np.isfinite(examples.forces_n[training]).any()),
        anchored=recipe.anchored,
    )
    return _exported(policy, runs(False), terms), examples, figures


def policy_cautions(figures: dict[str, float], short_scans: int) -> list[str]:
    cautions = []
    if figures["precision"] < _LEAST_PRECISION or figures["recall"] < _LEAST_RECALL:
        cautions.append(
            f"The policy cannot tell when to stop: it passes {figures['recall']:.0%} of the "
            f"held-out frames that show the view, and {figures['precision']:.0%} of those that it "
            "passes do. Do not use tracked mode until it has had more scans or more --policy-steps."
        )
    if short_scans:
        cautions.append(
            f"The policy left out {short_scans:,} of the scans, for having under {HISTORY} "
            "distinct frames on the skin: keep the probe down for 5 s or more."
        )
    return cautions


@torch.no_grad()
def _validated(policy: FlowPolicy, runs: Runs) -> dict[str, float]:
    rows = []
    for batch in map(runs, range(_VALIDATION_BATCHES)):
        condition, goals = condition_of(policy, batch), batch.goals * torch.tensor(COMMON_SCALE)
        miss = (unsquashed(condition.remaining) - goals)[..., (0, 1, 5)].norm(dim=-1)
        parts = policy.over(condition).sigmoid(), batch.over, goals.norm(dim=-1), miss
        rows.append(torch.stack(parts).flatten(1))
    chance, over, distance_mm, miss_mm = torch.cat(rows, 1).numpy()
    stops = (chance >= _THRESHOLDS[:, None]) & np.isfinite(over + distance_mm)
    precisions = (stops & (over == 1)).sum(axis=1) / stops.sum(axis=1).clip(min=1)
    best = np.append(precisions[:-1] >= _LEAST_PRECISION, True).argmax()
    return {
        "threshold": round(_THRESHOLDS[best], 2),
        "precision": precisions[best],
        "recall": stops[best, over == 1].sum() / max((over == 1).sum(), 1),
        "miss_mm": float(np.median(miss_mm[distance_mm < _NEAR_MM])),
    }


@torch.no_grad()
def _exported(policy: FlowPolicy, runs: Runs, terms: Terms) -> Policy:
    for weight in policy.parameters():  # these bits change no answer, and would not compress
        weight.copy_(weight.half())
    batch = runs(0)
    sample = {
        "looks": batch.looks[:1],
        "thumbnails": batch.thumbnails[:1],
        "poses": batch.poses[:1],
        "known": batch.known[:1, -1].float(),
        "force": batch.forces_n[:1, -1],
        "start": torch.zeros(1, 6),
        "progress": torch.zeros(1),
        "side": batch.side[:1],
        "task": batch.task[:1],
    }
    model = to_onnx(Deployed(policy), sample, ["steps", "remaining", "chance"])
    onnx.helper.set_model_props(model, {TERMS: terms.model_dump_json()})
    return Policy(model.SerializeToString())


class Deployed(nn.Module):
    """One update: the newest frame's condition, and Euler steps of the field under it."""

    def __init__(self, policy: FlowPolicy) -> None:
        super().__init__()
        self.policy, self.scale = policy, nn.Buffer(torch.tensor(COMMON_SCALE).float())

    def forward(
        self,
        looks: Tensor,
        thumbnails: Tensor,
        poses: Tensor,
        known: Tensor,
        force: Tensor,
        start: Tensor,
        progress: Tensor,
        side: Tensor,
        task: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor]:
        policy, step = self.policy, STEP_S / CHUNK_S
        condition = policy.condition(
            looks, thumbnails, poses, known[:, None] > 0, force[:, None], side, task
        )
        path = [start[:, None] * self.scale]
        for n in range(STEPS):
            velocity = policy.velocity(condition, path[-1], progress[:, None, None] + n * step)
            path.append(path[-1] + step * velocity)
        remaining = unsquashed(condition.remaining[:, 0]) / self.scale
        return torch.cat(path[1:], 1) / self.scale, remaining, policy.over(condition).sigmoid()
