"""Spread independent jobs over the cores."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import cv2


def map_numbers[Result](
    job: Callable[[int], Result], count: int, jobs: int | None
) -> Iterator[Result]:
    """`job(0)` to `job(count - 1)`, in order. With no `jobs`, one process for each core."""
    jobs = min(jobs or os.process_cpu_count() or 1, count)
    if jobs == 1:
        yield from map(job, range(count))
        return
    # Forking would copy the locks of ONNX Runtime's and OpenCV's threads.
    with ProcessPoolExecutor(jobs, get_context("spawn"), _one_thread) as pool:
        try:
            yield from pool.map(job, range(count))
        finally:
            pool.shutdown(cancel_futures=True)


def _one_thread() -> None:
    cv2.setNumThreads(1)
