"""What the commands share: results go to standard output, and everything else to standard error."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from sonocue.encoder.provider import Provider
from sonocue.errors import InputError

BundleOption = Annotated[
    Path | None, typer.Option(metavar="PATH", help="A bundle to use in place of the demo bundle.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
PortOption = Annotated[int, typer.Option(min=0, max=65535, help="The page's port; 0 picks one.")]
ProviderOption = Annotated[Provider, typer.Option(help="Where to run the encoder.")]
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


def write_out(path: Path, data: bytes) -> None:
    """To a new file, or to standard output if the path is a dash."""
    if path == Path("-"):
        sys.stdout.buffer.write(data)
    elif path.exists():
        raise InputError(f"{path} is there already: choose another name.")
    else:
        path.touch(0o600)
        path.write_bytes(data)
