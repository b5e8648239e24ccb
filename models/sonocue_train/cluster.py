"""Where training runs: a GPU if there is one, and as many processes as `torchrun` started."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import torch
from torch import distributed

_PATIENCE = timedelta(hours=24)  # the others wait while the leader prepares every frame
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
_NATIVE_BFLOAT16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda", int(os.environ.get("LOCAL_RANK", "0")))
    return torch.device("cpu")


def half_precision(where: torch.device) -> torch.autocast:
    """Nearly twice as fast where the CPU has bfloat16, and far slower where it only emulates it."""
    return torch.autocast(where.type, torch.bfloat16, where.type == "cuda" or _NATIVE_BFLOAT16)


def keep_freed_memory() -> None:
    """Or each step's large tensors are new pages, and a fifth of the time goes on their faults."""
    for threshold in (_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD):
        ctypes.CDLL(None).mallopt(threshold, 1 << 29)


@contextmanager
def joined() -> Iterator[None]:
    if not distributed.is_torchelastic_launched():
        yield
        return
    if device().type == "cuda":
        torch.cuda.set_device(device())
    distributed.init_process_group(timeout=_PATIENCE)
    try:
        yield
    finally:
        distributed.destroy_process_group()


def size() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def is_leader() -> bool:
    """Only the leader writes files."""
    return rank() == 0


def meet() -> None:
    """Wait until every process has got this far."""
    if size() > 1:
        distributed.barrier()
