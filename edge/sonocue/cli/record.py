"""`sonocue record`, and the two commands that read its journal."""

import math
import re
import signal
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sonocue.cli.console import JsonOption, PortOption, notes, print_json, results
from sonocue.cli.screen import (
    DEFAULT_STATE,
    CollarOption,
    GrabberOption,
    OwnProfileOption,
    StateOption,
    own_profile,
)
from sonocue.errors import InputError, StorageError

if TYPE_CHECKING:
    from sonocue.exam.protocol import Protocol
    from sonocue.scans.recording.recorder import Recorder

_CAMERA_SIZE = (640, 480)
JournalArgument = Annotated[Path, typer.Argument(help="A .journal file from `sonocue record`.")]
LagOption = Annotated[
    int | None, typer.Option(min=-200, max=2000, help="The video's lag.", show_default="measured")
]


def record(
    out: Annotated[Path, typer.Argument(help="The folder of scans to add to.")],
    tracker: Annotated[str, typer.Option(metavar="HOST:PORT", help="An OpenIGTLink server.")],
    device: Annotated[str, typer.Option(metavar="NAME", help="The probe marker's transform.")],
    calibration: Annotated[Path, typer.Option(help="A JSON file with probe_to_marker.")],
    subject: Annotated[str, typer.Option(metavar="CODE", help="A code, and not a name.")],
    side: Annotated[str, typer.Option(help="The side being scanned.")],
    protocol: Annotated[
        Path | None, typer.Option(help="The views.", show_default="the folder's, or the carotid's")
    ] = None,
    force_device: Annotated[
        str | None, typer.Option(metavar="NAME", help="A force SENSOR on the same server.")
    ] = None,
    camera: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Store this camera, which may show skin or a face."),
    ] = None,
    lag_ms: LagOption = None,
    simulated: Annotated[bool, typer.Option("--simulated", help="It is not a person.")] = False,
    profile: OwnProfileOption = None,
    grabber: GrabberOption = None,
    collar: CollarOption = None,
    port: PortOption = 8750,
    state: StateOption = DEFAULT_STATE,
    as_json: JsonOption = False,
) -> None:
    """Record a tracked scan for training, until stopped."""
    from sonocue.capture.grabber import Grabber
    from sonocue.scans.recording.finish import adopt
    from sonocue.scans.recording.journal import Journal
    from sonocue.scans.recording.recorder import Recorder
    from sonocue.scans.recording.setup import SUBJECT, Calibration, Setup, read_model
    from sonocue.scans.recording.sieve import Sieve
    from sonocue.scans.recording.tracker import Tracker, parse_address
    from sonocue.screen.profile import read_profile
    from sonocue.web.record import create_record_app
    from sonocue.web.server import serve
    from sonocue_collar.link import Link
    from sonocue_collar.ports import any_board, same_board

    address = parse_address(tracker)
    if not re.fullmatch(SUBJECT, subject):
        raise InputError("--subject takes up to 40 letters, digits, dashes and underscores.")
    setup = Setup(
        subject=subject,
        side=side,
        simulated=simulated,
        protocol=_protocol(out, protocol),
        calibration=read_model(Calibration, calibration),
        force=bool(force_device),
        camera=bool(camera),
    )
    setup.protocol.side_index(side)
    if force_device and not setup.calibration.force_to_probe:
        raise InputError(
            f"The force sensor's axes are unknown: add force_to_probe to {calibration}."
        )
    profile = profile or own_profile(state)
    screen = read_profile(profile).trusted(f"The profile {profile}")
    require_devices(grabber, camera)

    with ExitStack() as stack:
        hold = stack.enter_context
        poses = hold(Tracker(address, device, force_device))
        video = hold(Grabber(grabber, screen.screen))
        photographs = hold(Grabber(camera, _CAMERA_SIZE)) if camera else None
        link = hold(Link(find=same_board(collar) if collar else any_board))
        adopt(out, setup.protocol)
        stems = (f"{subject}-{n}" for n in count(1))
        path = out / f"{next(stem for stem in stems if not any(out.glob(f'{stem}.*')))}.journal"
        journal = hold(Journal(path, setup.model_dump_json().encode()))
        recorder = Recorder(setup, journal, Sieve(screen), video, poses, photographs, link)
        try:
            url = hold(serve(create_record_app(recorder), port))
        except InputError:
            path.unlink()
            raise
        for stop in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, stop, signal.signal(stop, lambda *_: recorder.stop()))
        notes.print(f"Recording to {path} until Ctrl-C. Mark views at {url}/record/")
        complete = _run(recorder)
    record_finish(path, lag_ms, as_json=as_json)
    if not complete:
        raise typer.Exit(1)


def _protocol(out: Path, given: Path | None) -> Protocol:
    from sonocue.exam.protocol import Protocol
    from sonocue.scans.format import PROTOCOL_FILE, read_protocol
    from sonocue.scans.recording.setup import read_model

    if given:
        return read_model(Protocol, given)
    if (out / PROTOCOL_FILE).exists():
        return read_protocol(out)
    from sonocue.bundle.archive import open_bundle

    return open_bundle().manifest.protocol


def require_devices(grabber: str | None, camera: str | None) -> None:
    """A camera is stored whole, so it must never be the scanner's screen."""
    from sonocue.capture.v4l2 import find_grabber

    scanner = find_grabber(grabber).resolve()
    if camera and find_grabber(camera).resolve() == scanner:
        raise InputError(f"--camera {camera} is the scanner's grabber: name the probe's camera.")


def _run(recorder: Recorder) -> bool:
    """False if the disk ended it."""
    said: dict[str, str | None] = {}
    try:
        while not recorder.stopped:
            recorder.step()
            for part, trouble in recorder.troubles.items():
                if trouble != said.get(part):
                    notes.print(f"{part}: {trouble or 'Recording.'}")
                    said[part] = trouble
        recorder.step()  # for a mark made just before the end
    except StorageError as error:
        notes.print(f"Recording has stopped. {error}")
        return False
    return True


def record_finish(
    journal: JournalArgument,
    lag_ms: LagOption = None,
    calibration: Annotated[
        Path | None, typer.Option(help="A corrected one.", show_default="as recorded")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Make the scans of a recording that crashed, or whose lag was not known."""
    from sonocue.scans.recording.finish import finish
    from sonocue.scans.recording.setup import Calibration, read_model

    corrected = read_model(Calibration, calibration) if calibration else None
    summary = finish(journal, None if lag_ms is None else lag_ms / 1000, corrected)
    for warning in summary.warnings:
        notes.print(warning)
    if as_json:
        print_json(asdict(summary))
        return
    labelled = ", ".join(f"{view} {frames}" for view, frames in summary.labelled.items())
    results.print(
        f"Scans: {', '.join(summary.scans)}\n"
        f"Frames: {summary.frames:,} kept, {summary.dropped:,} dropped\n"
        f"Long gaps in tracking: {summary.long_gaps}\n"
        f"Video lag: {summary.lag_ms:.0f} ms ({'measured' if lag_ms is None else 'as given'})\n"
        f"Frames labelled: {labelled}",
        soft_wrap=True,
    )


def hand_eye(
    journal: JournalArgument,
    square_mm: Annotated[float, typer.Option(help="The side of one square, as printed.")],
) -> None:
    """Find where the camera sits on the probe, from a recording of a 10 by 7 chessboard."""
    from sonocue.scans.recording.hand_eye import calibrate
    from sonocue.scans.recording.take import open_take

    if not 0 < square_mm < math.inf:
        raise InputError("--square-mm must be above zero: measure a square of the printed board.")
    with open_take(journal) as take:
        print_json(asdict(calibrate(take, square_mm)))


RECORD_COMMANDS: dict[str, Callable[..., None]] = {
    "record": record,
    "record-finish": record_finish,
    "hand-eye": hand_eye,
}
