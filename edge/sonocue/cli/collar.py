"""`sonocue collar`: find, flash, set up and test a collar."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from sonocue.cli.console import JsonOption, notes, print_json, results
from sonocue.errors import InputError
from sonocue_collar import checkout, ports
from sonocue_collar.card import cue_card
from sonocue_collar.firmware import ring, settings
from sonocue_collar.firmware.settings import HIGHEST, LOWEST, Settings
from sonocue_collar.flash import flash as flash_board
from sonocue_collar.link import Link
from sonocue_collar.status import CollarError, Condition, Direction, Status

collar = typer.Typer(help="Find, flash, set up and test the probe's collar.")

PortOption = Annotated[
    str | None,
    typer.Option(metavar="PATH", help="The collar's serial port.", show_default="found by USB id"),
]

_ANSWER_S = 3.0
_BOOT_S = 15.0


@collar.command()
def find(port: PortOption = None, json: JsonOption = False) -> None:
    """List the collars that are plugged in. It fails unless one of them is ready."""
    statuses = []
    for path in _candidates(port):
        with Link(find=ports.same_board(path)) as link:
            statuses.append(link.wait_for(_settled, _ANSWER_S))
    if json:
        print_json([_facts(status) for status in statuses])
    else:
        for status in statuses:
            _print(status)
    raise typer.Exit(0 if any(s.condition == Condition.READY for s in statuses) else 1)


@collar.command()
def flash(port: PortOption = None, json: JsonOption = False) -> None:
    """Install the firmware on a board that has MicroPython, in place of its main.py."""
    board = ports.same_board(_only(port))
    flash_board(board, notes.print)
    with Link(find=board) as link:
        status = link.wait_for(lambda status: status.report, _BOOT_S)
    if not status.report:
        raise CollarError(f"The firmware was copied, but did not start. {status.reason}")
    _print(status, json)


@collar.command("set")
def set_(
    rotation: Annotated[
        int | None,
        typer.Option(
            min=LOWEST.rotation,
            max=HIGHEST.rotation,
            help="Where the yellow sweep starts, in lights clockwise from the marker.",
        ),
    ] = None,
    direction: Annotated[
        Direction | None, typer.Option(help="Which way the sweep runs, seen from the cable end.")
    ] = None,
    brightness: Annotated[
        int | None, typer.Option(min=LOWEST.brightness, max=HIGHEST.brightness, help="In percent.")
    ] = None,
    strength: Annotated[
        int | None,
        typer.Option(min=LOWEST.strength, max=HIGHEST.strength, help="Of vibration, in percent."),
    ] = None,
    port: PortOption = None,
    json: JsonOption = False,
) -> None:
    """Change the settings that the collar keeps, and print them."""
    given = (brightness, strength, rotation, direction.code if direction else None)
    with _connected(port) as (link, kept):
        if kept.direction == settings.UNKNOWN and (rotation is None) != (direction is None):
            raise InputError("A new collar needs both --rotation and --direction.")
        merged = (old if new is None else new for old, new in zip(kept, given, strict=True))
        link.configure(Settings(*merged))
        _print(link.wait_for(lambda status: status.report, _ANSWER_S), json)


@collar.command("test")
def check(
    seconds: Annotated[
        int, typer.Option(min=0, max=60, help="How long to show each cue and state.")
    ] = 2,
    button: Annotated[bool, typer.Option(help="Ask for a short and a long press.")] = True,
    port: PortOption = None,
    json: JsonOption = False,
) -> None:
    """Check the link, motor driver and button, and show every cue for you to check by eye."""
    with _connected(port) as (link, kept):
        notes.print("Watch from the cable end. The ring fills with yellow, with one long buzz.")
        link.selftest()
        time.sleep(ring.SELFTEST_MS / 1000)
        if kept.direction == settings.UNKNOWN:
            raise CollarError(Status(Condition.NOT_MOUNTED, link.status.port).reason)
        round_trip_ms = checkout.round_trip_ms(link)
        notes.print("Each of these should look as it does on the cue card:")
        for state, cue in checkout.TOUR:
            notes.print(f"  {_words(state, cue)}")
            checkout.keep_showing(link, state, cue, seconds)
        checks = {}
        for kind, how in (("short", "briefly"), ("long", "for a second")) if button else ():
            link.presses()  # any from before the question are no answer to it
            notes.print(f"Press the button {how}.")
            checks[f"{kind}_press"] = checkout.pressed(link, kind)
        status = link.wait_for(lambda status: status.report, _ANSWER_S)
    checks["motor_driver"] = bool(status.report and status.report.motor_ok)
    if json:
        print_json({**_facts(status), "round_trip_ms": round(round_trip_ms, 2), "checks": checks})
    else:
        results.print(f"{'link':<14}passed, {round_trip_ms:.1f} ms a round trip")
        for name, passed in checks.items():
            results.print(f"{name.replace('_', ' '):<14}{'passed' if passed else 'FAILED'}")
        results.print("Only you can judge the lights and the vibration.")
    if failed := [name.replace("_", " ") for name, passed in checks.items() if not passed]:
        raise CollarError(f"Failed: {', '.join(failed)}. Check the wiring against the diagram.")


@collar.command()
def card() -> None:
    """Print the operator's cue card as an A4 SVG."""
    print(cue_card(_words), end="")


def _candidates(port: str | None) -> list[str]:
    paths = ports.any_board() if port is None else [port]
    if not paths:
        raise CollarError(Status(Condition.ABSENT).reason)
    return paths


def _only(port: str | None) -> str:
    paths = _candidates(port)
    if len(paths) > 1:
        raise InputError(f"There are boards at {' and '.join(paths)}. Choose one with --port.")
    return paths[0]


def _settled(status: Status) -> bool:
    return status.condition not in (Condition.SEARCHING, Condition.SILENT)


@contextmanager
def _connected(port: str | None) -> Iterator[tuple[Link, Settings]]:
    with Link(find=ports.same_board(_only(port))) as link:
        status = link.wait_for(_settled, _ANSWER_S)
        if not status.report:
            raise CollarError(status.reason)
        yield link, status.report.settings


def _facts(status: Status) -> dict[str, Any]:
    facts = {
        "port": status.port,
        "serial_number": ports.boards().get(status.port or ""),
        "condition": status.condition.value,
        "reason": status.reason,
    }
    if not status.report:
        return facts
    return {**facts, "motor_ok": status.report.motor_ok, "settings": status.settings}


def _print(status: Status, json: bool = False) -> None:
    facts = _facts(status)
    if json:
        print_json(facts)
        return
    results.print(status.reason, soft_wrap=True)
    for name, value in facts.get("settings", {}).items():
        results.print(f"  {name:<12}{'not set' if value is None else value}")


def _words(state: str, cue: tuple[str, int, int] | None) -> str:
    from sonocue.guidance.cues import Advice, Axis, Cue, State
    from sonocue.guidance.wording import headline

    return headline(Advice(State(state), Cue(Axis(cue[0]), *cue[1:]) if cue else None))
