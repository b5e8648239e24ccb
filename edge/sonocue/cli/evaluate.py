"""`sonocue eval`."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from sonocue.cli.console import (
    BundleOption,
    JobsOption,
    JsonOption,
    SeedOption,
    print_json,
    progress_bars,
    results,
)
from sonocue.cli.figures import print_figures
from sonocue.errors import InputError

_PLANNERS = "default, tracked, paper, no-search, best-scan, regression or forward-model."
_REPORTED = ("planners", "horizons", "cost_terms", "latent")


def evaluate(
    protocol: Annotated[
        str | None,
        typer.Option(
            help="collar, replay, follow-up or robot.", show_default="collar, or robot for tracked"
        ),
    ] = None,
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
    conditions: Annotated[
        list[str] | None,
        typer.Option("--condition", help="One of the robot protocol's.", show_default="all"),
    ] = None,
    absolute: Annotated[
        Path | None, typer.Option(metavar="BUNDLE", help="For its ablation with absolute poses.")
    ] = None,
    jobs: JobsOption = None,
    bundle: BundleOption = None,
    json: JsonOption = False,
) -> None:
    """Measure guidance on subjects that the model has never seen."""
    from sonocue.evaluation.figures import Outcome, summarise
    from sonocue.evaluation.methods import TRACKED, Method
    from sonocue.evaluation.study import Study
    from sonocue.workers import map_numbers

    protocol = protocol or ("robot" if planner == TRACKED else "collar")
    if protocol == "follow-up" and (report or planner != "default"):
        raise InputError("follow-up compares no planners: leave out --report and --planner.")
    if planner == TRACKED and report:
        raise InputError("The report compares planners for video: leave out --report.")
    if (conditions or absolute) and protocol != "robot":
        raise InputError("--condition and --absolute are for robots: use --planner tracked alone.")
    study = Study(protocol, cohort, population, seed, bundle, scans, absolute)
    method = study.method(planner, **_settings(settings or [], horizon))
    study.guide(method)  # what cannot run is refused before any worker starts
    if report and (report.is_dir() or not report.parent.is_dir()):
        raise InputError(f"Cannot write {report}: give --report a file in a folder that exists.")

    names = study.conditions(conditions or []) if protocol == "robot" else []

    def play(
        episode: Callable[[int], list[Outcome]], count: int, title: str
    ) -> list[list[Outcome]]:
        rows = list(progress.track(map_numbers(episode, count, jobs), count, description=title))
        return [list(column) for column in zip(*rows, strict=True)]

    def run(study: Study, methods: Sequence[Method], count: int, title: str) -> list[list[Outcome]]:
        return play(partial(study.episode, methods), count, title)

    with progress_bars() as progress:
        episode = partial(study.runs, names) if names else partial(study.episode, [method])
        outcomes, *others = play(episode, episodes, "Episodes")
        figures = summarise(outcomes)
        if names:
            figures["conditions"] = dict(
                zip(names, map(summarise, [outcomes, *others]), strict=True)
            )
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
        print_figures(figures)
        if names and not (absolute or conditions):
            results.print("For absolute poses too, give --absolute a policy trained with them.")


def _settings(assignments: list[str], horizon: int | None) -> dict[str, float]:
    settings: dict[str, float] = {} if horizon is None else {"horizon": horizon}
    for assignment in assignments:
        name, _, value = assignment.partition("=")
        try:
            settings[name] = float(value)
        except ValueError:
            raise InputError(f"Cannot read --set {assignment}: write NAME=NUMBER.") from None
    return settings
