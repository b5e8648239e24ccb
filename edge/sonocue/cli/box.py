"""`sonocue box`: what someone at the console can do with no password."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sonocue.cli.console import notes, write_out
from sonocue.cli.screen import DEFAULT_STATE, StateOption
from sonocue.errors import InputError

if TYPE_CHECKING:
    from sonocue.device.home import Home

box_app = typer.Typer(help="Print this box's label, reset its access, or wipe it.")

_HttpsPort = Annotated[int, typer.Option(min=1, max=65535, help="The port to put on the label.")]


@box_app.command()
def label(
    svg: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write it for printing; - is the output.")
    ] = None,
    https_port: _HttpsPort = 8443,
    state: StateOption = DEFAULT_STATE,
) -> None:
    """The address, the certificate's fingerprint and, until the box is claimed, its secret."""
    made = _started(state).label(https_port)
    if svg:
        write_out(svg, made.svg().encode())
    else:
        print(made.text())


@box_app.command()
def reset_access(https_port: _HttpsPort = 8443, state: StateOption = DEFAULT_STATE) -> None:
    """Remove every account and tablet, and print a new secret. All else is kept."""
    home = _started(state)
    with home.locked():
        home.reset_access()
    print(home.label(https_port).text())
    notes.print("Start the box, and claim it with this secret. Then check its enrolled keys.")


@box_app.command()
def wipe(
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    state: StateOption = DEFAULT_STATE,
) -> None:
    """Delete saved views, models, keys, accounts, the profile, the certificate and the log."""
    home = _started(state)
    with home.locked():
        question = f"Delete all that the box in {home.folder} holds, patients' saved views too?"
        if not yes and not typer.confirm(question, err=True):
            raise InputError("Nothing was deleted.")
        home.wipe()
    notes.print("The box is wiped. Its next start makes a new secret and certificate.")


def _started(state: Path) -> Home:
    from sonocue.device.home import Home

    home = Home(state)
    if not any(path.exists() for path in (home.access, home.certificate, home.profile)):
        raise InputError(f"No box has started in {home.folder}: start it, or check --state.")
    return home
