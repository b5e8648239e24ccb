"""`sonocue eval`."""

from collections.abc import Sequence
from functools import partial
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
from sonocue.errors import InputError

_CONDUCT = {
    "reversals": "Reversals",
    "wrong_direction": "Wrong directions",
    "translation_backtracking": "Backtracking in translation",
    "rotation_backtracking": "Backtracking in rotation",
    "chosen_closer": "Chosen frames closer to the ideal plane than the arrival",
}
_PLANNERS = "default, paper, no-search, best-scan, regression or forward-model."
_REPORTED = ("planners", "horizons", "cost_terms", "latent")


def evaluate(
    protocol: Annotated[str, typer.Option(help="collar, replay or follow-up.")] = "collar",
    planner: Annotated[str, typer.Option(help=_PLANNERS)] = "default",
    horizon: Annotated[
        int | None, typer.Option(help="Steps of look-ahead, from 1 to 8.", show_default="3")
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=NUMBER", help="Change a setting of the planner."),
    ] = None,
    cohort: Annotated[str, typer.Option(help="default, settings or hard.")] = "default",
    population: Annotated[str, typer.Option(help="test, or validation for tuning.")] = "test",
    episodes: Annotated[int, typer.Option(min=1, max=100_000)] = 120,
    seed: SeedOption = 0,
    scans: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Held-out scans to replay in place of the phantom."),
    ] = None,
    report: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also compare planners, and write an HTML page."),
    ] = None,
    compare: Annotated[
        int, typer.Option(min=1, help="How many episodes the report compares planners on.")
    ] = 24,
    jobs: JobsOption = None,
    bundle: BundleOption = None,
    json: JsonOption = False,
) -> None:
    """Measure guidance on subjects that the model has never seen."""
    from sonocue.evaluation.figures import Outcome, summarise
    from sonocue.evaluation.methods import Method
    from sonocue.evaluation.study import Study
    from sonocue.workers import map_numbers

    if protocol == "follow-up" and (report or planner != "default"):
        raise InputError("follow-up compares no planners: leave out --report and --planner.")
    study = Study(protocol, cohort, population, seed, bundle, scans)
    method = study.method(planner, **_settings(settings or [], horizon))
    study.guide(method)  # what cannot run is refused before any worker starts
    if report and (report.is_dir() or not report.parent.is_dir()):
        raise InputError(f"Cannot write {report}: give --report a file in a folder that exists.")

    def run(study: Study, methods: Sequence[Method], count: int, title: str) -> list[list[Outcome]]:
        played = map_numbers(partial(study.episode, methods), count, jobs)
        rows = list(progress.track(played, count, description=title))
        return [list(column) for column in zip(*rows, strict=True)]

    with progress_bars() as progress:
        (outcomes,) = run(study, [method], episodes, "Episodes")
        figures = summarise(outcomes)
        if report:
            from sonocue.evaluation.report.gather import gather
            from sonocue.evaluation.report.page import page

            found = gather(study, method, outcomes, min(compare, episodes), run)
            report.write_text(page(study, method, figures, found), "utf-8")
            figures |= {key: getattr(found, key) for key in _REPORTED}
    if json:
        setup = {"protocol": protocol, "planner": planner, "source": study.source, "seed": seed}
        values = method.values
        print_json({**setup, "horizon": values.get("horizon"), "settings": values, **figures})
    else:
        results.print(f"{protocol} protocol, planner {method}, on {study.source}")
        _print_table(figures)


def _settings(assignments: list[str], horizon: int | None) -> dict[str, float]:
    settings: dict[str, float] = {} if horizon is None else {"horizon": horizon}
    for assignment in assignments:
        name, _, value = assignment.partition("=")
        try:
            settings[name] = float(value)
        except ValueError:
            raise InputError(f"Cannot read --set {assignment}: write NAME=NUMBER.") from None
    return settings


def _print_table(figures: dict[str, Any]) -> None:
    table = Table("View", "Success", "False arrivals", "Median", box=box.SIMPLE_HEAD)
    for name, row in {**figures["per_view"], "all": figures}.items():
        time_s = "" if row["median_time_s"] is None else f"{row['median_time_s']:.1f} s"
        table.add_row(name, _share(row, "success"), _share(row, "false_arrival"), time_s)
    results.print(table)
    for key, title in _CONDUCT.items():
        if figures[key] is not None:
            results.print(f"{title}: {_share(figures, key)}")
    if figures["median_error_mm"] is not None:
        error = f"{figures['median_error_mm']:.1f} mm and {figures['median_error_deg']:.1f}°"
        results.print(f"Median error on arriving: {error}")
    if figures["abstaining"] is not None:
        results.print(f"Time abstaining: {figures['abstaining']:.1%}")
    results.print(f"Passed over for lacking the view: {figures['subjects_lacking_view']}")
    if figures["first_visits_unreached"] is not None:
        results.print(f"Passed over for never reaching it: {figures['first_visits_unreached']}")
    results.print("Brackets hold 95% intervals.")


def _share(row: dict[str, Any], key: str) -> str:
    if (counts := row["counts"].get(key)) is None:
        return ""
    low, high = counts["ci95"]
    return f"{counts['count']}/{counts['of']} {row[key]:.1%} ({100 * low:.0f}-{100 * high:.0f})"
