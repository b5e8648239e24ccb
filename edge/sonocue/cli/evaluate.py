"""`sonocue eval`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from rich import box
from rich.table import Table

from sonocue.cli.console import (
    BundleOption,
    JobsOption,
    JsonOption,
    SeedOption,
    print_json,
    progress_bars,
    results,
)

_CONDUCT = {"reversals": "Reversals", "wrong_direction": "Wrong directions"}


def evaluate(
    protocol: Annotated[str, typer.Option(help="collar or replay.")] = "collar",
    planner: Annotated[str, typer.Option(help="default or paper.")] = "default",
    horizon: Annotated[int, typer.Option(help="Steps of look-ahead, from 1 to 8.")] = 3,
    cohort: Annotated[str, typer.Option(help="default, settings or hard.")] = "default",
    population: Annotated[str, typer.Option(help="test, or validation for tuning.")] = "test",
    episodes: Annotated[int, typer.Option(min=1, max=100_000)] = 120,
    seed: SeedOption = 0,
    scans: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Held-out scans to replay in place of the phantom."),
    ] = None,
    jobs: JobsOption = None,
    bundle: BundleOption = None,
    json: JsonOption = False,
) -> None:
    """Measure guidance on subjects that the model has never seen."""
    from sonocue.bundle.archive import open_bundle
    from sonocue.evaluation.figures import summarise
    from sonocue.evaluation.study import Study
    from sonocue.workers import map_numbers

    study = Study(protocol, planner, horizon, cohort, population, seed, bundle, scans)
    open_bundle(bundle)  # a bad one is refused before any worker starts
    with progress_bars() as progress:
        outcomes = map_numbers(study.episode, episodes, jobs)
        figures = summarise(list(progress.track(outcomes, episodes, description="Episodes")))
    source = str(scans) if scans else f"phantom {population} subjects, {cohort} cohort"
    if json:
        setup = {"protocol": protocol, "planner": planner, "horizon": horizon, "source": source}
        print_json({**setup, "seed": seed, **figures})
    else:
        results.print(f"{protocol} protocol, {planner} planner at H={horizon}, on {source}")
        _print_table(figures)


def _print_table(figures: dict[str, Any]) -> None:
    table = Table("View", "Success", "False arrivals", "Median", box=box.SIMPLE_HEAD)
    for name, row in {**figures["per_view"], "all": figures}.items():
        time_s = "" if row["median_time_s"] is None else f"{row['median_time_s']:.1f} s"
        table.add_row(name, _share(row, "success"), _share(row, "false_arrival"), time_s)
    results.print(table)
    for key, title in _CONDUCT.items():
        if figures[key] is not None:
            results.print(f"{title}: {_share(figures, key)}")
    if figures["abstaining"] is not None:
        results.print(f"Time abstaining: {figures['abstaining']:.1%}")
    results.print(f"Passed over for lacking the view: {figures['subjects_lacking_view']}")
    results.print("Brackets hold 95% intervals.")


def _share(row: dict[str, Any], key: str) -> str:
    if (counts := row["counts"].get(key)) is None:
        return ""
    low, high = counts["ci95"]
    return f"{counts['count']}/{counts['of']} {row[key]:.1%} ({100 * low:.0f}-{100 * high:.0f})"
