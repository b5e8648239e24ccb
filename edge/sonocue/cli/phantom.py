"""`sonocue phantom-scans`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from sonocue.cli.console import JobsOption, progress_bars
from sonocue.errors import InputError


def phantom_scans(
    out: Annotated[Path, typer.Argument(help="The folder to fill.")],
    subjects: Annotated[int, typer.Option(min=1, max=99_999, help="Each takes 8 MB.")] = 900,
    first: Annotated[int, typer.Option(min=0, help="The number of the first subject.")] = 0,
    expert: Annotated[
        bool, typer.Option("--expert", help="Direct tours with few labels, as in the paper.")
    ] = False,
    lab: Annotated[
        bool,
        typer.Option("--lab", help="Two minutes of video a side with few labels, as in a lab."),
    ] = False,
    visits: Annotated[
        bool, typer.Option("--visits", help="Mix several visits in a scan, for the examiner.")
    ] = False,
    tracked: Annotated[
        bool,
        typer.Option("--tracked", help="Demonstrations with force and a camera, for a policy."),
    ] = False,
    plus: Annotated[
        bool, typer.Option("--plus", help="As PLUS files and labels.csv, for `scans import`.")
    ] = False,
    jobs: JobsOption = None,
) -> None:
    """Write tracked scans of the phantom's training subjects. Run it again to carry on."""
    from sonocue.phantom.plus import export_subject, gather_labels
    from sonocue.phantom.protocol import PROTOCOL
    from sonocue.phantom.scans import Kind, write_subject
    from sonocue.scans.format import write_protocol
    from sonocue.workers import map_numbers

    flags: dict[Kind, bool] = {"expert": expert, "lab": lab, "visits": visits, "tracked": tracked}
    kind, *others = [kind for kind, chosen in flags.items() if chosen] or ["tour"]
    if others:
        raise InputError(f"--{kind} and --{others[0]} are two kinds of scan: choose one.")
    if plus and tracked:
        raise InputError("PLUS files hold no force or photographs: leave out --plus.")
    write_protocol(out, PROTOCOL)
    write = partial(export_subject if plus else write_subject, out, first, kind)
    with progress_bars() as progress:
        scanned = map_numbers(write, subjects, jobs)
        for _ in progress.track(scanned, subjects, description="Scanning subjects"):
            pass
    if plus:
        gather_labels(out)
