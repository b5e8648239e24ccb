"""What the commands share: results go to standard output, and everything else to standard error."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

BundleOption = Annotated[
    Path | None, typer.Option(metavar="PATH", help="A bundle to use in place of the demo bundle.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
SeedOption = Annotated[int, typer.Option(min=0, help="Picks the subjects and the hand's errors.")]
JobsOption = Annotated[
    int | None, typer.Option(min=1, max=256, help="Processes to use.", show_default="one a core")
]

results = Console(markup=False, highlight=False)
notes = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)


def progress_bars() -> Progress:
    return Progress(
        "{task.description}",
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
        console=notes,
    )


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))
