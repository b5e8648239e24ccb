"""From a pretrained model to lessons: adapt it, freeze it, and train two poolers on its tokens."""

from pathlib import Path

import numpy as np
import torch
from rich.progress import Progress

from sonocue_train import cluster
from sonocue_train.frames import Frames
from sonocue_train.lessons import Lessons
from sonocue_train.pretrained.adapt import adapt
from sonocue_train.pretrained.backbone import Backbone
from sonocue_train.pretrained.poolers import Pooler, train_states, train_views
from sonocue_train.pretrained.tokens import Tokens, choose_rows, store
from sonocue_train.work import Work, once, save

_CHUNK = 128


def check(source: str) -> None:
    """Fetch and try the model, so that a bad one is refused before any long work."""
    Backbone(source)


def teach(
    frames: Frames,
    source: str,
    adapt_steps: int,
    pooler_steps: int,
    most_frames: int,
    goal_head: bool,
    work: Work,
    progress: Progress,
) -> tuple[Lessons, str]:
    """The lessons, and a phrase for the model card. `source` is a hub name or a folder."""
    rows = choose_rows(frames, most_frames)
    backbone = Backbone(source).to(cluster.device())
    phrase = _describe(source, backbone, adapt_steps, pooler_steps, len(rows))
    work.next("pretrained", backbone.fingerprint())  # which every later stage then depends on
    if adapt_steps:
        backbone = adapt(backbone, frames, adapt_steps, work, progress)
    tokens = store(backbone, frames, rows, work.next("tokens", most_frames), progress)
    del backbone

    path = work.next("view-pooler", pooler_steps)
    views = train_views(tokens, frames, pooler_steps, path, progress)
    path = work.next("state-pooler", goal_head)
    states = train_states(tokens, frames, goal_head, pooler_steps, path, progress)
    path = once(
        work.next("lessons"),
        lambda out: save(tuple(_lessons(states, views, tokens, frames, progress)), out),
    )
    return Lessons(*torch.load(path)), phrase


@torch.no_grad()
def _lessons(
    states: Pooler, views: Pooler, tokens: Tokens, frames: Frames, progress: Progress
) -> Lessons:
    answers = []
    for start in progress.track(range(0, len(tokens.rows), _CHUNK), description="Pooling"):
        entries = np.arange(start, min(start + _CHUNK, len(tokens.rows)))
        sides = torch.from_numpy(frames.side[tokens.rows[entries]])
        inputs = tokens[entries].to(cluster.device()), sides.to(cluster.device())
        answers.append((states(*inputs).cpu(), views(*inputs).softmax(-1).cpu()))
    return Lessons(torch.from_numpy(tokens.rows), *map(torch.cat, zip(*answers, strict=True)))


def _describe(
    source: str, backbone: Backbone, adapt_steps: int, pooler_steps: int, frames: int
) -> str:
    name = Path(source).absolute().name if Path(source).is_dir() else source
    weights = sum(weight.numel() for weight in backbone.parameters())
    adapted = f"adapted by masked latent prediction for {adapt_steps:,} steps, then "
    return (
        f"{name} ({weights:,} weights), {adapted if adapt_steps else ''}frozen, "
        f"with two attentive poolers trained for {pooler_steps:,} steps; it saw {frames:,} frames"
    )
