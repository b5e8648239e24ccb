"""`sonocue place`: where a tracked task starts, from one RGB-D frame."""

from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING, Annotated

import typer

from sonocue.cli.console import JsonOption, PortOption, notes, print_json, results
from sonocue.errors import InputError, require_one_of

if TYPE_CHECKING:
    from sonocue.arrays import Image
    from sonocue.tracked.placement import Pixels, Placer
    from sonocue.tracked.rgbd import DepthFrame


def place(
    colour: Annotated[Path, typer.Argument(help="The colour picture.")],
    depth: Annotated[Path, typer.Argument(help="Depth aligned to it: a 16-bit PNG, or a TIFF.")],
    intrinsics: Annotated[Path, typer.Argument(help="A JSON file that describes the camera.")],
    side: Annotated[str, typer.Option(help="The side to scan.")],
    task: Annotated[str, typer.Option(help="A view, or sweep.")],
    landmark: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=X,Y", help="A landmark's pixel. Give them all to skip the page."
        ),
    ] = None,
    detector: Annotated[
        Path | None, typer.Option(help="MediaPipe's pose model, to propose landmarks on the page.")
    ] = None,
    rules: Annotated[
        Path | None, typer.Option(help="Where each task starts.", show_default="the demo bundle's")
    ] = None,
    port: PortOption = 8750,
    as_json: JsonOption = False,
) -> None:
    """Find the probe's starting pose from landmarks in a depth camera's picture."""
    from sonocue.geometry import to_motion
    from sonocue.scans.recording.setup import read_model
    from sonocue.tracked.placement import Placer
    from sonocue.tracked.rgbd import Intrinsics, read_rgbd
    from sonocue.tracked.rules import SHIPPED_RULES, Rules

    placer = Placer(read_model(Rules, rules or SHIPPED_RULES), side, task)
    pixels: Pixels = dict(map(_parse_landmark, landmark or []))
    for name in pixels:
        require_one_of("landmark", name, placer.rules.landmarks)
    picture, frame = read_rgbd(colour, depth, read_model(Intrinsics, intrinsics))
    if len(pixels) < len(placer.rules.landmarks):
        if detector:
            from sonocue.tracked.detector import Detector

            proposed = Detector.open(detector).propose(picture, placer.rules, side)
            notes.print(f"The detector proposes {', '.join(proposed) or 'no landmark'}.")
            pixels = {**proposed, **pixels}
        pixels = _ask(placer, picture, frame, pixels, port)

    pose = placer.pose(frame, pixels)
    reference = "tracker" if frame.intrinsics.camera_to_tracker else "camera"
    if as_json:
        found = {"reference": reference, "pose": pose.tolist(), "landmarks": pixels}
        print_json({"side": side, "task": task} | found)
        return
    lines = {
        "Centre of the face (mm)": pose[:3, 3],
        "Towards the marker": pose[:3, 0],
        "Into the skin": pose[:3, 2],
        "Rotation vector (degrees)": to_motion(pose)[3:],
    }
    results.print(f"Start {task} on the {side} side here, in the {reference}'s frame:")
    for name, values in lines.items():
        results.print(f"{name:<26}" + "".join(f"{value:z10.3f}" for value in values))


def _parse_landmark(text: str) -> tuple[str, tuple[float, float]]:
    name, _, pixel = text.partition("=")
    try:
        column, row = map(float, pixel.split(","))
    except ValueError as error:
        raise InputError(f"--landmark {text} is not a name and a pixel: write NAME=X,Y.") from error
    return name, (column, row)


def _ask(placer: Placer, picture: Image, frame: DepthFrame, proposed: Pixels, port: int) -> Pixels:
    from sonocue.web.place import create_place_app
    from sonocue.web.server import serve

    accepted: SimpleQueue[Pixels] = SimpleQueue()
    with serve(create_place_app(placer, picture, frame, proposed, accepted.put), port) as url:
        notes.print(f"Mark the landmarks at {url}/place/ or stop with Ctrl-C.")
        return accepted.get()
