"""`sonocue run`, and `sonocue allow`, which it may need first."""

import signal
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from sonocue.cli.console import BundleOption, PortOption, notes, results
from sonocue.cli.screen import (
    DEFAULT_STATE,
    CollarOption,
    GrabberOption,
    OwnProfileOption,
    StateOption,
)
from sonocue.errors import InputError

if TYPE_CHECKING:
    from sonocue.service.box import Box


def run(
    profile: OwnProfileOption = None,
    grabber: GrabberOption = None,
    collar: CollarOption = None,
    port: PortOption = 8750,
    https_port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="Also serve the network, by HTTPS with roles."),
    ] = None,
    listen: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Where to serve HTTPS.", show_default="everywhere"),
    ] = None,
    state: StateOption = DEFAULT_STATE,
    bundle: BundleOption = None,
) -> None:
    """Guide from a scanner's video, until stopped."""
    from sonocue.bundle.archive import bundle_id
    from sonocue.capture.grabber import Grabber
    from sonocue.device.home import Home
    from sonocue.device.memory import share_one_heap
    from sonocue.screen.profile import read_profile
    from sonocue.service.config import Pinned
    from sonocue.service.serving import serving
    from sonocue_collar.link import Link
    from sonocue_collar.ports import any_board, same_board

    # A wrong path is the user's mistake. Only the box's own files lead to safe mode.
    if profile:
        read_profile(profile).trusted(f"The profile {profile}")
    if bundle:
        bundle_id(bundle)
    if listen and https_port is None:
        raise InputError("Only HTTPS is served beyond loopback: add --https-port to --listen.")
    _favour_the_loop()
    share_one_heap()
    home, pinned = Home(state), Pinned(grabber, profile, bundle)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        Link(find=same_board(collar) if collar else any_board) as link,
        serving(home, pinned, Grabber, link, port, https_port, listen) as (box, urls),
    ):
        notes.print(f"The page is at {' and '.join(urls)} until you press Ctrl-C.")
        for fault in home.faults():
            notes.print(fault)
        _introduce(box, urls)
        _turn(box)


def _favour_the_loop() -> None:
    import cv2

    cv2.setNumThreads(1)  # as `bench` times it: a frame must not wait for a core that is busy
    # A frame gives up the GIL dozens of times, and by default may wait 5 ms for it each time.
    sys.setswitchinterval(0.0005)


def _introduce(box: Box, urls: list[str]) -> None:
    from sonocue.device.codes import spelt

    if (secret := box.access.known.secret) and len(urls) > 1:
        print(box.label().text(), file=sys.stderr, flush=True)
    elif secret:
        notes.print(f"To claim it and set it up, open {urls[0]}/manage/#claim={spelt(secret)}")


def _turn(box: Box) -> None:
    from sonocue.device.notify import Notifier
    from sonocue.screen.reasons import NOT_ALLOWED

    notifier, said = Notifier(), dict[str, object]()
    while True:
        box.step()
        if box.responsive:
            notifier.alive()
        refused, tracking = box.running and not box.allowed, box.station.snapshot.tracking
        news = {
            "Video": box.video.trouble or box.video.mode,
            "Collar": box.link.status.reason,
            "Tracker": tracking and (tracking.trouble or "Tracking the probe."),
            "Safe mode": " ".join(box.faults),
            "Model": refused and f"{NOT_ALLOWED.reason} See `sonocue allow --help`.",
        }
        for part, status in news.items():
            if status and status != said.get(part):
                notes.print(f"{part}: {status}")
                said[part] = status


def allow(
    revoke: Annotated[bool, typer.Option("--revoke", help="Take the permission back.")] = False,
    state: StateOption = DEFAULT_STATE,
    bundle: BundleOption = None,
) -> None:
    """Let the active model, or --bundle, cue from this scanner though it knows only simulation."""
    from sonocue.bundle.archive import open_bundle
    from sonocue.bundle.model import describe
    from sonocue.bundle.record import read_record
    from sonocue.device.allowed import set_allowed
    from sonocue.device.home import Home

    home = Home(state)
    active = read_record(home.bundles).active
    if bundle:
        manifest = open_bundle(bundle).manifest
    elif active and (intact := describe(home.bundles, active).manifest):
        manifest = intact
    else:
        raise InputError("The box's active model is damaged: activate another on its page.")
    if not manifest.simulated:
        results.print("This bundle was trained on real scans, and needs no permission.")
        return
    set_allowed(home.folder, manifest, not revoke)
    results.print(
        f"Bundle {manifest.serial} has seen only a simulated neck, and its cues on a person may be "
        f"wrong. From the next `sonocue run` it is {'not ' if revoke else ''}allowed on this box."
    )
