"""`sonocue best-view`."""

from pathlib import Path
from typing import Annotated

import typer

from sonocue.cli.console import BundleOption, JsonOption, notes, print_json, results
from sonocue.cli.recording import (
    FileArgument,
    FpsOption,
    MarkerOption,
    ProfileOption,
    RegionOption,
    SideOption,
    SizeOption,
    TargetOption,
    known_screen,
    require_output,
)
from sonocue.device.files import replacing


def best_view(
    file: FileArgument,
    side: SideOption,
    target: TargetOption,
    profile: ProfileOption = None,
    marker: MarkerOption = None,
    size_mm: SizeOption = None,
    region: RegionOption = None,
    fps: FpsOption = 30,
    out: Annotated[Path | None, typer.Option(metavar="PNG", help="Write its crop.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Let --out replace a file.")] = False,
    bundle: BundleOption = None,
    json: JsonOption = False,
) -> None:
    """Find the frame of a recording that shows a view best."""
    from sonocue.bundle.archive import open_bundle
    from sonocue.capture.recording import open_recording
    from sonocue.exam.clip import Clip
    from sonocue.exam.view_file import png
    from sonocue.guide import Guide
    from sonocue.replay.best import best_frame

    if out:
        require_output(out, "frame", ".png", file, force)
    opened = open_bundle(bundle)
    opened.manifest.protocol.require(side, [target])
    recording = open_recording(file, fps)
    known = known_screen(recording, profile, marker, size_mm, region)
    with notes.status("Searching"):
        best, scored = best_frame(Guide(opened), recording, known, side, target)
    if not best.shows:
        notes.print(f"The model takes no frame for {target}: judge the nearest one yourself.")
    if out:
        with replacing(out) as scratch:
            scratch.write_bytes(png(Clip((best.picture.image,), best.picture.size_mm, 0).picture()))
    if json:
        found = {"frame": best.number, "t": round(best.t, 4), "probability": round(best.chance, 4)}
        counts = {"frames": recording.count, "scored": scored}
        print_json({**found, "shows_view": best.shows, "size_mm": best.picture.size_mm, **counts})
    else:
        results.print(
            f"Frame {best.number}, at {best.t:.2f} s, ranks first. "
            f"{scored} of {recording.count} frames were scored."
        )
