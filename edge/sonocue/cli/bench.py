"""`sonocue bench`."""

from typing import Annotated

import typer
from rich import box
from rich.table import Column, Table

from sonocue.cli.console import (
    BundleOption,
    JsonOption,
    ProviderOption,
    SeedOption,
    print_json,
    progress_bars,
    results,
)

_VARIANTS = {
    "yuyv_1080p_frame_ms": "frame, 1080p YUYV",
    "mjpeg_720p_frame_ms": "frame, 720p MJPEG",
    "yuyv_720p_frame_ms": "frame, 720p YUYV",
    "litert_frame_ms": "frame, LiteRT",
    "litert_encode_ms": "encode, LiteRT",
    "plan_h6_ms": "plan, H=6",
    "policy_ms": "tracked policy",
}


def bench(
    clips: Annotated[int, typer.Option(min=1, max=600, help="Two-second clips to time.")] = 6,
    seed: SeedOption = 0,
    bundle: BundleOption = None,
    provider: ProviderOption = "cpu",
    json: JsonOption = False,
) -> None:
    """Time a 1080p MJPEG frame to cue bytes on one core, beside a baseline and other formats."""
    from sonocue.bundle.archive import open_bundle
    from sonocue.evaluation.bench import benchmark

    opened = open_bundle(bundle, provider)
    with progress_bars() as progress:
        figures = benchmark(opened, progress.track(range(seed, seed + clips), description="Clips"))
    ran = opened.encoder.provider
    if json:
        print_json({"provider": ran, **{name: round(value, 4) for name, value in figures.items()}})
        return
    columns = (Column(title, justify="right") for title in ("sonocue", "Baseline"))
    table = Table("Median, ms", *columns, box=box.SIMPLE_HEAD)
    for stage in ("decode", "encode", "plan", "frame"):
        table.add_row(
            stage, f"{figures[f'{stage}_ms']:.2f}", f"{figures[f'baseline_{stage}_ms']:.2f}"
        )
    table.add_section()
    for name, title in _VARIANTS.items():
        if name in figures:
            table.add_row(title, f"{figures[name]:.2f}")
    results.print(table)
    results.print(
        f"{figures['speedup']:.1f} times faster over {figures['frames']} frames. "
        f"The floor is {figures['floor_frame_ms']:.2f} ms, one query {figures['query_ms']:.2f} ms "
        f"and the 99th percentile {figures['frame_p99_ms']:.2f} ms. "
        f"The mean, with the gate's inspections, is {figures['frame_mean_ms']:.2f} ms. "
        f"The encoder ran on {ran}, and the index found {figures['recall_at_10']:.1%} "
        "of the ten nearest states."
    )
