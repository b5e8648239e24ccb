"""What a real screen costs: each exam on clean crops, and again through 1080p MJPEG and the gate.

Each pair shares its subject, start and random numbers. The layouts take turns, and each profile is
learnt from that subject's own screen with nothing corrected.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import typer

from sonocue.cli.console import BundleOption, JobsOption, SeedOption, print_json, progress_bars
from sonocue.evaluation.collar import play, succeeded
from sonocue.evaluation.draw import draw_case
from sonocue.guide import Guide
from sonocue.phantom.layouts import LAYOUTS
from sonocue.phantom.teach import teach
from sonocue.phantom.video import ScreenVideo
from sonocue.pipeline import UNTRUSTED
from sonocue.workers import map_numbers

_guide = cache(Guide.open)


@dataclass(frozen=True)
class Pair:
    clean: bool  # whether it succeeded
    screen: bool
    frames: int  # through the screen, all of them live
    shut: Counter[str]  # by reason
    edge_error: int  # the worst of the learnt region's four, in pixels
    complete: bool  # whether the learnt profile passed its check


def run_pair(seed: int, bundle: Path | None, number: int) -> Pair:
    guide, case = _guide(bundle), draw_case(number, seed, "default")
    # Views and sides come round every 12 episodes, which three layouts must not keep step with.
    layout = list(LAYOUTS)[(number + number // 12) % len(LAYOUTS)]
    video = ScreenVideo(case.subject, (1920, 1080), layout=layout, wire="mjpeg")
    profile = teach(video)
    clean, screen = list(play(guide, case)), list(play(guide, case, video, profile))
    learnt, true = profile.depths[0].image, video.region
    edges = ("left", "top", "right", "bottom")
    return Pair(
        succeeded(case, clean),
        succeeded(case, screen),
        len(screen),
        Counter(moment.advice.reason for moment in screen if moment.advice.state in UNTRUSTED),
        max(abs(getattr(learnt, edge) - getattr(true, edge)) for edge in edges),
        not profile.problems(),
    )


def summarise(pairs: list[Pair]) -> dict[str, Any]:
    changes = np.array([pair.screen - pair.clean for pair in pairs])
    # Agresti and Min's interval, which has some width even when every pair agrees.
    padded = len(pairs) + 2
    middle = changes.sum() / padded
    margin = 1.96 * (np.abs(changes).sum() + 1 - padded * middle**2) ** 0.5 / padded
    shut, frames = sum((pair.shut for pair in pairs), Counter[str]()), sum(p.frames for p in pairs)
    return {
        "episodes": len(pairs),
        "success_clean": float(np.mean([pair.clean for pair in pairs])),
        "success_mjpeg": float(np.mean([pair.screen for pair in pairs])),
        "change": float(changes.mean()),
        "change_ci95": [float(middle - margin), float(middle + margin)],
        "live_frames": frames,
        "wrongly_shut": shut.total() / frames,
        "shut_by_reason": dict(shut),
        "profiles_complete": sum(pair.complete for pair in pairs),
        "median_edge_error_px": float(np.median([pair.edge_error for pair in pairs])),
        "worst_edge_error_px": max(pair.edge_error for pair in pairs),
    }


def main(
    episodes: int = typer.Option(120, min=1),
    seed: SeedOption = 0,
    jobs: JobsOption = None,
    bundle: BundleOption = None,
) -> None:
    with progress_bars() as progress:
        pairs = map_numbers(partial(run_pair, seed, bundle), episodes, jobs)
        figures = summarise(list(progress.track(pairs, episodes, description="Pairs")))
    print_json(figures)


if __name__ == "__main__":
    typer.run(main)
