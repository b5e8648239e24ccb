"""The resumable training loop, on one device or several."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

import cv2
import torch
from rich.progress import Progress
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, Dataset

from sonocue_train import cluster
from sonocue_train.work import save

_CHECKPOINT_STEPS = 200
_WARM_UP_STEPS = 60
_COOLING_SHARE = 0.6
RATE = 3e-3
_DECAY = 0.06
_MOST_WORKERS = 8


def fit[Batch: tuple[Tensor, ...]](
    model: nn.Module,
    batch_at: Callable[[int], Batch],
    loss_of: Callable[[Batch], Tensor],
    steps: int,
    checkpoint: Path,
    progress: Progress,
    title: str,
    rate: float = RATE,
) -> None:
    """Train the model's unfrozen weights where they lie, carrying on from `checkpoint`.

    A batch is a named tuple of tensors that depends only on its number, so a run resumes exactly.
    Each process takes its own batch in every step.
    """
    weights = [p for p in model.parameters() if p.requires_grad]
    # Muon suits the hidden layers. Narrow layers and very wide outputs are left to Adam.
    matrices = [p for p in weights if 32 <= len(p) <= 512 and p[0].numel() >= 32]
    others = [p for p in weights if not any(p is matrix for matrix in matrices)]
    adam = torch.optim.AdamW(others, rate, betas=(0.9, 0.98), weight_decay=0.0, fused=True)
    momenta = [torch.zeros_like(matrix) for matrix in matrices]
    device, done = weights[0].device, 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, device)
        model.load_state_dict(saved["model"])
        adam.load_state_dict(saved["adam"])
        momenta, done = saved["momenta"], saved["done"]

    objective: nn.Module = _Objective(model.train(), loss_of)
    if cluster.size() > 1:
        objective = DistributedDataParallel(objective)
    numbers = range(done * cluster.size() + cluster.rank(), steps * cluster.size(), cluster.size())
    task = progress.add_task(title, total=steps, completed=done)
    for step, batch in enumerate(_batches(batch_at, numbers, device), done):
        torch.manual_seed(numbers[step - done])
        pace = rate * min((step + 1) / _WARM_UP_STEPS, 1, (1 - step / steps) / _COOLING_SHARE)
        model.zero_grad()
        loss = objective(type(batch)(*(part.to(device, non_blocking=True) for part in batch)))
        loss.backward()
        adam.param_groups[0]["lr"] = pace
        adam.step()
        with cluster.half_precision(device):
            for matrix, momentum in zip(matrices, momenta, strict=True):
                _muon_step(matrix, momentum, pace)
        progress.update(task, advance=1, description=f"{title} (loss {loss.item():.2f})")
        if cluster.is_leader() and ((step + 1) % _CHECKPOINT_STEPS == 0 or step + 1 == steps):
            state = {"model": model.state_dict(), "adam": adam.state_dict(), "momenta": momenta}
            save({**state, "done": step + 1}, checkpoint)
    if cluster.size() > 1 and steps:  # each process has normalisation statistics of its own
        cluster.meet()
        model.load_state_dict(torch.load(checkpoint, device)["model"])
    model.eval()


class _Objective[Batch](nn.Module):
    """The whole loss as one module's output, which is what torch's distributed engine wraps."""

    def __init__(self, model: nn.Module, loss_of: Callable[[Batch], Tensor]) -> None:
        super().__init__()
        self.model, self._loss_of = model, loss_of

    def forward(self, batch: Batch) -> Tensor:
        return self._loss_of(batch)


class _Numbered[Batch](Dataset[Batch]):
    def __init__(self, batch_at: Callable[[int], Batch]) -> None:
        self._batch_at = batch_at

    def __getitem__(self, number: int) -> Batch:
        return self._batch_at(number)


def _batches[Batch](
    batch_at: Callable[[int], Batch], numbers: range, device: torch.device
) -> Iterable[Batch]:
    """While a GPU trains, this process's share of the spare cores makes the batches."""
    if device.type == "cpu":
        return map(batch_at, numbers)
    cores = (os.process_cpu_count() or 1) // int(os.environ.get("LOCAL_WORLD_SIZE", "1"))
    workers = min(max(cores - 1, 1), _MOST_WORKERS)
    return DataLoader(
        _Numbered(batch_at),
        batch_size=None,
        sampler=numbers,
        num_workers=workers,
        pin_memory=True,
        worker_init_fn=lambda _: cv2.setNumThreads(0),
        multiprocessing_context="fork",  # any other would copy the frames
    )


@torch.no_grad()
def _muon_step(matrix: Tensor, momentum: Tensor, rate: float) -> None:
    """Muon (Jordan et al., 2024): step along the momentum with its singular values evened out.

    torch's own takes no convolutions, and works in bfloat16 on every CPU.
    """
    assert matrix.grad is not None
    momentum.lerp_(matrix.grad, 0.05)
    update = matrix.grad.lerp(momentum, 0.95).reshape(len(matrix), -1)
    tall = update.shape[0] > update.shape[1]
    update = (update.T if tall else update) / (update.norm() + 1e-7)
    for _ in range(4):
        gram = update @ update.T
        polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        update = torch.addmm(update, polynomial, update, beta=3.4445)
    scale = 0.2 * max(update.shape) ** 0.5  # gives the step the size of Adam's
    update = (update.T if tall else update).reshape(matrix.shape)
    matrix.mul_(1 - rate * _DECAY).sub_(update, alpha=rate * scale)
