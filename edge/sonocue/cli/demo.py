"""`sonocue demo`."""

from typing import TYPE_CHECKING, Annotated

import typer

from sonocue.cli.console import (
    BundleOption,
    JsonOption,
    PortOption,
    SeedOption,
    notes,
    print_json,
    results,
)

if TYPE_CHECKING:
    from sonocue.simulated.demo import Demo


def demo(
    headless: Annotated[
        bool, typer.Option("--headless", help="Scan one side at full speed, with no page.")
    ] = False,
    seed: SeedOption = 1,
    port: PortOption = 8750,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
    bundle: BundleOption = None,
    json: JsonOption = False,
) -> None:
    """Guide an exam on a simulated patient, through an emulated collar."""
    from sonocue.bundle.archive import open_bundle
    from sonocue.exam.record import Outcome
    from sonocue.guide import Guide
    from sonocue.simulated.demo import Demo
    from sonocue_collar.emulator import Emulator
    from sonocue_collar.link import Link

    opened = open_bundle(bundle)
    notes.print("Starting. The first run compiles for about half a minute.")
    guide = Guide(opened)
    with Emulator() as collar, Link(collar.port) as link:
        station = Demo(guide, collar, link, seed)
        if headless:
            station.run_one_exam()
        else:
            _show(station, port, browser)

    now = station.snapshot
    views = [view for view in now.exam.results if view.side == now.side] if now.exam else []
    reached = sum(view.outcome is Outcome.REACHED for view in views)
    if json:
        print_json(
            {
                "side": now.side,
                "views": {view.view: view.outcome is Outcome.REACHED for view in views},
                "views_reached": reached,
                "views_total": len(views),
                "false_arrivals": station.false_arrivals,
                "collar_acks": link.acks,
                "time_s": round(station.t, 2),
            }
        )
    elif views:
        for view in views:
            results.print(f"{view.title:<28}{view.outcome.replace('_', ' ')}")
        results.print(
            f"{reached} of {len(views)} views reached on the {now.side} side, "
            f"{station.false_arrivals} of them falsely by the phantom's geometry. "
            f"The collar acknowledged {link.acks} messages."
        )


def _show(station: Demo, port: int, browser: bool) -> None:
    import threading
    import webbrowser
    from contextlib import suppress

    from sonocue.web.app import create_app
    from sonocue.web.server import serve

    with serve(create_app(station), port) as url, suppress(KeyboardInterrupt):
        notes.print(f"The demo is at {url} until you press Ctrl-C.")
        if browser:  # on a thread, because some browsers do not return until they are closed
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        station.run_live()
