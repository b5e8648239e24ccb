"""Time each large job at its usual size, and at ten times that."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from sonocue import Guide

from .cache import BUILT
from .jobs import JOBS

_TIMES = 1, 10


def scale(jobs: Annotated[list[str] | None, typer.Argument(help=", ".join(JOBS))] = None) -> None:
    """Inputs are made on first use, and kept under build/scale."""
    if unknown := set(jobs or ()) - JOBS.keys():
        raise typer.BadParameter(f"There is no job {min(unknown)}.")
    BUILT.mkdir(parents=True, exist_ok=True)
    Guide.open()  # so that no job compiles the kernels
    for name in jobs or JOBS:
        usual, large = (measure(JOBS[name], times) for times in _TIMES)
        print(f"{name}: {JOBS[name].__doc__}")
        for figure in usual:
            ratio = large[figure] / usual[figure]
            print(f"  {figure:12}{usual[figure]:9.2f}{large[figure]:9.2f}{ratio:7.1f}x", flush=True)


def measure(job, times):
    with tempfile.TemporaryDirectory(dir=BUILT.resolve()) as scratch:
        return job(times, Path(scratch))


if __name__ == "__main__":
    typer.run(scale)
