"""`sonocue scans import` and `sonocue scans info`."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.progress import Progress
from rich.table import Table

from sonocue.cli.console import JsonOption, notes, print_json, results
from sonocue.cli.recording import screen_by_hand
from sonocue.device.files import require_new
from sonocue.errors import InputError, one_line

if TYPE_CHECKING:
    from sonocue.scans.importer import Imported, Importer
    from sonocue.scans.summary import Summary

scans_app = typer.Typer(help="Import tracked scans for training, and see what a folder holds.")


@scans_app.command("import")
def import_scans(
    files: Annotated[
        list[Path], typer.Argument(help="PLUS .mha or .nrrd, TUS-REC .h5, video, or their folder.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to make, or add to.")],
    calibration: Annotated[
        Path | None, typer.Option(help="PLUS's XML, TUS-REC's CSV, or a video's JSON.")
    ] = None,
    labels: Annotated[
        Path | None, typer.Option(help="A CSV of scan,first_frame,last_frame,view.")
    ] = None,
    side: Annotated[
        str | None, typer.Option(help="Such as left. With no sides, one word for all.")
    ] = None,
    simulated: Annotated[
        bool | None,
        typer.Option("--simulated/--real", help="Unless told, they count as simulated."),
    ] = None,
    subject: Annotated[
        str | None, typer.Option(help="Whose scans these all are.", show_default="one a file")
    ] = None,
    protocol: Annotated[
        Path | None, typer.Option(help="The views, home and sides.", show_default="from the labels")
    ] = None,
    reference: Annotated[
        str | None, typer.Option(help="PLUS: the frame that is fixed to the patient.")
    ] = None,
    poses: Annotated[
        Path | None, typer.Option(help="Video: its timed poses.", show_default="NAME.csv beside it")
    ] = None,
    start_s: Annotated[
        float | None, typer.Option(help="Video: its first frame's time, on the poses' clock.")
    ] = None,
    profile: Annotated[Path | None, typer.Option(help="Video: the scanner's profile.")] = None,
    marker: Annotated[
        str | None, typer.Option(help="Video, TUS-REC: the marker's side, left or right.")
    ] = None,
    size_mm: Annotated[
        str | None,
        typer.Option(metavar="WxD", help="Video: the image's size. Others are checked against it."),
    ] = None,
    region: Annotated[
        str | None, typer.Option(metavar="L,T,W,H", help="The image's pixels, to crop to.")
    ] = None,
    fps: Annotated[
        float | None,
        typer.Option(min=1, max=240, help="If a file states no times.", show_default="TUS-REC: 20"),
    ] = None,
    longest_gap_s: Annotated[
        float, typer.Option(min=0, help="A longer hole splits a file into two scans.")
    ] = 0.5,
    json: JsonOption = False,
) -> None:
    """Convert tracked scans to the folder that `sonocue train` reads. It is safe to run again."""
    from sonocue.scans.collection import open_collection
    from sonocue.scans.importer import Importer, listed
    from sonocue.scans.labels import lookalikes
    from sonocue.scans.source import Options

    files = listed(files)
    if not math.isfinite((start_s or 0) + (fps or 0) + longest_gap_s):
        raise InputError("--start-s, --fps and --longest-gap-s each take a number.")
    marker_side, size, box = screen_by_hand(profile, marker, size_mm, region)
    if poses and len(files) > 1:
        raise InputError("--poses is for one video: put NAME.csv beside each of several.")
    options = Options(
        side=side,
        subject=subject,
        simulated=simulated,
        calibration=calibration,
        reference=reference,
        region=box,
        marker=marker_side,
        size_mm=size,
        profile=profile,
        poses=poses,
        start_s=start_s,
        fps=fps,
        longest_gap_s=longest_gap_s,
    )
    with open_collection(out) as collection:
        importer = Importer(collection, options, labels, protocol)
        unmatched = importer.unmatched(files)
        done, refused = _import_each(importer, files)
    if done:
        _remark(done, unmatched)
        for note in lookalikes(collection.protocol.views if labels and collection.protocol else ()):
            notes.print(note)
    _report(done, refused, json)
    if refused:
        raise typer.Exit(1)


def _import_each(importer: Importer, files: list[Path]) -> tuple[list[Imported], dict[str, str]]:
    """A file that is refused does not hold up the others."""
    done, refused = [], {}
    with Progress(console=notes, transient=True, disable=not notes.is_terminal) as progress:
        bar = progress.add_task("Frames")

        def track[Frame](frames: Iterable[Frame], count: int) -> Iterator[Frame]:
            progress.reset(bar, total=count)
            for frame in frames:
                yield frame
                progress.advance(bar)

        for file in progress.track(files, description="Files"):
            try:
                done.append(importer.add(file, track))
            except (InputError, OSError) as error:
                refused[str(file)] = cause = _cause(error)
                notes.print(f"sonocue: {file}: {cause}")
    return done, refused


def _cause(error: InputError | OSError) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"Cannot open {error.filename} ({error.strerror}): check the path."
    return one_line(error)


def _remark(done: list[Imported], unmatched: list[str]) -> None:
    if unmatched:
        notes.print(f"Labels for no file here were left out: {_some(unmatched)}.")
    if unstated := [file.file for file in done if not file.origin_stated]:
        notes.print(
            f"Stored as simulated, as nothing says otherwise: {_some(unstated)}. "
            "Scans from a real scanner need --real: remove them and import again with it."
        )


def _report(done: list[Imported], refused: dict[str, str], json: bool) -> None:
    if json:
        reasons = sum((Counter(file.dropped) for file in done), Counter[str]())
        totals = {"frames": sum(file.frames for file in done), "dropped": reasons.total()}
        files = [asdict(file) for file in done]
        print_json(totals | {"dropped_by_reason": reasons, "files": files, "refused": refused})
        return
    for file in done:
        scans = ", ".join(f"{n} {what}" for what, n in Counter(file.scans.values()).items())
        dropped = ", ".join(f"{n} ({reason})" for reason, n in file.dropped.items()) or "none"
        split = " It was split where its time or depth jumps." if len(file.scans) > 1 else ""
        print(
            f"{file.file}: {file.frames} frames, {file.labelled} labelled. "
            f"Dropped: {dropped}. Scans: {scans}.{split}"
        )


def _some(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


@scans_app.command()
def info(
    folder: Annotated[Path, typer.Argument(help="A folder of scans.")],
    plot: Annotated[
        Path | None, typer.Option(metavar="PNG", help="Draw frames, paths and labels.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Let --plot replace a file.")] = False,
    json: JsonOption = False,
) -> None:
    """List a folder's scans, and say what is missing for training."""
    from sonocue.scans.plot import plot as draw
    from sonocue.scans.summary import summarise

    if plot:
        require_new(plot, force)
        if plot.suffix.lower() != ".png":
            raise InputError(f"Cannot write the plot to {plot}: name a file ending in .png.")
    summary = summarise(folder)
    if plot:
        plot.write_bytes(draw(folder, summary))
    if json:
        protocol = summary.protocol and summary.protocol.model_dump()
        totals = {
            "frames": sum(scan.frames for scan in summary.scans),
            "ready": not summary.missing,
        }
        print_json(totals | asdict(summary) | {"protocol": protocol})
    else:
        _list(summary)


def _list(summary: Summary) -> None:
    scans = Table(box=None, pad_edge=False)
    for title in ("Scan", "Subject", "Side", "Origin", "Frames", "Labelled"):
        scans.add_column(title, overflow="fold")
    for scan in summary.scans:
        origin, labelled = "simulated" if scan.simulated else "real", sum(scan.labels.values())
        scans.add_row(scan.name, scan.subject, scan.side, origin, f"{scan.frames}", f"{labelled}")
    results.print(scans, "")
    if protocol := summary.protocol:
        views = Table("View", "Frames", box=None, pad_edge=False)
        for side in protocol.sides:
            views.add_column(f"Usable scans, {side}" if len(protocol.sides) > 1 else "Usable scans")
        for view in protocol.views:
            frames = sum(scan.labels.get(view, 0) for scan in summary.scans)
            usable = (str(len(summary.teaching(view, side))) for side in protocol.sides)
            views.add_row(view + " (home)" * (view == protocol.home), str(frames), *usable)
        results.print(views, "")
    for kind, lines in (("Note", summary.warnings), ("Missing", summary.missing)):
        for line in lines:
            print(f"{kind}: {line}")
    print("Not ready for training." if summary.missing else "Ready for training.")
