"""What the examiner is trained to do, and how well it does it."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from sonocue.geometry import COMMON_SCALE, KNEE_MM
from sonocue_train.cluster import half_precision
from sonocue_train.examiner.groups import ENDS, GROUP, Batch
from sonocue_train.examiner.network import Compare, Look
from sonocue_train.frames import Frames
from sonocue_train.network import Encoder

_NEAR = ((2.5, 4.0), (3.5, 6.0), (4.5, 9.0))  # millimetres and degrees; nearness is the share met
_ADJACENT = 2  # frames


class Learner(nn.Module):
    scale: Tensor

    def __init__(self, encoder: Encoder, frozen: nn.Module, frames: Frames) -> None:
        """It starts from `encoder`'s convolutions, and takes its states from `frozen`."""
        super().__init__()
        torch.manual_seed(0)
        (_, rows, columns), sides = frames.canvases.shape, int(frames.side.max()) + 1
        self._frozen = (frozen.eval().requires_grad_(False),)  # in a tuple, it is not trained
        self.look = Look(encoder, (rows, columns), sides, frames.goals.shape[1])
        self.compare = Compare((rows, columns), sides)
        self.register_buffer("scale", torch.tensor(COMMON_SCALE / KNEE_MM).float(), False)

    def forward(self, batch: Batch) -> tuple[Tensor, dict[str, Tensor]]:
        """The loss, and the share of each question that it answered rightly."""
        groups, sides = batch.images.shape[:2], batch.sides
        with half_precision(self.scale.device):
            states = self.states(batch)
            seen = self.look(
                batch.images.flatten(0, 1), states.flatten(0, 1), sides.repeat_interleave(groups[1])
            )
            latents, facing, merits = (part.unflatten(0, groups) for part in seen)
            way = self.compare(
                latents[:, 1:GROUP].flatten(0, 1),
                latents[:, 0].repeat_interleave(GROUP - 1, 0),
                torch.cat([states[:, 1:GROUP], states[:, :1].expand(-1, GROUP - 1, -1)], 2).flatten(
                    0, 1
                ),
                sides.repeat_interleave(GROUP - 1),
            )
        scores = merits[:, :GROUP].float().take_along_dim(batch.views[:, None, None], 2)[..., 0]
        answers = {
            "facing": _facing(torch.cat([facing[:, ENDS], facing[:, GROUP:]], 1).float(), sides),
            "ranking": ranking(scores, batch.misses_mm, batch.rows),
            "returning": self._returning(way, batch.motions.flatten(0, 1)),
        }
        losses = torch.stack([loss for loss, _ in answers.values()])
        return losses.sum(), {name: right for name, (_, right) in answers.items()}

    def states(self, batch: Batch) -> Tensor:
        """The encoder's, for each image. The mirrored ones need none, and get zeros."""
        encoder, images = self._frozen[0].to(batch.sides.device), batch.images[:, :GROUP]
        states = encoder(images.flatten(0, 1), batch.sides.repeat_interleave(GROUP))[0]
        return functional.pad(states.view(len(images), GROUP, -1), (0, 0, 0, len(ENDS)))

    def _returning(self, way: tuple[Tensor, ...], motions: Tensor) -> tuple[Tensor, Tensor]:
        centres, log_spreads, logits, near = way
        misses = (torch.asinh(motions * self.scale)[:, None] - centres).abs()
        likelihoods = logits.log_softmax(1) - (misses / log_spreads.exp() + log_spreads).sum(2)
        mm, degrees = motions.view(-1, 2, 3).norm(dim=2).unbind(1)
        nearness = torch.stack([(mm < a) & (degrees < b) for a, b in _NEAR]).float().mean(0)
        loss = functional.binary_cross_entropy_with_logits(near[:, 0], nearness)
        right = (near[:, 0] > 0) == (nearness > 0.5)
        return 2 * loss - 0.5 * likelihoods.logsumexp(1).mean(), right.float().mean()


def ranking(scores: Tensor, misses_mm: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
    """The listwise and pairwise losses of Bi et al., section III-B6, for (group, member).

    Frames that are adjacent in time differ too little to be told apart, and are not compared.
    """
    apart = (rows[:, :, None] - rows[:, None]).abs() > _ADJACENT
    best = misses_mm.argmin(1)
    rivals = apart.take_along_dim(best[:, None, None], 1)[:, 0].scatter(1, best[:, None], True)
    listwise = functional.cross_entropy(scores.masked_fill(~rivals, -torch.inf), best)

    better = apart & (misses_mm[:, :, None] < misses_mm[:, None])
    leads, count = scores[:, :, None] - scores[:, None], better.sum().clamp(min=1)
    pairwise = (functional.softplus(-leads) * better).sum() / count
    return 0.5 * listwise + 2 * pairwise, (better & (leads > 0)).sum() / count


def _facing(logits: Tensor, sides: Tensor) -> tuple[Tensor, Tensor]:
    """Each group gives its ENDS as they were scanned, and then mirrored."""
    mirrored = torch.arange(2 * len(ENDS), device=sides.device) // len(ENDS)
    truth = 2 * sides[:, None] + mirrored
    right = logits.take_along_dim(truth[..., None], 2) > logits.take_along_dim(
        truth[..., None] ^ 1, 2
    )
    return functional.cross_entropy(logits.mT, truth), right.float().mean()
