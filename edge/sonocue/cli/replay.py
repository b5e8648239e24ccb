"""`sonocue replay`."""

import json as json_module
from collections import Counter
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.progress import Progress

from sonocue.cli.console import BundleOption, notes, results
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

if TYPE_CHECKING:
    from sonocue.screen.profile import Profile
    from sonocue.snapshot import Snapshot


def replay(
    file: FileArgument,
    side: SideOption,
    target: TargetOption,
    profile: ProfileOption = None,
    marker: MarkerOption = None,
    size_mm: SizeOption = None,
    region: RegionOption = None,
    fps: FpsOption = 30,
    out: Annotated[
        Path | None, typer.Option(metavar="MP4", help="Write the crop with the ring beside it.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Let --out replace a file.")] = False,
    bundle: BundleOption = None,
    json: Annotated[bool, typer.Option("--json", help="Print a line of JSON a frame.")] = False,
) -> None:
    """Run a recording through the whole pipeline, and say what the collar would have shown."""
    from sonocue.bundle.archive import open_bundle
    from sonocue.capture.recording import open_recording
    from sonocue.guide import Guide
    from sonocue.replay.copy import ringed_copy
    from sonocue.replay.play import play

    if out:
        require_output(out, "copy", ".mp4", file, force)
    opened = open_bundle(bundle)
    opened.manifest.protocol.require(side, [target])
    recording = open_recording(file, fps)
    known = known_screen(recording, profile, marker, size_mm, region)
    snapshots = play(Guide(opened), recording, known, side, target)
    with ringed_copy(out) if out else nullcontext(lambda _: None) as add:

        def copied(now: Snapshot) -> Snapshot:
            add(now)
            return now

        states = _report(map(copied, snapshots), recording.count, json)
    notes.print(_summary(states, known, surveyed=profile is None))


def _report(snapshots: Iterable[Snapshot], count: int, json: bool) -> Counter[str]:
    """Each frame as JSON, or else each change in words."""
    from sonocue.guidance.wording import headline

    states, last = Counter[str](), None
    # Lines on a terminal are progress enough.
    hidden = results.is_terminal or not notes.is_terminal
    with Progress(console=notes, transient=True, redirect_stdout=False, disable=hidden) as progress:
        for now in progress.track(snapshots, count, description="Frames"):
            advice = now.advice
            states[advice.state] += 1
            if json:
                cue = asdict(advice.cue) if advice.cue else None
                line = {"t": round(now.t, 4), "state": advice.state, "reason": advice.reason}
                print(json_module.dumps({**line, "cue": cue}))
            elif advice != last:
                detail = f"size {advice.cue.size}" if advice.cue else advice.reason
                print(f"{now.t:7.2f} s  {headline(advice)}: {detail}")
            last = advice
    return states


def _summary(states: Counter[str], known: Profile | None, surveyed: bool) -> str:
    counts = ", ".join(f"{count} {state}" for state, count in states.most_common())
    lines = [f"Frames: {counts}."]
    if known and surveyed:
        lines += [f"The image was taken to be at {known.depths[0].image} (see --region)."]
    if known and known.problems():
        lines += [
            "Without a profile that passes its check, a cine loop or a flip can pass as live."
        ]
    return "\n".join(lines)
