"""The resumable training loop."""

from collections.abc import Callable
from pathlib import Path

import torch
from rich.progress import Progress
from torch import Tensor, nn

_NATIVE_BFLOAT16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
_CHECKPOINT_STEPS = 200
_WARM_UP_STEPS = 60
_COOLING_SHARE = 0.6
_RATE = 3e-3
_DECAY = 0.06


def fit(
    model: nn.Module,
    loss_at: Callable[[int], Tensor],
    steps: int,
    checkpoint: Path,
    progress: Progress,
    title: str,
) -> None:
    """Minimise `loss_at(step)`, carrying on from `checkpoint` if it exists."""
    # Muon suits the hidden layers. Narrow layers and very wide outputs are left to Adam.
    matrices = [p for p in model.parameters() if 32 <= len(p) <= 512 and p[0].numel() >= 32]
    others = [p for p in model.parameters() if not any(p is matrix for matrix in matrices)]
    adam = torch.optim.AdamW(others, _RATE, betas=(0.9, 0.98), weight_decay=0.0, fused=True)
    momenta = [torch.zeros_like(matrix) for matrix in matrices]
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, others[0].device)
        model.load_state_dict(saved["model"])
        adam.load_state_dict(saved["adam"])
        momenta, done = saved["momenta"], saved["done"]

    model.train()
    task = progress.add_task(title, total=steps, completed=done)
    for step in range(done, steps):
        torch.manual_seed(step)
        rate = _RATE * min((step + 1) / _WARM_UP_STEPS, 1, (1 - step / steps) / _COOLING_SHARE)
        model.zero_grad()
        loss = loss_at(step)
        torch.autograd.backward(loss)
        adam.param_groups[0]["lr"] = rate
        adam.step()
        with half_precision(loss.device):
            for matrix, momentum in zip(matrices, momenta, strict=True):
                _muon_step(matrix, momentum, rate)
        progress.update(task, advance=1, description=f"{title} (loss {loss.item():.2f})")
        if (step + 1) % _CHECKPOINT_STEPS == 0 or step + 1 == steps:
            state = {"model": model.state_dict(), "adam": adam.state_dict(), "momenta": momenta}
            torch.save({**state, "done": step + 1}, checkpoint.with_suffix(".new"))
            checkpoint.with_suffix(".new").replace(checkpoint)
    model.eval()


def half_precision(device: torch.device) -> torch.autocast:
    """Nearly twice as fast where the CPU has bfloat16, and far slower where it only emulates it."""
    return torch.autocast(device.type, torch.bfloat16, device.type == "cuda" or _NATIVE_BFLOAT16)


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
