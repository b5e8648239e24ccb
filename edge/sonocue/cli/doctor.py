"""`sonocue doctor`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sonocue.cli.console import JsonOption, notes, print_json, results, write_out
from sonocue.cli.screen import DEFAULT_STATE, StateOption
from sonocue.errors import InputError

if TYPE_CHECKING:
    from sonocue.device.checks import Health
    from sonocue.device.home import Home

_PATIENCE_S = 10.0


def doctor(
    support: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write a support file, with no image; - is the output."),
    ] = None,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The running box's.")] = 8750,
    state: StateOption = DEFAULT_STATE,
    json: JsonOption = False,
) -> None:
    """Say how this box is, and how to mend each problem. It exits with 1 if a check fails."""
    from sonocue.device.home import Home
    from sonocue.device.support import support_file

    piped = support == Path("-")
    if piped and json:
        raise InputError("--json and --support - both want the output: choose one.")
    home = Home(state)
    health = _ask(port) or _at_rest(home, port)
    if support:
        write_out(support, support_file(home, health))
    if json:
        print_json(asdict(health))
    else:
        (notes if piped else results).print(_report(health), soft_wrap=True)
    raise typer.Exit(0 if health.ok else 1)


def _ask(port: int) -> Health | None:
    import httpx
    from pydantic import TypeAdapter, ValidationError

    from sonocue.device.checks import Health

    try:
        url = f"http://127.0.0.1:{port}/api/health"
        answer = httpx.get(url, timeout=_PATIENCE_S, trust_env=False)
        return TypeAdapter(Health).validate_json(answer.content)
    except httpx.HTTPError, ValidationError:
        return None


def _at_rest(home: Home, port: int) -> Health:
    from sonocue.device.board import Board, versions
    from sonocue.device.checks import Check, Health
    from sonocue.service.config import Pinned, read_config

    fix = "Run `sudo systemctl start sonocue`. If it stops again, see `journalctl -u sonocue`."
    checks = [Check("service", "Service", "fail", f"No answer on port {port}", fix)]
    config = read_config(home, Pinned())
    checks += Board(home.folder).checks()
    checks += [Check("files", "The box's files", "fail", "Damaged", f) for f in home.faults()]
    return Health(config.settings.name, False, config.faults, checks, versions())


def _report(health: Health) -> str:
    lines = [health.name, *(f"Safe mode: {fault}" for fault in health.safe_mode), ""]
    for check in health.checks:
        status = check.status if check.status == "pass" else check.status.upper()
        lines.append(f"{status}  {check.title:<18}{check.value}")
        lines += [f"{'':<24}{check.fix}"] if check.fix else []
    return "\n".join([*lines, "", ", ".join(map(" ".join, health.versions.items()))])
