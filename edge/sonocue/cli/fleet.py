"""`sonocue fleet status`, `push` and `rollback`."""

from collections.abc import Iterable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sonocue.cli.console import JsonOption, notes, print_json, results
from sonocue.errors import require_one_of

if TYPE_CHECKING:
    from sonocue.fleet.inventory import Listed
    from sonocue.fleet.remote import Login
    from sonocue.fleet.rollout import Result

fleet_app = typer.Typer(help="Check and update many boxes, from an inventory.")

_AT_ONCE = 16
_Inventory = Annotated[Path, typer.Argument(help="A CSV of name, address and fingerprint.")]
_User = Annotated[str, typer.Option(envvar="SONOCUE_USER", help="Your account on the boxes.")]
_Only = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Just this box. It may be repeated.")
]


@fleet_app.command()
def status(
    inventory: _Inventory, user: _User, only: _Only = None, json: JsonOption = False
) -> None:
    """Each box's model and health. It exits with 1 unless all are well."""
    from concurrent.futures import ThreadPoolExecutor

    from sonocue.fleet import rollout

    boxes = _chosen(inventory, only)
    ask = partial(rollout.visit, login=_login(user), job=rollout.status)
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        _report(boxes, pool.map(ask, boxes), json)


@fleet_app.command()
def push(
    inventory: _Inventory,
    bundle: Annotated[Path, typer.Argument(help="A signed bundle.")],
    user: _User,
    only: _Only = None,
    json: JsonOption = False,
) -> None:
    """Upload and activate a bundle on each box in turn, stopping at the first failure."""
    from sonocue.bundle.archive import bundle_id
    from sonocue.fleet import rollout

    boxes, job = _chosen(inventory, only), partial(rollout.push, bundle, bundle_id(bundle))
    _report(boxes, rollout.in_turn(boxes, _login(user), job), json)


@fleet_app.command()
def rollback(
    inventory: _Inventory,
    to: Annotated[str, typer.Option(metavar="SERIAL", help="The previous model's, or demo.")],
    user: _User,
    only: _Only = None,
    json: JsonOption = False,
) -> None:
    """Go back to each box's previous model, stopping at the first failure."""
    from sonocue.fleet import rollout

    boxes = _chosen(inventory, only)
    _report(boxes, rollout.in_turn(boxes, _login(user), partial(rollout.roll_back, to)), json)


def _chosen(inventory: Path, only: list[str] | None) -> list[Listed]:
    from sonocue.fleet.inventory import read_inventory

    boxes = read_inventory(inventory)
    for name in only or ():
        require_one_of("box", name, [box.name for box in boxes])
    return [box for box in boxes if not only or box.name in only]


def _login(user: str) -> Login:
    """The password is never an option, which other users of the computer could read."""
    import os

    from sonocue.fleet.remote import Login

    given = os.environ.get("SONOCUE_PASSWORD")
    return Login(user, given or typer.prompt(f"Password for {user}", hide_input=True, err=True))


def _report(boxes: list[Listed], outcomes: Iterable[Result], json: bool) -> None:
    from sonocue.fleet.rollout import DONE, Outcome

    width, done = max(len(box.name) for box in boxes), {}
    for box, result in zip(boxes, outcomes, strict=True):
        done[box.name] = result
        model = f"model {result.model}" if result.model else ""
        line = f"{box.name:<{width}}  {result.outcome:<8} {model:<11} {result.detail}"
        (notes if json else results).print(line.rstrip(), soft_wrap=True)
    unheard = [name for name, result in done.items() if result.outcome is Outcome.UNHEARD]
    ok = all(result.outcome in DONE for result in done.values())
    if json:
        listed = [{"name": name, **asdict(result)} for name, result in done.items()]
        print_json({"ok": ok, "boxes": listed, "not_heard_from": unheard})
    elif unheard:
        results.print(f"Not heard from: {', '.join(unheard)}.", soft_wrap=True)
    raise typer.Exit(0 if ok else 1)
