"""`sonocue run`, and `sonocue allow`, which it may need first."""

import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from sonocue.cli.console import BundleOption, notes, results
from sonocue.cli.screen import DEFAULT_STATE, GrabberOption, StateOption, own_profile
from sonocue.errors import InputError


def run(
    profile: Annotated[
        Path | None, typer.Option(help="The scanner's profile.", show_default="the box's own")
    ] = None,
    grabber: GrabberOption = None,
    collar: Annotated[
        str | None,
        typer.Option(metavar="PORT", help="The collar's serial port.", show_default="found by USB"),
    ] = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The page's port; 0 picks one.")
    ] = 8750,
    state: StateOption = DEFAULT_STATE,
    bundle: BundleOption = None,
) -> None:
    """Guide from a scanner's video, until stopped."""
    from sonocue.appliance import Appliance
    from sonocue.bundle.archive import open_bundle
    from sonocue.capture.grabber import Grabber
    from sonocue.device.allowed import is_allowed
    from sonocue.exam.saved import SavedViews
    from sonocue.guide import Guide
    from sonocue.screen.profile import read_profile
    from sonocue.screen.reasons import NOT_ALLOWED
    from sonocue.web.app import create_app
    from sonocue.web.server import serve
    from sonocue_collar.link import Link
    from sonocue_collar.ports import any_board, same_board

    path = profile or own_profile(state)
    scanner = read_profile(path)
    if problems := scanner.problems():
        raise InputError(f"The profile {path} fails its check. {problems[0]}")
    opened = open_bundle(bundle)
    allowed = is_allowed(state.expanduser(), opened.manifest)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # The grabber first: many look unplugged to the scanner until they stream.
    with (
        suppress(KeyboardInterrupt),
        Grabber(grabber, scanner.screen) as video,
        Link(find=same_board(collar) if collar else any_board) as link,
    ):
        saved, said = SavedViews(state.expanduser() / "saved"), dict[str, object]()
        box = Appliance(Guide(opened), scanner, video, link, saved, allowed)
        with serve(create_app(box), port) as url:
            notes.print(f"The page is at {url} until you press Ctrl-C.")
            if not allowed:
                notes.print(f"{NOT_ALLOWED.reason} See `sonocue allow --help`.")
            while True:
                box.step()
                news = {"Video": video.trouble or video.mode, "Collar": link.status.reason}
                for part, status in news.items():
                    if status and status != said.get(part):
                        notes.print(f"{part}: {status}")
                        said[part] = status


def allow(
    revoke: Annotated[bool, typer.Option("--revoke", help="Take the permission back.")] = False,
    state: StateOption = DEFAULT_STATE,
    bundle: BundleOption = None,
) -> None:
    """Let a bundle that was trained only on simulation give cues from this box's scanner."""
    from sonocue.bundle.archive import open_bundle
    from sonocue.device.allowed import set_allowed

    manifest = open_bundle(bundle).manifest
    if not manifest.simulated:
        results.print("This bundle was trained on real scans, and needs no permission.")
        return
    set_allowed(state.expanduser(), manifest, not revoke)
    results.print(
        f"Bundle {manifest.serial} has seen only a simulated neck, and its cues on a person may be "
        f"wrong. From the next `sonocue run` it is {'not ' if revoke else ''}allowed on this box."
    )
